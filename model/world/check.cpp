#include "model/world/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <stdexcept>

#include "model/world/departures.hpp"
#include "model/world/growth_probe.hpp"
#include "model/world/scout.hpp"
#include "model/world/summary.hpp"
#include "model/world/verdicts.hpp"

namespace settle {
namespace {

using namespace world;
using checker::Ending;

/// These come before the goals of the properties.
enum OwnGoal : std::uint8_t { Broken, Overgrown, OwnGoalCount };

constexpr std::uint64_t mostDepartureStates = 200'000;
constexpr std::uint64_t glanceStates = 5000;

/// Until then, a search spends its time waiting for remote controllers, which more threads would not shorten.
constexpr std::uint64_t remoteStatesAlone = 1'000'000;

bool hasRemoteControllers(const Scenario& scenario) {
  return std::ranges::any_of(scenario.processes, [](const Process& process) {
    return std::ranges::any_of(process.program.controllers, &Reconciler::isRemote, &Controller::reconciler);
  });
}

class Check {
 public:
  Check(const Scenario& scenario, const CheckOptions& options, Allowance& allowance, std::uint64_t statesAlone)
      : scenario_(scenario),
        options_(options),
        world_(scenario, options.reduce),
        claims_(claimsToJudge(world_, options.only)),
        allowance_(allowance),
        statesAlone_(statesAlone) {
    if (options.reduce) world_.context().veils = Veils::On;
  }

  CheckResult run() {
    if (const auto ending = world_.within(allowance_, [&] { scout(world_, growth_); }))
      return judge(nothingFound(*ending));
    world_.context().scouting = false;
    restsKnown_ = learnFaultlessRests(world_, searchOptions());
    const std::optional<CheckResult> glimpsed = glance();
    CheckResult result = glimpsed ? *glimpsed : world_.refining([&] { return searchAndJudge(); });
    if (result.verdict == Verdict::Unchecked && limit_) searchDeeper(result, mostDepartureStates);
    if (result.verdict == Verdict::Holds) world_.requireAllUsed();
    return result;
  }

  /// Threads race to the first step that needs a new detail. A search that ends early may never come to the others, so
  /// its trace can depend on who won. This is the size of the largest such race, or 0.
  [[nodiscard]] std::uint64_t statesAtRace() const { return exhausted_ ? 0 : statesAtRace_; }

  /// Unlike a limit on states, these end each attempt at another point.
  [[nodiscard]] bool ranOutOfTimeOrMemory() const { return interrupted() || (limit_ && limit_ != Ending::StateLimit); }

 private:
  [[nodiscard]] bool interrupted() const { return options_.interrupt != nullptr && *options_.interrupt; }

  checker::Options searchOptions() {
    checker::Options searching = allowance_.forSearch(world_.context().pool);
    searching.threads = options_.threads;
    searching.statesAlone = statesAlone_;
    if (glancing_) searching.maxStates = glanceStates;
    return searching;
  }

  [[nodiscard]] checker::Report nothingFound(Ending ending) const {
    checker::Report report{.ending = ending};
    report.findings.resize(OwnGoalCount);
    for (const Claim* claim : claims_) report.findings.resize(report.findings.size() + claim->goals.size());
    return report;
  }

  /// Still without faults when most of the time is gone: the rest is better spent in searchDeeper().
  [[nodiscard]] bool isHopeless(const checker::Progress& progress, const checker::Options& searching) const {
    const auto faults = namedFaults(scenario_.faults);
    return progress.stage == 0U && scenario_.limits.timeout && searching.deadline &&
           std::chrono::steady_clock::now() > *searching.deadline - *scenario_.limits.timeout / 3 &&
           std::any_of(faults.begin(), faults.end(), [](const auto& fault) { return fault.second->limit != 0U; });
  }

  /// With slow controllers, a bug that the default schedule shows must not wait for every order of the steps before it.
  /// A short search comes first, since its counterexamples are the shortest.
  std::optional<CheckResult> glance() {
    if (!hasRemoteControllers(scenario_) || options_.all ||
        scenario_.limits.states.value_or(~std::uint64_t{0}) <= glanceStates)
      return std::nullopt;
    glancing_ = true;
    CheckResult result = world_.refining([&] { return searchAndJudge(); });
    glancing_ = false;
    if (result.verdict != Verdict::Unchecked) return result;
    searchDeeper(result, glanceStates);
    if (result.verdict != Verdict::Violated) return std::nullopt;
    result.inconclusive.clear();
    return result;
  }

  void searchDeeper(CheckResult& result, std::uint64_t states) {
    const std::uint64_t most = std::min({states, scenario_.limits.states.value_or(states),
                                         scenario_.limits.memoryBytes.value_or(~std::uint64_t{0}) / 8192});
    const DepartureReport report = searchByDepartures(world_, claims_, allowance_, most);
    if (report.finished) {
      result.inconclusive +=
          fmt::format(" No run that departs from a fair default schedule at most {} time{} violates a property.",
                      *report.finished, *report.finished == 1 ? "" : "s");
    }
    if (!report.counterexample) return;
    const std::string& name = report.counterexample->property;
    record(result, {name, Verdict::Violated, report.counterexample}, options_.only);
  }

  CheckResult searchAndJudge() {
    if (growth_.foundEndless()) return judge(search(GrowthProbe::endlessBound, growth_.trace() && !options_.all));
    const checker::Report probe = search(GrowthProbe::probingBound, true);
    const auto& overgrown = probe.findings[Overgrown];
    if (!overgrown || probe.findings[Broken]) return judge(probe);
    if (growth_.outgrowsEverySearch(*overgrown)) {
      CheckResult result = judge(search(GrowthProbe::endlessBound, false));
      if (result.verdict == Verdict::Violated) return result;
    }
    return judge(search(GrowthProbe::searchBound, false));
  }

  checker::Report search(std::uint32_t growthBound, bool stopAtGrowth) {
    std::vector<checker::Goal> goals{{checker::StepGoal{mark::broken}},
                                     {checker::StepGoal{mark::overgrown}, stopAtGrowth}};
    for (const Claim* claim : claims_) {
      for (const checker::Goal& goal : claim->goals)
        goals.push_back({goal.what, goal.stops && !options_.all, goal.wantsPath});
    }
    world_.context().growthBound = growthBound;
    checker::Options searching = searchOptions();
    std::atomic<bool> stop = false;
    searching.interrupt = &stop;
    searching.onProgress = [&](const checker::Progress& progress) {
      if (options_.onProgress) options_.onProgress(progress);
      stop = interrupted() || isHopeless(progress, searching);
    };
    // It stands if the search has to start over.
    const std::uint64_t earlierRace = statesAtRace_;
    searching.onSharing = [&](std::uint64_t states) { statesAtRace_ = std::max(statesAtRace_, states); };
    checker::Report report;
    const auto cut = world_.within(allowance_, [&] { report = checker::search(world_, goals, searching); });
    statesAtRace_ = earlierRace;
    if (cut) report = nothingFound(*cut);
    if (report.cyclic) world_.context().lookalikes.giveUp();
    exhausted_ = report.ending == Ending::Exhausted && !report.findings[Overgrown];

    // A search that ends before its first state cannot tell why.
    if (report.states == 0) report.ending = allowance_.spent().value_or(report.ending);
    if (report.ending == Ending::Interrupted && !interrupted()) report.ending = Ending::Timeout;
    const bool limited = !interrupted() && !allowance_.explain(report.ending).empty();
    limit_ = limited ? std::optional(report.ending) : std::nullopt;
    world_.context().growthBound = Context::walkGrowthBound;
    return report;
  }

  static Trace counterexampleOf(Walk walk, const Claim& claim, const checker::Goal& goal,
                                const checker::Finding& finding) {
    std::optional<Walk::Loop> loop;
    if (std::holds_alternative<checker::CycleGoal>(goal.what)) loop = Walk::Loop{finding.prefix.size()};
    const auto evidence = loop ? meetsForEver(walk, claim, *loop) : meetsAt(walk, claim, walk.steps().size());
    if (!evidence) throw std::logic_error("the counterexample of " + claim.name + " does not show a violation");
    return counterexample(walk, loop, claim, *evidence);
  }

  CheckResult judge(const checker::Report& report) {
    // Making the initial state takes time, of which there may be none left.
    std::optional<Stepper> stepper;
    const auto walkTo = [&](const checker::Finding& finding) {
      return Walk(stepper ? *stepper : stepper.emplace(world_), finding);
    };
    if (const auto& broken = report.findings[Broken]) {
      Walk walk = walkTo(*broken);
      requireUnbroken(walk);
    }
    const auto& overgrown = report.findings[Overgrown];
    const bool complete = report.ending == Ending::Exhausted && !overgrown && restsKnown_;
    CheckResult result{.verdict = complete ? Verdict::Holds : Verdict::Unchecked,
                       .states = report.states,
                       .transitions = report.transitions,
                       .peakBytes = report.peakBytes,
                       .assumptions = assumptionsOf(scenario_),
                       .inconclusive = allowance_.explain(report.ending),
                       .finishedStage = overgrown ? std::nullopt : report.finishedStage,
                       .callsReached = world_.histories().callsReached()};
    if (!restsKnown_ && report.ending == Ending::Exhausted)
      result.inconclusive = "The search for the runs without faults, which faults-leave-no-trace needs, was cut short.";
    if (overgrown && report.ending != Ending::Found) {
      result.inconclusive += (result.inconclusive.empty() ? "" : " ") + growth_.examine(walkTo(*overgrown));
    }
    if (overgrown && report.ending == Ending::Exhausted) result.assumptions.set("growth", "cut off");
    if (!result.inconclusive.empty()) result.parts = partsOf(world_, report.valuesOfSlot);

    std::size_t next = OwnGoalCount;
    for (const Claim* claim : claims_) {
      const Verdict unfound = claim->wantsWitness() ? Verdict::Violated : Verdict::Holds;
      PropertyResult property{claim->name, complete ? unfound : Verdict::Unchecked};
      for (const checker::Goal& goal : claim->goals) {
        const auto& finding = report.findings[next++];
        if (!finding || property.trace) continue;
        property.verdict = claim->wantsWitness() ? Verdict::Holds : Verdict::Violated;
        if (!claim->wantsWitness()) property.trace = counterexampleOf(walkTo(*finding), *claim, goal, *finding);
      }
      if (!property.trace && growth_.trace() && growth_.trace()->property == claim->name)
        property = {claim->name, Verdict::Violated, growth_.trace()};
      record(result, std::move(property), options_.only);
    }
    for (const Process& process : scenario_.processes) {
      for (const Controller& controller : process.program.controllers) {
        controller.reconciler->confirm(complete || result.verdict != Verdict::Violated);
      }
    }
    return result;
  }

  const Scenario& scenario_;
  const CheckOptions& options_;
  World world_;
  std::vector<const Claim*> claims_;
  Allowance& allowance_;
  std::uint64_t statesAlone_;
  std::uint64_t statesAtRace_ = 0;
  GrowthProbe growth_{world_, claims_, allowance_};
  bool restsKnown_ = false;
  bool glancing_ = false;
  /// That ended the last search.
  std::optional<Ending> limit_;
  bool exhausted_ = false;
};

}  // namespace

// After a race, the check is made again, on one thread until it is past that point. If a limit ends that attempt, the
// earlier one stands.
CheckResult check(const Scenario& scenario, const CheckOptions& options) {
  Allowance allowance(scenario.limits, options.interrupt, options.heldBytes);
  std::optional<CheckResult> result;
  std::exception_ptr broken;
  for (std::uint64_t statesAlone = hasRemoteControllers(scenario) ? remoteStatesAlone : 0;;) {
    Check attempt(scenario, options, allowance, statesAlone);
    try {
      CheckResult next = attempt.run();
      const bool finished = next.verdict != Verdict::Unchecked && !attempt.ranOutOfTimeOrMemory();
      if (!result || finished) result = std::move(next);
      if (!finished) break;
      broken = nullptr;
    } catch (const RunError&) {
      broken = std::current_exception();
    }
    if (attempt.statesAtRace() == 0) break;
    statesAlone = 2 * attempt.statesAtRace();
  }
  if (broken) std::rethrow_exception(broken);
  return std::move(*result);
}

}  // namespace settle
