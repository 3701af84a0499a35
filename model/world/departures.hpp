#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "model/world/verdicts.hpp"

namespace settle::world {

struct DepartureReport {
  std::optional<Trace> counterexample;
  /// Every run with at most this many departures was judged.
  std::optional<unsigned> finished;
};

/// For a scenario too large to exhaust: judges the runs that follow the fair order of Walk::runFairly, then those that
/// depart from it once, then twice, up to so many states, within the allowance. A fault is a departure; an edit is
/// not. This reaches deep states long before a search by steps does. It takes fewer states where each has many steps.
/// Throws RunError.
DepartureReport searchByDepartures(World& world, std::span<const Claim* const> claims, Allowance& allowance,
                                   std::size_t mostStates);

}  // namespace settle::world
