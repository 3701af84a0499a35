#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "checker/batch.hpp"
#include "checker/memo.hpp"
#include "checker/monitor.hpp"
#include "checker/pages.hpp"
#include "checker/visited.hpp"

namespace settle::checker {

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

  /// What the search for components knows of a state. Or'ed together, those of its targets give its own.
  enum class Swept : std::uint8_t {
    No = 0,
    /// Nothing unexplored can be reached from it, so no later sweep need look at it.
    Complete = 1,
    Incomplete = 3,
  };

  class Graph;

  explicit Edges(Monitor& monitor);

  /// Call before states below `end` are expanded.
  void cover(Index end);
  void need(std::size_t edges);
  /// Returns the place for `declare`. One thread at a time may call this.
  std::uint32_t allot(std::size_t edges) { return static_cast<std::uint32_t>(targets_.append(edges)); }
  /// Gives a batch's states their edges, which lead to unexplored states until they are connected.
  void declare(Index first, const Degrees& degrees, std::uint32_t place);
  void connect(Index first, const Step* steps, std::span<const Item> items, const Index* targets);
  /// The states count as not expanded again.
  void forget(Index begin, Index end);
  void makeRoom() { targets_.makeRoom(); }

  /// Forgets what was swept but is incomplete. Returns the number of states that are covered.
  Index beginSweep();
  /// Valid from `beginSweep` until more is explored.
  [[nodiscard]] Graph graph() const;

 private:
  /// In place of a first edge.
  static constexpr std::uint32_t kUnexpanded = 0;
  static constexpr std::uint32_t kRests = 1;
  static constexpr std::uint32_t kOnlyDeadEnds = 2;
  /// Flags a state's last edge.
  static constexpr std::uint32_t kLast = 1U << 31U;

  struct Node {
    std::uint32_t firstEdge;
    std::uint32_t position;
  };

  Array<Node> nodes_;
  Array<std::uint32_t> targets_;
  Array<std::atomic<Swept>> swept_;
};

/// The edges as a value, which loops keep in registers. One more state stands for all those that are not covered.
class Edges::Graph {
 public:
  [[nodiscard]] bool expanded(Index state) const { return nodes_[state].firstEdge != kUnexpanded; }
  [[nodiscard]] bool rests(Index state) const { return nodes_[state].firstEdge == kRests; }
  [[nodiscard]] Swept swept(Index state) const { return swept_[state].load(std::memory_order_relaxed); }
  void markSwept(Index state, Swept swept) const { swept_[state].store(swept, std::memory_order_relaxed); }
  /// Where the state is in the last Components::states, if it is there at all.
  [[nodiscard]] std::uint32_t& position(Index state) const { return nodes_[std::min(state, size_)].position; }
  void prefetch(Index state) const { __builtin_prefetch(&position(state)); }
  void prefetchEdges(Index state) const { __builtin_prefetch(targets_ + nodes_[state].firstEdge); }

  [[gnu::always_inline]] void forEachTarget(Index state, const auto& visit) const {
    if (nodes_[state].firstEdge <= kOnlyDeadEnds) return;
    for (const std::uint32_t* next = targets_ + nodes_[state].firstEdge;; ++next) {
      const std::uint32_t edge = *next;
      visit(std::min(edge & ~kLast, size_));
      if ((edge & kLast) != 0) return;
    }
  }

 private:
  friend Edges;
  explicit Graph(const Edges& edges)
      : nodes_(edges.nodes_.data()),
        targets_(edges.targets_.data()),
        swept_(edges.swept_.data()),
        size_(static_cast<Index>(edges.nodes_.size())) {}

  Node* nodes_;
  const std::uint32_t* targets_;
  std::atomic<Swept>* swept_;
  Index size_;
};

inline Edges::Graph Edges::graph() const { return Graph(*this); }

}  // namespace settle::checker
