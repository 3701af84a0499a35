#include "checker/explorer.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "checker/cycles.hpp"

namespace settle::checker {
namespace {

/// The lock is held for microseconds, less than it takes to sleep and wake.
std::unique_lock<std::mutex> lockEagerly(std::mutex& mutex) {
  constexpr int kAttempts = 4096;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
  }
  return std::unique_lock(mutex);
}

}  // namespace

bool seeksCycles(std::span<const Goal> goals) {
  return std::ranges::any_of(goals, [](const Goal& goal) { return std::holds_alternative<CycleGoal>(goal.what); });
}

Explorer::Explorer(Memo& memo, Monitor& monitor, std::span<const Goal> goals, const Options& options)
    : space_(memo, monitor, options, seeksCycles(goals)), goals_(goals) {
  result_.witnesses.resize(goals.size());
  for (std::size_t goal = 0; goal < goals.size(); ++goal) sightings_.push_back({Counted<Index>(&monitor)});
}

/// The goal, if it is of this kind and not found yet.
template <class Kind>
const Kind* Explorer::open(std::size_t goal) const {
  return result_.witnesses[goal] ? nullptr : std::get_if<Kind>(&goals_[goal].what);
}

bool Explorer::hasFound() const {
  bool all = !goals_.empty();
  for (std::size_t goal = 0; goal < goals_.size(); ++goal) {
    if (result_.witnesses[goal] && goals_[goal].stops) return true;
    all = all && result_.witnesses[goal];
  }
  return all;
}

Exploration Explorer::run(unsigned lastStage) && {
  Report& report = result_.report;
  try {
    while (exploreStage() && stage_ < lastStage) ++stage_;
  } catch (const Stop& stop) {
    report.ending = stop.ending;
    if (stop.ending == Ending::StateLimit || stop.ending == Ending::MemoryLimit) salvage(stop.ending);
  }
  if (hasFound()) report.ending = Ending::Found;
  report.states = space_.visited().size();
  report.cyclic = space_.cyclic();
  return std::move(result_);
}

/// Judges what there is, after a limit that leaves time for it.
void Explorer::salvage(Ending limit) {
  const PhaseScope judging(space_.monitor(), Monitor::Phase::Judging);
  try {
    if (limit == Ending::StateLimit) {
      dropLevel();
    } else {
      closeLevel();
    }
    if (!inCycleSearch_) judgeCycles();
  } catch (const Stop& stop) {
    if (stop.ending == Ending::Interrupted) result_.report.ending = stop.ending;
  }
}

/// The levels of earlier stages that may have steps into this one, deepest first.
std::vector<std::size_t> Explorer::seedsOfStage() {
  const auto& levels = space_.levels();
  std::vector<std::size_t> seeds;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    if (levels[level].stage < stage_ && levels[level].stage + levels[level].mostFaults >= stage_)
      seeds.push_back(level);
  }
  std::ranges::stable_sort(seeds, std::greater{}, [&](std::size_t level) { return levels[level].depth; });
  return seeds;
}

/// Returns whether the search goes on.
bool Explorer::exploreStage() {
  const bool merged = stage_ == space_.mergedStage();
  space_.monitor().noteStage(merged ? std::nullopt : std::optional(stage_));
  auto& levels = space_.levels();
  std::vector<std::size_t> seeds = seedsOfStage();
  std::size_t unexpanded = levels.size();
  if (stage_ == 0) {
    unexpanded = 0;
    observeLevel(levels.front());
    closeLevel();
  } else if (seeds.empty()) {
    return false;
  }

  const auto hasWork = [&] { return unexpanded < levels.size() || !seeds.empty(); };
  while (hasWork() && !hasFound()) {
    depth_ = levels[unexpanded < levels.size() ? unexpanded : seeds.back()].depth + 1;
    if (unexpanded < levels.size()) expand(unexpanded++);
    for (; !seeds.empty() && levels[seeds.back()].depth + 1 == depth_; seeds.pop_back()) expand(seeds.back());
    closeLevel();
    if (cyclesAreDue() && hasWork() && !hasFound()) judgeCycles();
  }
  if (judgeCycles() && !hasWork() && !merged) result_.report.finishedStage = stage_;
  return !merged && !hasFound();
}

/// Once the levels shrink, the stage is likely to end soon, and its last search would do most of the work again.
bool Explorer::cyclesAreDue() {
  const std::uint64_t states = space_.visited().size();
  if (states < nextCycleSearch_) return false;
  if (states < kCostlyCycleSearch || states >= nextCycleSearch_ * kCycleSearchGrowth) return true;
  const auto last = std::span(space_.levels()).last(2);
  return last[1].end - last[1].begin > last[0].end - last[0].begin;
}

bool Explorer::judgeCycles() {
  nextCycleSearch_ = std::max(kFirstCycleSearch, space_.visited().size() * kCycleSearchGrowth);
  inCycleSearch_ = true;
  const bool decided = findCycles(space_, stage_, goals_, result_.witnesses);
  inCycleSearch_ = false;
  return decided;
}

void Explorer::expand(std::size_t level) {
  wantedMarks_ = 0;
  for (std::size_t goal = 0; goal < goals_.size(); ++goal) {
    if (const auto* step = open<StepGoal>(goal)) wantedMarks_ |= step->marks;
  }
  // Room for the level to be made is taken now, so that no state is ever without one.
  auto& levels = space_.levels();
  if (levels.size() == levels.capacity()) levels.reserve(2 * levels.size());
  Level& source = levels[level];
  sources_.push_back(level);
  if (space_.edges() != nullptr && source.stage == stage_) space_.edges()->cover(source.end);
  space_.forEachBatch(source.begin, source.end,
                      [&](Batch& batch, Index first, std::size_t count) { expandBatch(batch, source, first, count); });
}

void Explorer::expandBatch(Batch& batch, Level& level, Index first, std::size_t count) {
  const Step* steps = space_.memo().steps();
  const bool firstTime = level.stage == stage_;
  const unsigned leastFaults = stage_ - level.stage;
  const auto wanted = [=](const RuleRecord& rule) { return rule.mostFaults >= leastFaults; };
  const unsigned range = stage_ == space_.mergedStage() ? std::numeric_limits<std::uint8_t>::max() : 0;
  const auto arrives = [=](const Step& step) { return step.faults - leastFaults <= range; };

  std::uint64_t transitions = 0;
  unsigned mostFaults = 0;
  Marks marks = 0;
  const auto [items, taken] = batch.fire(wanted, [&](const Step& step) {
    transitions += static_cast<unsigned>(step.real);
    mostFaults = std::max<unsigned>(mostFaults, step.faults);
    marks |= step.marks;
    return static_cast<unsigned>(step.leads) & static_cast<unsigned>(arrives(step));
  });
  if ((marks & wantedMarks_) != 0) {
    const std::scoped_lock lock(mutex_);
    for (const Item item : items) {
      if (const Step& step = steps[item.what()]; (step.marks & wantedMarks_) != 0 && arrives(step))
        sightStep(first + item.from(), step);
    }
  }
  const std::span<const Index> targets = visit(batch.makeSuccessors(taken), taken.size());
  Edges* edges = space_.edges();
  std::optional<Edges::Degrees> degrees;
  if (edges != nullptr && firstTime) degrees.emplace(steps, items, count);

  auto lock = lockEagerly(mutex_);
  if (degrees) edges->need(degrees->further);
  const std::uint32_t place = degrees ? edges->allot(degrees->further) : 0;
  level.mostFaults = std::max(level.mostFaults, mostFaults);
  if (firstTime) result_.report.transitions += transitions;
  space_.monitor().noteCounts(space_.visited().size(), result_.report.transitions);
  lock.unlock();

  if (degrees) edges->declare(first, *degrees, place);
  if (edges != nullptr) edges->connect(first, steps, taken, targets.data());
}

/// Adds the keys that are new. A job that pauses here can do it all again.
std::span<const Index> Explorer::visit(Lookup& lookup, std::size_t count) {
  // So few that their buckets are still near the processor when they are inserted.
  constexpr std::size_t kAtOnce = 1024;
  for (std::size_t first = 0; first < count; first += kAtOnce) {
    space_.visited().glance(lookup, first, std::min(kAtOnce, count - first));
    const auto lock = lockEagerly(mutex_);
    space_.visited().insert(lookup);
  }
  return std::span(lookup.states).first(count);
}

void Explorer::sightStep(Index state, const Step& step) {
  for (std::size_t goal = 0; goal < goals_.size(); ++goal) {
    const auto* sought = open<StepGoal>(goal);
    if (sought != nullptr && (step.marks & sought->marks) != 0) sight(goal, state, step.subject);
  }
}

void Explorer::sight(std::size_t goal, Index state, Subject subject) {
  Sightings& sightings = sightings_[goal];
  if (sightings.states.empty()) sightings.subject = subject;
  sightings.subjectsDiffer |= subject != sightings.subject;
  sightings.states.push_back(state);
}

/// Makes a level of the new states, and judges the state and step goals.
void Explorer::closeLevel() {
  sources_.clear();
  auto& levels = space_.levels();
  if (const Index begin = levels.back().end; begin < space_.visited().size()) {
    levels.push_back({.stage = stage_, .depth = depth_, .begin = begin, .end = space_.visited().size()});
    observeLevel(levels.back());
  }
  for (std::size_t goal = 0; goal < goals_.size(); ++goal) {
    if (sightings_[goal].states.empty()) continue;
    result_.witnesses[goal] = witnessOf(goal);
    sightings_[goal].states.clear();
  }
}

/// Which part of a level was made depends on threads, so none of it is judged, nor are the steps that led there.
void Explorer::dropLevel() {
  if (sources_.empty()) return;
  // If the system throws in one of these states, that too must not depend on which thread came how far.
  const Level& last = space_.levels()[sources_.back()];
  space_.forEachBatch(last.begin, last.end, [](Batch& batch, Index, std::size_t) { batch.fire(); });
  if (space_.edges() == nullptr) return;
  for (const std::size_t level : sources_)
    space_.edges()->forget(space_.levels()[level].begin, space_.levels()[level].end);
}

void Explorer::observeLevel(const Level& level) {
  bool any = false;
  for (std::size_t goal = 0; goal < goals_.size(); ++goal) any = any || open<StateGoal>(goal) != nullptr;
  if (!any) return;
  space_.forEachBatch(level.begin, level.end, [&](Batch& batch, Index first, std::size_t) {
    for (std::size_t goal = 0; goal < goals_.size(); ++goal) {
      const auto* wanted = open<StateGoal>(goal);
      if (wanted == nullptr) continue;
      for (const Item item : batch.observe(wanted->observer)) {
        const std::scoped_lock lock(mutex_);
        sight(goal, first + item.from(), Subject{space_.memo().list(item.what()).front()});
      }
    }
  });
}

Witness Explorer::witnessOf(std::size_t goal) {
  const Sightings& sightings = sightings_[goal];
  // Among several subjects, only the path picks the same one on every run.
  if (!goals_[goal].wantsPath && !sightings.subjectsDiffer) return {.finding = {.subject = sightings.subject}};

  const PhaseScope tracing(space_.monitor(), Monitor::Phase::Tracing);
  Path path = pathTo(space_, sightings.states);
  if (const auto* step = open<StepGoal>(goal)) {
    addMarkedStep(space_, path, step->marks, stage_);
  } else {
    space_.forEachBatch(path.end, path.end + 1, [&](Batch& batch, Index, std::size_t) {
      for (const Item item : batch.observe(open<StateGoal>(goal)->observer)) {
        path.witness.finding.subject = Subject{space_.memo().list(item.what()).front()};
      }
    });
  }
  return std::move(path.witness);
}

}  // namespace settle::checker
