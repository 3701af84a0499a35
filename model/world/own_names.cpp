#include "model/world/own_names.hpp"

#include <algorithm>
#include <stdexcept>

namespace settle::world {
namespace {

class Pausing {
 public:
  explicit Pausing(Lookalikes& lookalikes) : lookalikes_(lookalikes) { lookalikes.paused = true; }
  Pausing(const Pausing&) = delete;
  Pausing& operator=(const Pausing&) = delete;
  ~Pausing() { lookalikes_.paused = false; }

 private:
  Lookalikes& lookalikes_;
};

std::vector<Value> inOrder(Lookalikes& lookalikes, State state) {
  state.apply({.writes = {lookalikes.arranging()}});
  return state.values();
}

/// The duty of a step on a pod goes by the pod's name.
bool areAlike(const checker::Outcome& one, const checker::Outcome& other) {
  return one.marks == other.marks && one.faults == other.faults && one.subject == other.subject &&
         (one.acyclic || one.deadEnd || one.serves == other.serves);
}

}  // namespace

std::vector<checker::Move> movesWithoutRenaming(Walk& walk) {
  std::vector<checker::Move> moves(walk.steps().size());
  std::ranges::transform(walk.steps(), moves.begin(), &Walk::Taken::move);
  Lookalikes& lookalikes = walk.world().context().lookalikes;
  if (!lookalikes.hasRenamed()) return moves;

  const Pausing pausing(lookalikes);
  Stepper stepper(walk.world());
  State state = stepper.initial();
  for (std::size_t step = 0; step < moves.size(); ++step) {
    const std::vector<Value> wanted = inOrder(lookalikes, walk.state(step + 1));
    const auto mirrors = [&](const checker::Outcome& outcome) {
      State next = state;
      next.apply(outcome);
      return areAlike(walk.steps()[step].outcome, outcome) && inOrder(lookalikes, next) == wanted;
    };
    stepper.rules();
    const auto& outcomes = stepper.fire(moves[step].rule, state).outcomes;
    const auto found = std::ranges::find_if(outcomes, mirrors);
    if (found == outcomes.end()) throw std::logic_error("a step has no mirror image among pods with their own names");
    moves[step].outcome = indexOf(found - outcomes.begin());
    state.apply(*found);
  }
  return moves;
}

}  // namespace settle::world
