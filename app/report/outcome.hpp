#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "app/report/secrets.hpp"
#include "app/report/story.hpp"
#include "model/world/check.hpp"

namespace settle::report {

/// A trace, ready to be shown.
struct Run {
  /// `known` has the scenario's Secrets; those of the trace are added.
  Run(Trace taken, Secrets known);

  Trace trace;
  Secrets secrets;
  Story story;
};

/// What came of one property, over all the cases of a scenario.
struct Judgement {
  std::string name;
  Verdict verdict = Verdict::Unchecked;
  /// Where the scenario states it; the scenario itself for a built-in one.
  Location where;
  /// "always: EXPRESSION", fit to show; empty for a built-in one.
  std::string statement;
  /// The first case that violates it.
  std::size_t caseIndex = 0;
  std::string caseLabel;
  /// Null unless a run shows the violation.
  std::shared_ptr<const Run> run;
  /// Empty unless one was written.
  std::string traceFile;
};

/// What came of checking or simulating one variant of a scenario.
struct Outcome {
  std::string file;
  std::string variant;
  /// Some runs only: Holds then means that nothing was found, and leaves the properties unchecked.
  bool simulated = false;
  std::size_t cases = 0;
  /// Summed over the cases; about the search, that of the first unfinished case. Its `properties` are empty.
  CheckResult total{.verdict = Verdict::Holds};
  std::vector<Judgement> properties;
  std::vector<Location> callsNotReached;
  double seconds = 0;

  /// Takes in the result of the next case.
  void add(const Scenario& scenario, const std::string& label, const Secrets& secrets, CheckResult result);
  /// "file", or "file [variant]".
  [[nodiscard]] std::string title() const;
  /// The violated properties; those that one and the same run shows stand together.
  [[nodiscard]] std::vector<std::vector<const Judgement*>> causes() const;
};

/// One sentence on why the property is violated.
std::string summaryOf(const Judgement& judgement);

/// What the scenario says of the property, with no verdict yet.
Judgement judgementOf(const Scenario& scenario, const std::string& property, const Secrets& secrets);

/// The place with its file relative to the working folder, if it lies in there.
Location nearby(Location where);

}  // namespace settle::report
