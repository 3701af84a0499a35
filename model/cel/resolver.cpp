#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "model/cel/evaluator.hpp"
#include "model/cel/library/library.hpp"
#include "model/cel/syntax.hpp"
#include "model/objects/suggest.hpp"

namespace settle::cel {
namespace {

/// A method that binds variables. After them come a body, or a filter and a body.
struct Macro {
  std::string_view name;
  Op op;
  std::size_t variables;
  std::size_t arguments;
};

constexpr auto macros = std::to_array<Macro>({
    {"all", Op::All, 1, 2},
    {"all", Op::All, 2, 3},
    {"exists", Op::Exists, 1, 2},
    {"exists", Op::Exists, 2, 3},
    {"exists_one", Op::ExistsOne, 1, 2},
    {"exists_one", Op::ExistsOne, 2, 3},
    {"existsOne", Op::ExistsOne, 1, 2},
    {"existsOne", Op::ExistsOne, 2, 3},
    {"filter", Op::Filter, 1, 2},
    {"map", Op::TransformList, 1, 2},
    {"map", Op::TransformList, 1, 3},
    {"transformList", Op::TransformList, 2, 3},
    {"transformList", Op::TransformList, 2, 4},
    {"transformMap", Op::TransformMap, 2, 3},
    {"transformMap", Op::TransformMap, 2, 4},
    {"transformMapEntry", Op::TransformMapEntry, 2, 3},
    {"transformMapEntry", Op::TransformMapEntry, 2, 4},
    {"sortBy", Op::SortBy, 1, 2},
    {"optMap", Op::OptionalMap, 1, 2},
    {"optFlatMap", Op::OptionalFlatMap, 1, 2},
    {"or", Op::OptionalOr, 0, 1},
    {"orValue", Op::OptionalOrValue, 0, 1},
});

/// "a.b.c" for a name with selections, else "".
std::string dottedName(const Node& node) {
  if (node.op == Op::Name) return node.name;
  if (node.op != Op::Select || node.optional) return {};
  std::string owner = dottedName(node.children.front());
  return owner.empty() ? owner : owner.append(".").append(node.name);
}

/// A leading dot asks for the outermost meaning of a name.
std::string withoutLeadingDot(const std::string& name) { return name.substr(name.starts_with('.') ? 1 : 0); }

/// "" if there is no escape. https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/cel/escaping.go
std::string unescape(std::string_view field) {
  if (field.find("__") == std::string_view::npos) return {};
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> escapes{
      {{"__underscores__", "__"}, {"__dot__", "."}, {"__dash__", "-"}, {"__slash__", "/"}}};
  std::string plain;
  for (std::string_view rest = field; !rest.empty();) {
    const auto* found = std::find_if(escapes.begin(), escapes.end(),
                                     [&](const auto& escape) { return rest.starts_with(escape.first); });
    plain += found == escapes.end() ? rest.substr(0, 1) : found->second;
    rest.remove_prefix(found == escapes.end() ? 1 : found->first.size());
  }
  if (plain != field) return plain;
  const bool wrapped = field.size() > 4 && field.starts_with("__") && field.ends_with("__");
  return wrapped && isReserved(field.substr(2, field.size() - 4)) ? plain.substr(2, plain.size() - 4) : "";
}

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// CEL's optimisers write variables as cel.index(0) and cel.iterVar(0, 1). Such a call becomes a name with that text.
void nameNumberedVariable(Node& node) {
  if (node.op != Op::Call || !node.method || (node.name != "index" && node.name != "iterVar")) return;
  if (dottedName(node.children.front()) != "cel") return;
  std::string numbers;
  for (const Node& number : std::span(node.children).subspan(1)) {
    if (!number.constant.is(Type::Int)) return;
    numbers += fmt::format("{}{}", numbers.empty() ? "" : ", ", number.constant.integer());
  }
  node.op = Op::Name;
  node.name = fmt::format("{}({})", node.name, numbers);
  node.children.clear();
}

/// cel.block([a, b], body) binds cel.index(0) to a and cel.index(1) to b, so it becomes a nest of cel.bind.
void unfoldBlock(Node& node) {
  std::vector<Node> values = std::move(node.children[0].children);
  Node body = std::move(node.children[1]);
  for (; !values.empty(); values.pop_back()) {
    Node binding{.op = Op::Call, .whole = node.whole, .mark = node.mark, .name = "cel.bind"};
    binding.children.push_back({.op = Op::Name, .name = fmt::format("index({})", values.size() - 1)});
    binding.children.push_back(std::move(values.back()));
    binding.children.push_back(std::move(body));
    body = std::move(binding);
  }
  body.omittable = node.omittable;
  node = std::move(body);
}

/// One way to call a function, for error messages.
struct Usage {
  std::string name;
  bool method;
  std::size_t arguments;
};

class Resolver {
 public:
  Resolver(const Declarations& declarations, Context& constants) : declarations_(declarations), constants_(constants) {}

  [[nodiscard]] std::size_t localCount() const { return localCount_; }

  void resolve(Node& node) {
    nameNumberedVariable(node);
    if (node.op == Op::Call) return resolveCall(node);
    if (resolveName(node)) return;
    if (node.op == Op::Select) node.unescaped = unescape(node.name);
    resolveChildren(node);
    if (node.op == Op::List || node.op == Op::Map) fold(node);
  }

 private:
  void resolveChildren(Node& node) {
    for (Node& child : node.children) resolve(child);
  }

  static void becomeConstant(Node& node, const Value& value) {
    node.op = Op::Constant;
    node.constant = value;
    node.children.clear();
  }

  /// Unchecked, the fault waits until the node is evaluated.
  void refuse(Node& node, const std::string& cause) {
    if (declarations_.checked) throw node.mark.error(cause);
    becomeConstant(node, Failure{*constants_.keep(cause)});
  }

  /// False if the node is no name, or is a selection from one.
  bool resolveName(Node& node) {
    const std::string written = dottedName(node);
    if (written.empty()) return false;
    const auto local = std::find(locals_.rbegin(), locals_.rend(), written.substr(0, written.find('.')));
    if (local != locals_.rend()) {
      if (node.op != Op::Name) return false;
      node.op = Op::Local;
      node.slot = static_cast<std::size_t>(locals_.rend() - local) - 1;
      return true;
    }
    const std::string name = withoutLeadingDot(written);
    if (!contains(declarations_.variables, name)) {
      for (auto type = Type::Null; type != Type::Failure; type = static_cast<Type>(static_cast<int>(type) + 1)) {
        if (nameOf(type) != name) continue;
        becomeConstant(node, Value(nameOf(type), Type::TypeName));
        return true;
      }
      if (node.op != Op::Name) return false;
      if (declarations_.checked) throw node.mark.error(unknownVariable(name));
    }
    node.op = Op::Name;
    node.name = name;
    node.children.clear();
    return true;
  }

  [[nodiscard]] std::string unknownVariable(const std::string& name) const {
    std::vector<std::string> known = locals_;
    known.insert(known.end(), declarations_.variables.begin(), declarations_.variables.end());
    known.insert(known.end(), {"true", "false", "null"});
    return fmt::format("unknown variable '{}'{}", name, didYouMean(name, known));
  }

  void resolveCall(Node& node) {
    qualify(node);
    if (expandMacro(node)) return;
    resolveChildren(node);
    const std::size_t count = node.children.size();
    for (const Declarations::Function& function : declarations_.functions) {
      if (node.method || function.name != node.name) continue;
      if (count < function.fewestArguments || count > function.mostArguments) continue;
      node.op = Op::HostCall;
      return;
    }
    for (const Overload& overload : overloadsOf(node.name)) {
      if (overload.accepts(node.method, count)) node.overloads.push_back(&overload);
    }
    if (node.overloads.empty()) return refuse(node, whyNotCallable(node));
    if (node.overloads.front()->takesPattern) compilePattern(node.children[1]);
    fold(node);
  }

  /// `math.abs(x)` is parsed as a method of `math`.
  void qualify(Node& node) const {
    node.name = withoutLeadingDot(node.name);
    if (!node.method) return;
    const std::string owner = withoutLeadingDot(dottedName(node.children.front()));
    const std::string name = owner + "." + node.name;
    const bool isNamespace = !contains(locals_, owner) && !contains(declarations_.variables, owner) &&
                             (owner == "cel" || hasNamespace(owner));
    if (!isNamespace && name != "cel.bind" && overloadsOf(name).empty()) return;
    node.name = name;
    node.method = false;
    node.mark.begin = node.children.front().whole.begin;
    node.children.erase(node.children.begin());
  }

  bool expandMacro(Node& node) {
    if (node.method) {
      const auto* macro = std::find_if(macros.begin(), macros.end(), [&](const Macro& candidate) {
        return candidate.name == node.name && candidate.arguments + 1 == node.children.size();
      });
      if (macro == macros.end()) return false;
      expand(node, macro->op, macro->variables);
    } else if (node.name == "cel.bind" && node.children.size() == 3) {
      std::swap(node.children[0], node.children[1]);
      expand(node, Op::Bind, 1);
    } else if (node.name == "cel.block" && node.children.size() == 2 && node.children[0].op == Op::List) {
      blockValues_ += node.children[0].children.size();
      if (blockValues_ > nestingLimit)
        throw node.mark.error(fmt::format("blocks bind at most {} values", nestingLimit));
      unfoldBlock(node);
      resolve(node);
    } else if (node.name == "has" && node.children.size() == 1) {
      Node field = std::move(node.children.front());
      if (field.op != Op::Select || field.optional) {
        throw field.whole.error("has() takes a field, as in has(a.b); for other keys, write 'b' in a");
      }
      node.op = Op::Has;
      node.mark = field.mark;
      node.unescaped = unescape(field.name);
      node.name = std::move(field.name);
      node.children = std::move(field.children);
      resolveChildren(node);
    } else {
      return false;
    }
    return true;
  }

  void expand(Node& node, Op op, std::size_t variables) {
    node.op = op;
    for (std::size_t i = 0; i < variables; ++i) {
      Node& variable = node.children[1];
      nameNumberedVariable(variable);
      if (variable.op != Op::Name || variable.name.starts_with('.')) {
        throw variable.whole.error(fmt::format("{}() needs the name of a new variable here", node.name));
      }
      if (contains(node.variables, variable.name)) throw variable.whole.error("the two variables need different names");
      node.variables.push_back(variable.name);
      node.children.erase(node.children.begin() + 1);
    }
    resolve(node.children.front());
    node.slot = locals_.size();
    locals_.insert(locals_.end(), node.variables.begin(), node.variables.end());
    localCount_ = std::max(localCount_, locals_.size());
    for (Node& child : std::span(node.children).subspan(1)) resolve(child);
    locals_.resize(node.slot);
  }

  void compilePattern(const Node& argument) {
    if (!argument.constant.is(Type::String)) return;
    const re2::RE2& pattern = constants_.pattern(argument.constant.text());
    if (!pattern.ok() && declarations_.checked) {
      throw argument.whole.error("invalid regular expression: " + pattern.error());
    }
  }

  /// Computes a call or a literal whose parts are constant. What fails, or costs much, is left for later.
  void fold(Node& node) {
    const auto isConstant = [](const Node& child) { return child.op == Op::Constant; };
    if (!folding_ || !std::all_of(node.children.begin(), node.children.end(), isConstant)) return;
    const Bindings nothing;
    try {
      Context trial(&constants_, foldingBudget);
      const Value value = Evaluator(trial, nothing, 0).evaluate(node);
      if (!value.failed()) {
        constants_.keep(std::move(trial));
        becomeConstant(node, value);
        folding_ = ++folded_ < foldingLimit;
      } else if (declarations_.checked && (node.name == "duration" || node.name == "timestamp")) {
        throw node.whole.error(std::string(value.failure().message));
      }
    } catch (const LimitError&) {
      folding_ = false;
    }
  }

  [[nodiscard]] std::vector<Usage> usages() const {
    std::vector<Usage> all{{"has", false, 1}, {"cel.bind", false, 3}};
    for (const Declarations::Function& function : declarations_.functions) {
      all.push_back({function.name, false, function.fewestArguments});
      all.push_back({function.name, false, function.mostArguments});
    }
    for (const Macro& macro : macros) all.push_back({std::string(macro.name), true, macro.arguments});
    for (const Overload& overload : library()) {
      const std::size_t count = overload.parameters.size();
      if (overload.accepts(false, count)) all.push_back({std::string(overload.name), false, count});
      if (overload.accepts(true, count)) all.push_back({std::string(overload.name), true, count - 1});
    }
    return all;
  }

  [[nodiscard]] std::string whyNotCallable(const Node& node) {
    if (usages_.empty()) usages_ = usages();
    std::vector<std::string> names;
    std::vector<std::size_t> counts;
    bool otherStyle = false;
    for (const Usage& usage : usages_) {
      if (usage.method == node.method) names.push_back(usage.name);
      if (usage.name == node.name && usage.method == node.method) counts.push_back(usage.arguments);
      otherStyle = otherStyle || (usage.name == node.name && usage.method != node.method);
    }
    if (!counts.empty()) {
      const auto [fewest, most] = std::minmax_element(counts.begin(), counts.end());
      return fmt::format("{}() takes {}{} argument{}, not {}", node.name,
                         *fewest == *most ? "" : fmt::format("{} to ", *fewest), *most, *most == 1 ? "" : "s",
                         node.children.size() - (node.method ? 1 : 0));
    }
    if (otherStyle && node.method) return fmt::format("{0} is a function, not a method: write {0}(x)", node.name);
    if (otherStyle) return fmt::format("{0} is a method, not a function: write x.{0}(...)", node.name);
    // Unchecked, a long expression may hold thousands of unknown names.
    if (++refusals_ > suggestionLimit) names.clear();
    return fmt::format("unknown {} '{}'{}", node.method ? "method" : "function", node.name,
                       didYouMean(node.name, names));
  }

  static constexpr std::size_t suggestionLimit = 100;
  static constexpr std::size_t foldingBudget = 10'000;
  static constexpr std::size_t foldingLimit = 1'000;

  const Declarations& declarations_;
  Context& constants_;
  std::vector<std::string> locals_;
  std::size_t localCount_ = 0;
  std::vector<Usage> usages_;
  std::size_t refusals_ = 0;
  std::size_t blockValues_ = 0;
  bool folding_ = true;
  std::size_t folded_ = 0;
};

}  // namespace

std::size_t resolve(Node& root, const Declarations& declarations, Context& constants) {
  Resolver resolver(declarations, constants);
  resolver.resolve(root);
  return resolver.localCount();
}

}  // namespace settle::cel
