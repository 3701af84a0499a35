#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "checker/paths.hpp"
#include "checker/search.hpp"
#include "checker/space.hpp"

namespace settle::checker {

struct Exploration {
  /// Without the findings, and without what the memo knows.
  Report report;
  std::vector<std::optional<Witness>> witnesses;
};

bool seeksCycles(std::span<const Goal> goals);

/// One pass over a system, level by level, in the order of (stage, depth). A step whose faults take it to a later
/// stage is not stored: that stage expands the step's level again.
class Explorer {
 public:
  Explorer(Memo& memo, Monitor& monitor, std::span<const Goal> goals, const Options& options);

  /// Counts the search as exhausted after `lastStage`.
  Exploration run(unsigned lastStage) &&;

 private:
  /// Within a stage, cycles are looked for at this many states, and then whenever the graph has grown by this factor.
  static constexpr std::uint64_t kFirstCycleSearch = 4096;
  static constexpr std::uint64_t kCycleSearchGrowth = 4;
  /// From here on, a search for cycles takes long enough to be worth putting off.
  static constexpr std::uint64_t kCostlyCycleSearch = 1U << 18U;

  /// Where a state or step goal was met while the newest level was made.
  struct Sightings {
    Counted<Index> states;
    Subject subject{};
    bool subjectsDiffer = false;
  };

  bool exploreStage();
  [[nodiscard]] std::vector<std::size_t> seedsOfStage();
  void expand(std::size_t level);
  void expandBatch(Batch& batch, Level& level, Index first, std::size_t count);
  std::span<const Index> visit(Lookup& lookup, std::size_t count);
  void sightStep(Index state, const Step& step);
  void sight(std::size_t goal, Index state, Subject subject);
  void closeLevel();
  void dropLevel();
  void observeLevel(const Level& level);
  Witness witnessOf(std::size_t goal);
  [[nodiscard]] bool cyclesAreDue();
  bool judgeCycles();
  void salvage(Ending limit);
  [[nodiscard]] bool hasFound() const;
  template <class Kind>
  const Kind* open(std::size_t goal) const;

  Space space_;
  std::span<const Goal> goals_;
  Exploration result_;
  std::vector<Sightings> sightings_;
  /// Of the level that is being made.
  unsigned stage_ = 0;
  std::uint32_t depth_ = 0;
  /// The levels that have been expanded into it so far.
  std::vector<std::size_t> sources_;
  Marks wantedMarks_ = 0;
  std::uint64_t nextCycleSearch_ = kFirstCycleSearch;
  bool inCycleSearch_ = false;
  /// Held to add states, edges and sightings.
  std::mutex mutex_;
};

}  // namespace settle::checker
