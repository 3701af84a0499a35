#include "app/cli/scenarios.hpp"

#include <algorithm>
#include <chrono>
#include <ostream>

#include "app/cli/files.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/trace_file.hpp"
#include "app/remote/adapter.hpp"
#include "app/report/coverage.hpp"
#include "app/report/text.hpp"
#include "model/world/allowance.hpp"

namespace settle::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// The same error, with its cause rewritten.
InputError retold(const InputError& error, const report::Secrets& secrets, const std::string& more) {
  const std::string_view message = error.what();
  const std::size_t place = error.where().file.empty() ? 0 : error.where().text().size() + 2;
  return {report::nearby(error.where()), readable(Json(secrets.hide(message.substr(place)))).asString() + more};
}

/// Ends a load that has run out of time or memory.
struct LoadCut {
  std::string why;
};

/// What a case adds to the outcome if it is never searched.
CheckResult unsearched(const report::Outcome& outcome, std::string why) {
  CheckResult result{.assumptions = Json::object(), .inconclusive = std::move(why)};
  for (const report::Judgement& judgement : outcome.properties) result.properties.push_back({judgement.name});
  return result;
}

}  // namespace

LoadOptions loadOptions(const Invocation& call) {
  LoadOptions options{
      .variant = call.arguments.variant.value_or(""), .sets = call.arguments.sets, .registry = &call.registry};
  if (call.adapter != nullptr) {
    options.goOperator = std::bind_front(&remote::Adapter::makeOperator, call.adapter);
    options.definitions = call.adapter->definitions();
  }
  return options;
}

ScenarioCase onlyCase(LoadedScenario loaded, const Invocation& call) {
  ScenarioCase& first = loaded.cases.front();
  if (loaded.cases.size() > 1) {
    call.console.err << "settle: taking the first case of the matrix, "
                     << report::shownText(first.label, secretsOf(first)) << '\n';
  }
  return std::move(first);
}

report::Secrets secretsOf(const ScenarioCase& one) {
  report::Secrets secrets;
  Json objects = Json::array();
  for (const InitialObject& object : one.scenario.objects) objects.push(object.manifest);
  secrets.learn(Json::array({objects, one.resolved}));
  return secrets;
}

void explainingErrors(const report::Secrets& secrets, bool verbose, const std::function<void()>& work) {
  try {
    work();
  } catch (const RunError& error) {
    const report::Run run(error.trace(), secrets);
    std::string steps = report::stepsText(run, {.verbose = verbose});
    if (!steps.empty()) steps = "\n\nThe run that leads there:\n" + steps.substr(0, steps.size() - 1);
    throw retold(error, run.secrets, steps);
  } catch (const InputError& error) {
    throw retold(error, secrets, "");
  }
}

// The rest is for what a search does not count: the program, the scenario, the report.
Searcher::Searcher(const Invocation& call, unsigned memoryShares, load::Shelf* shelf)
    : call_(call),
      shelf_(shelf),
      memoryShare_(availableMemory() / 4 * 3 / memoryShares),
      interrupt_(call.console.catchSignals()),
      meter_(memoryMeter(call.arguments.limits.memoryBytes.value_or(memoryShare_) * (memoryShares - 1))) {}

Limits Searcher::limitsOver(Limits own) const {
  const Limits& given = call_.arguments.limits;
  own.memoryBytes = given.memoryBytes.value_or(std::min(own.memoryBytes.value_or(memoryShare_), memoryShare_));
  if (given.states) own.states = given.states;
  if (given.timeout) own.timeout = given.timeout;
  return own;
}

Searcher::Searched Searcher::run(const std::string& file, const std::string& variant, const Search& search) const {
  const Clock::time_point start = Clock::now();
  Searched searched{.outcome = {.file = file, .variant = variant}};
  report::Outcome& outcome = searched.outcome;
  world::Allowance allowance(limitsOver({}), interrupt_, meter_);
  LoadOptions options = loadOptions(call_);
  options.variant = variant;
  options.shelf = shelf_;
  options.poll = [&] {
    // A quick load is worth finishing: the result can then name the properties.
    if (Clock::now() - start < std::chrono::milliseconds(300)) return;
    if (const auto ending = allowance.spent()) throw LoadCut{allowance.explain(*ending)};
  };
  releaseFreeMemory();
  try {
    searched.loaded = loadScenario(file, options);
  } catch (const LoadCut& cut) {
    outcome.total = unsearched(outcome, cut.why + " The scenario was still being loaded.");
  }
  for (ScenarioCase& one : searched.loaded.cases) {
    Limits& limits = one.scenario.limits = limitsOver(one.scenario.limits);
    const report::Secrets secrets = secretsOf(one);
    // The load and the cases share the time. A quick load is left out, so that a message has the limit as it was given.
    const auto spent = std::chrono::floor<std::chrono::milliseconds>(Clock::now() - start);
    const bool late = limits.timeout && spent >= *limits.timeout;
    if (outcome.cases > 0 && (late || (interrupt_ != nullptr && *interrupt_))) {
      const auto ending = late ? checker::Ending::Timeout : checker::Ending::Interrupted;
      outcome.add(one.scenario, one.label, secrets,
                  unsearched(outcome, world::Allowance(limits, {}, {}).explain(ending)));
      break;
    }
    if (limits.timeout && (outcome.cases > 0 || spent > std::chrono::seconds(1))) {
      limits.timeout = std::max(*limits.timeout - spent, std::chrono::milliseconds(1));
    }
    if (outcome.cases > 0) releaseFreeMemory();
    explainingErrors(secrets, call_.arguments.verbose,
                     [&] { outcome.add(one.scenario, one.label, secrets, search(one.scenario)); });
  }
  if (outcome.total.verdict == Verdict::Holds)
    outcome.callsNotReached = report::callsNotReached(outcome.total.callsReached);
  outcome.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return searched;
}

void Searcher::writeTraces(Searched& searched, const std::filesystem::path& folder) const {
  for (report::Judgement& judgement : searched.outcome.properties) {
    if (!judgement.run) continue;
    const std::filesystem::path file = folder / (fileNameFor(judgement.name) + ".json");
    const Origin origin{
        .file = searched.outcome.file, .variant = searched.outcome.variant, .sets = call_.arguments.sets};
    writeTrace(file, origin, searched.loaded.cases.at(judgement.caseIndex), judgement.run->trace);
    judgement.traceFile = file.string();
  }
}

Exit exitFor(Verdict verdict) {
  if (verdict == Verdict::Unchecked) return Exit::Inconclusive;
  return verdict == Verdict::Holds ? Exit::Good : Exit::Violated;
}

}  // namespace settle::cli
