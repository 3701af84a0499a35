#include "app/report/diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>

#include "app/report/words.hpp"
#include "model/objects/standin.hpp"

namespace settle::report {
namespace {

bool isPlainKey(std::string_view key) {
  return !key.empty() && std::all_of(key.begin(), key.end(), [](unsigned char character) {
    return std::isalnum(character) != 0 || character == '_' || character == '-';
  });
}

std::string childPath(const std::string& path, const std::string& key) {
  if (!isPlainKey(key)) return fmt::format("{}['{}']", path, key);
  return path.empty() ? key : path + "." + key;
}

/// Whether the field tells the list's entries apart.
bool identifies(std::string_view field, const Json& list) {
  std::set<std::string_view> seen;
  return std::all_of(list.items().begin(), list.items().end(), [&](const Json& item) {
    return item[field].isString() && seen.insert(item[field].asString()).second;
  });
}

void compare(const std::string& path, const Json& before, const Json& after, std::vector<FieldChange>& changes);

bool compareByName(const std::string& path, const Json& before, const Json& after, std::vector<FieldChange>& changes) {
  for (const std::string_view field : {"name", "type"}) {
    if (!identifies(field, before) || !identifies(field, after)) continue;
    std::map<std::string, std::pair<Json, Json>> entries;
    for (const Json& item : before.items()) entries[item[field].asString()].first = item;
    for (const Json& item : after.items()) entries[item[field].asString()].second = item;
    const std::size_t known = changes.size();
    for (auto& [name, entry] : entries) {
      compare(fmt::format("{}[{}]", path, name), entry.first.erase(field), entry.second.erase(field), changes);
    }
    // If only the order changed, positions must tell it.
    return changes.size() > known;
  }
  return false;
}

void compare(const std::string& path, const Json& before, const Json& after, std::vector<FieldChange>& changes) {
  if (before == after) return;
  const auto bothOrNull = [&](Json::Type type) {
    return (before.type() == type || before.isNull()) && (after.type() == type || after.isNull()) &&
           before.size() + after.size() > 0;
  };
  if (bothOrNull(Json::Type::Array) && compareByName(path, before, after, changes)) return;
  const bool entryComesOrGoes = path.ends_with("]") && (before.isNull() || after.isNull());
  if (bothOrNull(Json::Type::Object) && !entryComesOrGoes) {
    std::set<std::string> keys;
    for (const Json* side : {&before, &after}) {
      for (const auto& member : side->members()) keys.insert(member.first);
    }
    for (const std::string& key : keys) compare(childPath(path, key), before[key], after[key], changes);
  } else if (before.isArray() && after.isArray() && before.size() == after.size() && before[0].isObject()) {
    for (std::size_t index = 0; index < before.size(); ++index) {
      compare(fmt::format("{}[{}]", path, index), before[index], after[index], changes);
    }
  } else {
    changes.push_back({path, before, after});
  }
}

Json withoutBookkeeping(Json object) {
  constexpr std::array noise{"metadata.resourceVersion", "metadata.managedFields", "metadata.generation",
                             "metadata.creationTimestamp", "metadata.deletionGracePeriodSeconds"};
  for (const char* path : noise) object.eraseAt(path);
  return object;
}

int rankOf(const FieldChange& change) {
  const std::string& path = change.path;
  if (path == "metadata.deletionTimestamp" || path == "metadata.uid") return 0;
  if (path == "status.phase") return 1;
  if (path.ends_with("Time") || path.ends_with("At") || path.ends_with("bservedGeneration")) return 4;
  if (path.starts_with("metadata")) return 3;
  return path.starts_with("status") ? 2 : 1;
}

}  // namespace

std::vector<FieldChange> fieldChanges(const Json& before, const Json& after) {
  std::vector<FieldChange> changes;
  compare("", withoutBookkeeping(before), withoutBookkeeping(after), changes);
  std::stable_sort(changes.begin(), changes.end(),
                   [](const FieldChange& left, const FieldChange& right) { return rankOf(left) < rankOf(right); });
  return changes;
}

std::string inlineText(const Json& value) {
  std::vector<std::string> parts;
  for (const Json& item : value.items()) parts.push_back(inlineText(item));
  for (const auto& [key, member] : value.members()) {
    if (!member.isNull() && member.asString() != unorderedTime) parts.push_back(key + ": " + inlineText(member));
  }
  if (value.isArray()) return "[" + joined(parts, ", ") + "]";
  return value.isObject() ? "{" + joined(parts, ", ") + "}" : value.dump();
}

}  // namespace settle::report
