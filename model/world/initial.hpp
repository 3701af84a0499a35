#pragma once

#include <functional>

#include "model/world/scenario.hpp"

namespace settle {

/// Creates the scenario's objects through `send`, each with the status and the owners that its manifest gives it.
/// Throws InputError, with the manifest's place, if the API server refuses one.
void createInitialObjects(const Scenario& scenario, const std::function<api::Response(const api::Request&)>& send);

}  // namespace settle
