include(${CMAKE_CURRENT_LIST_DIR}/LinkedLibraries.cmake)

# These are only headers, and none of settle's own headers includes them.
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(pegtl 3 REQUIRED)
