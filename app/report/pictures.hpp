#pragma once

#include <string>
#include <vector>

#include "app/report/outcome.hpp"

namespace settle::report {

struct Page {
  std::string title;
  /// Plain text on what came of the command.
  std::string verdict;
  /// Each is one run, with the properties that it is about.
  std::vector<std::vector<const Judgement*>> causes;
};

/// One page that needs no other file, on which a reader steps through each run.
std::string htmlOf(const Page& page);

/// A sequence diagram of the first run's folded steps.
std::string mermaidOf(const Page& page);

}  // namespace settle::report
