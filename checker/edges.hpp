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

/// Where the steps that are not transient lead, at about four bytes a step. Their labels are not kept: few states lie
/// on cycles, and the memo can give theirs again.
class Edges {
 public:
  /// The edges of one batch, counted.
  struct Degrees {
    Degrees(const Step* steps, std::span<const Item> items, std::size_t count);

    std::size_t states;
    /// Of those that their nodes have no room for.
    std::size_t further = 0;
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
  /// Returns the place of further edges, for `declare`. One thread at a time may call this.
  std::uint32_t allot(std::size_t edges) { return static_cast<std::uint32_t>(further_.append(edges)); }
  /// Gives a batch's states their edges, which lead to unexplored states until they are connected.
  void declare(Index first, const Degrees& degrees, std::uint32_t place);
  void connect(Index first, const Step* steps, std::span<const Item> items, const Index* targets);
  /// The states count as not expanded again.
  void forget(Index begin, Index end);
  void makeRoom() { further_.makeRoom(); }

  /// Forgets what was swept but is incomplete. Returns the number of states that are covered.
  Index beginSweep();
  /// Valid from `beginSweep` until more is explored.
  [[nodiscard]] Graph graph() const;

 private:
  /// In place of a first edge. A target is stored as its number plus kFirstTarget.
  static constexpr std::uint32_t kUnexpanded = 0;
  static constexpr std::uint32_t kRests = 1;
  static constexpr std::uint32_t kOnlyDeadEnds = 2;
  static constexpr std::uint32_t kFirstTarget = 3;
  /// Flags a state's last edge.
  static constexpr std::uint32_t kLast = 1U << 31U;
  static constexpr std::uint32_t kUnconnected = kLast - 1;
  static_assert(kNoState + kFirstTarget <= kUnconnected);

  /// A state's edges, so that following one waits for memory once. If they do not fit, the last word says where in
  /// `further_` they go on.
  using Node = std::array<std::uint32_t, 4>;
  static constexpr std::uint32_t kLink = 3;

  std::uint32_t& edge(Index state, std::uint32_t number);

  Array<Node> nodes_;
  Array<std::uint32_t> further_;
  Array<std::uint32_t> positions_;
  Array<std::atomic<Swept>> swept_;
};

/// The edges as a value, which loops keep in registers. One more state stands for all those that are not covered.
class Edges::Graph {
 public:
  [[nodiscard]] bool expanded(Index state) const { return nodes_[state][0] != kUnexpanded; }
  [[nodiscard]] bool rests(Index state) const { return nodes_[state][0] == kRests; }
  [[nodiscard]] Swept swept(Index state) const { return swept_[state].load(std::memory_order_relaxed); }
  void markSwept(Index state, Swept swept) const { swept_[state].store(swept, std::memory_order_relaxed); }
  /// Where the state is in the last Components::states, if it is there at all.
  [[nodiscard]] std::uint32_t& position(Index state) const { return positions_[std::min(state, size_)]; }
  void prefetchEdges(Index state) const { __builtin_prefetch(nodes_ + state); }
  /// Some time after prefetchEdges. It does not branch, since asking for a line in vain costs less.
  void prefetchFurther(Index state) const {
    const std::uint32_t link = nodes_[state][kLink];
    __builtin_prefetch(further_ + (link < kUnconnected ? link : 0));
  }

  [[gnu::always_inline]] void forEachTarget(Index state, const auto& visit) const {
    const std::uint32_t* next = nodes_[state].data();
    if (*next < kFirstTarget) return;
    for (const std::uint32_t* link = next + kLink;; ++next) {
      if (next == link && (*next & kLast) == 0) next = further_ + *next;
      const std::uint32_t edge = *next;
      visit(std::min((edge & ~kLast) - kFirstTarget, size_));
      if ((edge & kLast) != 0) return;
    }
  }

 private:
  friend Edges;
  explicit Graph(const Edges& edges)
      : nodes_(edges.nodes_.data()),
        further_(edges.further_.data()),
        positions_(edges.positions_.data()),
        swept_(edges.swept_.data()),
        size_(static_cast<Index>(edges.nodes_.size())) {}

  const Node* nodes_;
  const std::uint32_t* further_;
  std::uint32_t* positions_;
  std::atomic<Swept>* swept_;
  Index size_;
};

inline Edges::Graph Edges::graph() const { return Graph(*this); }

}  // namespace settle::checker
