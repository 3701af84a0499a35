#include "checker/loops.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

namespace settle::checker {
namespace {

/// The shortest fair cycle is hard to find. This goes to the nearest arc that meets any need still open, until none
/// is, and then home.
class LoopBuilder {
 public:
  LoopBuilder(ComponentJudge& judge, const Pattern& pattern, std::span<const Vertex> part, Vertex entry)
      : pattern_(pattern),
        region_(pattern.region),
        part_(part),
        entry_(entry),
        at_(entry),
        needsSubject_(pattern.goal.observer.has_value()),
        needsRepeat_(pattern.goal.repeats != 0) {
    debts_.reset(region_, entry);
    debts_.drop([&](std::uint32_t duty) { return judge.excuses(duty); });
    noteSubject();
  }

  Loop build() && {
    if (region_.space().edges()->graph().rests(region_.stateOf(entry_))) return std::move(loop_);
    while (needsSubject_ || needsRepeat_ || !debts_.duties().empty()) {
      goThrough([&](Arc arc) { return meetsNeed(arc); });
    }
    if (at_ != entry_ || loop_.moves.empty()) goThrough([&](Arc arc) { return arc.to == entry_; });
    return std::move(loop_);
  }

 private:
  [[nodiscard]] bool pays(Arc arc, std::uint32_t duty) const {
    return contains(region_.dutiesOf(arc), duty) || !isPending(region_, arc.to, duty);
  }

  [[nodiscard]] bool meetsNeed(Arc arc) const {
    return (needsSubject_ && pattern_.subjects[arc.to] != 0) || (needsRepeat_ && pattern_.repeats(arc)) ||
           std::ranges::any_of(debts_.duties(), [&](std::uint32_t duty) { return pays(arc, duty); });
  }

  [[nodiscard]] std::uint64_t costOf(Arc arc) const { return pairOf(region_.stepOf(arc).faults, 1); }

  [[nodiscard]] Vertex positionOf(Vertex vertex) const {
    return static_cast<Vertex>(std::ranges::lower_bound(part_, vertex) - part_.begin());
  }

  [[nodiscard]] bool stays(Arc arc) const { return pattern_.allows(arc) && std::ranges::binary_search(part_, arc.to); }

  void noteSubject() {
    if (!needsSubject_ || pattern_.subjects[at_] == 0) return;
    needsSubject_ = false;
    const auto subjects = region_.space().memo().list(pattern_.subjects[at_]);
    const auto subject = pattern_.named ? std::ranges::find(subjects, *pattern_.named) : subjects.begin();
    loop_.subject = Subject{*subject};
    loop_.subjectRank = static_cast<std::size_t>(subject - subjects.begin());
  }

  void take(Arc arc) {
    const Step& step = region_.stepOf(arc);
    if (needsRepeat_ && pattern_.repeats(arc)) {
      needsRepeat_ = false;
      if (!pattern_.goal.observer)
        std::tie(loop_.subject, loop_.subjectRank) = std::pair(step.subject, loop_.moves.size());
    }
    debts_.drop([&](std::uint32_t duty) { return pays(arc, duty); });
    loop_.moves.push_back(step.move);
    loop_.faults += step.faults;
    at_ = arc.to;
    noteSubject();
  }

  /// Goes the cheapest way that ends with a `wanted` arc; of several, the first by name.
  template <class Wanted>
  void goThrough(const Wanted& wanted) {
    Monitor& monitor = region_.space().monitor();
    const auto goal = static_cast<Vertex>(part_.size());
    const auto headOf = [&](Arc arc) { return wanted(arc) ? goal : positionOf(arc.to); };
    Counted<Link> links(&monitor);
    Counted<std::uint64_t> costs(&monitor);
    for (Vertex from = 0; from < goal; ++from) {
      if (from % Batch::kSize == 0) monitor.poll();
      for (const Arc arc : region_.arcsOf(part_[from])) {
        if (!stays(arc)) continue;
        links.push_back({from, headOf(arc)});
        costs.push_back(costOf(arc));
      }
    }
    const auto distances = distancesTo(monitor, goal, goal + 1, links, costs);

    for (Vertex position = positionOf(at_); position != goal;) {
      std::optional<Arc> best;
      for (const Arc arc : region_.arcsOf(at_)) {
        if (!stays(arc) || distances[headOf(arc)] + costOf(arc) != distances[position]) continue;
        if (!best || region_.space().memo().precedes(region_.stepOf(arc).move, region_.stepOf(*best).move)) best = arc;
      }
      position = headOf(best.value());
      take(best.value());
    }
  }

  const Pattern& pattern_;
  const Region& region_;
  std::span<const Vertex> part_;
  Vertex entry_;
  Vertex at_;
  bool needsSubject_;
  bool needsRepeat_;
  Debts debts_;
  Loop loop_;
};

}  // namespace

Loop loopThrough(ComponentJudge& judge, const Pattern& pattern, std::span<const Vertex> part, Vertex entry) {
  return LoopBuilder(judge, pattern, part, entry).build();
}

bool isBetter(const Memo& memo, const Loop& left, const Loop& right) {
  if (left.faults != right.faults) return left.faults < right.faults;
  if (left.moves.size() != right.moves.size()) return left.moves.size() < right.moves.size();
  const auto [ours, theirs] = std::ranges::mismatch(left.moves, right.moves);
  return ours != left.moves.end() ? memo.precedes(*ours, *theirs) : left.subjectRank < right.subjectRank;
}

}  // namespace settle::checker
