#include "model/cel/program.hpp"

#include <algorithm>

#include "model/cel/convert.hpp"
#include "model/cel/evaluator.hpp"
#include "model/cel/explain.hpp"
#include "model/cel/syntax.hpp"
#include "model/objects/text.hpp"

namespace settle::cel {
namespace {

template <class Visit>
void walk(const Node& node, const Visit& visit) {
  visit(node);
  for (const Node& child : node.children) walk(child, visit);
}

/// What a node does with the value of one of its children.
enum class Use : std::uint8_t { Harmless, PassesOn, Other };

/// Whether the value of each node that is `wanted` ends in a harmless use.
template <class Wanted, class UseOf>
bool usedHarmlessly(const Node& node, bool harmless, const Wanted& wanted, const UseOf& useOf) {
  if (!harmless && wanted(node)) return false;
  for (std::size_t child = 0; child < node.children.size(); ++child) {
    const Use use = useOf(node, child);
    if (!usedHarmlessly(node.children[child], use == Use::Harmless || (use == Use::PassesOn && harmless), wanted,
                        useOf))
      return false;
  }
  return true;
}

Use useOfOrder(const Node& node, std::size_t child) {
  if (node.op == Op::Call && (node.name == "size" || (node.name == "in" && child == 1))) return Use::Harmless;
  // A second variable would be the index.
  if (child != 0 || node.variables.size() != 1) return Use::Other;
  if (node.op == Op::All || node.op == Op::Exists || node.op == Op::ExistsOne) return Use::Harmless;
  return node.op == Op::Filter || node.op == Op::TransformList ? Use::PassesOn : Use::Other;
}

Use useOfIdentity(const Node& node, std::size_t /*child*/) {
  const bool equates = node.op == Op::Call && (node.name == "==" || node.name == "!=" || node.name == "in");
  if (equates || node.op == Op::HostCall) return Use::Harmless;
  return node.op == Op::OptionalOrValue ? Use::PassesOn : Use::Other;
}

/// The offset itself, or the start of the character that it lies in.
std::size_t characterAt(std::string_view text, std::size_t offset) {
  while (offset > 0 && offset < text.size() && !startsCodePoint(text[offset])) --offset;
  return std::min(offset, text.size());
}

}  // namespace

std::string Error::pointAt(std::string_view source) const {
  // A long line is cut to so many bytes on each side of the place.
  constexpr std::size_t reach = 70;
  const std::size_t place = std::min(offset_, source.size());
  const std::size_t lineBegin = source.substr(0, place).rfind('\n') + 1;
  const std::size_t lineEnd = std::min(source.find_first_of("\r\n", place), source.size());
  const std::size_t begin = std::max(lineBegin, characterAt(source, place - std::min(place, reach)));
  const std::size_t end = std::max(place, std::min(lineEnd, characterAt(source, place + reach)));
  std::string line(source.substr(begin, end - begin));
  std::replace_if(line.begin(), line.end(), [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  const std::string_view lead = begin > lineBegin ? "..." : "";
  const std::size_t column = lead.size() + countCodePoints(source.substr(begin, place - begin));
  const std::size_t width = countCodePoints(source.substr(place, std::min(length_, end - place)));
  return fmt::format("{}\n    {}{}{}\n    {}{}", what(), lead, line, end < lineEnd ? "..." : "",
                     std::string(column, ' '), std::string(std::max<std::size_t>(width, 1), '^'));
}

struct Program::Compiled {
  std::string source;
  Context constants;
  Node root;
  std::size_t localCount = 0;
};

Program Program::compile(std::string_view source, const Declarations& declarations) {
  auto compiled = std::make_shared<Compiled>();
  compiled->source = source;
  compiled->root = parse(compiled->source, compiled->constants);
  compiled->localCount = resolve(compiled->root, declarations, compiled->constants);
  Program program;
  program.compiled_ = std::move(compiled);
  return program;
}

const std::string& Program::source() const { return compiled_->source; }

Json Program::evaluate(const Bindings& bindings) const {
  Context context(&compiled_->constants);
  const Value value = Evaluator(context, bindings, compiled_->localCount).evaluate(compiled_->root);
  if (value.failed()) throw value.failure().place->mark.error(std::string(value.failure().message));
  return toJson(context, value);
}

std::vector<Clue> Program::explain(const Bindings& bindings) const {
  // Explaining evaluates the deciding parts again.
  Context context(&compiled_->constants, 3 * Context::costLimit);
  Evaluator evaluator(context, bindings, compiled_->localCount);
  return cel::explain(compiled_->root, compiled_->source, evaluator, context);
}

bool Program::uses(std::string_view variable) const {
  bool found = false;
  walk(compiled_->root, [&](const Node& node) { found = found || (node.op == Op::Name && node.name == variable); });
  return found;
}

bool Program::ignoresOrderOf(std::string_view function) const {
  const auto calls = [&](const Node& node) { return node.op == Op::HostCall && node.name == function; };
  return usedHarmlessly(compiled_->root, false, calls, useOfOrder);
}

bool Program::onlyEquates(std::string_view field) const {
  const auto selects = [&](const Node& node) {
    if (node.op != Op::Index) return node.op == Op::Select && node.name == field;
    const Value& key = node.children[1].constant;
    return key.is(Type::String) && key.text() == field;
  };
  return usedHarmlessly(compiled_->root, false, selects, useOfIdentity);
}

std::vector<Program::LiteralArgument> Program::firstArguments(std::string_view function) const {
  std::vector<LiteralArgument> found;
  walk(compiled_->root, [&](const Node& node) {
    if (node.op != Op::HostCall || node.name != function || node.children.empty()) return;
    const Node& argument = node.children.front();
    if (!argument.constant.is(Type::String)) return;
    found.push_back(
        {std::string(argument.constant.text()), argument.whole.begin, argument.whole.end - argument.whole.begin});
  });
  return found;
}

}  // namespace settle::cel
