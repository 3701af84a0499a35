#include "model/world/check.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "model/objects/time.hpp"
#include "model/world/summary.hpp"
#include "model/world/verdicts.hpp"

namespace settle {
namespace {

using namespace world;
using checker::Ending;

/// These come before the goals of the properties.
enum OwnGoal : std::uint8_t { Broken, Overgrown, OwnGoalCount };

Walk walkOf(World& world, const checker::Finding& finding) {
  Walk walk(world);
  for (const checker::Move move : finding.prefix) walk.take(move);
  for (const checker::Move move : finding.loop) walk.take(move);
  return walk;
}

Trace counterexampleOf(World& world, const Claim& claim, const checker::Goal& goal, const checker::Finding& finding) {
  Walk walk = walkOf(world, finding);
  const bool liveness = std::holds_alternative<checker::CycleGoal>(goal.what);
  const auto evidence = liveness ? meetsForEver(walk, claim, finding.prefix.size()) : meetsNow(walk, claim);
  if (!evidence) throw std::logic_error("the counterexample of " + claim.name + " does not show a violation");
  return counterexample(walk, liveness ? std::optional(finding.prefix.size()) : std::nullopt, claim, *evidence);
}

std::string whyIncomplete(World& world, const checker::Report& report) {
  const Limits& limits = world.context().scenario.limits;
  switch (report.ending) {
    case Ending::StateLimit:
      return fmt::format("The search reached its limit of {} states.", limits.states.value_or(0));
    case Ending::MemoryLimit:
      return fmt::format("The search reached its limit of {} MiB of memory.", limits.memoryBytes.value_or(0) >> 20U);
    case Ending::Timeout:
      return fmt::format("The search reached its limit of {}.",
                         formatDuration(limits.timeout.value_or(std::chrono::seconds(0))));
    case Ending::Interrupted:
      return "A signal ended the search.";
    case Ending::Found:
    case Ending::Exhausted:
      break;
  }
  const auto& overgrown = report.findings[Overgrown];
  if (!overgrown || report.ending == Ending::Found) return "";
  Walk walk = walkOf(world, *overgrown);
  return fmt::format("The states have no end: {}.", walk.storyOf(walk.steps().size() - 1).overgrown);
}

CheckResult searchOnce(World& world, const CheckOptions& options, const checker::Options& searching) {
  const std::vector<const Claim*> claims = claimsToJudge(world, options.only);
  std::vector<checker::Goal> goals{{checker::StepGoal{mark::broken}}, {checker::StepGoal{mark::overgrown}, false}};
  for (const Claim* claim : claims) {
    for (const checker::Goal& goal : claim->goals)
      goals.push_back({goal.what, goal.stops && !options.all, goal.wantsPath});
  }
  const checker::Report report = checker::search(world, goals, searching);
  world.context().layout.publish();
  if (const auto& broken = report.findings[Broken]) {
    Walk walk = walkOf(world, *broken);
    requireUnbroken(walk);
  }

  const bool complete = report.ending == Ending::Exhausted && !report.findings[Overgrown];
  CheckResult result{.verdict = complete ? Verdict::Holds : Verdict::Unchecked,
                     .states = report.states,
                     .transitions = report.transitions,
                     .peakBytes = report.peakBytes,
                     .assumptions = assumptionsOf(world.context().scenario),
                     .inconclusive = whyIncomplete(world, report),
                     .finishedStage = report.findings[Overgrown] ? std::nullopt : report.finishedStage,
                     .callsReached = world.histories().callsReached()};
  if (!result.inconclusive.empty()) result.parts = partsOf(world, report.valuesOfSlot);
  std::size_t next = OwnGoalCount;
  for (const Claim* claim : claims) {
    const Verdict unfound = claim->wantsWitness() ? Verdict::Violated : Verdict::Holds;
    PropertyResult property{claim->name, complete ? unfound : Verdict::Unchecked};
    for (const checker::Goal& goal : claim->goals) {
      const auto& finding = report.findings[next++];
      if (!finding || property.trace) continue;
      property.verdict = claim->wantsWitness() ? Verdict::Holds : Verdict::Violated;
      if (!claim->wantsWitness()) property.trace = counterexampleOf(world, *claim, goal, *finding);
    }
    record(result, std::move(property), options.only);
  }
  if (result.verdict == Verdict::Holds) world.requireAllUsed();
  return result;
}

}  // namespace

CheckResult check(const Scenario& scenario, const CheckOptions& options) {
  checker::Options searching{.threads = options.threads,
                             .maxStates = scenario.limits.states,
                             .maxBytes = scenario.limits.memoryBytes,
                             .interrupt = options.interrupt,
                             .onProgress = options.onProgress};
  if (scenario.limits.timeout) searching.deadline = std::chrono::steady_clock::now() + *scenario.limits.timeout;
  World world(scenario, options.reduce);
  searching.systemBytes = [&] { return world.context().pool.bytes(); };
  return world.refining([&] { return searchOnce(world, options, searching); });
}

}  // namespace settle
