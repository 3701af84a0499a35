#pragma once

#include <vector>

#include "model/world/walk.hpp"

namespace settle::world {

/// The moves of the run that does what `walk` does, but in which every pod keeps its name. See Lookalikes.
std::vector<checker::Move> movesWithoutRenaming(Walk& walk);

}  // namespace settle::world
