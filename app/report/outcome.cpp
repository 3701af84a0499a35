#include "app/report/outcome.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "app/report/words.hpp"

namespace settle::report {
namespace {

Verdict worse(Verdict left, Verdict right) {
  if (left == Verdict::Violated || right == Verdict::Violated) return Verdict::Violated;
  return left == Verdict::Holds ? right : left;
}

bool sameRun(const Judgement& left, const Judgement& right) {
  if (!left.run || !right.run || left.caseIndex != right.caseIndex) return false;
  const Trace& one = left.run->trace;
  const Trace& other = right.run->trace;
  return one.loopStart == other.loopStart &&
         std::equal(one.steps.begin(), one.steps.end(), other.steps.begin(), other.steps.end(),
                    [](const Step& first, const Step& second) { return first.name == second.name; });
}

}  // namespace

Run::Run(Trace taken, Secrets known) : trace(std::move(taken)), secrets(std::move(known)) {
  secrets.learn(trace);
  story = tell(trace, secrets);
}

void Outcome::add(const Scenario& scenario, const std::string& label, const Secrets& secrets, CheckResult result) {
  for (PropertyResult& property : result.properties) {
    auto judgement = std::find_if(properties.begin(), properties.end(),
                                  [&](const Judgement& known) { return known.name == property.name; });
    if (judgement == properties.end()) {
      judgement = properties.insert(properties.end(), judgementOf(scenario, property.name, secrets));
      judgement->verdict = Verdict::Holds;
    }
    if (property.verdict == Verdict::Violated && judgement->verdict != Verdict::Violated) {
      judgement->caseIndex = cases;
      judgement->caseLabel = secrets.hide(label);
      if (property.trace) judgement->run = std::make_shared<const Run>(std::move(*property.trace), secrets);
    }
    judgement->verdict = worse(judgement->verdict, property.verdict);
  }
  total.verdict = worse(total.verdict, result.verdict);
  total.states += result.states;
  total.transitions += result.transitions;
  total.peakBytes = std::max(total.peakBytes, result.peakBytes);
  total.callsReached.insert(total.callsReached.end(), result.callsReached.begin(), result.callsReached.end());
  if (cases++ == 0) total.assumptions = secrets.hideIn(result.assumptions);
  // It is said of the whole only if nothing else ended the search of any case.
  if (!result.inconclusive.empty() && !result.assumptions.contains("growth")) {
    total.assumptions.erase("growth");
  } else if (!result.inconclusive.empty() && total.inconclusive.empty()) {
    total.assumptions.set("growth", result.assumptions["growth"]);
  }
  if (total.inconclusive.empty() && !result.inconclusive.empty()) {
    total.inconclusive = shownText((label.empty() ? "" : "In the case " + label + ": ") + result.inconclusive, secrets);
    total.finishedStage = result.finishedStage;
    total.parts = std::move(result.parts);
  }
}

std::string Outcome::title() const { return printable(variant.empty() ? file : file + " [" + variant + "]"); }

std::vector<std::vector<const Judgement*>> Outcome::causes() const {
  std::vector<std::vector<const Judgement*>> groups;
  for (const Judgement& judgement : properties) {
    if (judgement.verdict != Verdict::Violated) continue;
    const auto group = std::find_if(groups.begin(), groups.end(),
                                    [&](const auto& members) { return sameRun(*members.front(), judgement); });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&judgement);
  }
  return groups;
}

std::string summaryOf(const Judgement& judgement) {
  if (!judgement.run) return "No run reaches a state in which it is true.";
  return shownText(judgement.run->trace.cause.summary, judgement.run->secrets);
}

Judgement judgementOf(const Scenario& scenario, const std::string& property, const Secrets& secrets) {
  constexpr std::array forms{"always: ", "transition: ", "eventuallyAlways: ", "reachable: "};
  for (const Property& stated : scenario.properties) {
    if (stated.name != property) continue;
    return {.name = property,
            .where = {stated.query.where().file, stated.query.where().line},
            .statement = forms.at(static_cast<std::size_t>(stated.form)) +
                         shownText(squeezed(stated.query.program().source()), secrets)};
  }
  return {.name = property, .where = {scenario.where.file}};
}

Location nearby(Location where) {
  const auto relative = std::filesystem::path(where.file).lexically_relative(std::filesystem::current_path());
  if (!relative.empty() && *relative.begin() != "..") where.file = relative.string();
  return where;
}

}  // namespace settle::report
