cmake_minimum_required(VERSION 3.22)
project(settle VERSION 0.1.0 DESCRIPTION "A model checker and simulator for Kubernetes controllers" LANGUAGES CXX)

option(SETTLE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SETTLE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Rooms.cmake)

add_subdirectory(checker)
add_subdirectory(model)
add_subdirectory(controllers)
add_subdirectory(app)

if(SETTLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
