#pragma once

#include <set>
#include <string>

#include "model/world/scenario.hpp"

/// Mistakes put into any controller from outside, between it and the world. A mutant's name says what it does, as in
/// "zookeeper: ignores the error of create Znode".
namespace settle::test {

/// The scenario with controllers that behave as before, and add to `names` each mutant that would have differed.
Scenario collectingMutants(Scenario scenario, std::set<std::string>& names);

Scenario mutated(Scenario scenario, const std::string& name);

}  // namespace settle::test
