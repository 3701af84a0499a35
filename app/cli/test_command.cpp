#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <ostream>
#include <set>
#include <system_error>
#include <thread>

#include "app/cli/files.hpp"
#include "app/cli/last_words.hpp"
#include "app/cli/publish.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/scenarios.hpp"
#include "app/load/shelf.hpp"
#include "app/report/text.hpp"

namespace settle::cli {
namespace {

namespace fs = std::filesystem;
using report::TestCase;
using Result = TestCase::Result;

/// One variant of one scenario.
struct Job {
  report::Outcome outcome;
  std::set<std::string> expected;
  TestCase test;
  enum class Stage : std::uint8_t { Waiting, Running, Done } stage = Stage::Waiting;
};

std::vector<std::string> variantsOf(const fs::path& file, const std::optional<std::string>& only) {
  std::vector<std::string> variants;
  try {
    variants = variantNames(file);
  } catch (const InputError&) {
    // Its job will say what is wrong with it.
    return {only.value_or("")};
  }
  variants.insert(variants.begin(), "");
  if (only) std::erase_if(variants, [&](const std::string& name) { return name != *only; });
  return variants;
}

std::vector<Job> findJobs(const Arguments& arguments) {
  std::vector<Job> jobs;
  std::set<fs::path> seen;
  std::size_t found = 0;
  for (const std::string& path : arguments.paths) {
    if (!fs::exists(path)) throw InputError({path}, "there is no such file or folder");
    const std::vector<fs::path> files = findScenarios(path);
    if (files.empty()) throw InputError({path}, "there is no scenario in this folder");
    for (const fs::path& file : files) {
      if (!seen.insert(fs::weakly_canonical(file)).second) continue;
      for (const std::string& variant : variantsOf(file, arguments.variant)) {
        if (found++ % arguments.shardCount != arguments.shardIndex) continue;
        Job& job = jobs.emplace_back(Job{.outcome = {.file = file.string(), .variant = variant}});
        job.test = {.suite = report::printable(file.string()), .name = job.outcome.title(), .where = {file.string()}};
      }
    }
  }
  if (found == 0) throw InputError({}, fmt::format("no scenario has the variant '{}'", arguments.variant.value_or("")));
  return jobs;
}

std::vector<std::vector<const report::Judgement*>> unexpectedCauses(const Job& job) {
  auto causes = job.outcome.causes();
  for (auto& cause : causes)
    std::erase_if(cause, [&](const auto* judgement) { return job.expected.contains(judgement->name); });
  std::erase_if(causes, [](const auto& cause) { return cause.empty(); });
  return causes;
}

/// Compares what is violated with what should be. A search that a limit cut short can fail, but cannot pass. Where
/// something grows without end no search is complete, so there it is enough to find the expected violations and no
/// others. One that was to stop at the first violation passes if that one is expected.
void judge(Job& job, bool verbose, bool firstOnly) {
  TestCase& test = job.test;
  std::vector<std::string> surprises;
  bool complete = job.outcome.total.verdict != Verdict::Unchecked;
  bool foundUpToGrowth = !job.expected.empty() && job.outcome.total.assumptions.contains("growth");
  for (const report::Judgement& judgement : job.outcome.properties) {
    const bool expected = job.expected.contains(judgement.name);
    complete = complete && judgement.verdict != Verdict::Unchecked;
    foundUpToGrowth = foundUpToGrowth && (!expected || judgement.verdict == Verdict::Violated);
    if (judgement.verdict != (expected ? Verdict::Holds : Verdict::Violated)) continue;
    if (surprises.empty()) test.where = judgement.where;
    surprises.push_back(judgement.name +
                        (expected ? " holds, but should be violated" : " is violated, but should hold"));
  }
  for (const std::string& name : job.expected) {
    const auto& judged = job.outcome.properties;
    if (complete &&
        std::none_of(judged.begin(), judged.end(), [&](const auto& judgement) { return judgement.name == name; })) {
      surprises.push_back(name + " is not violated, but should be");
    }
  }
  if (!surprises.empty()) {
    test.result = Result::Failed;
    test.message = report::printable(joined(surprises, "; "));
    for (const auto& cause : unexpectedCauses(job)) test.detail += report::causeText(cause, {.verbose = verbose});
  } else if (!complete && firstOnly && job.outcome.total.verdict == Verdict::Violated) {
    const auto& judged = job.outcome.properties;
    const auto found = std::ranges::find(judged, Verdict::Violated, &report::Judgement::verdict);
    test.message = "violates " + report::printable(found->name) + ", as expected; the search stopped there";
  } else if (!complete && !foundUpToGrowth) {
    test.result = Result::Skipped;
    test.message = "inconclusive: " + job.outcome.total.inconclusive;
    test.detail = report::inconclusiveText(job.outcome);
  } else {
    const std::string names = report::printable(report::listed({job.expected.begin(), job.expected.end()}));
    test.message = names.empty() ? "holds" : "violates " + names + ", as expected";
    if (!complete) test.message += "; growth leaves the other properties unchecked";
  }
}

void giveUp(Job& job, const std::string& why) {
  job.outcome.total = {.inconclusive = why};
  job.test.result = Result::Skipped;
  job.test.message = "inconclusive: " + why;
}

class Tester {
 public:
  Tester(const Invocation& call, std::vector<Job>& jobs, unsigned threads)
      : call_(call),
        jobs_(jobs),
        workers_(static_cast<unsigned>(std::clamp<std::size_t>(jobs.size(), 1, threads))),
        searcher_(call, workers_, jobs.size() > 1 ? &shelf_ : nullptr),
        // A real operator with a bug seldom has so few states that all can be seen.
        options_{.all = call.adapter == nullptr || call.arguments.all,
                 .only = call.arguments.property,
                 .threads = threads / workers_,
                 .reduce = !call.arguments.noReduce,
                 .interrupt = call.console.catchSignals(),
                 .heldBytes = searcher_.meter()} {}

  void runAll() {
    std::vector<std::thread> others;
    try {
      for (unsigned count = 1; count < workers_; ++count) others.emplace_back([this] { work(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that did start do all the jobs.
    }
    work();
    for (std::thread& thread : others) thread.join();
  }

  /// Ends all jobs, when a controller never comes back. Nothing tells which of those that are running it belongs to.
  /// The workers stand still for as long as the lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> abandon(const InputError& cause) {
    std::unique_lock lock(mutex_);
    for (Job& job : jobs_) {
      if (job.stage == Job::Stage::Waiting)
        giveUp(job, "A controller's endless loop ended the command before its turn.");
      if (job.stage == Job::Stage::Running) {
        job.test = report::brokenTest(
            job.outcome.file, job.test.name,
            InputError({}, std::string("it was running when the command had to end: ") + cause.what()));
      }
      job.stage = Job::Stage::Done;
    }
    taken_ = jobs_.size();
    printDone();
    return lock;
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    while (taken_ < jobs_.size()) {
      Job& listed = jobs_[taken_++];
      listed.stage = Job::Stage::Running;
      Job job = listed;
      lock.unlock();
      run(job);
      lock.lock();
      job.stage = Job::Stage::Done;
      listed = std::move(job);
      printDone();
    }
  }

  void printDone() {
    while (printed_ < jobs_.size() && jobs_[printed_].stage == Job::Stage::Done) print(jobs_[printed_++]);
  }

  void run(Job& job) const {
    const Arguments& arguments = call_.arguments;
    const std::string file = job.outcome.file;
    if (options_.interrupt != nullptr && *options_.interrupt) {
      giveUp(job, "A signal came before its turn.");
      return;
    }
    try {
      auto searched =
          searcher_.run(file, job.outcome.variant, [&](const Scenario& one) { return check(one, options_); });
      if (!arguments.traceFolder.empty()) searcher_.writeTraces(searched, traceFolder(job.outcome));
      job.outcome = std::move(searched.outcome);
      job.expected = searched.loaded.expectedViolations;
      if (!options_.only.empty())
        std::erase_if(job.expected, [&](const std::string& name) { return name != options_.only; });
      job.test.seconds = job.outcome.seconds;
      judge(job, arguments.verbose, !options_.all);
    } catch (const InputError& error) {
      job.test = report::brokenTest(file, job.test.name, error);
    } catch (const std::bad_alloc&) {
      giveUp(job, "The process ran out of memory.");
    } catch (const std::exception& error) {
      job.test = report::brokenTest(file, job.test.name, InputError({file}, error.what()));
    }
  }

  /// The scenario's path, and then the variant, as folders under --trace-dir.
  [[nodiscard]] fs::path traceFolder(const report::Outcome& outcome) const {
    fs::path folder = call_.arguments.traceFolder;
    const fs::path scenario = report::nearby({fs::absolute(outcome.file).lexically_normal().string()}).file;
    const fs::path stem = scenario.relative_path().replace_extension();
    for (const fs::path& part : stem) folder /= fileNameFor(part.string());
    return outcome.variant.empty() ? folder : folder / fileNameFor(outcome.variant);
  }

  void print(const Job& job) const {
    const TestCase& test = job.test;
    if (!call_.arguments.json) {
      constexpr std::array labels{"ok   ", "FAIL ", "ERROR", "?    "};
      constexpr std::array inks{report::Ink::Green, report::Ink::Red, report::Ink::Red, report::Ink::Yellow};
      const auto index = static_cast<std::size_t>(test.result);
      const bool broken = test.result == Result::Error;
      call_.console.out << fmt::format(
          "{} {}{}\n", call_.style().paint(inks.at(index), labels.at(index)), test.name,
          broken ? "" : fmt::format(": {} ({})", test.message, report::counted(job.outcome.total.states, "state")));
      if (!broken && !test.detail.empty()) call_.console.out << '\n' << test.detail << '\n';
      call_.console.out.flush();
    }
    if (test.result == Result::Error) call_.console.err << "settle: " << test.detail << '\n';
  }

  const Invocation& call_;
  std::vector<Job>& jobs_;
  unsigned workers_;
  load::Shelf shelf_;
  Searcher searcher_;
  CheckOptions options_;
  /// For the jobs, these two counts and the console.
  std::mutex mutex_;
  std::size_t taken_ = 0;
  std::size_t printed_ = 0;
};

Json jobJson(const Job& job) {
  constexpr std::array words{"passed", "failed", "error", "inconclusive"};
  Json json = report::outcomeJson(job.outcome);
  if (job.test.result == Result::Error) json.set("verdict", "inconclusive");
  json.set("result", words.at(static_cast<std::size_t>(job.test.result))).set("message", job.test.message);
  return json.set("expected", Json::arrayOf({job.expected.begin(), job.expected.end()}));
}

Exit conclude(const Invocation& call, const std::vector<Job>& jobs) {
  std::vector<TestCase> tests;
  report::Page page{.title = report::printable(joined(call.arguments.paths, " "))};
  for (const Job& job : jobs) {
    tests.push_back(job.test);
    page.verdict += fmt::format("{}: {}\n", job.test.name, job.test.message);
    for (auto& cause : unexpectedCauses(job)) page.causes.push_back(std::move(cause));
  }
  const auto count = [&](Result result) {
    return std::count_if(tests.begin(), tests.end(), [&](const TestCase& test) { return test.result == result; });
  };
  const auto failed = count(Result::Failed) + count(Result::Error);
  const auto open = count(Result::Skipped);
  publishTests(call, tests);
  publishPictures(call, page);
  if (call.arguments.json) {
    Json json = Json::object(
        {{"passed", count(Result::Passed)}, {"failed", failed}, {"inconclusive", open}, {"tests", Json::array()}});
    for (const Job& job : jobs) json.edit("tests").push(jobJson(job));
    call.console.out << json.dump(2) << '\n';
  } else {
    if (open > 0) call.console.out << open << " inconclusive\n";
    call.console.out << fmt::format("{} passed, {} failed\n", count(Result::Passed), failed);
  }
  if (count(Result::Error) > 0) return Exit::BadInput;
  if (failed > 0) return Exit::Violated;
  return open > 0 ? Exit::Inconclusive : Exit::Good;
}

}  // namespace

Exit testCommand(const Invocation& call) {
  std::vector<Job> jobs = findJobs(call.arguments);
  if (call.arguments.listOnly) {
    Json listing = Json::array();
    for (const Job& job : jobs)
      listing.push(Json::object({{"file", job.outcome.file}, {"variant", job.outcome.variant}}));
    call.console.out << listing.dump() << '\n';
    return Exit::Good;
  }
  if (call.adapter != nullptr && jobs.size() > 1) throw InputError({}, "--adapter serves one variant of one scenario");
  Tester tester(call, jobs, usableThreads(call.arguments.threads));
  {
    const LastWords::Promise promise(call.console.lastWords, [&](const InputError& cause) {
      const auto lock = tester.abandon(cause);
      conclude(call, jobs);
    });
    tester.runAll();
  }
  return conclude(call, jobs);
}

}  // namespace settle::cli
