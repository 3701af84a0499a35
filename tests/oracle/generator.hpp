#pragma once

#include <cstdint>

#include "model/world/scenario.hpp"

/// Small random scenarios about Widgets, their Gadgets, and Records in an outside system.
namespace settle::test {

/// A scenario file whose controllers each carry a random program. The same for a seed on every platform.
Json randomScenario(std::uint64_t seed);

/// Without `phases`, the programs' phases are plain function calls.
Scenario loadGenerated(const Json& file, bool phases);

/// The operator that follows a program.
Operator operatorOf(const Json& program, bool phases);

/// The objects of every store as text, with each counter, time and made-up name replaced by how it relates to the
/// others; or, without `relations`, by nothing.
std::string maskedContents(api::View& view, bool relations = true);

}  // namespace settle::test
