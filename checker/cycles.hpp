#pragma once

#include <optional>
#include <span>

#include "checker/paths.hpp"
#include "checker/search.hpp"
#include "checker/space.hpp"

namespace settle::checker {

/// Looks among the expanded states, and the steps that runs can take within `stage`, for the cycle goals that have no
/// witness yet. What it finds is in the whole graph too. Returns false if a cycle of some goal that stays without a
/// witness cannot be judged before more is explored.
bool findCycles(Space& space, unsigned stage, std::span<const Goal> goals, std::span<std::optional<Witness>> witnesses);

}  // namespace settle::checker
