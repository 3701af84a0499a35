#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>

#include "checker/batch.hpp"
#include "checker/crew.hpp"
#include "checker/edges.hpp"
#include "checker/memo.hpp"
#include "checker/monitor.hpp"
#include "checker/visited.hpp"

namespace settle::checker {

/// The states whose best paths have the same stage and the same number of steps.
struct Level {
  unsigned stage = 0;
  std::uint32_t depth = 0;
  Index begin = 0;
  Index end = 0;
  /// Of any one step from here, once the level is expanded.
  unsigned mostFaults = 0;
};

/// The part of a system's graph that has been explored, and the threads that work on it.
class Space {
 public:
  using Job = std::function<void(Batch& batch, std::size_t job)>;
  /// The batch holds `count` states from `first` on.
  using RangeJob = std::function<void(Batch& batch, Index first, std::size_t count)>;

  Space(Memo& memo, Monitor& monitor, const Options& options, bool keepEdges);

  [[nodiscard]] const Memo& memo() const { return memo_; }
  [[nodiscard]] Monitor& monitor() const { return monitor_; }
  Visited& visited() { return visited_; }
  /// Null unless cycles are looked for.
  Edges* edges() { return edges_ ? &*edges_ : nullptr; }
  /// None is empty. They are in the order of their states, which is that of (stage, depth).
  Counted<Level>& levels() { return levels_; }
  [[nodiscard]] const Level& levelOf(Index state) const;

  /// The stage that takes all runs with this many faults or more.
  [[nodiscard]] unsigned mergedStage() const { return mergedStage_; }
  [[nodiscard]] unsigned stageAfter(unsigned stage, unsigned faults) const {
    return std::min(stage + faults, mergedStage_);
  }

  /// See Report::cyclic.
  void noteCyclic() { cyclic_ = true; }
  [[nodiscard]] bool cyclic() const { return cyclic_; }

  /// Runs the jobs on the threads. One that throws Pause is run again, after room has been made. Jobs may read the
  /// states that were visited before this call, and hold nothing of the memo beyond their own end.
  void forEach(std::size_t jobs, const Job& job);
  void forEachBatch(Index begin, Index end, const RangeJob& job);

 private:
  void makeRoom();
  [[nodiscard]] unsigned threads() const { return visited_.size() < statesAlone_ ? 1 : crew_.size(); }

  Memo& memo_;
  Monitor& monitor_;
  unsigned mergedStage_;
  std::uint64_t statesAlone_;
  std::function<void(std::uint64_t)> onSharing_;
  Visited visited_;
  std::optional<Edges> edges_;
  Counted<Level> levels_;
  std::atomic<bool> cyclic_ = false;
  /// One for each member of the crew.
  std::deque<Batch> batches_;
  Crew crew_;
};

}  // namespace settle::checker
