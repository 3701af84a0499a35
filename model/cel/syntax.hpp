#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/cel/context.hpp"
#include "model/cel/program.hpp"

namespace settle::cel {

inline constexpr int nestingLimit = 250;

enum class Op : std::uint8_t {
  // What the parser makes. Operators other than these are calls, named by their symbols.
  Constant,
  Name,
  Select,
  Index,
  List,
  /// Keys and values alternate.
  Map,
  And,
  Or,
  Conditional,
  Call,
  // What resolve() makes of some names and calls.
  Local,
  HostCall,
  Has,
  OptionalOr,
  OptionalOrValue,
  // These bind variables. Their children are what they range over, perhaps a filter, and a body.
  Bind,
  OptionalMap,
  OptionalFlatMap,
  All,
  Exists,
  ExistsOne,
  Filter,
  TransformList,
  TransformMap,
  TransformMapEntry,
  SortBy,
};

/// Bytes of the source.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] Error error(const std::string& cause) const { return Error(cause, begin, end - begin); }
};

struct Overload;

struct Node {
  Op op = Op::Constant;
  /// A call whose first child stood before a dot.
  bool method = false;
  /// `a.?b` or `a[?b]`.
  bool optional = false;
  /// `?a` in a list, or as a map's key.
  bool omittable = false;
  int height = 1;
  Span whole;
  /// What an error points at: the operator or the name.
  Span mark;
  std::string name;
  std::vector<Node> children;
  Value constant;

  /// The field that a selection means if its name has Kubernetes' escapes.
  std::string unescaped;
  /// The variables that the node binds. They, or a Local, lie from `slot` on among the evaluator's locals.
  std::vector<std::string> variables;
  std::size_t slot = 0;
  std::vector<const Overload*> overloads;

  [[nodiscard]] bool binds() const { return op >= Op::Bind; }
  [[nodiscard]] bool iterates() const { return op >= Op::All; }
};

/// Whether the language keeps the word from being a variable.
bool isReserved(std::string_view word);

/// This and resolve() keep constants in the context, and throw Error.
Node parse(std::string_view source, Context& constants);

/// Gives names their meaning, expands macros and computes what is constant. Says how many locals are needed.
std::size_t resolve(Node& root, const Declarations& declarations, Context& constants);

}  // namespace settle::cel
