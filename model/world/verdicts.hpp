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

/// Whether the run's last state or last step meets one of the claim's goals.
std::optional<Evidence> meetsNow(Walk& walk, const Claim& claim);
/// Whether the steps from `loopStart` on, which must be a fair cycle or none, meet one of the claim's goals.
std::optional<Evidence> meetsForEver(Walk& walk, const Claim& claim, std::size_t loopStart);

/// The run as a trace, with real-looking counters in place of renumbered ones.
Trace tell(Walk& walk, std::optional<std::size_t> loopStart);
/// The same, with the property and the cause. Throws RunError if the cause is an evaluation error.
Trace counterexample(Walk& walk, std::optional<std::size_t> loopStart, const Claim& claim, const Evidence& evidence);
/// Throws RunError if the run's last step is a broken one.
void requireUnbroken(Walk& walk);

}  // namespace settle::world
