#include "checker/search.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "checker/explorer.hpp"
#include "checker/memo.hpp"
#include "checker/monitor.hpp"

namespace settle::checker {
namespace {

constexpr unsigned kEveryStage = std::numeric_limits<unsigned>::max();

/// The merged stage goes by steps alone, so a witness from it may have more faults than it needs. This explores the
/// stages below the witnesses' own, one by one. Where they hold nothing, the first witness was the best.
void lessenFaults(Memo& memo, Monitor& monitor, std::span<const Goal> goals, Options options,
                  std::span<std::optional<Witness>> witnesses) {
  std::vector<Goal> doubtful;
  std::vector<Witness*> firsts;
  unsigned lastStage = 0;
  for (std::size_t goal = 0; goal < goals.size(); ++goal) {
    std::optional<Witness>& witness = witnesses[goal];
    if (!witness || !goals[goal].wantsPath || witness->faults <= options.exactStages) continue;
    doubtful.push_back({.what = goals[goal].what, .stops = false});
    firsts.push_back(&*witness);
    lastStage = std::max(lastStage, witness->faults - 1);
  }
  if (doubtful.empty()) return;

  options.exactStages = kEveryStage;
  Exploration second = Explorer(memo, monitor, doubtful, options).run(lastStage);
  for (std::size_t goal = 0; goal < doubtful.size(); ++goal) {
    std::optional<Witness>& witness = second.witnesses[goal];
    if (witness && witness->faults < firsts[goal]->faults) *firsts[goal] = std::move(*witness);
  }
}

}  // namespace

Report search(System& system, std::span<const Goal> goals, const Options& options) {
  Monitor monitor(options);
  Exploration result{.report = {.ending = Ending::MemoryLimit},
                     .witnesses = std::vector<std::optional<Witness>>(goals.size())};
  Report& report = result.report;
  try {
    Memo memo(system, monitor, seeksCycles(goals));
    result = Explorer(memo, monitor, goals, options).run(kEveryStage);
    report.valuesOfSlot = memo.layout().valueCounts();
    lessenFaults(memo, monitor, goals, options, result.witnesses);
    monitor.weighSystem();
  } catch (const Stop&) {  // NOLINT(bugprone-empty-catch): a pass had no memory to begin with; the report stands.
  }
  report.peakBytes = monitor.peakBytes();
  for (std::size_t goal = 0; goal < goals.size(); ++goal) {
    std::optional<Finding>& finding = report.findings.emplace_back();
    if (auto& witness = result.witnesses[goal]) {
      finding = goals[goal].wantsPath ? std::move(witness->finding) : Finding{.subject = witness->finding.subject};
    }
  }
  return std::move(report);
}

}  // namespace settle::checker
