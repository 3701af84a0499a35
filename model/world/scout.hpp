#pragma once

#include "model/world/growth_probe.hpp"

namespace settle::world {

/// Makes a few random runs before a search. They find most of the details that states must keep, more cheaply than
/// searches that start over, and show the probe what grows.
void scout(World& world, GrowthProbe& growth);

}  // namespace settle::world
