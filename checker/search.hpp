#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "checker/system.hpp"

namespace settle::checker {

/// Found at a state in which the observer names a subject.
struct StateGoal {
  Observer observer{};
};

/// Found at a step that carries one of the marks.
struct StepGoal {
  Marks marks = 0;
};

/// Found at a fair cycle of steps that are not transient, or at a resting state (one without such steps, which counts
/// as a cycle of no steps). A cycle is fair if each duty is served on it, or is not pending in one of its states, or
/// is served by no step at all from any state of the strongly connected component that the cycle lies in.
struct CycleGoal {
  /// If set, the observer names a subject in some state of the cycle.
  std::optional<Observer> observer;
  /// The observer names one and the same subject in every state of the cycle.
  bool throughout = false;
  /// If not 0, some step of the cycle carries one of these marks...
  Marks repeats = 0;
  /// ...and no step of the cycle with that step's subject carries one of these.
  Marks unlessSameSubject = 0;
  /// No step of the cycle carries one of these.
  Marks avoids = 0;
};

struct Goal {
  std::variant<StateGoal, StepGoal, CycleGoal> what;
  /// Finding it ends the search, once the states that are as near as this one have been judged.
  bool stops = true;
  /// Without it a finding has no path, which saves the work of making one.
  bool wantsPath = true;
};

/// A step, as an index into the outcomes of System::fire.
struct Move {
  Rule rule{};
  std::uint32_t outcome = 0;
  bool operator==(const Move&) const = default;
};

struct Finding {
  /// From the initial state: the fewest faults, then the fewest steps. For a step goal, the step is the last.
  std::vector<Move> prefix;
  /// For a cycle goal: back to the state that the prefix ends in. Empty if that state rests.
  std::vector<Move> loop;
  Subject subject{};
};

struct Progress {
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t bytes = 0;
  /// The faults that the current stage allows; none for any number.
  std::optional<unsigned> stage;
};

struct Options {
  unsigned threads = 1;
  /// The first thread works alone until there are this many states, and so asks the system in the same order every
  /// time.
  std::uint64_t statesAlone = 0;
  /// Called with the number of states whenever threads begin to work together.
  std::function<void(std::uint64_t states)> onSharing;
  std::optional<std::uint64_t> maxStates;
  std::optional<std::uint64_t> maxBytes;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// Set from outside, as by a signal, to end the search.
  const std::atomic<bool>* interrupt = nullptr;
  /// Stages of exactly 0, 1, ... faults come first, this many; then one stage takes all that is left.
  unsigned exactStages = 2;
  /// The memory that the system itself holds, which counts towards `maxBytes`. It is given the search's own.
  std::function<std::uint64_t(std::uint64_t searchBytes)> systemBytes;
  /// Called a few times a second.
  std::function<void(const Progress&)> onProgress;
};

enum class Ending : std::uint8_t { Exhausted, Found, StateLimit, MemoryLimit, Timeout, Interrupted };

struct Report {
  Ending ending = Ending::Exhausted;
  /// One for each goal. A goal without a finding is refuted only if the ending is Exhausted.
  std::vector<std::optional<Finding>> findings;
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t peakBytes = 0;
  /// Every run with at most this many faults was judged against every goal.
  std::optional<unsigned> finishedStage;
  /// A search for cycles has met a step on one that was said to be `acyclic`.
  bool cyclic = false;
  /// How many different values each slot took.
  std::vector<std::uint64_t> valuesOfSlot;
};

/// Explores `system` exactly. Findings, unless time or memory runs out, and the counts of a search that no limit
/// ended, are the same on every run and for every number of threads.
Report search(System& system, std::span<const Goal> goals, const Options& options);

}  // namespace settle::checker
