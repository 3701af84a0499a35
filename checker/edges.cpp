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

Edges::Edges(Monitor& monitor) : monitor_(monitor), firstEdge_(monitor), targets_(monitor), ranks_(monitor) {
  targets_.append(kOnlyDeadEnds + 1);
}

void Edges::cover(Index end) {
  ranks_.resize(end);
  firstEdge_.resize(end);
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
      firstEdge_[first + at] = degrees.moves[at] ? kOnlyDeadEnds : kRests;
      continue;
    }
    firstEdge_[first + at] = place;
    place += degrees.edges[at];
    targets[place - 1] = kNoState | kLast;
  }
}

void Edges::connect(Index first, const Step* steps, std::span<const Item> items, const Index* targets) {
  std::array<std::uint32_t, Batch::kSize> connected{};
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (!steps[items[at].what()].lasting) continue;
    const std::uint32_t from = items[at].from();
    std::uint32_t* edges = &targets_[firstEdge_[first + from]];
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
      : edges_(edges),
        size_(static_cast<Index>(edges.firstEdge_.size())),
        ranks_(edges.ranks_.data()),
        frames_(&edges.monitor_),
        waiting_(&edges.monitor_),
        result_(edges.monitor_) {}

  Components run() && {
    std::replace(ranks_, ranks_ + size_, kIncomplete, kUnseen);
    for (Index state = size_; state-- > 0;) {
      if (ranks_[state] == kUnseen) descend(state);
    }
    return std::move(result_);
  }

 private:
  /// Between these lie the ranks of states whose component is not known yet.
  static constexpr std::uint32_t kUnseen = 0;
  static constexpr std::uint32_t kIncomplete = ~std::uint32_t{0} - 1;
  static constexpr std::uint32_t kComplete = ~std::uint32_t{0};
  static constexpr std::uint32_t kPollEvery = 1U << 16U;

  struct Frame {
    Index state;
    /// The next one to follow, if it is above kOnlyDeadEnds.
    std::uint32_t edge;
    std::uint32_t rank;
    std::uint32_t leastRank;
    bool incomplete;
    bool wanted;
  };

  Frame enter(Index state) {
    if (++entered_ % kPollEvery == 0) edges_.monitor_.poll();
    ranks_[state] = entered_;
    const std::uint32_t edge = edges_.firstEdge_[state];
    return {state, edge, entered_, entered_, edge == kUnexpanded, edge == kRests};
  }

  void descend(Index root) {
    const std::uint32_t* targets = edges_.targets_.data();
    Frame frame = enter(root);
    for (;;) {
      while (frame.edge > kOnlyDeadEnds) {
        const std::uint32_t edge = targets[frame.edge];
        const Index target = edge & ~kLast;
        const std::uint32_t rank = target < size_ ? ranks_[target] : kIncomplete;
        if (rank == kUnseen) {
          frames_.push_back(frame);
          frame = enter(target);
          continue;
        }
        frame.leastRank = std::min(frame.leastRank, rank);
        frame.incomplete |= rank == kIncomplete;
        frame.wanted |= target == frame.state;
        frame.edge = (edge & kLast) != 0 ? kOnlyDeadEnds : frame.edge + 1;
      }
      leave(frame);
      if (frames_.empty()) return;
      const bool incomplete = frame.incomplete;
      frame = frames_.back();
      frames_.pop_back();
      frame.incomplete |= incomplete;
    }
  }

  void leave(Frame frame) {
    if (frame.leastRank < frame.rank) {
      ranks_[frame.state] = frame.leastRank;
      waiting_.push_back(frame.state);
      return;
    }
    const std::uint32_t done = frame.incomplete ? kIncomplete : kComplete;
    ranks_[frame.state] = done;
    const auto hasMember = [&] { return !waiting_.empty() && ranks_[waiting_.back()] >= frame.rank; };
    if (!frame.wanted && !hasMember()) return;

    Counted<Index>& states = result_.states;
    const auto begin = static_cast<std::uint32_t>(states.size());
    states.push_back(frame.state);
    for (; hasMember(); waiting_.pop_back()) {
      ranks_[waiting_.back()] = done;
      states.push_back(waiting_.back());
    }
    std::sort(states.begin() + begin, states.end());
    result_.extents.push_back({begin, static_cast<std::uint32_t>(states.size()), !frame.incomplete});
  }

  Edges& edges_;
  Index size_;
  std::uint32_t* ranks_;
  std::uint32_t entered_ = 0;
  Counted<Frame> frames_;
  /// States that have been left, but whose component has not.
  Counted<Index> waiting_;
  Components result_;
};

Components Edges::newComponents() { return Sweep(*this).run(); }

}  // namespace settle::checker
