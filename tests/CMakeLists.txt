find_package(Catch2 REQUIRED)

# settle_tests(FOLDER libraries...): the program FOLDER_tests, from FOLDER's sources.
function(settle_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  settle_configure(${folder}_tests)
  # Optimising assertion macros costs more build time than it saves in running them.
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE Catch2::Catch2WithMain ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

settle_tests(checker settle_checker settle_bench fmt::fmt)
# These run for thousands of systems, and hold no assertions.
set_source_files_properties(checker/random_system.cpp checker/reference.cpp PROPERTIES COMPILE_OPTIONS -O1)

settle_tests(objects settle_objects)

settle_tests(cel settle_cel)

settle_tests(api settle_api)

settle_tests(kubernetes settle_load)

settle_tests(world settle_load settle_controllers)

settle_tests(oracle settle_cli settle_load settle_controllers)

settle_tests(load settle_load settle_controllers)

settle_tests(serve settle_serve settle_load settle_controllers httplib::httplib)

settle_tests(cli settle_cli settle_report settle_controllers)
# What `settle init` writes must compile, and find its bug.
add_library(starter OBJECT ../app/starter/website.cpp)
add_library(starter_main OBJECT ../app/starter/main.cpp)
foreach(target IN ITEMS starter starter_main)
  settle_configure(${target})
  target_link_libraries(${target} PRIVATE settle::cli)
endforeach()
target_link_libraries(cli_tests PRIVATE starter)
add_dependencies(cli_tests starter_main)
