#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "model/world/world.hpp"

namespace settle::world {

/// One run of a world, step by step, outside the checker.
class Walk {
 public:
  /// A step that can be taken now.
  struct Option {
    checker::Move move;
    checker::Outcome outcome;

    /// Neither a fault nor an edit.
    [[nodiscard]] bool routine() const { return outcome.faults == 0 && !outcome.transient; }
  };
  struct Offer {
    /// By rule name, then position.
    std::vector<Option> options;
    /// One for each option, if asked for.
    std::vector<Story> stories;
    /// Sorted.
    std::vector<checker::Duty> pending;
  };

  explicit Walk(World& world);

  Offer offerAt(std::size_t afterSteps, bool withStories);
  Offer offer(bool withStories) { return offerAt(steps_.size(), withStories); }
  void take(const Option& option);
  void take(checker::Move move);
  /// Goes on without faults or edits, always serving the duty that has waited longest, until the run rests or repeats
  /// itself. Gives the step at which the loop starts; none at a dead end or after `mostSteps` more steps.
  std::optional<std::size_t> runFairly(std::size_t mostSteps);

  /// The run so far has one state more than it has steps.
  [[nodiscard]] const std::vector<Option>& steps() const { return steps_; }
  State& state(std::size_t afterSteps) { return states_[afterSteps]; }
  State& state() { return states_.back(); }
  /// What step number `index` tells of itself.
  Story storyOf(std::size_t index);
  World& world() { return *world_; }

 private:
  World* world_;
  std::vector<State> states_;
  std::vector<Option> steps_;
};

}  // namespace settle::world
