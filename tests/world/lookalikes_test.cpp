// A search merges states that differ only in which pod has which generated name. Rig::violations compares it with one
// that does not, and replays each trace.
#include <fmt/core.h>

#include <random>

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
    always: objects('Pod').filter(p, p.metadata.name != self.metadata.name).map(p, p.spec).size() < 3)yaml");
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
      "objects('Pod').all(q, p.metadata['uid'] <= q.metadata['uid'])", "p.?metadata.?name.orValue('').endsWith('b')");
  CAPTURE(isFirst);
  const std::string alone = "objects('Pod').size() == 2 && objects('Pod').filter(p, " + runs + ").size() == 1";
  const Rig rig(idle(), withPair() + fmt::format(R"yaml(
properties:
  - {{name: first, reachable: "{0} && objects('Pod').exists(p, {1} && {2})"}}
  - {{name: second, reachable: "{0} && objects('Pod').exists(p, {1} && !({2}))"}})yaml",
                                                 alone, runs, isFirst));
  CHECK(rig.violations(noFaults).empty());
}

TEST_CASE("A scenario that tells pods apart in another way finds either one ahead") {
  const std::string name =
      check(Rig(idle(), withPair() + "properties: [{name: none, always: \"objects('Pod').size() == 0\"}]").load(), {})
          .properties.at(0)
          .trace.value_or(Trace{})
          .steps.back()
          .changes.at(0)
          .key.name;
  const std::string other = name.substr(0, name.size() - 1) + "c";
  const std::string alone = "objects('Pod').filter(p, p.status.phase == 'Running').size() == 1";
  const auto both = [](const std::string& first, const std::string& second) {
    return fmt::format("properties: [{{name: first, {}}}, {{name: second, {}}}]\n", first, second);
  };
  const auto runsAlone = [&](const std::string& pod) {
    return fmt::format(
        "reachable: \"{} && objects('Pod').size() == 2 && object('Pod', '{}').status.phase == 'Running'\"", alone, pod);
  };
  const auto startsFirst = [&](const std::string& letter) {
    return fmt::format(
        "forEach: Pod, transition: \"!({} && objects('Pod').size() == 2 && self.status.phase == 'Running' && "
        "self.metadata.name.endsWith('{}'))\"",
        alone, letter);
  };
  const std::map<std::string, std::pair<std::string, Names>> ways{
      {"a name from a trace", {both(runsAlone(name), runsAlone(other)), {}}},
      {"a transition", {both(startsFirst("b"), startsFirst("c")), {"first", "second"}}},
      {"readiness",
       {"kubernetes: {ready: \"self.metadata.name.endsWith('b')\"}\n"
        "properties: [{name: one, eventuallyAlways: \"object('ReplicaSet', 'web').status.readyReplicas == 1\"}]",
        {}}},
      {"a memory",
       {"past: {bound: {initial: null, on: Pod, next: \"past.bound == null && has(self.spec.nodeName) ? self.metadata "
        ": past.bound\"}}\n"
        "properties: [{name: one, always: \"past.bound == null || has(object('Pod', "
        "past.bound.name).spec.nodeName)\"}]",
        {}}},
      {"an actor",
       {"actors: [{name: note, forEach: Pod, when: has(self.spec.nodeName), create: {kind: ConfigMap, metadata: {name: "
        "\"${self.metadata.name}\"}}}]\n"
        "properties: [{name: one, forEach: ConfigMap, always: \"has(object('Pod', "
        "self.metadata.name).spec.nodeName)\"}]",
        {}}}};
  for (const auto& [way, expectation] : ways) {
    CAPTURE(way);
    CHECK(Rig(idle(), withPair() + expectation.first).violations(noFaults) == expectation.second);
  }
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
  }
}

TEST_CASE("Pods that are replaced for ever are told with their own names, and each gets its turn") {
  const Rig rig(idle(), withPair() + R"yaml(
actors:
  - {name: down, forEach: ReplicaSet, when: "self.?status.?readyReplicas.orValue(0) == 2", patch: self, merge: {spec: {replicas: 1}}}
  - {name: up, forEach: ReplicaSet, when: "objects('Pod').size() == 1", patch: self, merge: {spec: {replicas: 2}}}
properties:
  - {name: one-runs, eventuallyAlways: "objects('Pod').exists(p, p.status.phase == 'Running')"})yaml");
  CHECK(rig.violations(noFaults) == Names{"settles"});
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
