#pragma once

#include <deque>
#include <vector>

#include "model/world/world.hpp"

namespace settle::world {

/// Fires a world's rules for runs outside the checker, remembering each answer by what was read for it.
class Stepper {
 public:
  struct NamedRule {
    checker::Rule rule{};
    checker::Marks waitsFor = 0;
  };

  /// A refinement of the world ends its use.
  explicit Stepper(World& world) : world_(world), initial_(world, world.initial()) {}

  /// Those that wait for nothing first, each group by name. Call it between steps, to catch up with the world.
  const std::vector<NamedRule>& rules();
  /// Valid until rules() is called.
  const checker::Effects& fire(checker::Rule rule, State& state);
  /// Rises whenever rules() ends the life of what fire() gave.
  [[nodiscard]] std::uint32_t era() const { return era_; }

  World& world() { return world_; }
  [[nodiscard]] const State& initial() const { return initial_; }

 private:
  struct Read {
    checker::Slot slot{};
    Map through{};
  };
  using Memo = TreeMemo<Read, checker::Effects>;
  using WholeMemo = TreeMemo<checker::Slot, const checker::Effects*>;
  class Recorder;

  World& world_;
  State initial_;
  std::optional<std::uint64_t> revision_;
  std::vector<NamedRule> rules_;
  Memo memo_;
  /// In front of the memo, by whole slots: a rule makes many reads in a few, and a step changes few.
  WholeMemo byWholeSlots_;
  std::uint64_t misses_ = 0;
  /// By slot, the last miss there that read it.
  std::vector<std::uint64_t> lastMissOf_;
  std::uint32_t era_ = 0;
};

}  // namespace settle::world
