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

/// Whether the order of a child's list is lost in the node, given whether that of the node's own value is lost.
bool losesOrder(const Node& node, std::size_t child, bool lostAbove) {
  if (node.op == Op::Call && (node.name == "size" || (node.name == "in" && child == 1))) return true;
  // A second variable would be the index.
  if (child != 0 || node.variables.size() != 1) return false;
  if (node.op == Op::Filter || node.op == Op::TransformList) return lostAbove;
  return node.op == Op::All || node.op == Op::Exists || node.op == Op::ExistsOne;
}

bool showsOrderOf(std::string_view function, const Node& node, bool lost) {
  if (!lost && node.op == Op::HostCall && node.name == function) return true;
  for (std::size_t child = 0; child < node.children.size(); ++child) {
    if (showsOrderOf(function, node.children[child], losesOrder(node, child, lost))) return true;
  }
  return false;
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
  return !showsOrderOf(function, compiled_->root, false);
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
