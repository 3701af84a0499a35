function(settle_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # Designated initialisers leave fields at their defaults on purpose.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
                                           $<$<BOOL:${SETTLE_WERROR}>:-Werror>)
  # GCC 12 reports overlapping copies inside std::string's operator+ that cannot happen (GCC bug 105329).
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  # From 13 on, it takes a reference that a temporary view returns for one into that view.
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference>)
  endif()
  # A project that fetches settle and sets no build type would otherwise get a search many times slower.
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O2>)
  # From fmt 12.2 on, <fmt/core.h> declares fmt::format only on request.
  if(fmt_VERSION VERSION_GREATER_EQUAL 12)
    target_compile_definitions(${target} PUBLIC FMT_DEPRECATED_HEAVY_CORE)
  endif()
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  # Most of the time for one source goes into its headers. A batch size of 0 means all of the target's sources.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SETTLE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  if(SETTLE_UNITY)
    # GCC takes the sources of a unit for headers, where a type from an anonymous namespace would be a mistake.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
endfunction()

# settle_apart(sources...): keeps these out of their room's unit, and with them a heavy header's names and macros.
function(settle_apart)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# settle_cold(targets...): no search spends its time in these, so they are optimised less, and build sooner.
function(settle_cold)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  endforeach()
endfunction()

# settle_room(NAME FOLDER [PUBLIC libraries...] [PRIVATE libraries...]): the library settle_NAME, from FOLDER's sources.
function(settle_room name folder)
  cmake_parse_arguments(room "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(settle_${name} STATIC ${sources})
  settle_configure(settle_${name})
  # Users of the installed libraries need none of those that are only headers.
  list(TRANSFORM room_PRIVATE REPLACE "^((Boost|CLI11|nlohmann_json|taocpp)::.*)" "$<BUILD_INTERFACE:\\1>")
  target_link_libraries(settle_${name} PUBLIC ${room_PUBLIC} PRIVATE ${room_PRIVATE})
endfunction()

# Gives each target the same name, settle::NAME, whether a project fetches settle or finds it installed.
function(settle_publish)
  foreach(target IN LISTS ARGN)
    string(REGEX REPLACE "^settle_" "" name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    if(target STREQUAL "settle")
      add_executable(settle::settle ALIAS settle)
    else()
      add_library(settle::${name} ALIAS ${target})
    endif()
  endforeach()
endfunction()
