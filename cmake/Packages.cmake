set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME settle-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The settle project" CACHE STRING "The maintainer that packages name")
set(CPACK_PACKAGE_DESCRIPTION "It explores every order of crashes, API errors, stale caches and edits, and prints
the shortest run that breaks a property.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

find_program(SETTLE_DPKG dpkg)
if(SETTLE_DPKG)
  list(APPEND CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # What it takes to build controllers of your own against the package.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "g++, cmake, make, pkgconf | pkg-config, libfmt-dev, libxxhash-dev, libre2-dev, libyaml-cpp-dev, libcpp-httplib-dev")
endif()

include(CPack)
