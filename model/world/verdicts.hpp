#pragma once

#include <optional>

#include "model/world/walk.hpp"

/// Judging one run, and telling it.
namespace settle::world {

/// Where a run meets a goal.
struct Evidence {
  const checker::Goal* goal = nullptr;
  /// The state that shows it best, by the steps before it. For a step, the state after it.
  std::size_t state = 0;
  checker::Subject subject{};
};

/// The first of the claim's goals that the state meets, or a step with these marks. Null if there is none.
const checker::Goal* goalMet(World& world, const Claim& claim, State& state, checker::Marks ofStep);
/// Whether the state after so many steps, or the step that led to it, meets one of the claim's goals.
std::optional<Evidence> meetsAt(Walk& walk, const Claim& claim, std::size_t afterSteps);
/// Whether the loop, which must be fair, meets one of the claim's goals.
std::optional<Evidence> meetsForEver(Walk& walk, const Claim& claim, Walk::Loop loop);

/// The run as a trace, with real-looking counters in place of renumbered ones.
Trace tell(Walk& walk, std::optional<Walk::Loop> loop);
/// The same, with the property and the cause. Throws RunError if the cause is an evaluation error.
Trace counterexample(Walk& walk, std::optional<Walk::Loop> loop, const Claim& claim, const Evidence& evidence);
/// Throws RunError if the run's last step is a broken one.
void requireUnbroken(Walk& walk);

}  // namespace settle::world
