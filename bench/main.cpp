#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "bench/scaling_operator.hpp"
#include "checker/search.hpp"

namespace {

using settle::bench::ScalingOperator;

unsigned numberIn(const char* text, int least, int most) {
  const int number = std::stoi(text);
  if (number < least || number > most) throw std::out_of_range(fmt::format("{} is not in {}..{}", text, least, most));
  return static_cast<unsigned>(number);
}

int run(std::span<char* const> arguments) {
  if (arguments.size() != 7) throw std::invalid_argument("six arguments are needed");
  ScalingOperator system({.resources = numberIn(arguments[1], 1, 3),
                          .maxReplicas = numberIn(arguments[2], 2, 4),
                          .edits = numberIn(arguments[3], 0, 15),
                          .crashes = numberIn(arguments[4], 0, 3)});
  const std::string_view property = arguments[5];
  if (property != "safety" && property != "liveness") throw std::invalid_argument("no such property");
  std::vector goals{ScalingOperator::safety()};
  if (property == "liveness") goals.push_back(ScalingOperator::liveness());

  const auto report = settle::checker::search(system, goals, {.threads = numberIn(arguments[6], 1, 256)});
  const bool holds = report.ending == settle::checker::Ending::Exhausted;
  fmt::print("{{\"holds\": {}, \"states\": {}, \"transitions\": {}, \"peakBytes\": {}}}\n", holds, report.states,
             report.transitions, report.peakBytes);
  return holds ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputs("\nusage: operator_bench RESOURCES REPLICAS EDITS CRASHES safety|liveness THREADS\n", stderr);
    return 2;
  }
}
