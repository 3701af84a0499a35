#pragma once

#include <span>
#include <vector>

#include "checker/search.hpp"
#include "checker/space.hpp"

namespace settle::checker {

/// A finding, and the faults on its prefix and loop.
struct Witness {
  Finding finding;
  unsigned faults = 0;
};

struct Path {
  Witness witness;
  Index end = 0;
};

/// Of the best paths from the initial state to any of the `ends`, which all lie equally deep, the one whose moves
/// come first by name. So it does not depend on how the states are numbered.
Path pathTo(Space& space, std::span<const Index> ends);

/// Extends the path by the first step that has one of the marks and arrives in this stage.
void addMarkedStep(Space& space, Path& path, Marks marks, unsigned stage);

}  // namespace settle::checker
