// The command line in a real process: its streams, its environment and its signals.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <exception>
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

void complain(std::string_view what) {
  const std::string message = "settle: " + report::printableLines(std::string(what)) + "\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
}

/// A controller's run is ended by exceptions of settle's own, which are no std::exception.
[[noreturn]] void onTerminate() {
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    complain(error.what());
  } catch (...) {
    complain(
        "a controller makes a call or reads an object in a destructor or a noexcept function, where settle "
        "cannot end its run");
    _exit(static_cast<int>(cli::Exit::BadInput));
  }
  std::abort();
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

int runCommandLine(int argc, char** argv, const Registry& registry) {
  // A limit on file size should fail a write, as a full disk does, and not end the process half-way through one.
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_terminate(onTerminate);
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
    complain(error.what());
    try {
      lastWords.say(error);
    } catch (const std::exception& unwritten) {
      complain(unwritten.what());
    }
    std::cout.flush();
    _exit(static_cast<int>(cli::Exit::BadInput));
  });
  return runCommandLine({argv + std::min(argc, 1), argv + argc}, watchdog.watching(registry), console);
}

}  // namespace settle
