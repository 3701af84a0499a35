function(settle_package_test how)
  add_test(NAME package-${how}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${how} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                   "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}" "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}")
endfunction()

if(SETTLE_INSTALL)
  settle_package_test(installed)
endif()
if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
  settle_package_test(fetched)
endif()
