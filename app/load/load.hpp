#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "model/runtime/registry.hpp"
#include "model/world/scenario.hpp"

/// Scenario files, as docs/scenarios.md describes them. Every function here throws InputError.
namespace settle {
namespace load {
class Shelf;
}  // namespace load

struct LoadOptions {
  /// Empty for the file as it stands.
  std::string variant;
  /// The arguments of --set, each "path=value" or several with commas between. They apply after the variant.
  std::vector<std::string> sets;
  /// The operators that `use` can name. May be null.
  const Registry* registry = nullptr;
  /// Makes the operator for `go: NAME`, given the whole entry of `controllers`.
  std::function<Operator(const Json& entry, const std::vector<api::Store>& stores)> goOperator;
  /// Files of CRDs, or folders of them. Each CRD is served unless the scenario has one of that name.
  std::vector<std::filesystem::path> definitions;
  /// Spares parsing the files of manifests that an earlier load has read. May be null.
  load::Shelf* shelf = nullptr;
  /// Both add to what the file says under `kubernetes`.
  bool fullDetail = false;
  std::set<std::string> disabledActors;
  /// For `serve`: sets kubernetes::Settings::live.
  bool live = false;
  /// Called between the parts of a long load, which it may end by throwing.
  std::function<void()> poll = [] {};
};

/// One combination of a scenario's `matrix`.
struct ScenarioCase {
  /// "first=a, second=b"; empty without a matrix.
  std::string label;
  Scenario scenario;
  /// The CustomResourceDefinitions, which are in each cluster's catalog and not among the scenario's objects.
  std::vector<Object> definitions;
  /// This case alone, as a scenario that needs no other file: the variant and the sets applied, manifests inlined.
  /// Its `variants` still lead where the file's do.
  Json resolved;
};

struct LoadedScenario {
  std::string description;
  std::string source;
  /// The exact set of properties that `settle test` expects to be violated, in all cases together. Empty for `holds`,
  /// which is the default.
  std::set<std::string> expectedViolations;
  /// At least one.
  std::vector<ScenarioCase> cases;
};

LoadedScenario loadScenario(const std::filesystem::path& file, const LoadOptions& options);

/// From a ScenarioCase's `resolved`. Messages name `origin` as the file.
LoadedScenario loadResolvedScenario(const Json& resolved, const std::string& origin, const LoadOptions& options);

/// One cluster that holds only the default namespace, with its built-in actors.
LoadedScenario emptyScenario(const LoadOptions& options);

/// In the file's order.
std::vector<std::string> variantNames(const std::filesystem::path& file);

/// The path itself if it is a file; else the scenarios in that folder and below it, sorted. Only what is plainly
/// something else is left out, so a broken scenario is listed, and fails when it is loaded.
std::vector<std::filesystem::path> findScenarios(const std::filesystem::path& path);

/// The JSON Schema of a scenario file, with the registry's operators and their options.
Json scenarioSchema(const Registry& registry);

}  // namespace settle
