#pragma once

#include <atomic>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "model/runtime/registry.hpp"

namespace settle {
namespace cli {
class LastWords;
}

/// All of settle's commands, for a program with controllers of its own:
///
///     int main(int argc, char** argv) { return settle::runCommandLine(argc, argv, myControllers()); }
int runCommandLine(int argc, char** argv, const Registry& registry);

/// What a command knows of the process that runs it.
struct Console {
  std::istream& in;
  std::ostream& out;
  std::ostream& err;
  bool outIsTerminal = false;
  bool errIsTerminal = false;
  /// The value of an environment variable; empty if it is unset.
  std::function<std::string(const char* name)> variable = [](const char*) { return std::string(); };
  /// Called by a command that can end early with a result. It ends when the flag is set.
  std::function<const std::atomic<bool>*()> catchSignals = [] { return nullptr; };
  /// Null unless something watches for controllers that never come back.
  cli::LastWords* lastWords = nullptr;
};

/// The same without a process. `arguments` come after the program's name. Returns the exit code.
int runCommandLine(std::vector<std::string> arguments, const Registry& registry, const Console& console);

}  // namespace settle
