// `settle check` and `settle simulate`.
#include <fmt/core.h>

#include <exception>
#include <ostream>

#include "app/cli/batches.hpp"
#include "app/cli/publish.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/scenarios.hpp"
#include "app/report/text.hpp"

namespace settle::cli {
namespace {

/// One line on a terminal's stderr, which is gone again when the search ends.
class ProgressLine {
 public:
  explicit ProgressLine(const Console& console)
      : err_(console.err), wanted_(console.errIsTerminal && console.variable("TERM") != "dumb") {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_) err_ << erase << std::flush;
  }

  void show(const checker::Progress& progress) {
    if (!wanted_) return;
    const std::string faults = progress.stage ? report::counted(*progress.stage, "fault") : "any number of faults";
    err_ << fmt::format("{}runs with {}: {}, {} MiB", erase, faults, report::counted(progress.states, "state"),
                        report::grouped(progress.bytes >> 20U))
         << std::flush;
    shown_ = true;
  }

 private:
  static constexpr const char* erase = "\r\x1b[K";
  std::ostream& err_;
  bool wanted_;
  bool shown_ = false;
};

Exit searchAndReport(const Invocation& call, bool simulated, const Search& search) {
  const Arguments& arguments = call.arguments;
  const Searcher searcher(call, 1);
  Searcher::Searched searched;
  publishingErrors(call, arguments.scenario,
                   [&] { searched = searcher.run(arguments.scenario, arguments.variant.value_or(""), search); });
  report::Outcome& outcome = searched.outcome;
  outcome.simulated = simulated;

  // A search may have taken hours, so its result is printed even if the disk is full.
  std::exception_ptr unwritten;
  try {
    if (!arguments.traceFolder.empty()) searcher.writeTraces(searched, arguments.traceFolder);
  } catch (const InputError&) {
    unwritten = std::current_exception();
  }
  call.console.out << (arguments.json ? report::outcomeJson(outcome).dump(2) + "\n"
                                      : report::outcomeText(outcome, call.style()))
                   << std::flush;
  if (unwritten) std::rethrow_exception(unwritten);
  publishTests(call, report::testCasesOf(outcome));
  publishPictures(call, {outcome.title(), report::verdictsText(outcome, {}), outcome.causes()});
  return exitFor(outcome.total.verdict);
}

}  // namespace

Exit checkCommand(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  CheckOptions options{.all = arguments.all,
                       .only = arguments.property,
                       .threads = usableThreads(arguments.threads),
                       .reduce = !arguments.noReduce,
                       .interrupt = call.console.catchSignals(),
                       .heldBytes = memoryMeter()};
  return searchAndReport(call, false, [&](const Scenario& scenario) {
    ProgressLine line(call.console);
    options.onProgress = [&](const checker::Progress& progress) { line.show(progress); };
    return check(scenario, options);
  });
}

Exit simulateCommand(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  const SimulateOptions options{.seed = arguments.seed,
                                .runs = arguments.runs,
                                .shardIndex = arguments.shardIndex,
                                .shardCount = arguments.shardCount,
                                .only = arguments.property,
                                .interrupt = call.console.catchSignals(),
                                .heldBytes = memoryMeter()};
  // An adapter serves one thread.
  const unsigned threads = call.adapter != nullptr ? 1 : usableThreads(arguments.threads);
  return searchAndReport(call, true, [&](const Scenario& scenario) {
    return simulateInBatches(scenario, options, threads, arguments.limits.states);
  });
}

}  // namespace settle::cli
