settle_room(kubernetes kubernetes PUBLIC settle_runtime)

# Each other folder is an operator, and defines `void registerIn(Registry&)` in a namespace of the folder's name.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(FILTER sources EXCLUDE REGEX "^kubernetes/")
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE operators)
list(REMOVE_DUPLICATES operators)
set(declarations "")
set(calls "")
foreach(operator IN LISTS operators)
  string(APPEND declarations "namespace ${operator} {\nvoid registerIn(Registry& registry);\n}\n")
  string(APPEND calls "  ${operator}::registerIn(registry);\n")
endforeach()
configure_file(operators.hpp.in operators.hpp @ONLY)
configure_file(bundled.cpp.in bundled.cpp @ONLY)

# In a unit, the declarations then come before the definitions.
add_library(settle_controllers STATIC ${CMAKE_CURRENT_BINARY_DIR}/bundled.cpp ${sources})
settle_configure(settle_controllers)
target_link_libraries(settle_controllers PUBLIC settle_runtime)
