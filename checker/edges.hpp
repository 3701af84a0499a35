#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "checker/batch.hpp"
#include "checker/memo.hpp"
#include "checker/monitor.hpp"
#include "checker/pages.hpp"
#include "checker/visited.hpp"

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

/// Where the steps that are not transient lead, at four bytes a step. Their labels are not kept: few states lie on
/// cycles, and the memo can give theirs again.
class Edges {
 public:
  /// The edges of one batch, counted.
  struct Degrees {
    Degrees(const Step* steps, std::span<const Item> items, std::size_t count);

    std::size_t states;
    std::size_t total = 0;
    std::array<std::uint32_t, Batch::kSize> edges{};
    std::array<bool, Batch::kSize> moves{};
  };

  explicit Edges(Monitor& monitor);

  /// Call before states below `end` are expanded.
  void cover(Index end) { nodes_.resize(end); }
  void need(std::size_t edges);
  /// Returns the place for `declare`. One thread at a time may call this.
  std::uint32_t allot(std::size_t edges) { return static_cast<std::uint32_t>(targets_.append(edges)); }
  /// Gives a batch's states their edges, which lead to unexplored states until they are connected.
  void declare(Index first, const Degrees& degrees, std::uint32_t place);
  void connect(Index first, const Step* steps, std::span<const Item> items, const Index* targets);
  void makeRoom() { targets_.makeRoom(); }

  [[nodiscard]] bool rests(Index state) const { return nodes_[state].firstEdge == kRests; }
  /// Where the state is in the last Components::states. Beyond their end, if it is not there.
  [[nodiscard]] std::uint32_t positionOf(Index state) const {
    return state < nodes_.size() ? nodes_[state].rank & kNoPosition : kNoPosition;
  }
  void prefetch(Index state) const { __builtin_prefetch(&nodes_[std::min<std::size_t>(state, nodes_.size())]); }
  /// Leaves out the complete components that an earlier call returned.
  Components newComponents();

 private:
  class Sweep;

  /// In place of a first edge.
  static constexpr std::uint32_t kUnexpanded = 0;
  static constexpr std::uint32_t kRests = 1;
  static constexpr std::uint32_t kOnlyDeadEnds = 2;
  /// Flags a state's last edge.
  static constexpr std::uint32_t kLast = 1U << 31U;

  static constexpr std::uint32_t kNoPosition = (1U << 30U) - 1;

  struct Node {
    std::uint32_t firstEdge;
    /// What the last sweep knows of the state.
    std::uint32_t rank;
  };

  Monitor& monitor_;
  Array<Node> nodes_;
  Array<std::uint32_t> targets_;
};

}  // namespace settle::checker
