// The command line in a real process: its streams, its environment and its signals.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <string_view>

#include "app/cli/command_line.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/last_words.hpp"
#include "app/report/words.hpp"
#include "model/runtime/watchdog.hpp"

namespace settle {
namespace {

/// A signal handler can reach nothing but static storage.
std::atomic<bool>& interrupted() {
  static constinit std::atomic<bool> flag = false;
  return flag;
}

/// The first signal asks the command to end with what it has. A later one ends the process, in case a controller hangs.
/// One that comes at once is an echo: `timeout` signals both the process and its group.
void onSignal(int /*number*/) {
  static constinit std::atomic<std::time_t> firstAt = 0;
  const std::time_t now = std::time(nullptr);
  std::time_t first = 0;
  if (firstAt.compare_exchange_strong(first, now)) {
    interrupted() = true;
  } else if (now > first + 1) {
    constexpr std::string_view message = "\nsettle: interrupted again, so it ends without a result\n";
    std::ignore = write(STDERR_FILENO, message.data(), message.size());
    _exit(static_cast<int>(cli::Exit::Inconclusive));
  }
}

const std::atomic<bool>* catchSignals() {
  std::signal(SIGINT, onSignal);
  std::signal(SIGTERM, onSignal);
  return &interrupted();
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

int runCommandLine(int argc, char** argv, const Registry& registry) {
  // A limit on file size should fail a write, as a full disk does, and not end the process half-way through one.
  std::signal(SIGXFSZ, SIG_IGN);
  cli::LastWords lastWords;
  const Console console{.in = std::cin,
                        .out = std::cout,
                        .err = std::cerr,
                        .outIsTerminal = isatty(STDOUT_FILENO) != 0,
                        .errIsTerminal = isatty(STDERR_FILENO) != 0,
                        .variable = variable,
                        .catchSignals = catchSignals,
                        .lastWords = &lastWords};
  // Nothing can stop a thread that runs a controller's endless loop, short of ending the process.
  Watchdog watchdog(std::chrono::seconds(5), [&](const BrokenController& error) {
    const auto complain = [](const std::exception& what) {
      const std::string message = "settle: " + report::printableLines(what.what()) + "\n";
      std::ignore = write(STDERR_FILENO, message.data(), message.size());
    };
    complain(error);
    try {
      lastWords.say(error);
    } catch (const std::exception& unwritten) {
      complain(unwritten);
    }
    std::cout.flush();
    _exit(static_cast<int>(cli::Exit::BadInput));
  });
  return runCommandLine({argv + std::min(argc, 1), argv + argc}, watchdog.watching(registry), console);
}

}  // namespace settle
