#include "model/world/growth_probe.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace settle::world {

void GrowthProbe::follow(Walk& walk) {
  const auto loop = walk.runFairly();
  if (!loop || !loop->grows) return;
  for (const Claim* claim : claims_) {
    if (const auto evidence = meetsForEver(walk, *claim, *loop)) trace_ = counterexample(walk, loop, *claim, *evidence);
  }
  endless_ = true;
}

bool GrowthProbe::outgrowsEverySearch(const checker::Finding& overgrown) {
  constexpr std::size_t mostLaps = 3;
  Stepper stepper(world_);
  const Walk found(stepper, overgrown);
  const auto& steps = found.steps();
  world_.context().growthBound = searchBound;
  bool passes = false;
  for (std::size_t start = steps.size() - 1, laps = 0; start > 0 && laps < mostLaps && !passes; --start) {
    if ((steps[start - 1].outcome.marks & mark::grows) == 0) continue;
    ++laps;
    passes = repeatsUntilOvergrown(overgrown.prefix, start);
  }
  world_.context().growthBound = Context::walkGrowthBound;
  return passes;
}

/// Takes the moves, then those from `lapStart` on again and again, for as long as they can be taken.
bool GrowthProbe::repeatsUntilOvergrown(const std::vector<checker::Move>& moves, std::size_t lapStart) {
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

std::string GrowthProbe::examine(Walk walk) {
  const std::string growth = walk.storyOf(walk.steps().size() - 1).growth;
  const auto& steps = walk.steps();
  const auto lastTransient =
      std::find_if(steps.rbegin(), steps.rend(), [](const auto& step) { return step.outcome.transient; });
  const auto calm = static_cast<std::size_t>(steps.rend() - lastTransient);
  for (const std::size_t from : {calm, steps.size()}) {
    if (endless_) break;
    Walk fair = walk;
    fair.rewind(from);
    world_.within(allowance_, [&] { follow(fair); });
  }
  return fmt::format("The search cannot follow every run to its end: {}.", growth);
}

}  // namespace settle::world
