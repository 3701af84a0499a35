#include "checker/paths.hpp"

#include <atomic>
#include <stdexcept>

namespace settle::checker {
namespace {

/// A set of states that threads add to together.
class StateSet {
 public:
  StateSet(Monitor& monitor, Index states) : bits_(monitor) { bits_.resize(states / 64 + 1); }

  void add(Index state) { bits_[state / 64].fetch_or(Word{1} << state % 64, std::memory_order_relaxed); }
  [[nodiscard]] bool has(Index state) const {
    return state != kNoState && (bits_[state / 64].load(std::memory_order_relaxed) >> state % 64 & 1U) != 0;
  }

 private:
  Array<std::atomic<Word>> bits_;
};

/// Appends the first by name of the steps from the path's end that `choose(batch, offer)` offers.
template <class Choose>
void extend(Space& space, Path& path, const Choose& choose) {
  space.forEachBatch(path.end, path.end + 1, [&](Batch& batch, Index, std::size_t) {
    const Step* best = nullptr;
    Index end = kNoState;
    choose(batch, [&](Item item, Index target) {
      const Step& step = space.memo().steps()[item.what()];
      if (best != nullptr && !space.memo().precedes(step.move, best->move)) return;
      best = &step;
      end = target;
    });
    if (best == nullptr) throw std::logic_error("the system is not deterministic: a step that it once took is gone");
    path.witness.finding.prefix.push_back(best->move);
    path.witness.finding.subject = best->subject;
    path.witness.faults += best->faults;
    path.end = end;
  });
}

}  // namespace

// States keep no parent. Going back through the levels marks all that lie on a best path; then the first move that
// stays among them is always right.
Path pathTo(Space& space, std::span<const Index> ends) {
  StateSet onPath(space.monitor(), space.visited().size());
  for (const Index end : ends) onPath.add(end);
  const Level goal = space.levelOf(std::ranges::max(ends));

  const auto forEachBestStep = [&](Batch& batch, const Level& level, const auto& visit) {
    const auto items = batch.select(batch.fire(), [&](const Step& step) {
      return step.leads && space.stageAfter(level.stage, step.faults) <= goal.stage;
    });
    const auto targets = batch.findSuccessors(space.visited(), items);
    for (std::size_t at = 0; at < items.size(); ++at) {
      if (!onPath.has(targets[at])) continue;
      const Level& next = space.levelOf(targets[at]);
      const unsigned stage = space.stageAfter(level.stage, space.memo().steps()[items[at].what()].faults);
      if (next.depth == level.depth + 1 && next.stage == stage) visit(items[at], targets[at]);
    }
  };

  for (auto level = space.levels().rbegin(); level != space.levels().rend(); ++level) {
    if (level->stage > goal.stage || level->depth >= goal.depth) continue;
    space.forEachBatch(level->begin, level->end, [&](Batch& batch, Index first, std::size_t) {
      forEachBestStep(batch, *level, [&](Item item, Index) { onPath.add(first + item.from()); });
    });
  }

  Path path;
  for (std::uint32_t depth = 0; depth < goal.depth; ++depth) {
    extend(space, path,
           [&](Batch& batch, const auto& offer) { forEachBestStep(batch, space.levelOf(path.end), offer); });
  }
  return path;
}

void addMarkedStep(Space& space, Path& path, Marks marks, unsigned stage) {
  const unsigned from = space.levelOf(path.end).stage;
  extend(space, path, [&](Batch& batch, const auto& offer) {
    const auto matches = [&](const Step& step) {
      return (step.marks & marks) != 0 && space.stageAfter(from, step.faults) == stage;
    };
    for (const Item item : batch.select(batch.fire(), matches)) offer(item, kNoState);
  });
}

}  // namespace settle::checker
