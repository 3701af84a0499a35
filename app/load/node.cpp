#include "app/load/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/objects/suggest.hpp"

namespace settle::load {

Source::Source(std::string called, std::string content) : name(std::move(called)), text(std::move(content)) {
  for (std::size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1)) {
    lineStarts.push_back(at + 1);
  }
}

Location Source::locationAt(std::size_t offset) const {
  const auto next = std::ranges::upper_bound(lineStarts, offset);
  return {name, static_cast<int>(next - lineStarts.begin()), static_cast<int>(offset - *std::prev(next) + 1)};
}

std::size_t Place::offset() const {
  const std::size_t index = std::max(line, 1) - 1;
  if (index >= source->lineStarts.size()) return source->text.size();
  return std::min(source->lineStarts[index] + std::max(column - 1, 0), source->text.size());
}

Node Node::of(const Json& value, const Place& place) {
  Node node{.place = place};
  if (value.isArray()) {
    node.type = Type::List;
    for (const Json& item : value.items()) node.children.push_back(of(item, place));
  } else if (value.isObject()) {
    node.type = Type::Map;
    for (const auto& [name, member] : value.members()) node.children.emplace_back(of(member, place)).key = name;
  } else {
    node.scalar = value;
  }
  return node;
}

Json Node::json() const {
  if (isScalar()) return scalar;
  if (isList()) {
    std::vector<Json> items;
    items.reserve(children.size());
    for (const Node& child : children) items.push_back(child.json());
    return Json::arrayOf(std::move(items));
  }
  std::vector<Json::Member> members;
  members.reserve(children.size());
  for (const Node& child : children) members.emplace_back(child.key, child.json());
  return Json::objectOf(std::move(members));
}

std::vector<std::string> Node::texts() const {
  std::vector<std::string> result(children.size());
  std::ranges::transform(children, result.begin(), &Node::text);
  return result;
}

std::vector<std::string> Node::keys() const {
  std::vector<std::string> result(children.size());
  std::ranges::transform(children, result.begin(), &Node::key);
  return result;
}

std::string Node::describe() const {
  if (isMap()) return "a map";
  if (isList()) return "a list";
  if (isNull()) return "empty";
  constexpr std::size_t longest = 60;
  if (text().size() > longest) return "a long text";
  return (scalar.isString() ? "the text " : "") + (spelling.empty() ? scalar.dump() : spelling);
}

const Node& Node::operator[](std::string_view name) const {
  static const Node missing;
  const auto found = std::ranges::find(children, name, &Node::key);
  return isMap() && found != children.end() ? *found : missing;
}

Node* Node::find(std::string_view name) {
  const auto found = std::ranges::find(children, name, &Node::key);
  return isMap() && found != children.end() ? &*found : nullptr;
}

Node& Node::member(const std::string& name, const Place& origin) {
  if (Node* found = find(name)) return *found;
  type = Type::Map;
  return children.emplace_back(Node{.place = origin, .key = name});
}

void Node::erase(std::string_view name) {
  if (isMap()) std::erase_if(children, [&](const Node& child) { return child.key == name; });
}

void Node::assign(Node other) {
  other.key = std::move(key);
  other.keyIsPlain = keyIsPlain;
  other.keyPlace = {};
  *this = std::move(other);
}

void Node::makeText() {
  if (!isScalar() || isNull() || scalar.isString()) return;
  scalar = spelling.empty() ? scalar.dump() : std::exchange(spelling, {});
}

std::string unknown(std::string_view what, const std::string& name, const std::vector<std::string>& known) {
  constexpr std::size_t mostListed = 24;
  std::string hint = didYouMean(name, known);
  if (known.empty()) hint = "; there are none";
  if (hint.empty() && known.size() <= mostListed) hint = "; choose from " + joined(known);
  return fmt::format("unknown {} '{}'{}", what, name, hint);
}

void requireKnown(const Node& node, std::string_view what, const std::vector<std::string>& known) {
  if (std::ranges::find(known, node.text()) == known.end()) node.fail(unknown(what, node.text(), known));
}

const Node& exactlyOne(const Node& map, std::string_view what, const std::vector<std::string>& keys) {
  const Node* found = nullptr;
  for (const Node& child : map.children) {
    if (std::ranges::find(keys, child.key) == keys.end()) continue;
    if (found != nullptr) child.fail(fmt::format("{} cannot have both '{}' and '{}'", what, found->key, child.key));
    found = &child;
  }
  if (found == nullptr) map.fail(fmt::format("{} needs one of {}", what, joined(keys)));
  return *found;
}

}  // namespace settle::load
