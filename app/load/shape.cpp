#include "app/load/shape.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/load/documents.hpp"

namespace settle::load {
namespace {

using Type = Shape::Type;

std::string expected(const Shape& shape) {
  switch (shape.type) {
    case Type::Text:
      return "text";
    case Type::Expression:
      return "a CEL expression";
    case Type::Flag:
      return "true or false";
    case Type::Count:
      return "a whole number from 0 up";
    case Type::Word:
      return "'" + joined(shape.words, "' or '") + "'";
    case Type::List:
      return "a list";
    case Type::Either: {
      std::vector<std::string> choices(shape.parts.size());
      std::ranges::transform(shape.parts, choices.begin(), expected);
      return joined(choices, ", or ");
    }
    default:
      return "a map";
  }
}

/// Looks at the node alone, not at its parts.
bool fits(const Node& node, const Shape& shape) {
  switch (shape.type) {
    case Type::Data:
    case Type::Verbatim:
      return true;
    case Type::Text:
    case Type::Expression:
      return node.isScalar() && !node.isNull();
    case Type::Flag:
      return node.scalar.isBool();
    case Type::Count:
      return node.scalar.asInt(-1) >= 0;
    case Type::Word:
      return std::ranges::find(shape.words, node.text()) != shape.words.end();
    case Type::List:
      return node.isList();
    case Type::Either:
      return std::ranges::any_of(shape.parts, [&](const Shape& choice) { return fits(node, choice); });
    default:
      return node.isMap();
  }
}

void conformRecord(Node& node, const Shape& shape, const std::string& path) {
  for (const Node& member : node.children) {
    if (shape.field(member.key) != nullptr) continue;
    member.fail((path.empty() ? "" : path + ": ") + unknown("key", member.key, shape.keys()));
  }
  std::erase_if(node.children, [](const Node& member) { return member.isNull(); });
  for (Node& member : node.children) {
    conform(member, *shape.field(member.key), path.empty() ? member.key : path + "." + member.key);
  }
  for (const Shape& field : shape.parts) {
    if (field.required && !node[field.key]) node.fail(fmt::format("{} needs '{}'", path, field.key));
  }
}

}  // namespace

const Shape* Shape::as(Type wanted) const {
  if (type != Type::Either) return type == wanted ? this : nullptr;
  const auto found = std::ranges::find(parts, wanted, &Shape::type);
  return found == parts.end() ? nullptr : &*found;
}

const Shape* Shape::field(std::string_view name) const {
  const auto found = std::ranges::find(parts, name, &Shape::key);
  return found == parts.end() ? nullptr : &*found;
}

std::vector<std::string> Shape::keys() const {
  std::vector<std::string> names(parts.size());
  std::ranges::transform(parts, names.begin(), &Shape::key);
  return names;
}

Json Shape::schema() const {
  Json result = Json::object();
  if (!description.empty()) result.set("description", description);
  switch (type) {
    case Type::Data:
    case Type::Verbatim:
      return result;
    case Type::Object:
      return result.set("type", "object");
    case Type::Text:
      return result.set("type", "string");
    case Type::Expression:
      return result.set("type", Json::array({"string", "boolean", "number"}));
    case Type::Flag:
      return result.set("type", "boolean");
    case Type::Count:
      return result.set("type", "integer").set("minimum", 0);
    case Type::Word:
      return result.set("enum", Json::arrayOf({words.begin(), words.end()}));
    case Type::List:
      return result.set("type", "array").set("items", parts.front().schema());
    case Type::Names:
      return result.set("type", "object").set("additionalProperties", parts.front().schema());
    case Type::Either:
      for (const Shape& choice : parts) result.edit("anyOf").push(choice.schema());
      return result;
    case Type::Record:
      break;
  }
  for (const Shape& part : parts) {
    result.edit("properties").set(part.key, part.schema());
    if (part.required) result.edit("required").push(part.key);
  }
  return result.set("type", "object").set("additionalProperties", false);
}

void conform(Node& node, const Shape& shape, const std::string& path) {
  if (node.isNull() && shape.type == Type::Record) node.type = Node::Type::Map;
  if (!fits(node, shape)) {
    node.fail(
        fmt::format("{} must be {}, but is {}", path.empty() ? "a scenario" : path, expected(shape), node.describe()));
  }
  switch (shape.type) {
    case Type::Data:
    case Type::Object:
      typeKeys(node);
      break;
    case Type::Text:
      node.makeText();
      break;
    case Type::Expression:
      if (!node.scalar.isString()) node.scalar = node.scalar.dump();
      break;
    case Type::List:
      for (std::size_t i = 0; i < node.children.size(); ++i) {
        conform(node.children[i], shape.parts.front(), fmt::format("{}[{}]", path, i));
      }
      break;
    case Type::Names:
      for (Node& member : node.children) conform(member, shape.parts.front(), path + "." + member.key);
      break;
    case Type::Record:
      conformRecord(node, shape, path);
      break;
    case Type::Either:
      conform(node, *std::ranges::find_if(shape.parts, [&](const Shape& choice) { return fits(node, choice); }), path);
      break;
    default:
      break;
  }
}

}  // namespace settle::load
