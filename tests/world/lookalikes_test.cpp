// A search merges states that differ only in which pod has which generated name. Rig::violations compares it with one
// that does not, and replays each trace.
#include <fmt/core.h>

#include <random>

#include "model/objects/standin.hpp"
#include "tests/world/rig.hpp"

using namespace settle;
using namespace settle::test;

namespace {

std::string podTemplateOf(const std::string& name, const std::string& metadata = "", const std::string& spec = "") {
  return fmt::format(
      "template: {{metadata: {{labels: {{app: {}}}, {}}}, spec: {{containers: [{{name: c, image: a}}], {}}}}}", name,
      metadata, spec);
}

std::string setOf(const std::string& kind, const std::string& name, unsigned replicas, const std::string& podTemplate) {
  return fmt::format(
      "  - {{kind: {0}, metadata: {{name: {1}}}, spec: {{replicas: {2}, selector: {{matchLabels: {{app: {1}}}}}, "
      "{3}}}}}\n",
      kind, name, replicas, podTemplate);
}

/// A scenario whose list of objects is still open.
std::string withPair() {
  return "controllers: [{use: tested}]\nobjects:\n  - crd.yaml\n  - {kind: Widget, metadata: {name: a}, spec: {size: "
         "1}}\n" +
         setOf("ReplicaSet", "web", 2, podTemplateOf("web"));
}

Operator idle() {
  return widgets().complete([](Client&, const ObjectName&) { return Result(); });
}

/// Whether the search has as many states as it has when an exception by name makes the pods of `web` and `j` keep
/// theirs.
bool keepsNames(const Operator& tested, const std::string& yaml) {
  const Rig rig(tested, yaml);
  Scenario scenario = rig.load(noFaults);
  const std::uint64_t states = check(scenario, {.all = true}).states;
  for (const char* prefix : {"web-", "j-"}) {
    const StandIn suffix{StandIn::Type::NameSuffix, StandIn::familyOf(StandIn::Type::NameSuffix, prefix), 9};
    scenario.builtins.front().except.push_back({api::mainStore, "Pod", "default", prefix + suffix.text()});
  }
  return check(scenario, {.all = true}).states == states;
}

/// "0" or "1" if only that one of two pods runs.
std::string onlyRunning(std::span<const Json> pods) {
  const auto runs = [&](std::size_t index) { return pods[index].at("status.phase") == "Running"; };
  return pods.size() != 2 || runs(0) == runs(1) ? "" : runs(0) ? "0" : "1";
}

/// Each of these is violated if the Widget's `status.ahead` can be that number.
constexpr const char* neitherAhead = R"yaml(
properties:
  - {name: first, forEach: Widget, always: "self.?status.?ahead.orValue('') != '0'"}
  - {name: second, forEach: Widget, always: "self.?status.?ahead.orValue('') != '1'"}
builtins: {no-lost-wakeup: {enabled: false, reason: It looks once.}}
)yaml";

std::string generatedScenario(std::mt19937& random) {
  const auto oneOf = [&](const std::vector<std::string>& all) { return all[random() % all.size()]; };
  const std::string kind = oneOf({"ReplicaSet", "ReplicaSet", "Deployment"});
  const std::string repels =
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
      "[{topologyKey: host, labelSelector: {matchLabels: {app: web}}}]}}";
  std::string yaml = "controllers: [{use: tested}]\nobjects:\n  - crd.yaml\n";
  yaml += setOf(kind, "web", kind == "Deployment" ? 2 : 2 + (random() % 2),
                podTemplateOf("web", oneOf({"", "", "finalizers: [example.com/held]"}), oneOf({"", repels})));
  const std::string nodes =
      "  - {kind: Node, metadata: {name: m, labels: {host: m}}}\n  - {kind: Node, metadata: {name: o, labels: {host: "
      "o}}}\n";
  const std::string job =
      "  - {kind: Job, metadata: {name: j}, spec: {" + podTemplateOf("j", "", "restartPolicy: Never") + "}}\n";
  const std::string loosePod =
      "  - {kind: Pod, metadata: {name: loose, labels: {app: web}}, spec: {containers: [{name: c, image: a}]}}\n";
  const std::string beside = oneOf({"", nodes, nodes, loosePod, job});
  yaml += beside + "edits:\n  anyOf:\n    - ";
  std::vector<std::string> edits{
      "{delete: " + kind + "/web, propagation: " + oneOf({"Background", "Foreground", "Orphan"}) + "}",
      "{patch: " + kind + "/web, merge: {spec: {replicas: " + oneOf({"0", "1"}) + "}}}",
      "{patch: " + kind + "/web, strategic: {spec: {template: {spec: {containers: [{name: c, image: b}]}}}}}"};
  if (beside == nodes) edits.emplace_back("{delete: Node/m}");
  yaml += oneOf(edits) + "\nstart: " + oneOf({"immediately", "settled"}) + "\n";
  yaml +=
      oneOf({"", "", "kubernetes: {ready: \"self.spec.containers[0].image == 'a' && self.spec.nodeName != 'o'\"}\n"});
  const auto count = [&] {
    return fmt::format("objects('Pod').filter(p, {}).size() {} {}",
                       oneOf({"true", "has(p.spec.nodeName)", "p.status.phase == 'Running'",
                              "has(p.metadata.deletionTimestamp)", "p.?spec.?nodeName.orValue('') == 'm'"}),
                       oneOf({"==", "!=", "<="}), random() % 4);
  };
  yaml += "properties:\n";
  unsigned number = 0;
  for (const char* form : {"always", "always", "eventuallyAlways", "reachable", "forEach: Pod, transition"})
    yaml += fmt::format("  - {{name: p{}, {}: \"{} || {}\"}}\n", ++number, form, count(), count());
  return yaml;
}

}  // namespace

TEST_CASE("States do not differ in which pod has which generated name") {
  const Rig rig(idle(), R"yaml(
actors:
  - name: maker
    when: objects('Pod').size() < 3
    create: {kind: Pod, metadata: {generateName: p-}, spec: {containers: [{name: c, image: a}]}}
properties:
  - name: counted
    forEach: Pod
    always: objects('Pod').filter(p, p.spec.containers[0].name == self.spec.containers[0].name).map(p, p.spec).size() <= 3)yaml");
  // Each of up to three pods is waiting, bound or running.
  CHECK(check(rig.load(), {.reduce = false}).states == 1 + 3 + 9 + 27);
  CHECK(check(rig.load(), {}).states == 1 + 3 + 6 + 10);
}

TEST_CASE("An expression that tells pods apart finds either one ahead") {
  const std::string runs = "p.status.phase == 'Running'";
  const std::string isFirst = GENERATE(
      "p == objects('Pod')[0]", "objects('Pod').exists(i, q, i == 0 && p == q)",
      "cel.bind(all, objects('Pod'), all[0] == p)", "objects('Pod').map(q, q == p) == [true, false]",
      "objects('Pod').all(q, p.metadata.name <= q.metadata.name)",
      "objects('Pod').all(q, p.metadata['uid'] <= q.metadata['uid'])", "p.?metadata.?name.orValue('').endsWith('b')",
      "['name'].exists(k, p.metadata[k].endsWith('b'))", "p.metadata.exists(k, v, k == 'name' && v.endsWith('b'))",
      "'%s'.format([p.metadata]).contains('qbbb')", "p.metadata.name == 'web-9qbb' + 'b'");
  CAPTURE(isFirst);
  const std::string alone = "objects('Pod').size() == 2 && objects('Pod').filter(p, " + runs + ").size() == 1";
  const Rig rig(idle(), withPair() + fmt::format(R"yaml(
properties:
  - {{name: first, reachable: "{0} && objects('Pod').exists(p, {1} && {2})"}}
  - {{name: second, reachable: "{0} && objects('Pod').exists(p, {1} && !({2}))"}})yaml",
                                                 alone, runs, isFirst));
  CHECK(rig.violations(noFaults).empty());
}

TEST_CASE("A name that is copied from a trace finds its pod ahead") {
  const Rig first(idle(), withPair() + "properties: [{name: none, always: \"objects('Pod').size() == 0\"}]");
  std::string name = first.trace("none").steps.back().changes.at(0).key.name;
  name.back() = GENERATE('b', 'c');
  const Rig rig(idle(), withPair() + fmt::format(R"yaml(
properties:
  - name: ahead
    reachable: >-
      objects('Pod').exists(p, p.status.phase == 'Pending') && object('Pod', '{}').status.phase == 'Running')yaml",
                                                 name));
  CHECK(rig.violations(noFaults).empty());
}

TEST_CASE("Pods keep their names in a scenario that could tell them apart") {
  REQUIRE(!keepsNames(idle(), withPair()));
  const std::string addition =
      GENERATE(R"(properties: [{name: p, forEach: Pod, transition: "self.metadata.name > 'a'"}])",
               R"(properties: [{name: p, forEach: Pod, always: "self.status.size() > 0"}])",
               R"(properties: [{name: p, always: "exists('Pod', 'web-9qbb' + 'z') == false"}])",
               R"(kubernetes: {ready: "self.metadata.name > 'a'"})",
               R"(kubernetes: {failed: "self.status.podIP == '10.0.0.1'"})",
               R"(past: {seen: {initial: false, on: Pod, next: "false"}})",
               R"(actors: [{name: a, forEach: Pod, when: "false", delete: self}])",
               R"(actors: [{name: a, patch: "Pod/web-9qbb${'c'}", merge: {metadata: {labels: {a: b}}}}])",
               R"(edits: {anyOf: [{delete: "Pod/web-9qbb${'c'}"}]})",
               "edits: {anyOf: [{create: {kind: ConfigMap, metadata: {generateName: web-}}}]}",
               "builtins: {faults-leave-no-trace: {enabled: true}}",
               "  - {kind: Service, metadata: {name: s}, spec: {selector: {app: x}, ports: [{port: 80}]}}\n"
               "kubernetes: {details: [endpoints]}");
  CAPTURE(addition);
  CHECK(keepsNames(idle(), withPair() + addition));
}

TEST_CASE("A Job counts each of its pods once") {
  const std::string yaml = "objects:\n  - {kind: Job, metadata: {name: j}, spec: {completions: 2, parallelism: 2, " +
                           podTemplateOf("j", "", "restartPolicy: Never") + R"yaml(}}
properties: [{name: done, forEach: Job, eventuallyAlways: "self.status.succeeded == 2 && objects('Pod').size() == 2"}])yaml";
  CHECK(Rig(idle(), yaml).violations(noFaults).empty());
  CHECK(keepsNames(idle(), yaml));
}

TEST_CASE("Pods keep their names if a controller makes one, or a webhook sees one") {
  const Operator maker = widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    return client.create(generatedChildOf(widget, "Pod", "own-").set("spec", podOf(widget, "")["spec"]));
  }));
  CHECK(keepsNames(maker, withPair() + "builtins: {no-lost-wakeup: {enabled: false, reason: It acts once.}}"));

  Operator hooked = idle();
  hooked.admission = {.validate = [](const auto&...) { return std::nullopt; }, .seesPods = GENERATE(false, true)};
  CHECK(keepsNames(hooked, withPair()) == hooked.admission.seesPods);
}

TEST_CASE("A controller that looks at pods finds either one ahead") {
  const auto reports = [](const std::function<std::string(Client&)>& look) {
    return forWidget([=](Client& client, const Object& widget) -> Result {
      const std::string ahead = look(client);
      return ahead.empty() ? Error() : client.patchStatus(widget, Json().setAt("status.ahead", ahead));
    });
  };
  const auto among = [](const std::vector<Object>& pods) {
    return onlyRunning(std::vector<Json>(pods.begin(), pods.end()));
  };
  const auto recalled = reports([](Client& client) { return client.recall("ahead").asString(); });
  const std::map<std::string, Operator> ways{
      {"live",
       widgets().complete(reports([&](Client& client) { return among(client.live().list("Pod", "default").value); }))},
      {"cached",
       widgets().complete(reports([&](Client& client) { return among(client.list("Pod", "default").value); }))},
      {"a handler's list",
       widgets()
           .handles("Widget",
                    [](const Event&, EventContext& context) {
                      context.remember(
                          "ahead",
                          onlyRunning(
                              context.read({.verb = api::Verb::List, .key = {.kind = "Pod"}}).body["items"].items()));
                    })
           .complete(recalled)},
      {"events", widgets()
                     .handles("Pod",
                              [](const Event& event, EventContext& context) {
                                if (event.object.at("status.phase") == "Running" && context.recall("ahead").isNull())
                                  context.remember("ahead", event.object.name().ends_with('b') ? "0" : "1");
                              })
                     .complete(recalled)}};
  for (const auto& [way, tested] : ways) {
    CAPTURE(way);
    CHECK(Rig(tested, withPair() + neitherAhead).violations(noFaults) == Names{"first", "second"});
    CHECK(keepsNames(tested, withPair() + neitherAhead));
  }
}

TEST_CASE("Pods keep their names if they are written to for ever") {
  const std::string yaml = withPair() + R"yaml(
actors:
  - {name: down, forEach: ReplicaSet, when: "self.?status.?readyReplicas.orValue(0) == 2", patch: self, merge: {spec: {replicas: 1}}}
  - {name: up, forEach: ReplicaSet, when: "objects('Pod').size() == 1", patch: self, merge: {spec: {replicas: 2}}}
properties:
  - {name: one-runs, eventuallyAlways: "objects('Pod').exists(p, p.status.phase == 'Running')"}
)yaml";
  CHECK(Rig(idle(), yaml).violations(noFaults) == Names{"settles"});
  CHECK(keepsNames(idle(), yaml + "builtins: {settles: {enabled: false, reason: They fight by design.}}"));

  // The search by departures meets the loop first.
  const Scenario cut = Rig(idle(), yaml).load("limits.states=60");
  const CheckResult result = check(cut, {.only = "settles"});
  REQUIRE(result.verdict == Verdict::Violated);
  CHECK(replay(cut, scriptOf(result.properties.at(0).trace.value_or(Trace{}))).ending == Replay::Ending::Reproduced);
}

TEST_CASE("A pod that never goes is named as the trace names it") {
  const std::string nodes = "  - {kind: Node, metadata: {name: m}}\n  - {kind: Node, metadata: {name: o}}\n";
  const std::string down = GENERATE("m", "o");
  const Rig rig(idle(), withPair() + nodes +
                            fmt::format(R"yaml(
edits:
  inOrder:
    - patch: Node/{}
      subresource: status
      merge: {{status: {{conditions: [{{type: Ready, status: "False"}}]}}}}
      when: objects('Pod').size() == 2 && objects('Pod').exists_one(p, p.spec.nodeName == 'm' && p.status.phase == 'Running')
    - {{delete: ReplicaSet/web}})yaml",
                                        down));
  const Trace trace = rig.trace("deletes-finish", noFaults);
  std::set<std::string> left;
  for (const Step& step : trace.steps) {
    for (const Step::Change& change : step.changes) {
      if (change.key.kind == "Pod" && change.after) left.insert("Pod/" + change.key.name);
      if (!change.after) left.erase("Pod/" + change.key.name);
    }
  }
  CHECK(left == Names{trace.cause.object});
}

TEST_CASE("Generated workloads get the same verdicts with their pods merged") {
  unsigned merged = 0;
  unsigned violated = 0;
  constexpr unsigned count = 20;
  for (unsigned seed = 0; seed < count; ++seed) {
    std::mt19937 random(seed);
    const std::string yaml = generatedScenario(random);
    CAPTURE(seed, yaml);
    const Rig rig(idle(), yaml);
    violated += rig.violations(noFaults).empty() ? 0 : 1;
    const Scenario scenario = rig.load(noFaults);
    merged +=
        3 * check(scenario, {.all = true}).states < 2 * check(scenario, {.all = true, .reduce = false}).states ? 1 : 0;
  }
  CHECK(merged > count / 3);
  CHECK(violated > count / 3);
}
