#include "app/load/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "app/load/documents.hpp"
#include "app/load/manifests.hpp"
#include "app/load/matrix.hpp"
#include "app/load/overlay.hpp"
#include "app/load/sections.hpp"
#include "app/load/shape.hpp"

namespace settle::load {
namespace {

namespace fs = std::filesystem;

/// Keys that only a scenario has at its top.
bool hasScenarioKey(const Node& document) {
  return std::ranges::any_of(std::array{"controllers", "edits", "actors", "faults", "expect", "variants"},
                             [&](const char* key) { return static_cast<bool>(document[key]); });
}

bool isManifest(const Node& document) {
  if (document.isList()) return !document.children.empty() && std::ranges::all_of(document.children, isManifest);
  return document["kind"] && !hasScenarioKey(document);
}

/// Documents that are manifests count among the scenario's objects.
Node readScenarioFile(const fs::path& file) {
  std::vector<Node> documents = readDocuments(file, {});
  if (documents.empty()) throw InputError({file.string()}, "the file is empty");
  const auto manifests = std::ranges::stable_partition(documents, std::not_fn(isManifest));
  if (manifests.size() == documents.size()) {
    documents.front().fail("this is a manifest, not a scenario: name this file under a scenario's 'objects'");
  }
  if (manifests.size() + 1 < documents.size()) documents[1].fail("a file holds one scenario, but here starts a second");
  Node& scenario = documents.front();
  for (Node& manifest : manifests) {
    if (!scenario.isMap()) break;
    Node& objects = scenario.member("objects", manifest.place);
    if (!objects) objects.type = Node::Type::List;
    if (objects.isList()) objects.children.push_back(std::move(manifest));
  }
  return std::move(scenario);
}

/// Brings the scenario to the one form in which paths are followed and sections read.
void normalise(Node& scenario, const fs::path& file, const LoadOptions& options) {
  std::erase_if(scenario.children,
                [](const Node& member) { return member.key.starts_with("x-") || member.key == "$schema"; });
  inlineManifests(scenario, file, options.shelf);
  conform(scenario, scenarioShape(), "");
  spellOutFaults(scenario);
}

/// The scenario under a variant, which may be null, and the sets. It must have no `variants`.
Node resolve(Node scenario, const Node& variant, const fs::path& file, const LoadOptions& options) {
  for (const char* key : {"description", "expect"}) {
    if (variant[key]) scenario.member(key, variant.place).assign(variant[key]);
  }
  overlay(scenario, variant["set"].children);
  inlineManifests(scenario, file, options.shelf);
  std::vector<Node> settings;
  for (const std::string& argument : options.sets) {
    std::ranges::move(parseSetArgument(argument), std::back_inserter(settings));
  }
  overlay(scenario, settings);
  if (scenario["variants"]) scenario["variants"].fail("'variants' cannot be set; set the path itself");
  normalise(scenario, file, options);
  typeOptions(scenario, options.registry);
  return scenario;
}

/// The file's variants as overlays on `resolved`, which need no other file either.
Json rebaseVariants(const Node& base, const Node& all, const Json& resolved, const fs::path& file,
                    const LoadOptions& options) {
  Json variants = Json::object();
  for (const Node& variant : all.children) {
    options.poll();
    try {
      const Json target = resolve(base, variant, file, options).json();
      Json from = resolved;
      // A case has only its own values, so another matrix must be given whole.
      if (from["matrix"] != target["matrix"]) {
        for (const auto& axis : resolved["matrix"].members()) from.edit("matrix").set(axis.first, true);
      }
      variants.edit(variant.key).set("set", settingsBetween(from, target));
    } catch (const InputError&) {
      // The sets need not suit a variant that was not asked for.
      continue;
    }
  }
  return variants;
}

std::set<std::string> expectedViolations(const Node& expect, const Scenario& scenario) {
  std::vector<std::string> known;
  known.reserve(scenario.properties.size() + scenario.builtins.size());
  for (const Property& property : scenario.properties) known.push_back(property.name);
  for (const BuiltinProperty& builtin : scenario.builtins) known.push_back(builtin.name);
  std::set<std::string> names;
  for (const Node& name : expect["violates"].children) {
    requireKnown(name, "property", known);
    if (!names.insert(name.text()).second) name.fail(fmt::format("duplicate property '{}'", name.text()));
  }
  return names;
}

std::vector<Node> readOffered(const std::vector<fs::path>& paths) {
  std::vector<Node> manifests;
  for (const fs::path& path : paths) {
    for (const fs::path& file : fs::is_directory(path) ? filesUnder(path) : std::vector{path}) {
      for (Node& document : readDocuments(file, {})) typeKeys(manifests.emplace_back(std::move(document)));
    }
  }
  return manifests;
}

LoadedScenario loadNode(Node base, const fs::path& file, const LoadOptions& options) {
  normalise(base, file, options);
  const Node variants = base["variants"];
  base.erase("variants");
  if (!options.variant.empty() && !variants[options.variant]) {
    throw InputError(variants ? variants.where() : Location{file.string()},
                     unknown("variant", options.variant, variants.keys()));
  }
  const Node scenario = resolve(variants ? base : std::exchange(base, {}), variants[options.variant], file, options);
  Json resolved = scenario.json();
  if (variants) resolved.set("variants", rebaseVariants(base, variants, resolved, file, options));

  LoadedScenario loaded{.description = scenario["description"].text(), .source = scenario["source"].text()};
  ClusterKinds kinds{.offered = readOffered(options.definitions)};
  for (const auto& [label, values] : combinations(scenario)) {
    options.poll();
    for (const auto& [name, value] : values.members()) resolved.edit("matrix").set(name, Json::array({value}));
    Node one = values.isNull() ? Node() : withMatrixValues(scenario, values);
    // A value from the matrix may have any type.
    if (one) conform(one, scenarioShape(), "");
    Scenario built = readScenario(one ? one : scenario, values, options, kinds);
    loaded.cases.push_back({label, std::move(built), kinds.definitions, resolved});
  }
  loaded.expectedViolations = expectedViolations(scenario["expect"], loaded.cases.front().scenario);
  return loaded;
}

LoadedScenario loadJson(const Json& scenario, const std::string& origin, const LoadOptions& options) {
  return loadNode(Node::of(scenario, {std::make_shared<const Source>(origin)}), origin, options);
}

bool isPlainlyNoScenario(const fs::path& file) {
  const fs::path name = file.stem();
  try {
    const std::vector<Node> documents = readDocuments(file, {});
    if (std::ranges::any_of(documents, hasScenarioKey)) return false;
    if (std::ranges::any_of(documents, [](const Node& node) { return !isManifest(node) && node["objects"]; })) {
      return false;
    }
    // Traces, reports and schemas are JSON.
    if (file.extension() == ".json" || name == "kustomization" || name == "Chart" || name == "values") return true;
    return !documents.empty() && std::ranges::all_of(documents, isManifest);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace
}  // namespace settle::load

namespace settle {

LoadedScenario loadScenario(const std::filesystem::path& file, const LoadOptions& options) {
  return load::loadNode(load::readScenarioFile(file), file, options);
}

LoadedScenario loadResolvedScenario(const Json& resolved, const std::string& origin, const LoadOptions& options) {
  if (!resolved.isObject()) throw InputError({origin}, "it holds no scenario");
  return load::loadJson(resolved, origin, options);
}

LoadedScenario emptyScenario(const LoadOptions& options) { return load::loadJson(Json::object(), "", options); }

std::vector<std::string> variantNames(const std::filesystem::path& file) {
  const load::Node scenario = load::readScenarioFile(file);
  return scenario["variants"].isMap() ? scenario["variants"].keys() : std::vector<std::string>();
}

std::vector<std::filesystem::path> findScenarios(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored) && !std::filesystem::is_directory(path, ignored)) return {path};
  std::vector<std::filesystem::path> files = load::filesUnder(path);
  std::erase_if(files, load::isPlainlyNoScenario);
  return files;
}

}  // namespace settle
