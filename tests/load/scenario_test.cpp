// What each key of a scenario means.
#include "tests/load/fixture.hpp"
#include "tests/support/catch.hpp"

namespace settle::test {
namespace {

constexpr const char* everything = R"yaml(
description: All keys.
source: https://example.com/1
x-widget: &widget {apiVersion: example.io/v1, kind: Widget}
objects:
  - {<<: *widget, metadata: {name: a}, spec: {size: 3}}
  - crd.yaml
  - {kind: Znode, metadata: {name: /a/b}, mode: old}
stores:
  zk: {kinds: [Znode], objects: [{kind: Znode, metadata: {name: c}, mode: new}]}
  west: {cluster: true, objects: [{<<: *widget, metadata: {name: w, namespace: shop}}]}
controllers:
  - {use: widget, with: {mode: off, ratio: 2}, process: manager, replicas: 2}
  - {use: pair, process: manager}
  - {use: pair, name: far, store: west}
  - {go: real, enabled: false}
start: settled
edits:
  anyOf:
    - {patch: Widget/a, merge: {spec: {size: 2}}}
actors:
  - {name: renew, forEach: Znode, when: self.mode == 'old', patch: self, merge: {mode: "${self.mode}er"}}
kubernetes: {disable: [scheduler], ready: "exists('Znode', self.metadata.name)"}
faults:
  crashes: 1
  apiErrors: {limit: 2, stores: [zk], kinds: [Znode], controllers: [manager, far/left, real]}
  outages: {stores: [west]}
time: {longTimers: 90s, ordered: [Pod]}
limits: {states: 10, memory: 2GiB, timeout: 1m}
past:
  n: {initial: 0, on: Widget, next: past.n + 1}
properties:
  - {name: grows, forEach: "west:Widget", transition: self.spec.size >= oldSelf.spec.size + past.n}
  - {name: ends, eventuallyAlways: true}
builtins:
  settles: {except: [Lease, "zk:Znode//a/b"], reason: By design.}
expect: {violates: [grows, settles]}
variants:
  fixed:
    set: {"controllers[0].with": {retry: true}, faults: {crashes: any}, "objects[0].spec.size": 5}
    expect: holds
  lean:
    set: {"properties[1]": null, "controllers[2].store": null, faults.outages: null, time: null}
)yaml";

TEST_CASE("every key reaches the scenario") {
  Folder folder;
  const LoadedScenario loaded = folder.load(everything);
  REQUIRE(loaded.cases.size() == 1);
  const Scenario& scenario = loaded.cases[0].scenario;
  CHECK(loaded.description == "All keys.");
  CHECK(loaded.expectedViolations == std::set<std::string>{"grows", "settles"});
  CHECK(loaded.cases[0].definitions.size() == 1);
  CHECK(keysOf(scenario) ==
        "main:Namespace/default west:Namespace/default west:Namespace/shop main:Widget/a zk:Znode//a/b zk:Znode/c "
        "west:Widget/shop/w");

  CHECK(folder.optionsSeen().dump() == R"({"mode":"off","ratio":2.0,"retry":false,"size":1})");
  std::string processes;
  for (const Process& process : scenario.processes) {
    processes += process.name + "@" + process.home + "*" + std::to_string(process.replicas) + ":";
    for (const Controller& controller : process.program.controllers) processes += controller.name + " ";
  }
  CHECK(processes == "manager@main*2:widget left right far@west*1:far/left far/right ");
  CHECK(std::ranges::count(scenario.actors, "scheduler", &Actor::name) == 0);
  CHECK(std::ranges::count(scenario.actors, "west", &Actor::store) > 0);

  CHECK(scenario.edits.afterSettling);
  CHECK(scenario.edits.budget == 1);
  CHECK(scenario.faults.crashes.limit == 1U);
  CHECK(scenario.faults.apiErrors.kinds == std::vector<std::string>{"Znode"});
  CHECK_FALSE(scenario.faults.outages.limit);
  CHECK_FALSE(scenario.faults.cacheLag.limit);
  CHECK(scenario.faults.lateWrites.limit == 0U);
  CHECK(scenario.longTimers.count() == 90'000);
  CHECK(scenario.limits.memoryBytes == 2ULL << 30U);
  CHECK(scenario.past.at(0).name == "n");
  CHECK(scenario.properties.at(0).forEach == Key{"west", "Widget"});
  CHECK(scenario.properties.at(0).verbs == std::vector<std::string>{"update"});
  CHECK(scenario.builtins.at(0).except == std::vector<Key>{{"main", "Lease"}, {"zk", "Znode", "", "/a/b"}});

  InitialView view(scenario);
  const std::vector<Work> works = scenario.actors.back().plan(view);
  REQUIRE(works.size() == 1);
  CHECK(scenario.actors.back().store == "zk");
  CHECK(works[0].what == "renew");
  CHECK(works[0].request.key == Key{"zk", "Znode", "", "/a/b"});
  CHECK(works[0].request.body.dump() == R"({"mode":"older"})");
}

TEST_CASE("edits become requests") {
  Folder folder;
  folder.write("script.yaml", "{kind: ConfigMap, metadata: {name: run, namespace: jobs}, data: {sh: 'echo ${HOME}'}}");
  const Scenario scenario = folder.scenario(R"yaml(
objects: [crd.yaml, {kind: Widget, metadata: {name: a}, spec: {size: 3}}]
edits:
  anyOf:
    - patch: Widget/${'a'}
      merge:
        size: ${object('Widget', 'a').spec.size + 1}
        k${1}: "${ {'x': '}'}.x }-${true} $${text}"
    - {patch: Widget/shop/b, subresource: status, json: [{op: remove, path: /a}]}
    - {delete: Pod/p, propagation: orphan, gracePeriodSeconds: 0}
    - {apply: {kind: Widget, metadata: {name: b, ownerReferences: [{kind: Widget, name: a}]}}, manager: helm, force: true}
    - create: script.yaml
    - {evict: Pod/p}
    - {delete: Pod/q, when: "!exists('Widget', 'a')"}
    - {delete: Pod/q}
    - {patch: Secret/s, strategic: {stringData: {password: hunter2}}}
)yaml");
  InitialView view(scenario);
  const auto request = [&](std::size_t index) { return scenario.edits.list.at(index).request(view).value(); };
  const auto text = [&](std::size_t index) { return scenario.edits.list.at(index).text; };
  CHECK(request(0).key == Key{"main", "Widget", "default", "a"});
  CHECK(request(0).body.dump() == R"({"k1":"}-true ${text}","size":4})");
  CHECK(text(1) == R"(patch status Widget/shop/b [{"op":"remove","path":"/a"}])");
  CHECK(request(1).patchType == api::PatchType::Json);
  CHECK(request(2).body.dump() == R"({"gracePeriodSeconds":0,"propagationPolicy":"Orphan"})");
  CHECK(request(3).patchType == api::PatchType::Apply);
  CHECK((request(3).force && request(3).fieldManager == "helm"));
  CHECK(request(3).body.at("metadata.ownerReferences.0.uid") == "uid-a");
  CHECK(text(4) == "create ConfigMap/jobs/run");
  CHECK(request(4).body.at("data.sh") == "echo ${HOME}");
  CHECK(view.get({"main", "Namespace", "", "jobs"}).name() == "jobs");
  CHECK((request(5).verb == api::Verb::Create && request(5).subresource == "eviction"));
  CHECK_FALSE(scenario.edits.list.at(6).request(view));
  CHECK(text(6) != text(7));
  CHECK(text(8) == "patch Secret/s");
}

TEST_CASE("variants and sets overlay the file") {
  Folder folder;
  const LoadedScenario fixed =
      folder.load(everything, {.variant = "fixed", .sets = {"controllers[0].with.ratio=0.25"}});
  CHECK(variantNames(folder.path() / "s.yaml") == std::vector<std::string>{"fixed", "lean"});
  CHECK(fixed.expectedViolations.empty());
  CHECK(folder.optionsSeen().dump() == R"({"mode":"off","ratio":0.25,"retry":true,"size":1})");
  CHECK_FALSE(fixed.cases[0].scenario.faults.crashes.limit);
  CHECK(fixed.cases[0].scenario.faults.apiErrors.limit == 2U);
  CHECK(folder.load(everything, {.variant = "lean"}).expectedViolations.size() == 2);

  const Scenario set = folder.scenario(
      everything,
      {"faults.apiErrors=1,faults.crashes.controllers={widget}", "faults.lateWrites.limit=3", "expect=holds",
       R"(objects[0].metadata.labels.a\.b/c=x\,y)", "properties[0]=null,properties[1].name=007"});
  CHECK((set.faults.apiErrors.limit == 1U && set.faults.apiErrors.stores.size() == 1));
  CHECK((set.faults.crashes.limit == 1U && set.faults.crashes.controllers.size() == 1));
  CHECK(set.faults.lateWrites.limit == 3U);
  CHECK(set.objects.at(3).manifest.label("a.b/c") == "x,y");
  REQUIRE(set.properties.size() == 1);
  CHECK(set.properties[0].name == "007");
  CHECK(emptyScenario({.sets = {"faults.crashes=0"}}).cases.at(0).scenario.faults.crashes.limit == 0U);
}

TEST_CASE("a resolved scenario needs no file, and leads to each variant as the file does") {
  Folder folder;
  std::vector<std::pair<std::string, Json>> resolved;
  for (const char* variant : {"", "fixed", "lean"}) {
    resolved.emplace_back(variant, folder.load(everything, {.variant = variant}).cases.at(0).resolved);
  }
  std::filesystem::remove(folder.path() / "crd.yaml");
  for (const auto& [from, start] : resolved) {
    for (const auto& [to, end] : resolved) {
      const LoadedScenario again = loadResolvedScenario(Json::parse(start.dump()), "trace.json",
                                                        {.variant = to, .registry = &folder.registry()});
      INFO(from << " to " << to);
      CHECK(again.cases.at(0).resolved.dump() == (to.empty() ? start : end).dump());
    }
  }
}

TEST_CASE("a matrix gives one case for each combination") {
  Folder folder;
  const LoadedScenario loaded = folder.load(R"yaml(
matrix: {name: [a, b], n: [1, 2], where: "matrix.name == 'b' || matrix.n == 1"}
objects: [{kind: ConfigMap, metadata: {name: "x-${matrix.name}"}, data: {sh: "${HOME} $${matrix.n} ${"}}]
controllers: [{use: widget, with: {size: "${matrix.n}"}}]
edits: {inOrder: [{patch: "ConfigMap/x-${matrix.name}", merge: {sum: "${matrix.n + objects('ConfigMap').size()}"}}]}
properties: [{name: two, always: matrix.n == 2}]
)yaml");
  REQUIRE(loaded.cases.size() == 3);
  const ScenarioCase& last = loaded.cases[2];
  CHECK(last.label == "name=b, n=2");
  CHECK(folder.optionsSeen()["size"] == 2);
  const LoadedScenario again = loadResolvedScenario(last.resolved, "trace.json", {.registry = &folder.registry()});
  REQUIRE(again.cases.size() == 1);
  for (const Scenario* scenario : {&last.scenario, &again.cases[0].scenario}) {
    InitialView view(*scenario);
    CHECK(view.get({"main", "ConfigMap", "default", "x-b"}).at("data.sh") == "${HOME} ${matrix.n} ${");
    CHECK(scenario->edits.list.at(0).text.starts_with("patch ConfigMap/x-b"));
    CHECK(scenario->edits.list.at(0).request(view).value().body["sum"] == 3);
    CHECK(scenario->properties.at(0).query.test(view, Json::object()));
  }
}

TEST_CASE("a Go operator comes from the caller") {
  Folder folder;
  Json entrySeen;
  LoadOptions options;
  options.goOperator = [&](const Json& entry, const std::vector<api::Store>&) {
    entrySeen = entry;
    return Operator{{{.name = entry["go"].asString() + "-controller"}}};
  };
  const LoadedScenario loaded = folder.load("controllers: [{go: real, with: {any: 1}}]", options);
  CHECK(entrySeen.at("with.any") == 1);
  CHECK(loaded.cases.at(0).scenario.processes.at(0).program.controllers.at(0).name == "real");
}

TEST_CASE("the schema has the keys and the registry's options") {
  const Folder folder;
  const Json schema = scenarioSchema(folder.registry());
  CHECK(schema["additionalProperties"] == false);
  CHECK(schema.at("properties.edits.properties.budget.type") == "integer");
  const Json& rule = schema.at("properties.controllers.items.allOf.0");
  CHECK(rule.at("if.properties.use.const") == "widget");
  CHECK(rule.at("then.properties.with.properties.mode.anyOf.0.enum").dump() == R"(["on","off"])");
}

}  // namespace
}  // namespace settle::test
