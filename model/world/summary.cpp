#include "model/world/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/objects/difference.hpp"
#include "model/objects/suggest.hpp"
#include "model/objects/time.hpp"

namespace settle::world {
namespace {

Json listOf(const std::vector<std::string>& names) { return Json::arrayOf({names.begin(), names.end()}); }

Json settingOf(const Fault& fault) {
  Json limit = fault.limit ? Json(*fault.limit) : Json("any");
  Json narrowed;
  if (!fault.stores.empty()) narrowed.set("stores", listOf(fault.stores));
  if (!fault.kinds.empty()) narrowed.set("kinds", listOf(fault.kinds));
  if (!fault.controllers.empty()) narrowed.set("controllers", listOf(fault.controllers));
  return narrowed.isNull() || fault.limit == 0U ? limit : narrowed.set("limit", limit);
}

/// The fields in which the stored versions of each object differ from its first, by how many values they take.
std::vector<std::string> varyingFields(World& world, Collection collection) {
  constexpr std::size_t shown = 3;
  const Pool& pool = world.context().pool;
  std::map<KeyId, Doc> first;
  std::map<std::string, std::set<std::uint64_t>> values;
  for (const Entry version : world.stores().versionsSeen(collection)) {
    for (const Difference& field :
         differences(pool[first.try_emplace(version.key, version.doc).first->second], pool[version.doc])) {
      if (field.path != "metadata.resourceVersion") values[field.path].insert(stableHash(field.after));
    }
  }
  std::vector<std::string> fields;
  fields.reserve(values.size());
  for (const auto& [path, taken] : values) fields.push_back(path);
  std::stable_sort(fields.begin(), fields.end(),
                   [&](const auto& left, const auto& right) { return values[left].size() > values[right].size(); });
  fields.resize(std::min(fields.size(), shown));
  return fields;
}

}  // namespace

std::vector<const Claim*> claimsToJudge(World& world, const std::string& only) {
  std::vector<const Claim*> chosen;
  std::vector<std::string> names;
  for (const Claim& claim : world.goals().claims()) {
    if (only.empty() || claim.name == only) chosen.push_back(&claim);
    names.push_back(claim.name);
  }
  if (chosen.empty() && !only.empty()) {
    throw InputError({world.context().scenario.where.file},
                     fmt::format("no property named '{}' is on{}", only, didYouMean(only, names)));
  }
  return chosen;
}

bool learnFaultlessRests(World& world, const checker::Options& options) {
  if (world.context().builtin("faults-leave-no-trace") == nullptr) return true;
  Scenario calm = world.context().scenario;
  calm.faults = {.crashes = {0}, .apiErrors = {0}, .cacheLag = {0}};
  World faultless(calm, true);
  std::map<std::string, Json> rests;
  const std::array goals{faultless.goals().collectRests(rests), checker::Goal{checker::StepGoal{mark::overgrown}}};
  if (faultless.refining([&] { return checker::search(faultless, goals, options); }).ending !=
      checker::Ending::Exhausted)
    return false;
  world.goals().expectRests(std::move(rests));
  return true;
}

void record(CheckResult& result, PropertyResult property, const std::string& only) {
  if (property.verdict == Verdict::Violated) result.verdict = Verdict::Violated;
  // Only operators in other languages can panic.
  if (property.name == "no-panic" && property.verdict != Verdict::Violated && only.empty()) return;
  const auto known = std::find_if(result.properties.begin(), result.properties.end(),
                                  [&](const PropertyResult& one) { return one.name == property.name; });
  (known != result.properties.end() ? *known : result.properties.emplace_back()) = std::move(property);
}

Json assumptionsOf(const Scenario& scenario) {
  Json assumptions = Json::object();
  for (const auto& [name, fault] : namedFaults(scenario.faults))
    assumptions.edit("faults").set(name, settingOf(*fault));
  assumptions.setAt("edits.budget", scenario.edits.list.empty() ? 0 : scenario.edits.budget);
  if (scenario.edits.inOrder) assumptions.setAt("edits.inOrder", true);
  if (scenario.edits.afterSettling) assumptions.set("start", scenario.edits.faultsWaitToo ? "calm" : "settled");
  if (!scenario.disabledActors.empty()) assumptions.setAt("kubernetes.disable", listOf(scenario.disabledActors));
  assumptions.setAt("time.longTimers", formatDuration(scenario.longTimers));
  for (const BuiltinProperty& builtin : scenario.builtins) {
    if (builtin.reason.empty() || (builtin.enabled && builtin.except.empty())) continue;
    Json& entry = assumptions.edit("builtins").edit(builtin.name).set("reason", builtin.reason);
    if (!builtin.enabled) entry.set("enabled", false);
    for (const Key& key : builtin.except) entry.edit("except").push(textOf(key));
  }
  return assumptions;
}

std::vector<CheckResult::Part> partsOf(World& world, const std::vector<std::uint64_t>& valuesOfSlot) {
  const Layout& layout = world.context().layout;
  std::map<Part, Collection> collections;
  for (const Collection collection : layout.usedCollections()) collections[layout[collection].part] = collection;
  std::vector<CheckResult::Part> parts;
  for (std::size_t slot = 0; slot < std::min(valuesOfSlot.size(), layout.partsBySlot().size()); ++slot) {
    if (valuesOfSlot[slot] < 2) continue;
    const Part part = layout.partsBySlot()[slot];
    parts.push_back({layout.nameOf(part), valuesOfSlot[slot]});
    if (collections.contains(part)) parts.back().fields = varyingFields(world, collections[part]);
  }
  std::sort(parts.begin(), parts.end(), [](const auto& left, const auto& right) {
    return std::tie(right.values, left.name) < std::tie(left.values, right.name);
  });
  return parts;
}

}  // namespace settle::world
