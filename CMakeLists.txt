cmake_minimum_required(VERSION 3.22)
project(settle VERSION 0.1.0 DESCRIPTION "A model checker and simulator for Kubernetes controllers" LANGUAGES CXX)

option(SETTLE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SETTLE_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(SETTLE_FUZZ "Build the targets for libFuzzer, which needs Clang" OFF)
option(SETTLE_WERROR "Treat compiler warnings as errors" OFF)
# Whoever has warnings as errors is likely to be editing settle, and to compile a file at a time.
string(COMPARE NOTEQUAL "${SETTLE_WERROR}" ON unity_by_default)
option(SETTLE_UNITY "Compile each library and test program as one unit" ${unity_by_default})

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Rooms.cmake)

set(settle_targets "")
foreach(room IN ITEMS checker model controllers app)
  add_subdirectory(${room})
  get_directory_property(targets DIRECTORY ${room} BUILDSYSTEM_TARGETS)
  list(APPEND settle_targets ${targets})
endforeach()
settle_publish(${settle_targets})

if(SETTLE_INSTALL)
  include(cmake/Install.cmake)
  include(cmake/Packages.cmake)
endif()

if(SETTLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/package)
  add_subdirectory(bench)
endif()

if(SETTLE_FUZZ)
  add_subdirectory(fuzz)
endif()
