#include "model/world/growth.hpp"

#include <fmt/core.h>

#include <charconv>

#include "model/world/context.hpp"

namespace settle::world {
namespace {

/// Fields take many sizes in the normal way of things, so each counts for less than a leaked object.
constexpr std::size_t sizesPerUnit = 4;

std::int64_t sizeOf(const Json& value) {
  if (value.isNumber()) return value.isInt() ? value.asInt() : static_cast<std::int64_t>(value.asDouble());
  if (!value.isString()) return static_cast<std::int64_t>(value.size());
  const std::string& text = value.asString();
  std::int64_t number = 0;
  const char* last = text.data() + text.size();
  return std::from_chars(text.data(), last, number).ptr == last ? number : std::ssize(text);
}

template <class Visit>
void forEachGrown(const std::string& path, const Json& before, const Json& after, Visit& visit) {
  if (before == after || before.isNull()) return;
  const bool standIn = !after.isArray() && !after.isObject() && !standInsOf(after).empty();
  if (!standIn && std::abs(sizeOf(after)) > std::abs(sizeOf(before))) visit(path, sizeOf(after));
  const std::string prefix = path.empty() ? "" : path + ".";
  for (const auto& [key, member] : after.members()) forEachGrown(prefix + key, before[key], member, visit);
  for (std::size_t index = 0; index < after.items().size(); ++index) {
    forEachGrown(prefix + std::to_string(index), before[index], after[index], visit);
  }
}

}  // namespace

const Growth& GrowthMeter::measure(KeyId owner, Doc before, Doc after) {
  return measured_.get(ids(owner, before, after), [&] {
    Growth furthest;
    const auto visit = [&](const std::string& path, std::int64_t size) {
      std::set<std::int64_t>& sizes = sizes_[{owner, path}];
      const auto extent =
          indexOf(static_cast<std::size_t>(std::distance(sizes.begin(), sizes.insert(size).first)) / sizesPerUnit);
      if (!furthest.what.empty() && extent <= furthest.extent) return;
      const Key& key = pool_[owner];
      const std::string name = key.kind.empty() ? fmt::format("the memory '{}'", key.name) : textOf(key);
      furthest = {path.empty() ? name + " grows" : fmt::format("{} of {} grows", path, name), extent};
    };
    forEachGrown("", pool_[before], pool_[after], visit);
    return furthest;
  });
}

}  // namespace settle::world
