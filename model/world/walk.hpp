#pragma once

#include <optional>
#include <vector>

#include "model/world/stepper.hpp"

namespace settle::world {

class FairOrder;

/// One run of a world, step by step, outside the checker.
class Walk {
 public:
  /// A step that can be taken now. It is valid until the next offer.
  struct Option {
    checker::Move move;
    const checker::Outcome* outcome = nullptr;

    /// Neither a fault nor an edit.
    [[nodiscard]] bool routine() const { return outcome->faults == 0 && !outcome->transient; }
    /// Or the end of the bring-up.
    [[nodiscard]] bool isEdit() const {
      return outcome->transient && outcome->faults == 0 && (outcome->marks & mark::working) == 0;
    }
  };
  struct Offer {
    /// By rule name, then position.
    std::vector<Option> options;
    /// Sorted.
    std::vector<checker::Duty> pending;

    static Offer in(Stepper& stepper, State& state);
  };
  struct Taken {
    checker::Move move;
    checker::Outcome outcome;
  };
  /// How a run goes on for ever.
  struct Loop {
    /// The steps from here on repeat; there are none if the run rests.
    std::size_t start = 0;
    /// They do not come back to the same state, but make something larger each time.
    bool grows = false;
  };

  explicit Walk(Stepper& stepper) : stepper_(&stepper), states_{stepper.initial()} {}
  /// Along the prefix, and once round the loop.
  Walk(Stepper& stepper, const checker::Finding& finding);

  Offer offerAt(std::size_t afterSteps) { return Offer::in(*stepper_, state(afterSteps)); }
  Offer offer() { return offerAt(steps_.size()); }
  void take(const Option& option);
  void take(checker::Move move);
  /// Drops all but the first steps.
  void rewind(std::size_t steps);
  /// Goes on in FairOrder until the run rests, repeats itself or is seen to grow without end. None if it breaks, or
  /// does none of these in a great many steps.
  std::optional<Loop> runFairly();
  /// The same, but duties keep the places in the line that the run so far has given them.
  std::optional<Loop> resumeFairly();

  /// The run so far has one state more than it has steps.
  [[nodiscard]] const std::vector<Taken>& steps() const { return steps_; }
  [[nodiscard]] bool atDeadEnd() const { return !steps_.empty() && steps_.back().outcome.deadEnd; }
  State& state(std::size_t afterSteps) { return states_[afterSteps]; }
  State& state() { return states_.back(); }
  /// What each outcome of a rule would tell of itself, after so many steps.
  std::vector<Story> stories(std::size_t afterSteps, checker::Rule rule);
  Story storyOf(std::size_t step) {
    return std::move(stories(step, steps_[step].move.rule).at(steps_[step].move.outcome));
  }
  World& world() { return stepper_->world(); }

 private:
  std::optional<Loop> runIn(FairOrder order);
  std::optional<Loop> cutToOneLap(std::size_t fairFrom);

  Stepper* stepper_;
  std::vector<State> states_;
  std::vector<Taken> steps_;
};

/// The schedule that always serves the duty that has waited longest.
class FairOrder {
 public:
  /// The step to take, which is no fault or edit; null if the state rests.
  const Walk::Option* next(const Walk::Offer& offer);
  void serve(const checker::Outcome& outcome);
  auto operator<=>(const FairOrder&) const = default;

  struct Hash {
    std::size_t operator()(const FairOrder& order) const { return BytesHash{}(order.line_); }
  };

 private:
  std::vector<checker::Duty> line_;
};

}  // namespace settle::world
