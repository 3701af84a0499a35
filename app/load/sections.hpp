#pragma once

#include <string>
#include <vector>

#include "app/load/expressions.hpp"
#include "app/load/load.hpp"
#include "app/load/node.hpp"

/// The sections of a scenario file, turned into the parts of a Scenario. `file` is one case: it has the shape that
/// scenarioShape() describes, with its manifests inlined and its matrix values filled in.
namespace settle::load {

/// The kinds of a cluster. The cases of a matrix share one, for as long as their CRDs are the same.
struct ClusterKinds {
  std::vector<Object> definitions;
  api::Catalog catalog = api::Catalog::cluster();
  /// The manifests in LoadOptions::definitions.
  std::vector<Node> offered;
};

/// Sets the stores and the objects, and brings `kinds` up to date.
void readObjects(const Node& file, ClusterKinds& kinds, Scenario& scenario);

/// Adds the namespaces that these keys need and that the scenario lacks, in front.
void addNamespaces(const std::vector<Key>& keys, Scenario& scenario);

/// Gives each option's value the type of its default, where the text allows: `mode: off`, or --set ratio=0.5.
void typeOptions(Node& file, const Registry* registry);

/// Sets the processes. Returns the names of all controllers and processes, the disabled ones too.
std::vector<std::string> readControllers(const Node& file, const LoadOptions& options, Scenario& scenario);

void readEdits(const Node& file, const Scope& scope, Scenario& scenario);

/// Adds the scenario's own actors, whose names must differ from those before them.
void readActors(const Node& file, const Scope& scope, Scenario& scenario);

/// Sets the properties, the memos and the built-in properties.
void readProperties(const Node& file, const Scope& scope, Scenario& scenario);

/// A budget or a bound on a fault.
unsigned readBound(const Node& count);

Scenario readScenario(const Node& file, const Json& matrix, const LoadOptions& options, ClusterKinds& kinds);

}  // namespace settle::load
