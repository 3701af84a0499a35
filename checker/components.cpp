#include "checker/components.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

namespace settle::checker {
namespace {

using Swept = Edges::Swept;

constexpr std::size_t kRootsPerJob = std::size_t{1} << 15U;
/// Threads that enter one component all search the whole of it, so a larger one is left to a single thread.
constexpr std::size_t kMostOpenWhenShared = std::size_t{1} << 14U;
constexpr std::uint32_t kPollEvery = 1U << 16U;

/// A stack of states that can also tell where a state is in it. It is small unless a component is large.
class OpenStates {
 public:
  explicit OpenStates(Monitor& monitor) : entries_(1, &monitor), heads_(std::size_t{1} << bits_, &monitor) {}

  /// Places count from 1.
  [[nodiscard]] std::uint32_t top() const { return static_cast<std::uint32_t>(entries_.size() - 1); }
  [[nodiscard]] Index at(std::uint32_t place) const { return entries_[place].state; }
  /// 0 for a state that is not here.
  [[nodiscard]] std::uint32_t placeOf(Index state) const {
    std::uint32_t place = heads_[hashOf(state)];
    while (place != 0 && entries_[place].state != state) place = entries_[place].below;
    return place;
  }

  void push(Index state) {
    if (entries_.size() > heads_.size() / 2) grow();
    entries_.push_back({state, 0});
    link(top());
  }

  void pop() {
    heads_[hashOf(entries_.back().state)] = entries_.back().below;
    entries_.pop_back();
  }

 private:
  struct Entry {
    Index state;
    /// The next place with the same hash.
    std::uint32_t below;
  };

  [[nodiscard]] std::size_t hashOf(Index state) const { return state * kGoldenRatio >> (64 - bits_); }
  void link(std::uint32_t place) { entries_[place].below = std::exchange(heads_[hashOf(at(place))], place); }

  [[gnu::noinline]] void grow() {
    heads_.assign(std::size_t{1} << ++bits_, 0);
    for (std::uint32_t place = 1; place <= top(); ++place) link(place);
  }

  unsigned bits_ = 11;
  Counted<Entry> entries_;
  Counted<std::uint32_t> heads_;
};

/// Tarjan's algorithm, as one of several threads runs it. They share only which states are swept, and never follow an
/// edge to one of those. So a thread finds a component whole, unless another has begun to report it.
class Sweep {
 public:
  Sweep(Space& space, Components& result, std::mutex& mutex)
      : monitor_(space.monitor()),
        graph_(space.edges()->graph()),
        result_(result),
        mutex_(mutex),
        open_(monitor_),
        frames_(&monitor_),
        pending_(&monitor_) {}

  /// Sweeps all that these states reach. Gives up, and returns false, when too many states are open.
  bool run(Index begin, Index end, std::size_t mostOpen) {
    // From the last, since most edges lead to later states: then many a root is done at once, in the order of memory.
    for (Index root = end; root-- > begin;) {
      if (graph_.swept(root) == Swept::No && !descend(root, mostOpen)) return false;
    }
    return true;
  }

 private:
  struct Frame {
    std::uint32_t place;
    std::uint32_t leastPlace;
    /// Its targets in `pending_` start here.
    std::uint32_t firstPending;
    /// The bits of Swept, of all the targets together.
    std::uint8_t reach;
    /// It rests, or has an edge to an open state.
    bool wanted;
  };

  // Following edges one by one would wait for memory at each. This first looks at all the targets together.
  [[gnu::always_inline]] Frame enter(const Edges::Graph& graph, Index state, std::uint32_t& pendingCount) {
    if (++entered_ % kPollEvery == 0) monitor_.poll();
    open_.push(state);
    const Swept own = graph.expanded(state) ? Swept::Complete : Swept::Incomplete;
    Frame frame{open_.top(), open_.top(), pendingCount, static_cast<std::uint8_t>(own), graph.rests(state)};
    graph.forEachTarget(state, [&](Index target) {
      graph.prefetchEdges(target);
      const Swept swept = graph.swept(target);
      frame.reach |= static_cast<std::uint8_t>(swept);
      roomIn(pending_, pendingCount + 1)[pendingCount] = target;
      pendingCount += static_cast<std::uint32_t>(swept == Swept::No);
    });
    return frame;
  }

  bool descend(Index root, std::size_t mostOpen) {
    const Edges::Graph graph = graph_;
    std::uint32_t pendingCount = 0;
    Frame frame = enter(graph, root, pendingCount);
    for (;;) {
      while (pendingCount != frame.firstPending) {
        const Index target = pending_[--pendingCount];
        graph.prefetchFurther(pending_[std::max(pendingCount, 1U) - 1]);
        if (const Swept swept = graph.swept(target); swept != Swept::No) {
          frame.reach |= static_cast<std::uint8_t>(swept);
        } else if (const std::uint32_t place = open_.placeOf(target); place != 0) {
          frame.leastPlace = std::min(frame.leastPlace, place);
          frame.wanted = true;
        } else {
          if (open_.top() == mostOpen) return false;
          frames_.push_back(frame);
          frame = enter(graph, target, pendingCount);
        }
      }
      if (frame.leastPlace == frame.place) close(frame);
      if (frames_.empty()) return true;
      const Frame child = std::exchange(frame, frames_.back());
      frames_.pop_back();
      frame.leastPlace = std::min(frame.leastPlace, child.leastPlace);
      frame.reach |= child.reach;
    }
  }

  void close(Frame frame) {
    const auto swept = static_cast<Swept>(frame.reach);
    if (frame.wanted || open_.top() != frame.place) {
      report(frame.place, swept);
    } else {
      graph_.markSwept(open_.at(frame.place), swept);
      open_.pop();
    }
  }

  [[gnu::noinline]] void report(std::uint32_t firstPlace, Swept swept) {
    const std::scoped_lock lock(mutex_);
    const bool isNew = graph_.swept(open_.at(firstPlace)) == Swept::No;
    const auto begin = static_cast<std::uint32_t>(result_.states.size());
    for (; open_.top() >= firstPlace; open_.pop()) {
      if (!isNew) continue;
      const Index state = open_.at(open_.top());
      graph_.markSwept(state, swept);
      graph_.position(state) = static_cast<std::uint32_t>(result_.states.size());
      result_.states.push_back(state);
    }
    const auto end = static_cast<std::uint32_t>(result_.states.size());
    if (isNew) result_.extents.push_back({begin, end, swept == Swept::Complete});
  }

  Monitor& monitor_;
  Edges::Graph graph_;
  Components& result_;
  std::mutex& mutex_;
  std::uint32_t entered_ = 0;
  /// States that have been entered, but whose component is not known yet.
  OpenStates open_;
  Counted<Frame> frames_;
  /// The targets that the frames have still to follow.
  Counted<Index> pending_;
};

}  // namespace

Components newComponents(Space& space) {
  const Index states = space.edges()->beginSweep();
  Components result(space.monitor());
  std::mutex mutex;
  std::atomic<bool> gaveUp = false;
  const std::size_t jobs = (states + kRootsPerJob - 1) / kRootsPerJob;
  space.forEach(jobs, [&](Batch&, std::size_t job) {
    const auto begin = static_cast<Index>((jobs - 1 - job) * kRootsPerJob);
    const Index end = std::min<Index>(begin + kRootsPerJob, states);
    if (!Sweep(space, result, mutex).run(begin, end, kMostOpenWhenShared)) gaveUp = true;
  });
  if (gaveUp) Sweep(space, result, mutex).run(0, states, kNoState);
  return result;
}

}  // namespace settle::checker
