#include "app/load/overlay.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "app/load/documents.hpp"
#include "app/load/shape.hpp"

namespace settle::load {
namespace {

using Type = Shape::Type;

/// A key, or a position in a list.
struct Segment {
  std::string key;
  std::optional<std::size_t> index;
};

/// Takes the text up to the first of the stops that no backslash escapes, with its backslashes.
std::string takeUntil(std::string_view& text, std::string_view stops) {
  std::size_t end = 0;
  while (end < text.size() && stops.find(text[end]) == std::string_view::npos) end += text[end] == '\\' ? 2 : 1;
  std::string taken(text.substr(0, end));
  text.remove_prefix(taken.size());
  return taken;
}

bool skip(std::string_view& text, char wanted) {
  const bool found = text.starts_with(wanted);
  if (found) text.remove_prefix(1);
  return found;
}

std::string unescapedKey(std::string text) {
  static const RE2 escape(R"((?s)\\(.))");
  RE2::GlobalReplace(&text, escape, R"(\1)");
  return text;
}

std::string escapedKey(std::string text) {
  static const RE2 special(R"([.\[\\])");
  RE2::GlobalReplace(&text, special, R"(\\\0)");
  return text;
}

std::vector<Segment> parsePath(const Node& setting) {
  std::vector<Segment> path;
  std::string_view rest = setting.key;
  bool valid = true;
  for (bool more = true; more; more = skip(rest, '.')) {
    path.push_back({unescapedKey(takeUntil(rest, ".["))});
    valid = valid && !path.back().key.empty();
    while (skip(rest, '[')) {
      std::size_t index = 0;
      valid = RE2::FullMatch(takeUntil(rest, "]"), "([0-9]{1,9})", &index) && skip(rest, ']') && valid;
      path.push_back({.index = index});
    }
  }
  constexpr std::size_t longest = 40;
  if (!valid || !rest.empty() || path.size() > longest) {
    setting.fail(fmt::format("'{}' is not a path such as controllers[0].with.name", setting.key));
  }
  return path;
}

/// As Helm types a value: only true, false, null and integers without a leading zero are not text.
Node setValue(const std::string& written, const Place& place) {
  static const RE2 typed("true|True|TRUE|false|False|FALSE|null|Null|NULL|0|-?[1-9][0-9]{0,17}");
  if (RE2::FullMatch(written, typed)) return {.scalar = typedScalar(written), .spelling = written, .place = place};
  return {.scalar = unescapedKey(written), .place = place};
}

void spellOut(Node& fault) {
  if (!fault.isScalar() || fault.isNull()) return;
  Node limit = fault;
  limit.key = "limit";
  fault.assign({.type = Node::Type::Map, .children = {limit}, .place = limit.place});
}

/// One setting on its way down a scenario. The shape is null inside a manifest or a patch, where any key may stand.
class Setter {
 public:
  explicit Setter(const Node& setting)
      : setting_(setting), origin_(setting.keyPlace.source ? setting.keyPlace : setting.place) {}

  void apply(Node& node, const Shape* shape, std::span<const Segment> path, const Node& value) const {
    if (path.front().index) {
      applyInList(node, shape, path, value);
    } else {
      applyInMap(node, shape, path, value);
    }
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    setting_.fail(fmt::format("the path '{}' matches nothing: {}", setting_.key, cause));
  }

  static bool isFree(const Shape* shape) {
    return shape == nullptr || shape->type == Type::Data || shape->type == Type::Verbatim ||
           shape->as(Type::Object) != nullptr;
  }

  static bool isSection(const Shape* shape) {
    return shape != nullptr && (shape->as(Type::Record) != nullptr || shape->as(Type::Names) != nullptr);
  }

  [[nodiscard]] const Shape* shapeOfMember(const Shape* shape, const std::string& key) const {
    if (isFree(shape)) return nullptr;
    if (const Shape* names = shape->as(Type::Names)) return &names->parts.front();
    const Shape* record = shape->as(Type::Record);
    if (record == nullptr) fail(fmt::format("what stands before '{}' is no map", key));
    if (record->field(key) == nullptr) fail(unknown("key", key, record->keys()));
    return record->field(key);
  }

  void applyInMap(Node& node, const Shape* shape, std::span<const Segment> path, const Node& value) const {
    const std::string& key = path.front().key;
    const Shape* inner = shapeOfMember(shape, key);
    // `expect: holds` gives way to `expect.violates`.
    if (node.isNull() || (node.isScalar() && isSection(shape)))
      node.assign({.type = Node::Type::Map, .place = origin_});
    if (!node.isMap()) fail(fmt::format("what stands before '{}' is {}", key, node.describe()));
    const bool isKnownKey = shape != nullptr && shape->as(Type::Record) != nullptr;
    if (value.isNull() && node.find(key) == nullptr && !isKnownKey) fail(unknown("key", key, node.keys()));
    if (value.isNull() && path.size() == 1) return node.erase(key);

    Node& member = node.member(key, origin_);
    const bool isFault =
        inner != nullptr && inner->as(Type::Record) != nullptr && inner->as(Type::Record)->field("limit") != nullptr;
    if (isFault) spellOut(member);
    if (path.size() > 1) {
      apply(member, inner, path.subspan(1), value);
    } else if (isFault && value.isScalar()) {
      member.member("limit", origin_).assign(value);
    } else if (value.isMap() && isSection(inner)) {
      if (!member.isMap()) member.assign({.type = Node::Type::Map, .place = value.place});
      for (const Node& part : value.children) applyInMap(member, inner, std::vector<Segment>{{part.key}}, part);
    } else {
      member.assign(value);
    }
  }

  void applyInList(Node& node, const Shape* shape, std::span<const Segment> path, const Node& value) const {
    const std::size_t index = path.front().index.value_or(0);
    const Shape* list = shape == nullptr ? nullptr : shape->as(Type::List);
    if (node.isNull() && (list != nullptr || isFree(shape))) node.assign({.type = Node::Type::List, .place = origin_});
    if (!node.isList()) fail(fmt::format("what stands before [{}] is no list", index));
    const std::size_t size = node.children.size();
    if (index > size || (index == size && value.isNull())) {
      fail(fmt::format("the list before [{}] has {} item{}", index, size, size == 1 ? "" : "s"));
    }
    if (index == size) node.children.push_back({.place = origin_});
    Node& item = node.children[index];
    if (path.size() > 1) return apply(item, list == nullptr ? nullptr : &list->parts.front(), path.subspan(1), value);
    item.assign(value);
    // An item has no key otherwise. It stays until the last setting, so that the indexes of the others hold.
    item.key = value.isNull() ? "removed" : "";
  }

  const Node& setting_;
  Place origin_;
};

void dropRemoved(Node& node) {
  if (node.isList()) std::erase_if(node.children, [](const Node& item) { return !item.key.empty(); });
  for (Node& child : node.children) dropRemoved(child);
}

void addSettings(const Json& from, const Json& to, const std::string& path, Json& settings) {
  if (from == to) return;
  if (from.isObject() && to.isObject()) {
    const std::string prefix = path.empty() ? "" : path + ".";
    for (const auto& [key, old] : from.members()) addSettings(old, to[key], prefix + escapedKey(key), settings);
    for (const auto& [key, added] : to.members()) {
      if (!from.contains(key) && !added.isNull()) settings.set(prefix + escapedKey(key), added);
    }
  } else if (from.isArray() && to.isArray() && from.size() == to.size()) {
    for (std::size_t i = 0; i < to.size(); ++i) {
      if (from[i] != to[i]) settings.set(fmt::format("{}[{}]", path, i), to[i]);
    }
  } else {
    settings.set(path, to);
  }
}

}  // namespace

std::vector<Node> parseSetArgument(const std::string& argument) {
  const Place place{std::make_shared<const Source>("--set " + argument)};
  std::vector<Node> settings;
  std::string_view rest = argument;
  for (bool more = true; more; more = skip(rest, ',') && !rest.empty()) {
    const std::string path = takeUntil(rest, "=,");
    if (!skip(rest, '=')) {
      throw InputError(place.location(),
                       fmt::format(R"('{}' has no value: write path=value, and \, for a comma in a value)", path));
    }
    Node value{.type = Node::Type::List, .place = place};
    if (skip(rest, '{')) {
      while (!rest.empty() && !rest.starts_with('}')) {
        value.children.push_back(setValue(takeUntil(rest, ",}"), place));
        skip(rest, ',');
      }
      if (!skip(rest, '}') || !(rest.empty() || rest.starts_with(','))) value.fail("write a list as {a,b}");
    } else if (const std::string written = takeUntil(rest, ","); written != "[]") {
      value = setValue(written, place);
    }
    value.key = path;
    settings.push_back(std::move(value));
  }
  return settings;
}

void overlay(Node& scenario, const std::vector<Node>& settings) {
  for (const Node& setting : settings) Setter(setting).apply(scenario, &scenarioShape(), parsePath(setting), setting);
  dropRemoved(scenario);
}

void spellOutFaults(Node& scenario) {
  if (Node* faults = scenario.find("faults")) std::ranges::for_each(faults->children, spellOut);
}

Json settingsBetween(const Json& from, const Json& to) {
  Json settings = Json::object();
  addSettings(from, to, "", settings);
  return settings;
}

}  // namespace settle::load
