#pragma once

#include "model/world/check.hpp"
#include "model/world/world.hpp"

/// What a result says besides its verdicts.
namespace settle::world {

/// The claims that a run judges: all, or the one of that name. Throws InputError if there is none.
std::vector<const Claim*> claimsToJudge(World& world, const std::string& only);
/// Gives the world what `faults-leave-no-trace` needs, if that is on. False if a limit ends the search for it.
bool learnFaultlessRests(World& world, const checker::Options& options);
/// Puts the property into the result, unless it is one that is only worth a line when it fails.
void record(CheckResult& result, PropertyResult property, const std::string& only);

Json assumptionsOf(const Scenario& scenario);
std::vector<CheckResult::Part> partsOf(World& world, const std::vector<std::uint64_t>& valuesOfSlot);

}  // namespace settle::world
