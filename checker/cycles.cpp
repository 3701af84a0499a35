#include "checker/cycles.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "checker/fairness.hpp"
#include "checker/loops.hpp"
#include "checker/region.hpp"

namespace settle::checker {
namespace {

using Extent = Components::Extent;

/// The search for one goal.
struct Hunt {
  std::size_t number;
  const CycleGoal& goal;
  /// The states of bad parts, in the first level that has any.
  Counted<Index> entries;
  bool undecided = false;
};

class CycleSearch {
 public:
  CycleSearch(Space& space, unsigned stage) : space_(space), stage_(stage), components_(newComponents(space)) {}

  void judge(std::span<Hunt> hunts) {
    // Small components are put together to fill a batch.
    const std::span<const Extent> extents = components_.extents;
    std::vector<std::span<const Extent>> groups;
    for (std::size_t first = 0, end = 0; first < extents.size(); first = end) {
      do {
        ++end;
      } while (end < extents.size() && extents[end].end - extents[first].begin <= Batch::kSize);
      groups.push_back(extents.subspan(first, end - first));
    }
    space_.forEach(groups.size(), [&](Batch& batch, std::size_t group) { judgeGroup(batch, groups[group], hunts); });
  }

  Witness lassoFor(const Hunt& hunt) {
    const PhaseScope tracing(space_.monitor(), Monitor::Phase::Tracing);
    Path path = pathTo(space_, hunt.entries);
    const std::uint32_t position = space_.edges()->graph().position(path.end);
    const Extent& extent = *std::ranges::upper_bound(components_.extents, position, {}, &Extent::end);

    std::optional<Loop> best;
    space_.forEach(1, [&](Batch& batch, std::size_t) {
      const Region region(space_, batch, components_, {&extent, 1}, stage_);
      const Vertex entry = region.vertexAt(position);
      ComponentJudge judge(region);
      judge.turnTo(extent);
      judge.forEachBadPart(hunt.goal, subjectsFor(hunt.goal, region, judge.vertices()),
                           [&](const Pattern& pattern, std::span<const Vertex> part, Fairness fairness) {
                             if (fairness != Fairness::Fair || !std::ranges::binary_search(part, entry)) return;
                             Loop loop = loopThrough(judge, pattern, part, entry);
                             if (!best || isBetter(space_.memo(), loop, *best)) best = std::move(loop);
                           });
    });
    Loop& loop = best.value();
    path.witness.finding.loop = std::move(loop.moves);
    path.witness.finding.subject = loop.subject;
    path.witness.faults += loop.faults;
    return std::move(path.witness);
  }

 private:
  static Counted<ListId> subjectsFor(const CycleGoal& goal, const Region& region, std::span<const Vertex> vertices) {
    return goal.observer ? region.observe(*goal.observer, vertices) : Counted<ListId>();
  }

  void judgeGroup(Batch& batch, std::span<const Extent> extents, std::span<Hunt> hunts) {
    const Region region(space_, batch, components_, extents, stage_);
    ComponentJudge judge(region);
    std::vector<Extent> suspects;
    Counted<Vertex> vertices(&space_.monitor());
    for (const Extent& extent : extents) {
      judge.turnTo(extent);
      if (judge.fairness() == Fairness::Unfair) continue;
      suspects.push_back(extent);
      vertices.insert(vertices.end(), judge.vertices().begin(), judge.vertices().end());
    }
    if (suspects.empty()) return;

    for (Hunt& hunt : hunts) {
      const Counted<ListId> subjects = subjectsFor(hunt.goal, region, vertices);
      const ComponentJudge::Visit note = [&](const Pattern&, std::span<const Vertex> part, Fairness fairness) {
        const std::scoped_lock lock(mutex_);
        if (fairness == Fairness::Fair) {
          addEntries(hunt, region, part);
        } else {
          hunt.undecided = true;
        }
      };
      for (const Extent& extent : suspects) {
        judge.turnTo(extent);
        judge.forEachBadPart(hunt.goal, subjects, note);
      }
    }
  }

  void addEntries(Hunt& hunt, const Region& region, std::span<const Vertex> part) {
    const auto stateOf = [&](Vertex vertex) { return region.stateOf(vertex); };
    const Level& level = space_.levelOf(stateOf(std::ranges::min(part, {}, stateOf)));
    if (!hunt.entries.empty() && hunt.entries.front() < level.begin) return;
    if (!hunt.entries.empty() && hunt.entries.front() >= level.end) hunt.entries.clear();
    for (const Vertex vertex : part) {
      if (stateOf(vertex) < level.end) hunt.entries.push_back(stateOf(vertex));
    }
  }

  Space& space_;
  unsigned stage_;
  Components components_;
  std::mutex mutex_;
};

}  // namespace

bool findCycles(Space& space, unsigned stage, std::span<const Goal> goals,
                std::span<std::optional<Witness>> witnesses) {
  std::vector<Hunt> hunts;
  for (std::size_t number = 0; number < goals.size(); ++number) {
    const auto* goal = std::get_if<CycleGoal>(&goals[number].what);
    if (goal != nullptr && !witnesses[number]) hunts.push_back({number, *goal, Counted<Index>(&space.monitor())});
  }
  if (hunts.empty()) return true;

  const PhaseScope judging(space.monitor(), Monitor::Phase::Judging);
  CycleSearch search(space, stage);
  search.judge(hunts);
  bool decided = true;
  for (const Hunt& hunt : hunts) {
    if (!hunt.entries.empty()) {
      witnesses[hunt.number] = search.lassoFor(hunt);
    } else if (hunt.undecided) {
      decided = false;
    }
  }
  return decided;
}

}  // namespace settle::checker
