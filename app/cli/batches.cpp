#include "app/cli/batches.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <limits>

#include "model/world/allowance.hpp"

namespace settle::cli {
namespace {

/// Enough to outweigh the cost of a fresh world.
constexpr std::uint64_t runsInBatch = 500;

/// Runs on a thread of its own.
class Batch {
 public:
  Batch(const Scenario& scenario, SimulateOptions options) {
    options.interrupt = &stop_;
    result_ = std::async(std::launch::async, [&scenario, options] { return simulate(scenario, options); });
  }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { stop(); }

  void stop() { stop_ = true; }
  bool endsSoon() { return result_.wait_for(std::chrono::milliseconds(5)) == std::future_status::ready; }
  CheckResult result() { return result_.get(); }

 private:
  std::atomic<bool> stop_ = false;
  std::future<CheckResult> result_;
};

class Batches {
 public:
  Batches(const Scenario& scenario, const SimulateOptions& options, std::optional<std::uint64_t> mostStates)
      : scenario_(scenario),
        options_(options),
        mostStates_(mostStates),
        allowance_({.states = mostStates, .timeout = scenario.limits.timeout}, options.interrupt, {}),
        nextRun_(options.shardIndex) {
    scenario_.limits.timeout.reset();
    // For this property, each batch would begin with a search of the runs without faults.
    const auto searches = [](const BuiltinProperty& one) { return one.enabled && one.name == "faults-leave-no-trace"; };
    if (std::ranges::any_of(scenario.builtins, searches)) fullSize_ = std::numeric_limits<unsigned>::max();
    size_ = mostStates ? 1 : fullSize_;
  }

  CheckResult run(unsigned threads) {
    for (startNext(); !running_.empty() && total_.verdict != Verdict::Violated; running_.pop_front()) {
      while (running_.size() < threads && goesOn()) startNext();
      do {
        if (const auto ending = allowance_.spent()) cutShort(allowance_.explain(*ending));
      } while (!running_.front().endsSoon());
      add(running_.front().result());
      const bool runsRemain = running_.size() > 1 || nextRun_ < options_.runs;
      if (total_.verdict == Verdict::Holds && runsRemain && mostStates_ && total_.states >= *mostStates_) {
        cutShort(allowance_.explain(checker::Ending::StateLimit));
        break;
      }
      if (running_.size() == 1 && goesOn()) startNext();
    }
    total_.assumptions.set("runs", options_.runs);
    return std::move(total_);
  }

 private:
  [[nodiscard]] bool goesOn() const { return total_.verdict == Verdict::Holds && nextRun_ < options_.runs; }

  void startNext() {
    SimulateOptions part = options_;
    part.shardIndex = static_cast<unsigned>(nextRun_);
    nextRun_ += size_ * options_.shardCount;
    // No later batch could say where it starts.
    if (nextRun_ > std::numeric_limits<unsigned>::max()) nextRun_ = options_.runs;
    part.runs = std::min(nextRun_, options_.runs);
    size_ = std::min(size_ * 2, fullSize_);
    running_.emplace_back(scenario_, std::move(part));
  }

  /// A violation that a batch has found by now still counts.
  void cutShort(const std::string& why) {
    if (total_.verdict != Verdict::Holds) return;
    total_.verdict = Verdict::Unchecked;
    total_.inconclusive = why;
    for (Batch& batch : running_) batch.stop();
  }

  void add(CheckResult result) {
    total_.states += result.states;
    total_.transitions += result.transitions;
    total_.properties = std::move(result.properties);
    total_.assumptions = std::move(result.assumptions);
    for (const Location& call : result.callsReached) {
      const auto same = [&](const Location& known) { return known.line == call.line && known.file == call.file; };
      if (std::ranges::none_of(total_.callsReached, same)) total_.callsReached.push_back(call);
    }
    if (result.verdict == Verdict::Unchecked) cutShort(result.inconclusive);
    if (result.verdict != Verdict::Violated) return;
    total_.verdict = Verdict::Violated;
    total_.inconclusive.clear();
  }

  Scenario scenario_;
  const SimulateOptions& options_;
  std::optional<std::uint64_t> mostStates_;
  world::Allowance allowance_;
  std::uint64_t nextRun_;
  std::uint64_t fullSize_ = runsInBatch;
  std::uint64_t size_ = 0;
  CheckResult total_{.verdict = Verdict::Holds};
  std::deque<Batch> running_;
};

}  // namespace

CheckResult simulateInBatches(const Scenario& scenario, const SimulateOptions& options, unsigned threads,
                              std::optional<std::uint64_t> mostStates) {
  return Batches(scenario, options, mostStates).run(threads);
}

}  // namespace settle::cli
