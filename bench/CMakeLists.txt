settle_room(bench . PUBLIC settle_checker)

add_executable(operator_bench main.cpp)
settle_configure(operator_bench)
target_link_libraries(operator_bench PRIVATE settle_bench fmt::fmt)
