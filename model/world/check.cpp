#include "model/world/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "model/world/departures.hpp"
#include "model/world/dice.hpp"
#include "model/world/summary.hpp"
#include "model/world/verdicts.hpp"

namespace settle {
namespace {

using namespace world;
using checker::Ending;

/// These come before the goals of the properties.
enum OwnGoal : std::uint8_t { Broken, Overgrown, OwnGoalCount };

constexpr std::uint32_t searchGrowthBound = 24;
/// Once growth is known to have no end, the search need not follow it far.
constexpr std::uint32_t endlessGrowthBound = 3;
/// Here the search stops to see whether growth has an end: what piles up has too many subsets to follow it blindly.
constexpr std::uint32_t probingGrowthBound = 6;
constexpr std::uint64_t scoutingRuns = 12;
/// A generous budget of edits must not keep the search from starting.
constexpr std::size_t mostScoutingSteps = 10'000;
constexpr std::uint64_t mostDepartureStates = 200'000;
constexpr std::uint64_t glanceStates = 5000;

class Check {
 public:
  Check(const Scenario& scenario, const CheckOptions& options)
      : scenario_(scenario),
        options_(options),
        world_(scenario, options.reduce),
        claims_(claimsToJudge(world_, options.only)),
        allowance_(scenario.limits, options.interrupt, options.heldBytes) {
    if (options.reduce) world_.context().veils = Veils::On;
  }

  CheckResult run() {
    if (const auto ending = world_.within(allowance_, [&] { scout(); })) return judge(nothingFound(*ending));
    restsKnown_ = learnFaultlessRests(world_, searchOptions());
    const std::optional<CheckResult> glimpsed = glance();
    CheckResult result = glimpsed ? *glimpsed : world_.refining([&] { return searchAndJudge(); });
    if (result.verdict == Verdict::Unchecked && limited_) searchDeeper(result, mostDepartureStates);
    if (result.verdict == Verdict::Holds) world_.requireAllUsed();
    return result;
  }

 private:
  /// A few random runs find most of the details that states must keep, more cheaply than searches that start over.
  /// They also find growth that has no end, which a search would have to follow in every order.
  void scout() {
    std::uint64_t run = 0;
    world_.refining([&] {
      Stepper stepper(world_);
      for (; run < scoutingRuns && !endless_; ++run) {
        Walk walk(stepper);
        const bool withFaults = run >= scoutingRuns / 2;
        if (run > 0) wander(walk, 0, run, withFaults, [&] { return walk.steps().size() < mostScoutingSteps; });
        if (!withFaults) lookForEndlessGrowth(walk);
      }
    });
  }

  [[nodiscard]] bool interrupted() const { return options_.interrupt != nullptr && *options_.interrupt; }

  checker::Options searchOptions() {
    checker::Options searching = allowance_.forSearch(world_.context().pool);
    searching.threads = options_.threads;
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
    const bool slow = std::ranges::any_of(scenario_.processes, [](const Process& process) {
      return std::ranges::any_of(process.program.controllers, &Reconciler::isSlow, &Controller::reconciler);
    });
    if (!slow || options_.all || scenario_.limits.states.value_or(~std::uint64_t{0}) <= glanceStates)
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

  void lookForEndlessGrowth(Walk& walk) {
    const auto loop = walk.runFairly();
    if (!loop || !loop->grows) return;
    endless_ = true;
    for (const Claim* claim : claims_) {
      if (const auto evidence = meetsForEver(walk, *claim, *loop))
        growing_ = counterexample(walk, loop, *claim, *evidence);
    }
  }

  /// Whether repeating the walk's last laps of growth passes the search's bound, so that no search can be complete.
  bool outgrowsEverySearch(const checker::Finding& finding) {
    constexpr std::size_t mostLaps = 3;
    Stepper stepper(world_);
    const Walk found = walkOf(stepper, finding);
    const auto& steps = found.steps();
    world_.context().growthBound = searchGrowthBound;
    bool passes = false;
    for (std::size_t start = steps.size() - 1, laps = 0; start > 0 && laps < mostLaps && !passes; --start) {
      if ((steps[start - 1].outcome.marks & mark::grows) == 0) continue;
      ++laps;
      passes = repeatsUntilOvergrown(finding.prefix, start);
    }
    world_.context().growthBound = Context::walkGrowthBound;
    return passes;
  }

  /// Takes the moves, then those from `lapStart` on again and again, for as long as they can be taken.
  bool repeatsUntilOvergrown(const std::vector<checker::Move>& moves, std::size_t lapStart) {
    Stepper stepper(world_);
    Walk walk(stepper);
    const std::size_t lap = moves.size() - lapStart;
    for (std::size_t step = 0; step < moves.size() + (lap * Context::walkGrowthBound) && !walk.atDeadEnd(); ++step) {
      const checker::Move move = moves[step < lapStart ? step : lapStart + ((step - lapStart) % lap)];
      const auto options = walk.offer().options;
      const auto same = std::find_if(options.begin(), options.end(), [&](const Walk::Option& option) {
        return option.move.rule == move.rule && option.move.outcome == move.outcome;
      });
      if (same == options.end() || allowance_.spent()) return false;
      walk.take(*same);
    }
    return (walk.steps().back().outcome.marks & mark::overgrown) != 0;
  }

  CheckResult searchAndJudge() {
    if (endless_) return judge(search(endlessGrowthBound, growing_ && !options_.all));
    const checker::Report probe = search(probingGrowthBound, true);
    const auto& overgrown = probe.findings[Overgrown];
    if (!overgrown || probe.findings[Broken]) return judge(probe);
    if (outgrowsEverySearch(*overgrown)) {
      CheckResult result = judge(search(endlessGrowthBound, false));
      if (result.verdict == Verdict::Violated) return result;
    }
    return judge(search(searchGrowthBound, false));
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
    checker::Report report;
    const auto cut = world_.within(allowance_, [&] { report = checker::search(world_, goals, searching); });
    if (cut) report = nothingFound(*cut);
    // A search that ends before its first state cannot tell why.
    if (report.states == 0) report.ending = allowance_.spent().value_or(report.ending);
    if (report.ending == Ending::Interrupted && !interrupted()) report.ending = Ending::Timeout;
    limited_ = !interrupted() && !allowance_.explain(report.ending).empty();
    world_.context().growthBound = Context::walkGrowthBound;
    return report;
  }

  static Walk walkOf(Stepper& stepper, const checker::Finding& finding) {
    Walk walk(stepper);
    for (const checker::Move move : finding.prefix) walk.take(move);
    for (const checker::Move move : finding.loop) walk.take(move);
    return walk;
  }

  static Trace counterexampleOf(Walk walk, const Claim& claim, const checker::Goal& goal,
                                const checker::Finding& finding) {
    std::optional<Walk::Loop> loop;
    if (std::holds_alternative<checker::CycleGoal>(goal.what)) loop = Walk::Loop{finding.prefix.size()};
    const auto evidence = loop ? meetsForEver(walk, claim, *loop) : meetsAt(walk, claim, walk.steps().size());
    if (!evidence) throw std::logic_error("the counterexample of " + claim.name + " does not show a violation");
    return counterexample(walk, loop, claim, *evidence);
  }

  /// Says what passed the bound, and sees whether it would go on growing in a fair run.
  std::string examineGrowth(Walk walk) {
    const std::string growth = walk.storyOf(walk.steps().size() - 1).growth;
    const auto& steps = walk.steps();
    const auto lastTransient =
        std::find_if(steps.rbegin(), steps.rend(), [](const auto& step) { return step.outcome.transient; });
    const auto calm = static_cast<std::size_t>(steps.rend() - lastTransient);
    for (const std::size_t from : {calm, steps.size()}) {
      if (endless_) break;
      Walk fair = walk;
      fair.rewind(from);
      world_.within(allowance_, [&] { lookForEndlessGrowth(fair); });
    }
    return fmt::format("The search cannot follow every run to its end: {}.", growth);
  }

  CheckResult judge(const checker::Report& report) {
    // Making the initial state takes time, of which there may be none left.
    std::optional<Stepper> stepper;
    const auto walkTo = [&](const checker::Finding& finding) {
      return walkOf(stepper ? *stepper : stepper.emplace(world_), finding);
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
    if (overgrown && report.ending != Ending::Found) {
      result.inconclusive += (result.inconclusive.empty() ? "" : " ") + examineGrowth(walkTo(*overgrown));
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
      if (!property.trace && growing_ && growing_->property == claim->name)
        property = {claim->name, Verdict::Violated, growing_};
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
  Allowance allowance_;
  bool restsKnown_ = false;
  bool glancing_ = false;
  bool limited_ = false;
  bool endless_ = false;
  /// The counterexample of `settles` that such growth gives.
  std::optional<Trace> growing_;
};

}  // namespace

CheckResult check(const Scenario& scenario, const CheckOptions& options) { return Check(scenario, options).run(); }

}  // namespace settle
