#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/cli/commands.hpp"
#include "app/load/load.hpp"
#include "model/world/replay.hpp"

/// Trace files, as docs/counterexamples.md describes them. Both ways throw InputError.
namespace settle::cli {

/// How a scenario was loaded.
struct Origin {
  std::string file;
  std::string variant;
  std::vector<std::string> sets;
};

void writeTrace(const std::filesystem::path& file, const Origin& origin, const ScenarioCase& one, const Trace& trace);

struct OpenedTrace {
  Script script;
  /// What was loaded for it this time.
  Origin origin;
  ScenarioCase one;
};

/// Reads the invocation's trace, and loads its scenario: --scenario, else the file that it names, else its own copy.
OpenedTrace openTrace(const Invocation& call);

}  // namespace settle::cli
