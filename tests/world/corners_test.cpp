// Where keeping the states few could hide a bug, or show one that is not there.
#include "tests/world/rig.hpp"

using namespace settle;
using namespace settle::test;
using namespace std::chrono_literals;

namespace {

std::string withWidget(const char* more) { return std::string(oneWidget) + more; }

Builder specChanges(const char* name) { return Builder(name).forKind("Widget", generationChanged); }

Error beat(Client& client, Object widget) { return client.updateStatus(widget.setAt("status.checked", client.now())); }

constexpr const char* labelled =
    R"yaml(properties: [{name: labelled, forEach: Widget, eventuallyAlways: "self.metadata.labels.seen == 'yes'"}])yaml";

}  // namespace

TEST_CASE("A Conflict with a reconcile's own heartbeat is no bad luck") {
  const Rig rig(specChanges("tested").complete(forWidget([](Client& client, Object widget) -> Result {
    if (Error err = client.phase(beat, widget)) return err;
    return widget.label("seen") == "yes" ? Error() : client.update(widget.setLabel("seen", "yes"));
  })),
                withWidget(labelled));
  CHECK(rig.violations(noFaults) == Names{"labelled", "reconciles-succeed"});
}

TEST_CASE("Nor is a Conflict of a remembered copy that heartbeats have made stale") {
  const Operator beating = specChanges("beat").complete(forWidget([](Client& client, const Object& widget) -> Result {
    const Error err = beat(client, widget);
    return err ? Result(err) : requeueAfter(30s);
  }));
  const Operator labelling =
      specChanges("label").complete(forWidget([](Client& client, const Object& widget) -> Result {
        if (widget.at("status").isNull()) return requeue();
        if (client.recall("copy").isNull()) client.remember("copy", widget);
        return widget.label("seen") == "yes" ? Error()
                                             : client.update(Object(client.recall("copy")).setLabel("seen", "yes"));
      }));
  CHECK(Rig(together(beating, labelling), withWidget(labelled)).violations(noFaults) ==
        Names{"labelled", "reconciles-succeed"});
}

TEST_CASE("One now is one time, inside a phase and after it") {
  const Rig rig(widgets().complete(forWidget([](Client& client, Object widget) -> Result {
    if (!widget.at("status.at").isNull()) return {};
    const std::string now = client.now();
    if (Error err = createIfMissing(client, childOf(widget, "ConfigMap", "a").setAnnotation("at", now))) return err;
    return client.updateStatus(widget.setAt("status.at", now));
  })),
                withWidget(R"yaml(
properties: [{name: same, forEach: Widget, eventuallyAlways: "self.status.at == object('ConfigMap', 'a').metadata.annotations.at"}])yaml"));
  CHECK(rig.violations(noFaults).empty());
}

TEST_CASE("A short deadline may have passed before anyone asks") {
  const Rig rig(
      widgets().complete(forWidget([](Client& client, Object widget) -> Result {
        const std::string since = widget.at("status.since").asString();
        if (since.empty()) return client.updateStatus(widget.setAt("status.since", client.now()));
        if (widget.at("status.late").isBool()) return {};
        return client.updateStatus(widget.setAt("status.late", client.elapsed(since, 10s)));
      })),
      withWidget(
          R"yaml(properties: [{name: in-time, forEach: Widget, always: "!self.?status.?late.orValue(false)"}])yaml"));
  CHECK(rig.violations(noFaults) == Names{"in-time"});
}

TEST_CASE("An object that is made again starts at generation 1, also where controllers raise it") {
  const Rig rig(widgets().complete(forWidget([](Client& client, Object widget) -> Result {
    if (widget.generation() != 1) return {};
    return client.update(widget.setAt("spec.defaulted", true));
  })),
                withWidget(R"yaml(
edits: {inOrder: [{delete: Widget/a}, {create: {kind: Widget, metadata: {name: a}, spec: {size: 2}}}]}
properties: [{name: defaulted, forEach: Widget, eventuallyAlways: self.spec.defaulted}])yaml"));
  CHECK(rig.violations().empty());
}

TEST_CASE("A lagging watch reports each owner that an object has had") {
  const Rig rig(widgets().owns("ConfigMap").complete(forWidget([](Client& client, const Object& widget) -> Result {
    return createOrUpdate(client, Object("ConfigMap", "default", "a"), [&](Object& config) {
      config.setController(widget);
      return Error();
    });
  })),
                withWidget(R"yaml(
edits:
  anyOf:
    - {create: {kind: ConfigMap, metadata: {name: a}}}
    - {delete: ConfigMap/a}
    - {patch: ConfigMap/a, merge: {metadata: {ownerReferences: null}}}
)yaml"));
  CHECK(rig.violations().empty());
}

TEST_CASE("Faults leave no trace in the order of generated names") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    Error failure;
    for (const char* role : {"first", "second"}) {
      const auto [found, err] = client.live().list("ConfigMap", "default", std::string("role=") + role);
      const Object made = generatedChildOf(widget, "ConfigMap", "a-").setLabel("role", role);
      if (const Error error = err || !found.empty() ? err : client.create(made)) failure = error;
    }
    return failure;
  })),
                withWidget("builtins: {faults-leave-no-trace: {enabled: true}}"));
  CHECK(rig.violations().empty());
}

TEST_CASE("A trace replays in which an API server lags on a kind that is only read later") {
  const Rig rig(widgets().complete(forWidget([](Client& client, Object widget) -> Result {
    if (widget.at("status").isNull()) {
      if (Error err = ignoreAlreadyExists(client.create(childOf(widget, "ConfigMap", "a")))) return err;
      return client.updateStatus(widget.setAt("status.lost", false));
    }
    return client.get("ConfigMap", nameOf(widget)).error ? client.updateStatus(widget.setAt("status.lost", true))
                                                         : Error();
  })),
                withWidget(R"yaml(
faults: {staleRestarts: 1}
properties: [{name: kept, forEach: Widget, always: "!self.?status.?lost.orValue(false)"}])yaml"));
  CHECK(rig.violations(noFaults) == Names{"kept"});
}

TEST_CASE("A trace replays although a read that it lists needs no step in that run") {
  for (const char* kind : {"ConfigMap", "Widget"}) {
    const Rig rig(widgets().complete(forWidget([kind](Client& client, const Object& widget) -> Result {
      const bool failed = static_cast<bool>(ignoreNotFound(client.live().get(kind, nameOf(widget)).error));
      return failed ? Error() : copySize(client, widget);
    })),
                  withWidget("edits: {anyOf: [{delete: Widget/a}]}"));
    CHECK(rig.violations() == Names{"no-lost-wakeup"});
  }
}

TEST_CASE("So many caches that a write could go too many ways are refused, unless their lags are counted") {
  std::string controllers;
  for (int number = 0; number < 17; ++number) controllers += "{use: tested, name: c" + std::to_string(number) + "}, ";
  const Rig rig(widgets().complete(forWidget(copySize)), "objects: [crd.yaml]\ncontrollers: [" + controllers + "]");
  CHECK_THROWS_WITH(check(rig.load(), {}), Catch::Matchers::EndsWith("set faults.cacheLag to a number"));
  CHECK(check(rig.load("faults.cacheLag=1,limits.states=10"), {}).states == 10);
}

TEST_CASE("A replay makes a read where the trace has it, although an earlier one needs no step") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    std::ignore = client.get("ConfigMap", {widget.ns(), "fixed"});
    const bool found = !client.live().get("ConfigMap", {widget.ns(), "late"}).error;
    return found ? client.remove(widget) : Error();
  })),
                std::string(oneWidget) + R"yaml(
edits:
  inOrder:
    - {patch: Widget/a, merge: {spec: {size: 2}}}
    - {create: {kind: ConfigMap, metadata: {name: late}}}
properties: [{name: stays, always: "exists('Widget', 'a')"}])yaml");
  const Scenario scenario = rig.load();
  const Script script{
      .property = "stays",
      .steps = {{"tested", "start"},
                {"tested", "reconcile", "a"},
                {.actor = "user", .action = scenario.edits.list[0].text, .object = "Widget/a", .lagging = {"tested"}},
                {"tested", "get", "Widget/a"},
                {"tested", "get", "ConfigMap/fixed"},
                {"tested", "catch up", "Widget"},
                {"user", scenario.edits.list[1].text, "ConfigMap/late"},
                {"tested", "get", "ConfigMap/late"},
                {"tested", "delete", "Widget/a"}}};
  CHECK(replay(scenario, script).ending == Replay::Ending::Reproduced);
}

TEST_CASE("Growth replays although a fair run that began anew would end it") {
  // `close` has always waited longer than `stop`, and takes its work away.
  const Rig rig(widgets().complete(onlyLook), R"yaml(
objects: [{kind: ConfigMap, metadata: {name: c}, data: {door: closed, text: a, side: a}}]
actors:
  - {name: stop, forEach: ConfigMap, when: "self.data.door == 'open'", delete: self}
  - name: grow
    forEach: ConfigMap
    when: self.data.door == 'closed'
    patch: self
    merge: {data: {door: open, text: "${self.data.text + 'a'}"}}
  - name: close
    forEach: ConfigMap
    patch: self
    merge: {data: {door: closed, side: "${self.data.side == 'a' ? 'b' : 'a'}"}})yaml");
  const Trace trace = rig.trace("settles");
  REQUIRE(trace.cause.summary.ends_with("grows without end."));
  CHECK(replay(rig.load(), scriptOf(trace)).ending == Replay::Ending::Reproduced);
}
