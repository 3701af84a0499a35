cmake_minimum_required(VERSION 3.22)
project(my-settle LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "A search is many times slower without optimisation" FORCE)
endif()

set(SETTLE_GIT_URL "" CACHE STRING "Where to fetch settle from, instead of using an installed one")
set(SETTLE_GIT_TAG "main" CACHE STRING "The branch, tag or commit to fetch")

if(SETTLE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(settle GIT_REPOSITORY "${SETTLE_GIT_URL}" GIT_TAG "${SETTLE_GIT_TAG}")
  FetchContent_MakeAvailable(settle)
else()
  find_package(settle CONFIG QUIET)
  if(NOT settle_FOUND)
    message(FATAL_ERROR "settle was not found. Say where it is installed with -DCMAKE_PREFIX_PATH=PREFIX, or where to "
                        "fetch it from with -DSETTLE_GIT_URL=URL. ${settle_NOT_FOUND_MESSAGE}")
  endif()
endif()

add_executable(my-settle main.cpp website.cpp)
target_link_libraries(my-settle PRIVATE settle::cli)

enable_testing()
add_test(NAME scenarios COMMAND my-settle test scenarios WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
