// Follows https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/util/strategicpatch/patch.go
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "model/api/refusal.hpp"
#include "model/api/verbs.hpp"
#include "model/objects/patch.hpp"

namespace settle::api {
namespace {

constexpr std::string_view directive = "$patch";
constexpr std::string_view retainKeys = "$retainKeys";
constexpr std::string_view orderPrefix = "$setElementOrder/";
constexpr std::string_view deletePrefix = "$deleteFromPrimitiveList/";

Json keyOf(const Schema& list, const Json& item) {
  if (list.mergeKey.empty()) return item;
  if (item.contains(list.mergeKey)) return item[list.mergeKey];
  throw unclassified(fmt::format("{} lacks the merge key {}", item.dump(), list.mergeKey));
}

/// Where each key first stands in a list.
class Positions {
 public:
  Positions(const Schema& list, const Json& items) : list_(list) {
    for (const Json& item : items.items()) add(item);
  }
  void add(const Json& item) { positions_.emplace(keyOf(list_, item), count_++); }
  /// -1 if it is not there.
  [[nodiscard]] std::ptrdiff_t of(const Json& item) const {
    const auto found = positions_.find(keyOf(list_, item));
    return found == positions_.end() ? -1 : found->second;
  }

 private:
  const Schema& list_;
  std::unordered_map<Json, std::ptrdiff_t, JsonHash> positions_;
  std::ptrdiff_t count_ = 0;
};

/// The items that `order` names take that order. The others keep their places among them, as far as that is possible.
Json reordered(const Schema& list, const Json& merged, const Json& order, const Json& original) {
  const Positions wanted(list, order);
  const Positions before(list, original);
  std::vector<Json> named;
  std::vector<Json> others;
  for (const Json& item : merged.items()) (wanted.of(item) >= 0 ? named : others).push_back(item);
  std::stable_sort(named.begin(), named.end(),
                   [&](const Json& left, const Json& right) { return wanted.of(left) < wanted.of(right); });
  Json result = Json::array();
  auto other = others.begin();
  for (const Json& item : named) {
    while (other != others.end() && before.of(*other) >= 0 && before.of(*other) < before.of(item))
      result.push(*other++);
    result.push(item);
  }
  for (; other != others.end(); ++other) result.push(*other);
  return result;
}

/// A part of the patch that has nothing to merge with: what holds a directive is dropped. Null if that is all of it.
Json withoutDirectives(const Json& value) {
  if (value.contains(directive)) return nullptr;
  Json result = value.isArray() ? Json::array() : value;
  for (const Json& item : value.items()) {
    if (!item.contains(directive)) result.push(withoutDirectives(item));
  }
  MemberChanges changes;
  for (const auto& [name, member] : value.members()) changes.add(name, withoutDirectives(member));
  return std::move(changes).appliedTo(std::move(result));
}

template <class Predicate>
Json filtered(const Json& list, Predicate keeps) {
  Json result = Json::array();
  for (const Json& item : list.items()) {
    if (keeps(item)) result.push(item);
  }
  return result;
}

Json mergeList(const Schema& list, Json original, const Json& patch) {
  if (!list.merges) return patch;
  for (const Json& item : patch.items()) {
    if (item.type() != (original.empty() ? patch : original)[0].type())
      throw unclassified("list element types are not identical");
  }
  Json plain = filtered(patch, [](const Json& item) { return !item.contains(directive); });
  Json deleted;
  for (const Json& item : patch.items()) {
    if (!item.contains(directive)) continue;
    if (item[directive] == "replace") return plain;
    if (item[directive] != "delete") throw unclassified("unknown patch type in a list: " + item[directive].dump());
    deleted.push(item);
  }
  const Positions gone(list, deleted);
  original = filtered(original, [&](const Json& item) { return gone.of(item) < 0; });
  Json merged = original;
  Positions positions(list, merged);
  for (const Json& item : plain.items()) {
    if (const std::ptrdiff_t found = positions.of(item); found < 0) {
      positions.add(item);
      merged.push(item);
    } else if (item.isObject()) {
      Json& target = merged.edit(static_cast<std::size_t>(found));
      target = strategicMerge(*list.element, target, item);
    }
  }
  return reordered(list, merged, plain, original);
}

void retain(Json& result, const Json& patch) {
  if (!patch[retainKeys].isArray()) throw badRequest("$retainKeys is not a list");
  const JsonSet kept = setOf(patch[retainKeys]);
  for (const auto& [name, value] : patch.members()) {
    if (!value.isNull() && !name.starts_with('$') && !kept.contains(name))
      throw badRequest("$retainKeys lacks " + name);
  }
  const Json original = result;
  MemberChanges changes;
  for (const auto& member : original.members()) {
    if (!kept.contains(member.first)) changes.add(member.first, nullptr);
  }
  result = std::move(changes).appliedTo(original);
}

void mergeInOrder(const Schema& list, Json& result, const std::string& name, const Json& patch, const Json& order) {
  const Json original = result[name];
  if (!order.isArray() || !(patch.isArray() || patch.isNull()) || !(original.isArray() || original.isNull())) {
    throw unclassified(fmt::format("{}{} needs lists", orderPrefix, name));
  }
  const Positions wanted(list, order);
  std::ptrdiff_t last = -1;
  for (const Json& item : patch.items()) {
    if (order.empty() || item.contains(directive)) continue;
    if (wanted.of(item) <= last) throw unclassified(fmt::format("the patch does not follow {}{}", orderPrefix, name));
    last = wanted.of(item);
  }
  if (original.isNull() && patch.isNull()) return;
  const Json merged = patch.isNull()      ? original
                      : original.isNull() ? withoutDirectives(patch)
                                          : mergeList(list, original, patch);
  result.set(name, reordered(list, merged, order, original));
}

Json mergeMember(const Schema* schema, const Json& original, const Json& patch) {
  if (schema == nullptr || original.type() != patch.type()) return withoutDirectives(patch);
  if (patch.isArray()) return mergeList(*schema, original, patch);
  return patch.isObject() && !schema->replaces ? strategicMerge(*schema, original, patch) : patch;
}

}  // namespace

Json strategicMerge(const Schema& schema, const Json& original, const Json& patch) {
  if (patch.contains(directive)) {
    if (patch[directive] == "replace") return Json(patch).erase(directive);
    if (patch[directive] == "delete") return Json::object();
    throw unclassified("unknown patch type in a map: " + patch[directive].dump());
  }
  Json result = original;
  if (patch.contains(retainKeys)) retain(result, patch);
  for (const auto& [key, order] : patch.members()) {
    if (!key.starts_with(orderPrefix)) continue;
    const std::string name = key.substr(orderPrefix.size());
    const Schema* list = schema.member(name);
    if (list == nullptr) throw unclassified(fmt::format("{} names no field", key));
    mergeInOrder(*list, result, name, patch[name], order);
  }
  MemberChanges changes;
  for (const auto& [key, value] : patch.members()) {
    if (key == retainKeys || key.starts_with(orderPrefix) || patch.contains(std::string(orderPrefix) + key)) continue;
    if (key.starts_with(deletePrefix)) {
      const std::string name = key.substr(deletePrefix.size());
      const JsonSet unwanted = setOf(value);
      if (result[name].isArray()) {
        result.set(name, filtered(result[name], [&](const Json& item) { return !unwanted.contains(item); }));
      }
    } else {
      changes.add(key, mergeMember(schema.member(key), result[key], value));
    }
  }
  return std::move(changes).appliedTo(std::move(result));
}

}  // namespace settle::api
