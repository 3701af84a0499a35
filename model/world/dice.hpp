#pragma once

#include <cstdint>

#include "model/world/walk.hpp"

namespace settle::world {

/// Takes random steps from the start of a run, until it is time for faults and edits to stop or `onStep` says no.
///
/// Even odds would almost never starve one actor for long, and most bugs need that. So each run draws its own odds:
/// some duties are made very slow, for a while, and each kind of fault is off, rare or common.
void wander(Walk& walk, std::uint64_t seed, std::uint64_t run, bool withFaults, const std::function<bool()>& onStep);

}  // namespace settle::world
