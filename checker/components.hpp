#pragma once

#include <cstdint>

#include "checker/monitor.hpp"
#include "checker/space.hpp"

namespace settle::checker {

/// The strongly connected components that can hold a bad run: those with a cycle, and resting states.
struct Components {
  struct Extent {
    /// In `states`.
    std::uint32_t begin;
    std::uint32_t end;
    /// Nothing unexplored can be reached from it, so it is a component of the whole graph too.
    bool complete;
  };

  explicit Components(Monitor& monitor) : states(&monitor), extents(&monitor) {}

  /// Those of one component lie together.
  Counted<Index> states;
  Counted<Extent> extents;
};

/// In no particular order. Leaves out the complete components that an earlier call returned.
Components newComponents(Space& space);

}  // namespace settle::checker
