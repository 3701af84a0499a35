#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "app/report/outcome.hpp"

/// Reports that programs read.
namespace settle::report {

Json outcomeJson(const Outcome& outcome);

struct TestCase {
  enum class Result : std::uint8_t { Passed, Failed, Error, Skipped };
  std::string suite;
  std::string name;
  Result result = Result::Passed;
  /// One line, and the whole report.
  std::string message;
  std::string detail;
  Location where;
  double seconds = 0;
};

/// One for each property.
std::vector<TestCase> testCasesOf(const Outcome& outcome);

TestCase brokenTest(const std::string& suite, const std::string& name, const InputError& error);

/// Neighbours with the same `suite` share a testsuite.
std::string junitXml(std::span<const TestCase> cases);

/// A workflow command of GitHub Actions for each failure and error. Paths become relative to `workspace`.
std::string githubAnnotations(std::span<const TestCase> cases, const std::string& workspace);

}  // namespace settle::report
