#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "app/cli/commands.hpp"
#include "app/load/load.hpp"
#include "app/report/outcome.hpp"

/// Loading and running scenarios, as every command does it.
namespace settle::cli {

/// The options with which this invocation loads any scenario.
LoadOptions loadOptions(const Invocation& call);

/// For a command that needs one cluster: the first case of a matrix, with a note that says so.
ScenarioCase onlyCase(LoadedScenario loaded, const Invocation& call);

/// The values of the Secrets that the scenario holds, or that its edits would write.
report::Secrets secretsOf(const ScenarioCase& one);

/// Runs `work`. An InputError from it leaves with Secrets' values hidden, and with the run that led to it, if any.
void explainingErrors(const report::Secrets& secrets, bool verbose, const std::function<void()>& work);

/// Checks or simulates one case.
using Search = std::function<CheckResult(const Scenario&)>;

/// Searches each case of a variant within the invocation's limits.
class Searcher {
 public:
  /// Without --max-memory, a search takes at most one of so many equal shares of the memory. A shelf serves
  /// many runs.
  Searcher(const Invocation& call, unsigned memoryShares, load::Shelf* shelf = nullptr);

  struct Searched {
    LoadedScenario loaded;
    report::Outcome outcome;
  };
  [[nodiscard]] Searched run(const std::string& file, const std::string& variant, const Search& search) const;

  /// Writes a file for each violation that has a trace, and notes it in the outcome.
  void writeTraces(Searched& searched, const std::filesystem::path& folder) const;

  /// For CheckOptions::heldBytes.
  [[nodiscard]] const std::function<std::uint64_t()>& meter() const { return meter_; }

 private:
  [[nodiscard]] Limits limitsOver(Limits own) const;

  const Invocation& call_;
  load::Shelf* shelf_;
  std::uint64_t memoryShare_;
  const std::atomic<bool>* interrupt_;
  std::function<std::uint64_t()> meter_;
};

Exit exitFor(Verdict verdict);

}  // namespace settle::cli
