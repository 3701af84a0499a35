#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "app/report/secrets.hpp"
#include "model/world/trace.hpp"

/// A trace in words, from which every kind of report is drawn. All its text is printable, and hides Secrets' values.
namespace settle::report {

struct Line {
  enum class Tone : std::uint8_t { Plain, Edit, Fault, Failure };

  std::string actor;
  /// "update StatefulSet/web", or "reconciles web, as StatefulSet/web changed at step 7".
  std::string action;
  /// How a call went, unless it simply worked: "Conflict: the object has been modified".
  std::string result;
  Tone tone = Tone::Plain;
  Location where;
  /// "spec.replicas: 3 → 2", and what else the step changed.
  std::vector<std::string> changes;
  /// Stale reads beside the truth, reads that others overtook, and caches that fall behind.
  std::vector<std::string> staleness;
  /// The keys that the step queued, and the events that were dropped.
  std::vector<std::string> events;
  std::vector<std::string> log;
  /// "returns with no requeue", if a reconcile ends here.
  std::string ending;
  /// The index of the step at which this step's reconcile began.
  std::optional<std::size_t> reconcile;
};

struct Story {
  /// One for each step.
  std::vector<Line> lines;
  /// "2 edits and 1 fault (crash)".
  std::string needs;
  /// For liveness: why nothing mends the last state. The last errors, and the events that woke nobody.
  std::vector<std::string> epilogue;
};

Story tell(const Trace& trace, const Secrets& secrets);

/// "`expression` is value", for each clue.
std::vector<std::string> tellClues(const Cause& cause, const Secrets& secrets);

/// Any text of a run, fit to show: stand-ins in words, Secrets' values hidden, nothing but printable characters.
std::string shownText(std::string_view text, const Secrets& secrets);

/// As StepName::object has it.
std::string nameOf(const Key& key);

bool isBuiltInWork(const Step& step);
bool endsInFailure(const Step& step);

}  // namespace settle::report
