include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(settle_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/settle)

# Libraries from outside the system's folders, such as conda's, must still be found once it is installed.
set_target_properties(settle PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${settle_targets} EXPORT settle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/settle)
install(DIRECTORY checker model controllers app DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/settle
        FILES_MATCHING PATTERN "*.hpp" PATTERN starter EXCLUDE PATTERN viewer EXCLUDE)
install(DIRECTORY go scenarios traces DESTINATION ${CMAKE_INSTALL_DATADIR}/settle OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

install(EXPORT settle NAMESPACE settle:: FILE settleTargets.cmake DESTINATION ${settle_package_dir})
write_basic_package_version_file(settleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/settleConfig.cmake cmake/LinkedLibraries.cmake ${PROJECT_BINARY_DIR}/settleConfigVersion.cmake
        DESTINATION ${settle_package_dir})
