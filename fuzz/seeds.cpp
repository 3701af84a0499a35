#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "app/load/load.hpp"
#include "app/load/manifests.hpp"
#include "controllers/bundled.hpp"
#include "fuzz/fuzz.hpp"
#include "model/api/request.hpp"

namespace settle::fuzz {
namespace {

namespace fs = std::filesystem;
using api::PatchType;
using api::Verb;

std::string contentOf(const fs::path& file) {
  return (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
}

std::vector<ScenarioCase> bundledCases() {
  static const Registry registry = bundledControllers();
  std::vector<ScenarioCase> cases;
  for (const char* folder : {"scenarios", "tests/kubernetes"}) {
    for (const fs::path& file : findScenarios(folder)) {
      cases.push_back(loadScenario(file, {.registry = &registry}).cases.front());
    }
  }
  return cases;
}

/// The string literals of a test's source.
Seeds literalsIn(const fs::path& file) {
  Seeds literals;
  const std::string source = contentOf(file);
  for (std::size_t start = source.find('"'); start != std::string::npos;) {
    const bool raw = source.compare(start - 1, 3, "R\"(") == 0;
    const std::size_t begin = start + (raw ? 2 : 1);
    const std::size_t end = source.find(raw ? ")\"" : "\"", begin);
    if (end == std::string::npos) break;
    literals.push_back(source.substr(begin, end - begin));
    start = source.find('"', end + (raw ? 2 : 1));
  }
  std::erase_if(literals, [](const std::string& literal) { return literal.starts_with("{\""); });
  return literals;
}

/// The object is created, written in one more way, and deleted.
void addLives(const InitialObject& object, const Json& definitions, Seeds& seeds) {
  const Key key{"main", object.key.kind, object.key.ns.empty() ? "" : "default", object.key.name};
  const Json body = Json(object.manifest).eraseAt("metadata.namespace");
  const Json operations = Json::parse(R"([{"op": "add", "path": "/metadata/finalizers", "value": ["a.io/b"]},
      {"op": "copy", "from": "/metadata/finalizers/0", "path": "/metadata/finalizers/-"},
      {"op": "move", "from": "/metadata/finalizers/1", "path": "/metadata/generateName"},
      {"op": "test", "path": "/status/a~1b", "value": null}, {"op": "remove", "path": "/metadata/generateName"}])");
  const std::vector<api::Request> writes{
      {.verb = Verb::Update, .body = body},
      {.verb = Verb::Patch, .body = body},
      {.verb = Verb::Patch, .subresource = "status", .body = body},
      {.verb = Verb::Patch, .subresource = "scale", .body = Json().setAt("spec.replicas", 2)},
      {.verb = Verb::Patch, .body = operations, .patchType = PatchType::Json},
      {.verb = Verb::Patch, .body = body, .patchType = PatchType::Strategic},
      {.verb = Verb::Patch, .body = body, .patchType = PatchType::Apply, .fieldManager = "other", .force = true}};
  for (api::Request write : writes) {
    write.key = key;
    const Json requests = Json::array(
        {api::Request{.verb = Verb::Create, .key = key, .body = body}.toJson(), write.toJson(),
         api::Request{.verb = Verb::Delete, .key = key, .body = Json().set("propagationPolicy", "Orphan")}.toJson()});
    seeds.push_back(Json::object({{"definitions", definitions}, {"requests", requests}}).dump());
  }
}

Seeds livesOf(bool custom) {
  Seeds seeds;
  std::set<std::string> kinds;
  for (const ScenarioCase& one : bundledCases()) {
    for (const InitialObject& object : one.scenario.objects) {
      Json definitions = Json::array();
      for (const Object& definition : one.definitions) {
        if (definition.at("spec.names.kind") == object.key.kind) definitions.push(definition);
      }
      if (definitions.empty() != custom && kinds.insert(object.key.kind).second) addLives(object, definitions, seeds);
    }
  }
  return seeds;
}

/// A protobuf field of fewer than 128 bytes.
std::string field(int number, const std::string& content) {
  return fmt::format("{:c}{:c}{}", (number * 8) + 2, static_cast<int>(content.size()), content);
}

}  // namespace

Seeds expressionSeeds() { return literalsIn("tests/cel/language_test.cpp"); }
Seeds selectorSeeds() { return literalsIn("tests/api/query_test.cpp"); }

Seeds requestSeeds() {
  // Admission needs several objects at once.
  const LoadedScenario chart = loadScenario("tests/kubernetes/chart.yaml", {});
  Json requests;
  for (const InitialObject& object : chart.cases.front().scenario.objects) {
    requests.push(api::Request{.verb = Verb::Create, .key = object.key, .body = object.manifest}.toJson());
  }
  Seeds seeds = livesOf(false);
  seeds.push_back(Json::object({{"requests", requests}}).dump());
  return seeds;
}

Seeds definitionSeeds() { return livesOf(true); }

Seeds protobufSeeds() {
  Seeds seeds;
  const std::string pair = field(1, "a") + field(2, "b");
  for (const char* kind : {"ConfigMap", "Secret", "Namespace", "Service", "Deployment", "DeleteOptions", "Eviction"}) {
    seeds.push_back(std::string("k8s\0", 4) + field(1, field(1, "v1") + field(2, kind)) +
                    field(2, field(1, field(1, "a") + field(11, pair)) + field(2, pair)));
  }
  return seeds;
}

Seeds fileSeeds() {
  Seeds seeds = literalsIn("tests/load/files_test.cpp");
  for (const fs::path& file : load::filesUnder("scenarios")) seeds.push_back(contentOf(file));
  return seeds;
}

Seeds scenarioSeeds() {
  Seeds seeds;
  for (ScenarioCase& one : bundledCases()) seeds.push_back(one.resolved.erase("variants").erase("limits").dump());
  return seeds;
}

Seeds traceSeeds() {
  Seeds seeds;
  for (const fs::path& file : load::filesUnder("traces")) {
    // Under the sanitizers a long replay takes as long as thousands of other inputs.
    constexpr std::size_t mostSteps = 60;
    Json trace = Json::parse(contentOf(file));
    if (trace["steps"].size() <= mostSteps) seeds.push_back(trace.setAt("scenario.file", "absent.yaml").dump());
  }
  return seeds;
}

}  // namespace settle::fuzz
