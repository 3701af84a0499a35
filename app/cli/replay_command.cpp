// `settle replay` and `settle eval`.
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <istream>
#include <ostream>
#include <set>

#include "app/cli/publish.hpp"
#include "app/cli/scenarios.hpp"
#include "app/cli/trace_file.hpp"
#include "app/remote/adapter.hpp"
#include "app/report/text.hpp"

namespace settle::cli {
namespace {

using report::Run;

/// A trace's steps as they went this time.
struct Replayed {
  OpenedTrace opened;
  Replay::Ending ending = Replay::Ending::Gone;
  std::shared_ptr<const Run> run;
  std::size_t divergedAt = 0;
  /// One or two sentences.
  std::string conclusion;
};

Replayed replayTrace(const Invocation& call) {
  Replayed replayed{.opened = openTrace(call)};
  const Script& script = replayed.opened.script;
  const report::Secrets secrets = secretsOf(replayed.opened.one);
  Replay result;
  explainingErrors(secrets, call.arguments.verbose, [&] { result = replay(replayed.opened.one.scenario, script); });
  if (call.adapter != nullptr) call.adapter->perform(result.trace);
  replayed.ending = result.ending;
  replayed.divergedAt = result.divergedAt;
  replayed.run = std::make_shared<const Run>(std::move(result.trace), secrets);
  std::string conclusion = script.property + " is still violated.";
  if (result.ending == Replay::Ending::Gone) {
    conclusion =
        fmt::format("Every step applies, and this run no longer violates {}. `settle check` judges the other runs.",
                    script.property);
  } else if (result.ending == Replay::Ending::Diverged) {
    conclusion = fmt::format("The run leaves the trace at step {} of {}: {}.", result.divergedAt + 1,
                             script.steps.size(), result.divergence);
  }
  replayed.conclusion = report::shownText(conclusion, replayed.run->secrets);
  return replayed;
}

/// The key of the object that the cause is about.
std::optional<Key> subjectOf(const Trace& trace) {
  std::optional<Key> subject;
  const auto look = [&](const std::vector<Step::Change>& changes) {
    for (const Step::Change& change : changes) {
      if (report::nameOf(change.key) == trace.cause.object) subject = change.key;
    }
  };
  look(trace.initial);
  for (const Step& step : trace.steps) look(step.changes);
  return subject;
}

/// The expression's value after so many steps of the run, with `self` as the object that the violation is about.
Json evaluateAt(const Scenario& scenario, const Run& run, std::size_t steps, const std::string& expression) {
  const std::optional<Key> subject = subjectOf(run.trace);
  Json value;
  explainingErrors(run.secrets, false, [&] {
    const api::Query query(expression, {}, subject ? std::vector<std::string>{"self"} : std::vector<std::string>(),
                           scenario.stores);
    inspect(scenario, scriptOf(run.trace), steps, [&](api::View& view) {
      value = query.evaluate(view, subject ? Json::object({{"self", view.get(*subject)}}) : Json::object());
    });
  });
  return readable(run.secrets.hideIn(value));
}

std::string printed(const Json& value) { return report::printableLines(value.dump(2)) + "\n"; }

/// `replay --step`.
class Stepper {
 public:
  Stepper(const Invocation& call, const Replayed& replayed)
      : call_(call),
        out_(call.console.out),
        scenario_(replayed.opened.one.scenario),
        run_(*replayed.run),
        count_(run_.trace.steps.size()) {}

  void converse() {
    out_ << help;
    std::string line;
    do {
      out_ << fmt::format("[{}/{}]> ", at_, count_) << std::flush;
    } while (std::getline(call_.console.in, line) && obey(line));
    out_ << '\n';
  }

 private:
  static constexpr const char* help =
      R"(  n, Enter  next step          c      next step that changes something    o  list the objects
  b         back one step      g N    go to step N (0 is the start)       q  quit
  Anything else is CEL, evaluated after the current step: objects('Pod').map(p, p.metadata.name)
)";

  /// False to quit.
  bool obey(const std::string& line) {
    const std::string words = report::squeezed(line);
    const std::string verb = words.substr(0, words.find(' '));
    const auto is = [&](std::string_view name) { return words == name || words == name.substr(0, 1); };
    if (is("quit") || words == "exit") return false;
    if (words.empty() || is("next")) {
      goTo(at_ + 1);
    } else if (is("back") || is("prev")) {
      goTo(at_ - std::min<std::size_t>(at_, 1));
    } else if (is("change")) {
      std::size_t next = at_;
      while (next < count_ && run_.trace.steps[next].changes.empty()) ++next;
      goTo(std::min(next + 1, count_));
    } else if (is("objects")) {
      listObjects();
    } else if (is("help") || words == "?") {
      out_ << help;
    } else if (verb == "g" || verb == "goto") {
      std::size_t step = count_ + 1;
      std::from_chars(words.data() + std::min(words.size(), verb.size() + 1), words.data() + words.size(), step);
      goTo(step);
    } else {
      const bool introduced = verb == "e" || verb == "eval" || verb == "p" || verb == "print";
      evaluate(introduced ? line.substr(line.find(verb) + verb.size()) : line);
    }
    return true;
  }

  void goTo(std::size_t step) {
    if (step > count_) {
      out_ << fmt::format("The steps go from 0 to {}.\n", count_);
      return;
    }
    at_ = step;
    if (at_ > 0 && run_.trace.loopStart == at_ - 1) out_ << "  The loop starts here.\n";
    out_ << (at_ == 0 ? "  0  the initial state\n" : report::stepText(run_, at_ - 1, call_.style()));
  }

  void listObjects() const {
    std::set<Key> present;
    const auto take = [&](const std::vector<Step::Change>& changes) {
      for (const Step::Change& change : changes) {
        present.erase(change.key);
        if (change.after) present.insert(change.key);
      }
    };
    take(run_.trace.initial);
    for (const Step& step : std::span(run_.trace.steps).first(at_)) take(step.changes);
    for (const Key& key : present) out_ << "  " << report::printable(report::nameOf(key)) << '\n';
  }

  void evaluate(const std::string& expression) const {
    try {
      out_ << printed(evaluateAt(scenario_, run_, at_, expression));
    } catch (const InputError& error) {
      out_ << report::printableLines(error.what()) << '\n';
    }
  }

  const Invocation& call_;
  std::ostream& out_;
  const Scenario& scenario_;
  const Run& run_;
  std::size_t count_;
  std::size_t at_ = 0;
};

/// One run proves nothing of the others, so a replay counts as a simulation of one run.
report::Outcome outcomeOf(const Replayed& replayed) {
  constexpr std::array verdicts{Verdict::Holds, Verdict::Violated, Verdict::Unchecked};
  const Verdict verdict = verdicts.at(static_cast<std::size_t>(replayed.ending));
  const auto& [script, origin, one] = replayed.opened;
  const std::size_t steps = replayed.run->trace.steps.size();
  report::Outcome outcome{.file = origin.file,
                          .variant = origin.variant,
                          .simulated = true,
                          .cases = 1,
                          .total = {.verdict = verdict, .states = steps + 1, .transitions = steps}};
  if (verdict == Verdict::Unchecked) outcome.total.inconclusive = replayed.conclusion;
  const report::Secrets& secrets = replayed.run->secrets;
  auto& judgement = outcome.properties.emplace_back(report::judgementOf(one.scenario, script.property, secrets));
  if (verdict == Verdict::Violated) judgement.verdict = verdict;
  judgement.caseLabel = secrets.hide(one.label);
  judgement.run = replayed.run;
  return outcome;
}

}  // namespace

Exit replayCommand(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (arguments.interactive && arguments.json)
    throw InputError({}, "--step is a dialogue, so it cannot have --format json");
  Replayed replayed;
  publishingErrors(call, arguments.trace, [&] { replayed = replayTrace(call); });
  const report::Outcome outcome = outcomeOf(replayed);
  const std::vector<const report::Judgement*> cause{&outcome.properties.front()};
  const auto ending = static_cast<std::size_t>(replayed.ending);
  std::ostream& out = call.console.out;
  if (arguments.json) {
    constexpr std::array words{"gone", "reproduced", "diverged"};
    Json json = report::outcomeJson(outcome).set("replay", words.at(ending));
    if (replayed.ending == Replay::Ending::Diverged) json.set("divergedAt", replayed.divergedAt + 1);
    out << json.dump(2) << '\n';
  } else {
    const report::Style style = call.style();
    if (arguments.interactive) {
      Stepper(call, replayed).converse();
    } else {
      out << (replayed.ending == Replay::Ending::Reproduced ? report::causeText(cause, style)
                                                            : report::stepsText(*replayed.run, style))
          << '\n';
    }
    constexpr std::array words{"GONE", "REPRODUCED", "DIVERGED"};
    constexpr std::array inks{report::Ink::Green, report::Ink::Red, report::Ink::Yellow};
    out << style.paint(inks.at(ending), words.at(ending)) << "  " << outcome.title() << '\n'
        << report::paragraph("  ", replayed.conclusion);
  }
  publishTests(call, report::testCasesOf(outcome));
  publishPictures(call, {outcome.title(), replayed.conclusion, {cause}});
  return exitFor(outcome.total.verdict);
}

Exit evalCommand(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  Json value;
  if (!arguments.trace.empty()) {
    const Replayed replayed = replayTrace(call);
    const std::size_t count = replayed.run->trace.steps.size();
    if (replayed.ending == Replay::Ending::Diverged && arguments.step.value_or(count + 1) > count) {
      throw InputError({arguments.trace}, replayed.conclusion);
    }
    if (arguments.step > count)
      throw InputError({arguments.trace}, fmt::format("--step must be from 0 to {}, its last step", count));
    value =
        evaluateAt(replayed.opened.one.scenario, *replayed.run, arguments.step.value_or(count), arguments.expression);
  } else if (!arguments.scenario.empty()) {
    const ScenarioCase one = onlyCase(loadScenario(arguments.scenario, loadOptions(call)), call);
    value = evaluateAt(one.scenario, Run({}, secretsOf(one)), 0, arguments.expression);
  } else {
    if (arguments.variant || !arguments.sets.empty())
      throw InputError({}, "--variant and --set need --scenario or --trace");
    try {
      value = cel::Program::compile(arguments.expression, {.checked = false}).evaluate({});
    } catch (const cel::Error& error) {
      throw InputError({}, error.pointAt(arguments.expression));
    }
  }
  call.console.out << printed(value);
  return Exit::Good;
}

}  // namespace settle::cli
