#include "app/report/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "app/report/text.hpp"

namespace settle::report {
namespace {

using Result = TestCase::Result;

Json textsOf(const std::vector<std::string>& texts) { return Json::arrayOf({texts.begin(), texts.end()}); }

Json judgementJson(const Judgement& judgement) {
  constexpr std::array words{"holds", "violated", "unchecked"};
  const Verdict verdict = judgement.verdict;
  Json json = Json::object({{"name", judgement.name}, {"verdict", words.at(static_cast<std::size_t>(verdict))}});
  if (verdict != Verdict::Violated) return json;
  json.set("cause", summaryOf(judgement));
  if (!judgement.caseLabel.empty()) json.set("case", judgement.caseLabel);
  if (!judgement.traceFile.empty()) json.set("trace", judgement.traceFile);
  if (!judgement.run) return json;
  const Trace& trace = judgement.run->trace;
  std::size_t edits = 0;
  std::size_t faults = 0;
  for (const Step& step : trace.steps) {
    edits += step.type == Step::Type::Edit ? 1 : 0;
    faults += step.faults;
  }
  json.set("steps", trace.steps.size()).set("edits", edits).set("faults", faults);
  json.set("clues", textsOf(tellClues(trace.cause, judgement.run->secrets)));
  if (!trace.cause.object.empty()) json.set("object", trace.cause.object);
  if (trace.loopStart) json.set("loopStart", *trace.loopStart);
  return json;
}

std::string countsOf(std::span<const TestCase> cases) {
  const auto count = [&](Result result) {
    return std::count_if(cases.begin(), cases.end(), [&](const TestCase& test) { return test.result == result; });
  };
  double seconds = 0;
  for (const TestCase& test : cases) seconds += test.seconds;
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")", cases.size(),
                     count(Result::Failed), count(Result::Error), count(Result::Skipped), seconds);
}

std::string testCaseXml(const TestCase& test) {
  const std::string open = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                                       markupEscaped(test.suite), markupEscaped(test.name), test.seconds);
  if (test.result == Result::Passed) return open + "/>\n";
  constexpr std::array elements{"", "failure", "error", "skipped"};
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", open,
                     elements.at(static_cast<std::size_t>(test.result)), markupEscaped(test.message),
                     markupEscaped(test.detail));
}

/// As https://github.com/actions/toolkit/blob/main/packages/core/src/command.ts escapes data and properties.
std::string percentEscaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char character : printableLines(text)) {
    const bool plain = special.find(character) == std::string_view::npos;
    result += plain ? std::string(1, character) : fmt::format("%{:02X}", static_cast<unsigned char>(character));
  }
  return result;
}

}  // namespace

Json outcomeJson(const Outcome& outcome) {
  constexpr std::array words{"holds", "violated", "inconclusive"};
  const CheckResult& total = outcome.total;
  Json json = Json::object({{"verdict", words.at(static_cast<std::size_t>(total.verdict))},
                            {"scenario", outcome.file},
                            {"exhaustive", !outcome.simulated},
                            {"cases", outcome.cases},
                            {"states", total.states},
                            {"transitions", total.transitions},
                            {"seconds", outcome.seconds},
                            {"peakBytes", total.peakBytes},
                            {"assumptions", total.assumptions.isNull() ? Json::object() : total.assumptions},
                            {"properties", Json::array()}});
  if (!outcome.variant.empty()) json.set("variant", outcome.variant);
  for (const Judgement& judgement : outcome.properties) {
    json.edit("properties").push(judgementJson(judgement));
  }
  for (const Location& call : outcome.callsNotReached) json.edit("callsNotReached").push(nearby(call).text());
  if (total.inconclusive.empty()) return json;
  json.set("inconclusive", total.inconclusive);
  json.set("finishedStage", total.finishedStage ? Json(*total.finishedStage) : Json());
  for (const CheckResult::Part& part : total.parts) {
    json.edit("parts").push(
        Json::object({{"name", part.name}, {"values", part.values}, {"fields", textsOf(part.fields)}}));
  }
  return json;
}

std::vector<TestCase> testCasesOf(const Outcome& outcome) {
  std::vector<TestCase> cases;
  for (const Judgement& judgement : outcome.properties) {
    TestCase test{.suite = outcome.title(),
                  .name = judgement.name,
                  .where = judgement.where,
                  .seconds = outcome.seconds / static_cast<double>(outcome.properties.size())};
    if (judgement.verdict == Verdict::Violated) {
      test.result = Result::Failed;
      test.message = summaryOf(judgement);
      test.detail = causeText(std::array{&judgement}, {});
    } else if (judgement.verdict == Verdict::Unchecked && outcome.total.verdict != Verdict::Holds) {
      test.result = Result::Skipped;
      const std::string& reason = outcome.total.inconclusive;
      test.message = reason.empty() ? "the search stopped at another property's violation" : "inconclusive: " + reason;
    }
    cases.push_back(std::move(test));
  }
  return cases;
}

TestCase brokenTest(const std::string& suite, const std::string& name, const InputError& error) {
  const std::string detail = printableLines(error.what());
  return {printable(suite), name, Result::Error, detail.substr(0, detail.find('\n')), detail, error.where()};
}

std::string junitXml(std::span<const TestCase> cases) {
  std::string xml =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"settle\" {}>\n", countsOf(cases));
  for (auto first = cases.begin(); first != cases.end();) {
    const auto end = std::find_if(first, cases.end(), [&](const TestCase& test) { return test.suite != first->suite; });
    xml += fmt::format("  <testsuite name=\"{}\" {}>\n", markupEscaped(first->suite), countsOf({first, end}));
    for (; first != end; ++first) xml += testCaseXml(*first);
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

std::string githubAnnotations(std::span<const TestCase> cases, const std::string& workspace) {
  constexpr std::string_view inProperty = "%\n:,";
  std::string commands;
  for (const TestCase& test : cases) {
    if (test.result != Result::Failed && test.result != Result::Error) continue;
    std::string place;
    if (!test.where.file.empty()) {
      const auto inside = std::filesystem::absolute(test.where.file).lexically_normal().lexically_relative(workspace);
      const std::string file = inside.empty() || *inside.begin() == ".." ? test.where.file : inside.string();
      place = fmt::format("file={},line={},", percentEscaped(file, inProperty), std::max(test.where.line, 1));
    }
    commands += fmt::format("::error {}title={}::{}\n", place, percentEscaped("settle: " + test.name, inProperty),
                            percentEscaped(test.detail.empty() ? test.message : test.detail, "%\n"));
  }
  return commands;
}

}  // namespace settle::report
