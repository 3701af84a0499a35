#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "app/cli/command_line.hpp"
#include "app/report/words.hpp"
#include "model/world/scenario.hpp"

namespace settle::remote {
class Adapter;
}

namespace settle::cli {

enum class Exit : std::uint8_t { Good = 0, Violated = 1, BadInput = 2, Inconclusive = 3 };

/// The options of all commands. Each command reads those that it declares.
struct Arguments {
  std::string scenario;
  std::string trace;
  std::vector<std::string> paths;
  std::string folder;
  std::string expression;

  std::optional<std::string> variant;
  std::vector<std::string> sets;
  std::string property;
  bool all = false;
  bool noReduce = false;
  std::optional<unsigned> threads;
  Limits limits;
  std::uint64_t seed = 1;
  std::uint64_t runs = 1000;
  unsigned shardIndex = 0;
  unsigned shardCount = 1;

  bool json = false;
  bool verbose = false;
  std::string traceFolder;
  std::string html;
  std::string mermaid;
  std::string junit;

  bool interactive = false;
  std::optional<std::size_t> step;

  std::uint16_t port = 8001;
  bool noControllers = false;
  bool noNodes = false;

  /// For the process that hosts real operators: see docs/protocol.md.
  bool adapter = false;
  bool listOnly = false;
};

struct Invocation {
  const Arguments& arguments;
  const Registry& registry;
  const Console& console;
  /// Null without --adapter.
  remote::Adapter* adapter = nullptr;

  [[nodiscard]] report::Style style() const {
    const bool colour =
        console.outIsTerminal && console.variable("NO_COLOR").empty() && console.variable("TERM") != "dumb";
    return {.colour = colour, .verbose = arguments.verbose};
  }
};

/// Each throws InputError.
Exit checkCommand(const Invocation& call);
Exit simulateCommand(const Invocation& call);
Exit testCommand(const Invocation& call);
Exit replayCommand(const Invocation& call);
Exit evalCommand(const Invocation& call);
Exit serveCommand(const Invocation& call);
Exit listCommand(const Invocation& call);
Exit schemaCommand(const Invocation& call);
Exit initCommand(const Invocation& call);

}  // namespace settle::cli
