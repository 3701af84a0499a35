#include "model/api/field_set.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "model/api/typed.hpp"

namespace settle::api {
namespace {

using Type = Schema::Type;
using Children = std::vector<Json::Member>;

bool isMember(const Json& node) { return node.isObject() && (node.empty() || node.contains(".")); }

Json makeNode(bool member, Children children) {
  std::erase_if(children, [](const Json::Member& child) { return child.second.isNull(); });
  if (children.empty()) return member ? Json::object() : Json();
  if (member) children.emplace(children.begin(), ".", Json::object());
  return Json::objectOf(std::move(children));
}

Json combine(const Json& left, const Json& right, bool (*keeps)(bool inLeft, bool inRight)) {
  if (right.isNull()) return keeps(true, false) ? left : Json();
  if (left.isNull()) return keeps(false, true) ? right : Json();
  Children children;
  for (const auto& [step, node] : left.members()) {
    if (step != ".") children.emplace_back(step, combine(node, right[step], keeps));
  }
  for (const auto& [step, node] : right.members()) {
    if (step != "." && !left.contains(step)) children.emplace_back(step, combine(nullptr, node, keeps));
  }
  return makeNode(keeps(isMember(left), isMember(right)), std::move(children));
}

/// Whether the value's parts have owners of their own.
bool isGranular(const Schema& schema, const Json& value) {
  if (schema.atomic) return false;
  if (schema.type == Type::List) return value.isArray();
  return value.isObject() && (schema.type == Type::Struct || schema.type == Type::Map || schema.type == Type::Any);
}

std::string stepOf(const Schema& list, const Json& item) {
  return (list.keys.empty() ? "v:" : "k:") + list.identityOf(item).dump();
}

/// A granular value's parts by their steps. Items of a list that share a key make one part, which is a list.
Json partsOf(const Schema& schema, const Json& value) {
  Children parts;
  if (!isGranular(schema, value)) return Json::object();
  for (const auto& [name, member] : value.members()) parts.emplace_back("f:" + name, member);
  for (const Json& item : value.items()) parts.emplace_back(stepOf(schema, item), item);
  Json result = Json::objectOf(parts);
  if (result.size() == parts.size()) return result;
  std::map<std::string_view, Json> groups;
  for (const auto& [step, item] : parts) groups[step].push(item);
  for (const auto& [step, group] : groups) {
    if (group.size() > 1) result.set(step, group);
  }
  return result;
}

const Schema& schemaAt(const Schema& schema, std::string_view step) {
  const Schema* part = step.starts_with("f:") ? schema.member(step.substr(2)) : schema.element;
  return part != nullptr ? *part : Schema::any();
}

bool isDeclared(const Schema& schema, std::string_view step) {
  return step.starts_with("f:") && schema.field(step.substr(2)) != nullptr;
}

/// `from` is null where there was no such field.
Json gained(const Schema& schema, const Json* from, const Json& to, bool withChanges) {
  if (from != nullptr && *from == to) return nullptr;
  const Json before = partsOf(schema, from != nullptr ? *from : Json());
  const Json after = partsOf(schema, to);
  Children children;
  for (const auto& [step, part] : after.members()) {
    const Json* earlier = before.contains(step) ? &before[step] : nullptr;
    children.emplace_back(step, gained(schemaAt(schema, step), earlier, part, withChanges));
  }
  const bool retyped = from != nullptr && !from->isNull() && !to.isNull() && from->type() != to.type();
  const bool leaf = retyped || (before.empty() && after.empty());
  return makeNode(from == nullptr || (leaf && withChanges), std::move(children));
}

Json nodeOf(const Schema& schema, const Json& value, bool member) {
  if (!isGranular(schema, value)) return Json::object();
  const Json parts = partsOf(schema, value);
  Children children;
  for (const auto& [step, part] : parts.members()) {
    const bool empty = part.isObject() && part.empty();
    children.emplace_back(step, nodeOf(schemaAt(schema, step), part, empty || !isDeclared(schema, step)));
  }
  return makeNode(member, std::move(children));
}

/// Makes a declared field a member wherever something below it is one.
Json withNamedParents(const Schema& schema, const Json& node, bool member = false) {
  Children children;
  for (const auto& [step, child] : node.members()) {
    if (step != ".")
      children.emplace_back(step, withNamedParents(schemaAt(schema, step), child, isDeclared(schema, step)));
  }
  return makeNode(member || isMember(node), std::move(children));
}

/// What loses all of its parts becomes null.
Json withoutFields(const Schema& schema, const Json& value, const Json& set) {
  if (set.isNull() || !(value.isObject() || value.isArray())) return value;
  Json result;
  if (!isGranular(schema, value)) return result;
  for (const auto& [name, member] : value.members()) {
    const std::string step = "f:" + name;
    if (!isMember(set[step])) result.set(name, withoutFields(schemaAt(schema, step), member, set[step]));
  }
  for (const Json& item : value.items()) {
    const Json& node = set[stepOf(schema, item)];
    if (!isMember(node)) result.push(withoutFields(*schema.element, item, node));
  }
  return result;
}

void collectPaths(const Json& node, const std::string& path, std::vector<std::string>& paths) {
  if (isMember(node)) paths.push_back(path);
  for (const auto& [step, child] : node.members()) {
    if (step.size() < 2) continue;
    std::string text = step.starts_with("f:") ? "." + step.substr(2) : "[=" + step.substr(2) + "]";
    if (step.starts_with("k:")) {
      const Json keys = Json::parse(step.substr(2));
      std::vector<std::string> pairs;
      for (const auto& [name, value] : keys.members()) pairs.push_back(name + "=" + value.dump());
      text = "[" + join(pairs, ",") + "]";
    }
    collectPaths(child, path + text, paths);
  }
}

bool hasKey(const Schema& list, const Json& item) { return list.keys.empty() || !list.identityOf(item).empty(); }

bool fits(const Schema& schema, const Json& value) {
  switch (schema.type) {
    case Type::Any:
      return true;
    case Type::IntOrString:
    case Type::Quantity:
    case Type::Time:
    case Type::MicroTime:
      return !value.isObject() && !value.isArray();
    case Type::Struct:
    case Type::Map:
      return value.isObject();
    case Type::List:
      return value.isArray();
    case Type::Int32:
    case Type::Int64:
    case Type::Number:
      return value.isNumber();
    case Type::Bool:
      return value.isBool();
    case Type::String:
    case Type::Bytes:
      break;
  }
  return value.isString();
}

/// Items of the configuration come in its order, and the others stay where they were among them.
Json mergeItems(const Schema& list, const Json& live, const Json& configuration) {
  const Json before = partsOf(list, live);
  const Json wanted = partsOf(list, configuration);
  const auto stepsOf = [&](const Json& items) {
    std::vector<std::string> steps;
    for (const Json& item : items.items()) steps.push_back(stepOf(list, item));
    return steps;
  };
  const std::vector<std::string> left = stepsOf(live);
  const std::vector<std::string> right = stepsOf(configuration);
  std::unordered_set<std::string> done;
  Json result = Json::array();
  std::size_t shared = 0;
  for (std::size_t l = 0, r = 0; l < left.size() || r < right.size();) {
    for (shared = std::max(shared, r); shared < right.size() && !before.contains(right[shared]);) ++shared;
    if (l < left.size()) {
      if (!wanted.contains(left[l])) {
        result.push(live[l++]);
        continue;
      }
      if (r == right.size() || (shared < right.size() && right[shared] != left[l])) {
        ++l;
        continue;
      }
      if (left[l] == right[r] || done.contains(left[l])) ++l;
    }
    result.push(mergeConfiguration(*list.element, before[right[r]], configuration[r]));
    done.insert(right[r++]);
  }
  return result;
}

}  // namespace

Json fieldAt(const std::string& path) {
  Json set;
  Json* node = &set;
  for (const std::string& name : split(path, '.')) node = &node->edit("f:" + name);
  *node = Json::object();
  return set;
}

Json unionOf(const Json& left, const Json& right) {
  return combine(left, right, [](bool inLeft, bool inRight) { return inLeft || inRight; });
}

Json intersection(const Json& left, const Json& right) {
  return combine(left, right, [](bool inLeft, bool inRight) { return inLeft && inRight; });
}

Json difference(const Json& left, const Json& right) {
  return combine(left, right, [](bool inLeft, bool inRight) { return inLeft && !inRight; });
}

Json withoutTree(const Json& set, const std::string& path) {
  const std::size_t dot = path.find('.');
  const std::string step = "f:" + path.substr(0, dot);
  if (!set.contains(step)) return set;
  Children children;
  for (const auto& [each, node] : set.members()) {
    if (each != "." && each != step) children.emplace_back(each, node);
  }
  if (dot != std::string::npos) children.emplace_back(step, withoutTree(set[step], path.substr(dot + 1)));
  return makeNode(isMember(set), std::move(children));
}

std::vector<std::string> pathsOf(const Json& set) {
  std::vector<std::string> paths;
  collectPaths(set, "", paths);
  return paths;
}

Json fieldsOf(const Schema& schema, const Json& value) { return value.empty() ? Json() : nodeOf(schema, value, false); }

Json writtenFields(const Schema& schema, const Json& from, const Json& to) { return gained(schema, &from, to, true); }

Json removedFields(const Schema& schema, const Json& from, const Json& to) { return gained(schema, &to, from, false); }

bool hasShape(const Schema& schema, const Json& value) {
  if (value.isNull() || schema.type == Type::Any) return true;
  const auto items = value.items();
  const auto members = value.members();
  return fits(schema, value) &&
         std::all_of(items.begin(), items.end(),
                     [&](const Json& item) { return hasShape(schemaAt(schema, ""), item) && hasKey(schema, item); }) &&
         std::all_of(members.begin(), members.end(), [&](const Json::Member& member) {
           const Schema* part = schema.member(member.first);
           return part == nullptr || hasShape(*part, member.second);
         });
}

void checkConfiguration(const Schema& schema, const Json& value) {
  if (value.isNull() || schema.type == Type::Any) return;
  if (!fits(schema, value)) throw DecodeError("the value has the wrong type");
  for (const auto& member : value.members()) {
    within(member.first, [&] {
      const Schema* part = schema.member(member.first);
      if (part == nullptr) throw DecodeError("field not declared in schema");
      checkConfiguration(*part, member.second);
      return Json();
    });
  }
  if (schema.type != Type::List) return;
  JsonSet seen;
  for (const Json& item : value.items()) {
    checkConfiguration(*schema.element, item);
    if (schema.atomic) continue;
    const Json identity = schema.identityOf(item);
    if (item.isNull() || !hasKey(schema, item)) throw DecodeError("an item has no key");
    if (!seen.insert(identity).second) throw DecodeError("duplicate entries for key " + identity.dump());
  }
}

Json mergeConfiguration(const Schema& schema, const Json& live, const Json& configuration) {
  if (!isGranular(schema, live) || live.empty()) return configuration;
  if (configuration.isNull()) return live;
  if (configuration.type() != live.type()) return configuration;
  if (live.isArray()) return mergeItems(schema, live, configuration);
  Children merged;
  for (const auto& [name, member] : configuration.members()) {
    merged.emplace_back(name, mergeConfiguration(schemaAt(schema, "f:" + name), live[name], member));
  }
  return Json(live).setAll(std::move(merged));
}

Json pruneAbandoned(const Schema& schema, const Json& merged, const Json& lastApplied, const Json& owned) {
  if (difference(lastApplied, owned).isNull()) return merged;
  const auto named = [&](const Json& value) { return withNamedParents(schema, fieldsOf(schema, value)); };
  const Json last = withNamedParents(schema, lastApplied);
  const Json all = named(merged);
  const Json kept = unionOf(named(withoutFields(schema, merged, last)), withNamedParents(schema, owned));
  const Json pruned = withoutFields(schema, merged, difference(all, kept));
  return withoutFields(schema, merged, intersection(difference(all, named(pruned)), last));
}

bool sameManager(const Json& left, const Json& right) {
  return left["manager"] == right["manager"] && left["operation"] == right["operation"] &&
         left["subresource"] == right["subresource"] &&
         (left["operation"] == "Apply" || left["apiVersion"] == right["apiVersion"]);
}

std::vector<Json> distinctManagers(const Json& entries) {
  std::vector<Json> distinct;
  for (const Json& entry : entries.items()) {
    std::erase_if(distinct, [&](const Json& other) { return sameManager(entry, other); });
    if (!entry["fieldsV1"].empty()) distinct.push_back(entry);
  }
  return distinct;
}

// Times are opaque, but the earlier list is in their order, and a time that it lacks is the present.
Json sortedManagers(std::vector<Json> entries, const Json& earlier) {
  // A search keeps no times here, and then all writes count as made in the same second.
  const auto all = earlier.items();
  const bool timed = std::any_of(all.begin(), all.end(), [](const Json& entry) { return entry.contains("time"); });
  const auto rank = [&](const Json& entry) {
    std::size_t age = 0;
    const auto sameTime = [&](const Json& other) {
      return other["time"] == entry["time"] && other["operation"] == entry["operation"];
    };
    while (age < earlier.size() && !sameTime(earlier[age])) ++age;
    return std::tuple(entry["operation"].asString(), !timed || entry["time"].isNull() ? 0 : age + 1,
                      entry["manager"].asString(), entry["apiVersion"].asString(), entry["subresource"].asString());
  };
  std::stable_sort(entries.begin(), entries.end(),
                   [&](const Json& left, const Json& right) { return rank(left) < rank(right); });
  return Json::arrayOf(std::move(entries));
}

}  // namespace settle::api
