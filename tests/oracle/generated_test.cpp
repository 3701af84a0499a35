#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "model/world/simulate.hpp"
#include "tests/oracle/generator.hpp"
#include "tests/oracle/naive.hpp"
#include "tests/oracle/support.hpp"
#include "tests/world/rig.hpp"

namespace settle::test {
namespace {

/// Checks the scenario with one more actor, which does nothing but note the contents of each state.
CheckResult checkAndWatch(Scenario scenario, const CheckOptions& options, Names& contents) {
  scenario.actors.push_back({.name = "watcher", .plan = [&](api::View& view) {
                               contents.insert(maskedContents(view));
                               return std::vector<Work>();
                             }});
  return check(scenario, options);
}

/// The first of `some` that `all` lacks.
std::string firstMissing(const Names& some, const Names& all) {
  const auto missing = std::find_if(some.begin(), some.end(), [&](const auto& one) { return !all.contains(one); });
  return missing == some.end() ? "none" : "these objects:\n" + *missing;
}

bool isFound(const PropertyResult& property, const Scenario& scenario) {
  const bool sought = std::any_of(scenario.properties.begin(), scenario.properties.end(), [&](const Property& one) {
    return one.name == property.name && one.form == Property::Form::Reachable;
  });
  return property.verdict == (sought ? Verdict::Holds : Verdict::Violated);
}

std::string textOf(const Script& script) {
  std::string text;
  for (std::size_t index = 0; index < script.steps.size(); ++index) {
    const StepName& step = script.steps[index];
    text += fmt::format("\n{}{} {} {} {} {}", index, index == script.loopStart ? " (loop)" : "", step.actor,
                        step.action, step.object, step.fault);
    for (const std::string& lagging : step.lagging) text += ", lagging: " + lagging;
    if (step.choice) text += fmt::format(" chooses {}", *step.choice);
  }
  return text;
}

void compareRuns(const Scenario& scenario, const CheckResult& result) {
  const CheckResult threaded = check(scenario, {.all = true, .threads = 2});
  const CheckResult plain = check(scenario, {.all = true});
  CHECK(verdictsOf(plain) == verdictsOf(result));
  CHECK(verdictsOf(threaded) == verdictsOf(result));
  CHECK(threaded.states == plain.states);
  CHECK(threaded.transitions == plain.transitions);
  for (std::size_t index = 0; index < plain.properties.size(); ++index) {
    const auto& trace = plain.properties[index].trace;
    if (!trace) continue;
    CAPTURE(trace->property);
    const Script script = scriptOf(*trace);
    CHECK(textOf(scriptOf(threaded.properties.at(index).trace.value_or(Trace{}))) == textOf(script));
    const Replay again = replay(scenario, script);
    CAPTURE(again.divergedAt, again.divergence, textOf(script));
    CHECK(again.ending == Replay::Ending::Reproduced);
  }
}

void compareSimulation(const Scenario& scenario, const CheckResult& result, std::uint64_t seed) {
  for (const PropertyResult& property : result.properties) {
    if (property.verdict != Verdict::Holds) continue;
    CAPTURE(property.name);
    CHECK(simulate(scenario, {.seed = seed, .runs = 8, .only = property.name}).verdict != Verdict::Violated);
  }
}

void compare(std::uint64_t seed, std::map<std::string, unsigned>& tally) {
  const Json file = randomScenario(seed);
  INFO("SETTLE_SEED=" << seed << " SETTLE_SCENARIOS=1 runs this alone: " << file.dump());
  const std::uint64_t mostStates = setting("SETTLE_NAIVE_STATES", 2500);
  Scenario scenario = loadGenerated(file, true);
  scenario.limits.states = mostStates;
  Names contents;
  const CheckResult result = checkAndWatch(scenario, {.all = true}, contents);
  ++tally["scenarios"];
  if (!result.inconclusive.empty()) return;

  const naive::Opinion opinion = naive::explore(loadGenerated(file, false), mostStates, 9);
  ++tally[opinion.complete ? "compared both ways" : "compared one way"];
  CHECK(firstMissing(opinion.contents, contents) == "none");
  if (opinion.complete) CHECK(firstMissing(contents, opinion.contents) == "none");
  for (const PropertyResult& property : result.properties) {
    CAPTURE(property.name);
    const bool found = opinion.found.contains(property.name);
    if (found || opinion.complete) CHECK(isFound(property, scenario) == found);
    if (found || opinion.complete) ++tally[property.name + (found ? " found" : " not found")];
  }

  scenario.limits.states = 20 * mostStates;
  Names unreducedContents;
  const CheckResult unreduced = checkAndWatch(scenario, {.all = true, .reduce = false}, unreducedContents);
  if (unreduced.inconclusive.empty()) {
    CHECK(verdictsOf(unreduced) == verdictsOf(result));
    CHECK((unreducedContents == contents));
  }
  compareRuns(scenario, result);
  compareSimulation(scenario, result, seed);
}

}  // namespace

TEST_CASE("generated scenarios get the verdicts and the contents that a naive explorer finds", "[generated]") {
  const std::uint64_t first = setting("SETTLE_SEED", 1);
  const std::uint64_t count = setting("SETTLE_SCENARIOS", 60);
  std::map<std::string, unsigned> tally;
  for (std::uint64_t seed = first; seed < first + count; ++seed) CHECK_NOTHROW(compare(seed, tally));
  if (setting("SETTLE_SCENARIOS", 0) > 0) {
    for (const auto& [what, number] : tally) std::cout << what << ": " << number << '\n';
  }
  CHECK(tally["compared both ways"] >= count / 4);
}

}  // namespace settle::test
