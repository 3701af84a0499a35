# The `sanitize` preset compiles every room with the coverage that libFuzzer follows. Following each comparison of
# numbers too would take a quarter of the time; comparisons of texts are followed all the same.
foreach(target IN LISTS settle_targets)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize-coverage=trace-cmp>)
endforeach()

add_executable(settle_fuzz main.cpp mutation.cpp seeds.cpp targets.cpp)
settle_configure(settle_fuzz)
target_link_libraries(settle_fuzz PRIVATE settle_cli settle_load settle_serve settle_controllers)
target_link_options(settle_fuzz PRIVATE -fsanitize=fuzzer)
