#include "model/world/simulate.hpp"

#include <algorithm>

#include "model/world/dice.hpp"
#include "model/world/summary.hpp"
#include "model/world/verdicts.hpp"

namespace settle {
namespace {

using namespace world;

/// A step by what it is for, so that it can be found again in a run that has lost some other steps.
struct Intent {
  checker::Rule rule{};
  std::vector<checker::Duty> serves;
  /// Among the rule's outcomes that serve the same.
  std::size_t way = 0;
};

struct Violation {
  Walk walk;
  const Claim* claim = nullptr;
  Evidence evidence;
  std::optional<Walk::Loop> loop;
  /// The steps after these were a fair run.
  std::size_t chosenSteps = 0;

  [[nodiscard]] std::array<std::size_t, 4> cost() const {
    std::array<std::size_t, 4> cost{0, 0, walk.steps().size(), chosenSteps};
    for (const Walk::Taken& step : walk.steps()) {
      cost[0] += step.outcome.faults;
      cost[1] += step.outcome.transient ? 1 : 0;
    }
    return cost;
  }
};

/// Judges one run: at each step that `drive` takes, and then on a fair run from there.
template <class Drive>
std::optional<Violation> judgeRun(Walk& walk, std::span<const Claim* const> claims, Drive drive) {
  std::optional<Violation> found;
  std::size_t judged = 0;
  const auto stillFine = [&] {
    for (; judged <= walk.steps().size() && !found; ++judged) {
      walk.world().poll();
      for (const Claim* claim : claims) {
        const auto evidence = claim->wantsWitness() || found ? std::nullopt : meetsAt(walk, *claim, judged);
        if (!evidence) continue;
        walk.rewind(judged);
        found = {walk, claim, *evidence, std::nullopt, judged};
      }
    }
    return !found;
  };
  if (stillFine()) drive(stillFine);
  if (found) return found;
  const std::size_t chosen = walk.steps().size();
  const auto loop = walk.runFairly();
  if (!stillFine() || !loop) return found;
  for (const Claim* claim : claims) {
    if (const auto evidence = meetsForEver(walk, *claim, *loop)) return Violation{walk, claim, *evidence, loop, chosen};
  }
  return std::nullopt;
}

std::vector<Walk::Option> waysOf(Walk& walk, std::size_t afterSteps, const Intent& intent) {
  std::vector<Walk::Option> ways = walk.offerAt(afterSteps).options;
  std::erase_if(ways, [&](const Walk::Option& one) {
    return one.move.rule != intent.rule || one.outcome->serves != intent.serves;
  });
  return ways;
}

std::vector<Intent> intentsOf(Violation& violation) {
  std::vector<Intent> intents;
  for (std::size_t index = 0; index < violation.chosenSteps; ++index) {
    const Walk::Taken& step = violation.walk.steps()[index];
    Intent& intent = intents.emplace_back(Intent{step.move.rule, step.outcome.serves});
    intent.way = step.move.outcome - waysOf(violation.walk, index, intent).front().move.outcome;
  }
  return intents;
}

/// Leaves out runs of steps, and faults, for as long as the property stays violated at a lower cost.
class Shrinker {
 public:
  Shrinker(Stepper& stepper, Violation violation) : stepper_(stepper), best_(std::move(violation)) {}

  Violation shrink(Allowance& allowance) {
    stepper_.world().within(allowance, [&] { improve(); });
    return std::move(best_);
  }

 private:
  void improve() {
    intents_ = intentsOf(best_);
    dropFaults();
    for (bool improved = true; improved;) {
      improved = false;
      for (std::size_t length = std::max<std::size_t>(intents_.size(), 1); length > 0;
           length = length > 8 ? length / 2 : length - 1) {
        for (std::size_t end = intents_.size(); end > 0;
             end = std::min(end - std::min(end, length > 8 ? length : 1), intents_.size())) {
          improved = tryWithout(end - std::min(end, length), end) || improved;
        }
      }
      for (std::size_t index = 0; index < intents_.size(); ++index) {
        if (intents_[index].way == 0) continue;
        std::vector<Intent> plainer = intents_;
        --plainer[index].way;
        improved = attempt(plainer) || improved;
        if (index >= intents_.size() || intents_[index].way == 0) continue;
        plainer = intents_;
        plainer[index].way = 0;
        improved = attempt(plainer) || improved;
      }
    }
  }

  /// These matter most to a reader, so they go first, before a long run uses up the steps.
  void dropFaults() {
    for (std::size_t end = intents_.size(); end > 0; end = std::min(end - 1, intents_.size())) {
      if (best_.walk.steps()[end - 1].outcome.faults == 0 || tryWithout(end - 1, end)) continue;
      std::vector<Intent> plainer = intents_;
      plainer[end - 1].way = 0;
      attempt(plainer);
    }
  }

  bool tryWithout(std::size_t begin, std::size_t end) {
    std::vector<Intent> fewer = intents_;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(begin), fewer.begin() + static_cast<std::ptrdiff_t>(end));
    return attempt(fewer);
  }

  bool attempt(const std::vector<Intent>& intents) {
    if (stepsLeft_ <= 0) return false;
    Walk walk(stepper_);
    auto found = judgeRun(walk, std::span(&best_.claim, 1), [&](const auto& stillFine) {
      for (const Intent& intent : intents) {
        const auto ways = waysOf(walk, walk.steps().size(), intent);
        if (ways.empty()) continue;
        walk.take(ways[intent.way < ways.size() ? intent.way : 0]);
        if (!stillFine() || walk.atDeadEnd()) return;
      }
    });
    stepsLeft_ -= std::ssize(walk.steps()) + std::ssize(intents);
    if (!found || found->cost() >= best_.cost()) return false;
    best_ = std::move(*found);
    intents_ = intentsOf(best_);
    return true;
  }

  Stepper& stepper_;
  Violation best_;
  std::vector<Intent> intents_;
  /// A bound in steps, not in time, so that the same seed gives the same trace.
  std::int64_t stepsLeft_ = 600'000;
};

}  // namespace

CheckResult simulate(const Scenario& scenario, const SimulateOptions& options) {
  Allowance allowance(scenario.limits, options.interrupt, options.heldBytes);
  World world(scenario, true);
  const std::vector<const Claim*> claims = claimsToJudge(world, options.only);
  checker::Options searching = allowance.forSearch(world.context().pool);
  searching.maxStates.reset();
  learnFaultlessRests(world, searching);
  CheckResult result{.verdict = Verdict::Holds, .assumptions = assumptionsOf(scenario)};
  result.assumptions.set("seed", options.seed).set("runs", options.runs);
  std::optional<Trace> trace;
  std::uint64_t run = options.shardIndex;
  const auto takeRuns = [&] {
    Stepper stepper(world);
    for (; run < options.runs && !trace; run += options.shardCount) {
      Walk walk(stepper);
      auto found =
          judgeRun(walk, claims, [&](const auto& stillFine) { wander(walk, options.seed, run, true, stillFine); });
      if (found) {
        Violation small = Shrinker(stepper, std::move(*found)).shrink(allowance);
        trace = counterexample(small.walk, small.loop, *small.claim, small.evidence);
      } else {
        requireUnbroken(walk);
      }
      result.states += walk.steps().size() + 1;
      result.transitions += walk.steps().size();
    }
  };
  if (const auto ending = world.within(allowance, [&] { world.refining(takeRuns); })) {
    result.verdict = Verdict::Unchecked;
    result.inconclusive = allowance.explain(*ending);
  }
  result.callsReached = world.histories().callsReached();
  for (const Claim* claim : claims) {
    const bool violated = trace && trace->property == claim->name;
    record(result, violated ? PropertyResult{claim->name, Verdict::Violated, trace} : PropertyResult{claim->name},
           options.only);
  }
  return result;
}

}  // namespace settle
