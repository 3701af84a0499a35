#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "app/report/outcome.hpp"
#include "app/report/words.hpp"

/// Reports for a terminal or a log, 120 columns wide.
namespace settle::report {

/// Each cause with its steps, then the verdicts and what they rest on.
std::string outcomeText(const Outcome& outcome, const Style& style);

/// The end of that: no steps.
std::string verdictsText(const Outcome& outcome, const Style& style);

/// The properties that one run violates, and that run.
std::string causeText(std::span<const Judgement* const> violated, const Style& style);

std::string stepsText(const Run& run, const Style& style);

/// One step with all its detail.
std::string stepText(const Run& run, std::size_t index, const Style& style);

/// Why the search is incomplete, how far it got, and what makes the states.
std::string inconclusiveText(const Outcome& outcome);

/// "any number of crashes; no lateWrites; edits.budget=2".
std::string assumptionsText(const Json& assumptions);

}  // namespace settle::report
