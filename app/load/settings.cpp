// `kubernetes`, `faults`, `time` and `limits`, and the scenario as a whole.
#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "app/load/references.hpp"
#include "app/load/sections.hpp"
#include "controllers/kubernetes/actors.hpp"
#include "model/objects/quantity.hpp"
#include "model/objects/time.hpp"

namespace settle::load {
namespace {

void readKubernetes(const Node& section, const Scope& scope, const LoadOptions& options, Scenario& scenario) {
  kubernetes::Settings settings{.disabled = options.disabledActors, .live = options.live};
  settings.fullDetail = options.fullDetail || section["fullDetail"].scalar.asBool();
  for (const Node& name : section["disable"].children) {
    requireKnown(name, "built-in actor", kubernetes::actorNames());
    settings.disabled.insert(name.text());
    scenario.disabledActors.push_back(name.text());
  }
  for (const Node& name : section["details"].children) {
    requireKnown(name, "detail", kubernetes::detailNames());
    settings.details.insert(name.text());
  }
  if (section["ready"]) settings.ready = compileQuery(section["ready"], {"self"}, scope);
  if (section["finished"]) settings.finished = compileQuery(section["finished"], {"self"}, scope);
  if (section["failed"]) settings.failed = compileQuery(section["failed"], {"self"}, scope);
  if (section["fits"]) settings.fits = compileQuery(section["fits"], {"self", "node"}, scope);
  for (const api::Store& store : scope.stores) {
    if (!store.catalog.isCluster()) continue;
    settings.hasNodes = std::ranges::any_of(scenario.objects, [&](const InitialObject& object) {
      return object.key.store == store.name && object.key.kind == "Node";
    });
    std::ranges::move(kubernetes::actors(store.name, settings), std::back_inserter(scenario.actors));
  }
}

std::vector<std::string> kindIds(const Node& list, const Scope& scope) {
  std::vector<std::string> ids;
  for (const Node& kind : list.children) {
    if (kind.text().find(':') != std::string::npos) kind.fail("write the kind without a store here");
    ids.push_back(findKind(scope.stores, api::mainStore, kind.text(), kind.where()).kind);
  }
  return ids;
}

Fault readFault(const Node& setting, const Scope& scope, const std::vector<std::string>& controllers) {
  Fault fault{.stores = setting["stores"].texts(),
              .kinds = kindIds(setting["kinds"], scope),
              .controllers = setting["controllers"].texts()};
  for (const Node& list : setting.children) {
    if (list.isList() && list.children.empty())
      list.fail(fmt::format("'{}' is empty; leave it out to mean all", list.key));
  }
  if (setting["limit"].scalar.isInt()) fault.limit = readBound(setting["limit"]);
  for (const Node& store : setting["stores"].children) findStore(scope.stores, store.text(), store.where());
  for (const Node& name : setting["controllers"].children) requireKnown(name, "controller or process", controllers);
  return fault;
}

Faults readFaults(const Node& section, const Scope& scope, const std::vector<std::string>& controllers) {
  const std::map<std::string, Fault Faults::*> fields{
      {"crashes", &Faults::crashes},
      {"apiErrors", &Faults::apiErrors},
      {"cacheLag", &Faults::cacheLag},
      {"lateWrites", &Faults::lateWrites},
      {"staleRestarts", &Faults::staleRestarts},
      {"staleRelists", &Faults::staleRelists},
      {"outages", &Faults::outages},
      {"leaseLosses", &Faults::leaseLosses},
  };
  Faults faults;
  for (const Node& setting : section.children) {
    if (!setting.children.empty()) faults.*fields.at(setting.key) = readFault(setting, scope, controllers);
  }
  return faults;
}

std::chrono::milliseconds readDuration(const Node& node) {
  const auto duration = parseDuration(node.text());
  if (!duration || duration->count() < 0) {
    node.fail(fmt::format("'{}' must be a time with a unit, such as 30s or 5m, but is '{}'", node.key, node.text()));
  }
  return std::chrono::ceil<std::chrono::milliseconds>(*duration);
}

std::uint64_t readBytes(const Node& node) {
  const auto bytes = parseByteSize(node.scalar.isInt() ? node.scalar.dump() : node.text());
  if (!bytes) node.fail(fmt::format("'memory' must be a size such as 2GiB, but is {}", node.describe()));
  return *bytes;
}

Limits readLimits(const Node& section) {
  Limits limits;
  if (section["states"]) limits.states = static_cast<std::uint64_t>(section["states"].scalar.asInt());
  if (section["memory"]) limits.memoryBytes = readBytes(section["memory"]);
  if (section["timeout"]) limits.timeout = readDuration(section["timeout"]);
  return limits;
}

}  // namespace

unsigned readBound(const Node& count) {
  constexpr std::int64_t most = 1'000'000;
  if (count.scalar.asInt() > most) count.fail(fmt::format("'{}' can be at most {}", count.key, most));
  return static_cast<unsigned>(count.scalar.asInt());
}

Scenario readScenario(const Node& file, const Json& matrix, const LoadOptions& options, ClusterKinds& kinds) {
  Scenario scenario{.where = {file.where().file}};
  readObjects(file, kinds, scenario);
  const Scope scope{scenario.stores, matrix};
  const std::vector<std::string> controllers = readControllers(file, options, scenario);
  readKubernetes(file["kubernetes"], scope, options, scenario);
  readActors(file, scope, scenario);
  readEdits(file, scope, scenario);
  readProperties(file, scope, scenario);
  scenario.faults = readFaults(file["faults"], scope, controllers);
  if (file["time"]["longTimers"]) scenario.longTimers = readDuration(file["time"]["longTimers"]);
  scenario.orderedTimes = kindIds(file["time"]["ordered"], scope);
  scenario.limits = readLimits(file["limits"]);
  return scenario;
}

}  // namespace settle::load
