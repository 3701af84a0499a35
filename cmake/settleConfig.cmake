# find_package(settle) gives settle::cli (the command line, for a main() of your own), settle::controllers (the bundled
# operators) and settle::settle (the program).
include(${CMAKE_CURRENT_LIST_DIR}/LinkedLibraries.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/settleTargets.cmake)
