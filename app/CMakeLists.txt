settle_room(load load PUBLIC settle_world PRIVATE settle_kubernetes PkgConfig::yaml PkgConfig::re2 Boost::headers)
settle_room(report report PUBLIC settle_world PRIVATE PkgConfig::re2 Boost::headers)
settle_embed(settle_report viewer report/viewer)
settle_room(serve serve PUBLIC settle_world
            PRIVATE settle_kubernetes settle_load settle_report httplib::httplib Threads::Threads)
settle_room(remote remote PUBLIC settle_world PRIVATE settle_load)
settle_room(cli cli PUBLIC settle_runtime
            PRIVATE settle_load settle_report settle_serve settle_remote CLI11::CLI11 Threads::Threads)
settle_embed(settle_cli starter starter)
target_compile_definitions(settle_cli PRIVATE SETTLE_VERSION="${PROJECT_VERSION}")
settle_apart(cli/command_line.cpp serve/http.cpp)
settle_cold(settle_load settle_report settle_cli)

add_executable(settle cli/main.cpp)
settle_configure(settle)
target_link_libraries(settle PRIVATE settle_cli settle_controllers)
set_target_properties(settle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
