#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/world/scenario.hpp"
#include "model/world/trace.hpp"

namespace settle {

/// What a trace file stores of a counterexample.
struct Script {
  std::string property;
  std::vector<StepName> steps;
  /// As in Trace.
  std::optional<std::size_t> loopStart;
};

Script scriptOf(const Trace& trace);

struct Replay {
  enum class Ending : std::uint8_t { Gone, Reproduced, Diverged };
  Ending ending = Ending::Gone;
  /// The steps as they went this time.
  Trace trace;
  /// If it diverged: the index of the script's step that could not be taken, and what that actor would do instead.
  std::size_t divergedAt = 0;
  std::string divergence;
};

/// Takes the script's steps again on today's controllers. Throws InputError.
Replay replay(const Scenario& scenario, const Script& script);

/// Shows `look` the stores after so many steps of the script; 0 is the initial state. Throws InputError if the run
/// leaves the script before that.
void inspect(const Scenario& scenario, const Script& script, std::size_t steps,
             const std::function<void(api::View&)>& look);

}  // namespace settle
