#include "app/load/matrix.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <unordered_set>

#include "app/load/expressions.hpp"

namespace settle::load {
namespace {

constexpr std::size_t mostCombinations = 10'000;

std::vector<Combination> extend(const std::vector<Combination>& partial, const Node& axis) {
  if (!axis.isList() || axis.children.empty()) axis.fail(fmt::format("matrix.{} must be a list of values", axis.key));
  if (partial.size() * axis.children.size() > mostCombinations) {
    axis.fail(fmt::format("the matrix passes the limit of {} combinations", mostCombinations));
  }
  std::unordered_set<Json, JsonHash> seen;
  for (const Node& item : axis.children) {
    if (!seen.insert(item.json()).second) item.fail(fmt::format("duplicate value in matrix.{}", axis.key));
  }
  std::vector<Combination> result;
  for (const Combination& before : partial) {
    for (const Node& item : axis.children) {
      const Json value = item.json();
      Combination& next = result.emplace_back(before);
      next.values.set(axis.key, value);
      next.label += fmt::format("{}{}={}", before.label.empty() ? "" : ", ", axis.key,
                                value.isString() ? value.asString() : value.dump());
    }
  }
  return result;
}

bool mentions(const Node& node, const RE2& pattern) {
  return RE2::PartialMatch(node.text(), pattern) || RE2::PartialMatch(node.key, pattern) ||
         std::ranges::any_of(node.children, [&](const Node& child) { return mentions(child, pattern); });
}

void substituteIn(Node& owner, const char* key, const Json& values, bool isTemplate) {
  if (Node* part = owner.find(key)) substituteMatrix(*part, values, isTemplate);
}

}  // namespace

std::vector<Combination> combinations(const Node& scenario) {
  const Node& matrix = scenario["matrix"];
  std::vector<Combination> all(1);
  for (const Node& axis : matrix.children) {
    if (axis.key == "where") continue;
    all = extend(all, axis);
    const RE2 mention(fmt::format(R"(matrix\s*(\.\s*{}\b|\[))", RE2::QuoteMeta(axis.key)));
    if (!mentions(scenario, mention)) axis.fail(fmt::format("nothing uses matrix.{}", axis.key));
  }
  const Node& where = matrix["where"];
  if (!where) return all;
  if (!where.isScalar()) where.fail("matrix.where must be a CEL expression");
  std::erase_if(all, [&](const Combination& combination) {
    const Json allowed = evaluateOnMatrix(where, 0, where.text().size(), combination.values);
    if (!allowed.isBool()) where.fail("matrix.where must be true or false, but is " + allowed.dump());
    return !allowed.asBool();
  });
  if (all.empty()) where.fail("matrix.where leaves no combination");
  return all;
}

Node withMatrixValues(Node scenario, const Json& values) {
  for (const char* key : {"objects", "stores", "controllers", "builtins", "past"}) {
    substituteIn(scenario, key, values, false);
  }
  for (const char* key : {"edits", "actors"}) substituteIn(scenario, key, values, true);
  return scenario;
}

}  // namespace settle::load
