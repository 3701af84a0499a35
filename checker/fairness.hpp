#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "checker/region.hpp"
#include "checker/search.hpp"

namespace settle::checker {

enum class Fairness : std::uint8_t {
  Fair,
  Unfair,
  /// Fair if no step serves some duty in the whole component, of which a part is still unexplored.
  Undecided,
};

/// A set of duties that are owed a step.
class Debts {
 public:
  /// Starts with those pending at the vertex.
  void reset(const Region& region, Vertex vertex);
  /// Drops the duties for which `isPaid(duty)` is true.
  void drop(const auto& isPaid) { std::erase_if(duties_, isPaid); }
  [[nodiscard]] const std::vector<std::uint32_t>& duties() const { return duties_; }

 private:
  std::vector<std::uint32_t> duties_;
};

inline bool contains(std::span<const std::uint32_t> list, std::uint32_t number) {
  return std::ranges::any_of(list, [number](std::uint32_t other) { return other == number; });
}

bool isPending(const Region& region, Vertex vertex, std::uint32_t duty);

/// What a goal asks of a cycle, once the subjects that it follows are chosen.
struct Pattern {
  [[nodiscard]] bool admits(Vertex vertex) const;
  /// Whether the cycle may take the arc.
  [[nodiscard]] bool allows(Arc arc) const;
  /// Whether it is an arc of the kind that the cycle must take.
  [[nodiscard]] bool repeats(Arc arc) const;

  const Region& region;
  const CycleGoal& goal;
  /// From Region::observe, if the goal has an observer.
  std::span<const ListId> subjects;
  std::optional<std::uint32_t> named;
  std::optional<Subject> repeated;
};

/// Judges the components of a region, one at a time. Fairness here is weak, so the cycle that covers a strongly
/// connected set of arcs is the fairest in it: if that is unfair, all are.
class ComponentJudge {
 public:
  /// Gets vertices, in rising order, that the allowed arcs connect strongly, and that hold a cycle of the pattern.
  using Visit = std::function<void(const Pattern& pattern, std::span<const Vertex> part, Fairness fairness)>;

  explicit ComponentJudge(const Region& region);

  void turnTo(const Components::Extent& extent);
  [[nodiscard]] std::span<const Vertex> vertices() const { return vertices_; }
  Fairness fairness();
  /// Leaves out the unfair parts.
  void forEachBadPart(const CycleGoal& goal, std::span<const ListId> subjects, const Visit& visit);
  /// Whether cycles here may leave the duty unserved.
  bool excuses(std::uint32_t duty) { return complete_ && !canServe(duty); }

 private:
  [[nodiscard]] bool rests() const;
  bool canServe(std::uint32_t duty);
  template <class Inside>
  Fairness fairnessOf(std::span<const Vertex> part, const Inside& inside);
  void split(const Pattern& pattern, const Visit& visit);

  const Region& region_;
  Counted<Vertex> vertices_;
  bool complete_ = false;
  std::vector<std::pair<std::uint32_t, bool>> servable_;
  Debts debts_;
};

}  // namespace settle::checker
