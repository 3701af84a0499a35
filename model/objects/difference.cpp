#include "model/objects/difference.hpp"

#include <fmt/core.h>

namespace settle {
namespace {

void collect(const std::string& path, const Json& before, const Json& after, std::vector<Difference>& found) {
  if (before == after) return;
  const auto below = [&](const std::string& segment) { return path.empty() ? segment : path + "." + segment; };
  if (before.isObject() && after.isObject()) {
    for (const auto& [key, value] : before.members()) collect(below(key), value, after[key], found);
    for (const auto& [key, value] : after.members()) {
      if (!before.contains(key)) collect(below(key), {}, value, found);
    }
  } else if (before.isArray() && after.isArray() && before.size() == after.size()) {
    for (std::size_t index = 0; index < before.size(); ++index) {
      collect(below(std::to_string(index)), before[index], after[index], found);
    }
  } else {
    found.push_back({path, before, after});
  }
}

}  // namespace

std::vector<Difference> differences(const Json& before, const Json& after) {
  std::vector<Difference> found;
  collect("", before, after, found);
  return found;
}

std::string describeDifference(const Json& before, const Json& after) {
  const auto found = differences(before, after);
  if (found.empty()) return "a null field came or went";
  return fmt::format("{} was {} and is now {}", found[0].path, found[0].before.dump(), found[0].after.dump());
}

}  // namespace settle
