#include "checker/edges.hpp"

#include <algorithm>
#include <limits>

namespace settle::checker {

Edges::Degrees::Degrees(const Step* steps, std::span<const Item> items, std::size_t count) : states(count) {
  std::size_t sum = 0;
  for (const Item item : items) {
    const Step& step = steps[item.what()];
    const unsigned isEdge = static_cast<unsigned>(step.lasting) & static_cast<unsigned>(step.leads);
    edges[item.from()] += isEdge;
    moves[item.from()] |= step.lasting;
    sum += isEdge;
  }
  total = sum;
}

Edges::Edges(Monitor& monitor) : monitor_(monitor), nodes_(monitor), targets_(monitor) {
  targets_.append(kOnlyDeadEnds + 1);
}

void Edges::need(std::size_t edges) {
  if (targets_.size() + edges > std::numeric_limits<std::uint32_t>::max()) throw Stop{Ending::StateLimit};
  targets_.need(edges);
}

void Edges::declare(Index first, const Degrees& degrees, std::uint32_t place) {
  std::uint32_t* targets = targets_.data();
  std::fill_n(targets + place, degrees.total, kNoState);
  for (std::size_t at = 0; at < degrees.states; ++at) {
    if (degrees.edges[at] == 0) {
      nodes_[first + at].firstEdge = degrees.moves[at] ? kOnlyDeadEnds : kRests;
      continue;
    }
    nodes_[first + at].firstEdge = place;
    place += degrees.edges[at];
    targets[place - 1] = kNoState | kLast;
  }
}

void Edges::connect(Index first, const Step* steps, std::span<const Item> items, const Index* targets) {
  std::array<std::uint32_t, Batch::kSize> connected{};
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (!steps[items[at].what()].lasting) continue;
    const std::uint32_t from = items[at].from();
    std::uint32_t* edges = &targets_[nodes_[first + from].firstEdge];
    // An earlier stage has connected the edges with fewer faults.
    std::uint32_t free = connected[from];
    while ((edges[free] & ~kLast) != kNoState) ++free;
    edges[free] = (edges[free] & kLast) | targets[at];
    connected[from] = free + 1;
  }
}

/// Sets aside the states that lie on no cycle, which are nearly all, by Pearce's form of Tarjan's algorithm: one
/// number a state, which also tells the next sweep what it can skip. It starts from the newest states, so most
/// successors are done already and memory is read nearly in order.
class Edges::Sweep {
 public:
  explicit Sweep(Edges& edges)
      : monitor_(edges.monitor_),
        size_(static_cast<Index>(edges.nodes_.size())),
        nodes_(edges.nodes_.data()),
        targets_(edges.targets_.data()),
        frames_(&monitor_),
        waiting_(&monitor_),
        result_(monitor_) {}

  Components run() && {
    for (Index state = 0; state < size_; ++state) {
      if (state % kPollEvery == 0) monitor_.poll();
      nodes_[state].rank = nodes_[state].rank < kComplete ? kUnseen : kComplete | kNoPosition;
    }
    for (Index state = size_; state-- > 0;) {
      if (nodes_[state].rank == kUnseen) descend(state);
    }
    return std::move(result_);
  }

 private:
  /// Between these two lie the ranks of states whose component is not known yet.
  static constexpr std::uint32_t kUnseen = 0;
  static constexpr std::uint32_t kIncomplete = 2U << 30U;
  /// To this, and to kIncomplete, the state's position in the result is added.
  static constexpr std::uint32_t kComplete = 3U << 30U;
  static constexpr std::uint32_t kPollEvery = 1U << 16U;

  struct Frame {
    Index state;
    /// The next one to follow, or 0.
    std::uint32_t edge;
    std::uint32_t rank;
    std::uint32_t leastRank;
    bool incomplete;
    bool wanted;
  };

  // Following edges one by one would wait for memory at each. This first looks at all the targets together.
  Frame enter(Index state) {
    if (++entered_ % kPollEvery == 0) monitor_.poll();
    nodes_[state].rank = entered_;
    const std::uint32_t first = nodes_[state].firstEdge;
    Frame frame{state, 0, entered_, entered_, first == kUnexpanded, first == kRests};
    if (first <= kOnlyDeadEnds) return frame;
    for (std::uint32_t edge = first;; ++edge) {
      const Index target = targets_[edge] & ~kLast;
      const Node node = target < size_ ? nodes_[target] : Node{kUnexpanded, kIncomplete};
      const bool unseen = node.rank == kUnseen;
      __builtin_prefetch(targets_ + (node.firstEdge & -static_cast<std::uint32_t>(unseen)));
      frame.edge |= first & -static_cast<std::uint32_t>(unseen);
      frame.wanted |= target == state;
      absorb(frame, node.rank | (kComplete & -static_cast<std::uint32_t>(unseen)));
      if ((targets_[edge] & kLast) != 0) return frame;
    }
  }

  static void absorb(Frame& frame, std::uint32_t rank) {
    frame.leastRank = std::min(frame.leastRank, rank);
    frame.incomplete |= (rank & kComplete) == kIncomplete;
  }

  void descend(Index root) {
    Frame frame = enter(root);
    for (;;) {
      while (frame.edge != 0) {
        const std::uint32_t edge = targets_[frame.edge];
        frame.edge = (edge & kLast) != 0 ? 0 : frame.edge + 1;
        const Index target = edge & ~kLast;
        const std::uint32_t rank = target < size_ ? nodes_[target].rank : kIncomplete;
        if (rank == kUnseen) {
          frames_.push_back(frame);
          frame = enter(target);
        } else {
          absorb(frame, rank);
        }
      }
      leave(frame);
      if (frames_.empty()) return;
      const Frame child = frame;
      frame = frames_.back();
      frames_.pop_back();
      frame.leastRank = std::min(frame.leastRank, child.leastRank);
      frame.incomplete |= child.incomplete;
    }
  }

  void leave(Frame frame) {
    if (frame.leastRank < frame.rank) {
      nodes_[frame.state].rank = frame.leastRank;
      waiting_.push_back(frame.state);
      return;
    }
    const std::uint32_t done = frame.incomplete ? kIncomplete : kComplete;
    nodes_[frame.state].rank = done | kNoPosition;
    const auto hasMember = [&] { return !waiting_.empty() && nodes_[waiting_.back()].rank >= frame.rank; };
    if (!frame.wanted && !hasMember()) return;

    Counted<Index>& states = result_.states;
    const auto begin = static_cast<std::uint32_t>(states.size());
    states.push_back(frame.state);
    for (; hasMember(); waiting_.pop_back()) states.push_back(waiting_.back());
    if (states.size() >= kNoPosition) throw Stop{Ending::StateLimit};
    const auto end = static_cast<std::uint32_t>(states.size());
    for (std::uint32_t position = begin; position < end; ++position) nodes_[states[position]].rank = done | position;
    result_.extents.push_back({begin, end, !frame.incomplete});
  }

  Monitor& monitor_;
  Index size_;
  Node* nodes_;
  const std::uint32_t* targets_;
  std::uint32_t entered_ = 0;
  Counted<Frame> frames_;
  /// States that have been left, but whose component has not.
  Counted<Index> waiting_;
  Components result_;
};

Components Edges::newComponents() { return Sweep(*this).run(); }

}  // namespace settle::checker
