#pragma once

#include <atomic>
#include <iosfwd>
#include <vector>

#include "model/world/scenario.hpp"

namespace settle {

struct ServeOptions {
  /// On 127.0.0.1. With 0, any that is free.
  int port = 0;
  /// Without them there is the API server alone: no actor and no operator runs.
  bool controllers = true;
  /// Without them there is no scheduler, kubelet or provisioner.
  bool nodes = true;
  /// Serving ends when it becomes true. May be null.
  const std::atomic<bool>* interrupt = nullptr;
  /// The CustomResourceDefinitions behind the scenario's custom kinds, so that clients can read them.
  std::vector<Object> definitions;
};

/// Runs the scenario live behind the Kubernetes REST API. Once it is ready it writes a kubeconfig to `out`. Load the
/// scenario with LoadOptions::live. Throws InputError if an object is refused or the port is taken.
void serve(const Scenario& scenario, const ServeOptions& options, std::ostream& out, std::ostream& log);

}  // namespace settle
