#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "checker/search.hpp"
#include "model/world/scenario.hpp"
#include "model/world/trace.hpp"

namespace settle {

struct CheckOptions {
  /// Judge every property, instead of stopping at the first violation.
  bool all = false;
  /// If not empty, judge only the property of this name.
  std::string only;
  unsigned threads = 1;
  bool reduce = true;
  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(const checker::Progress&)> onProgress;
  /// Measures all the memory that counts towards the scenario's limit. Without it, the model's part is an estimate.
  std::function<std::uint64_t()> heldBytes;
};

enum class Verdict : std::uint8_t { Holds, Violated, Unchecked };

struct PropertyResult {
  std::string name;
  Verdict verdict = Verdict::Unchecked;
  /// For a violation, except that of a `reachable`, which no run can show.
  std::optional<Trace> trace;
};

struct CheckResult {
  /// Unchecked if a limit or a signal ended the search before any violation.
  Verdict verdict = Verdict::Unchecked;
  std::vector<PropertyResult> properties;
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t peakBytes = 0;
  /// Every bound and fault setting that the verdict rests on, as a map.
  Json assumptions;
  /// Why the search is incomplete, in one sentence; else empty.
  std::string inconclusive;
  /// Every run with at most this many faults was judged.
  std::optional<unsigned> finishedStage;

  /// A part of the state (a kind's objects, a cache, a controller's reconcile), and how many values it took.
  struct Part {
    std::string name;
    std::uint64_t values = 0;
    /// For objects: the fields that took most values, most first.
    std::vector<std::string> fields;
  };
  /// Most values first.
  std::vector<Part> parts;
  /// The source lines of the controllers' calls that were made.
  std::vector<Location> callsReached;
};

/// Bad input or a broken controller that only a run shows, with that run.
class RunError : public InputError {
 public:
  RunError(const InputError& error, Trace trace) : InputError(error), trace_(std::move(trace)) {}
  [[nodiscard]] const Trace& trace() const { return trace_; }

 private:
  Trace trace_;
};

/// Explores every behaviour of the scenario, within its limits. Throws InputError.
CheckResult check(const Scenario& scenario, const CheckOptions& options);

}  // namespace settle
