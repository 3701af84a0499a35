// Each fault is needed for its own bug, and none condemns a correct controller.
#include "tests/world/rig.hpp"

using namespace settle;
using namespace settle::test;
using namespace std::chrono_literals;

namespace {

const std::string resized = std::string(oneWidget) + R"yaml(
edits: {anyOf: [{patch: Widget/a, merge: {spec: {size: 2}}}, {delete: ConfigMap/a}]}
properties: [{name: follows, forEach: Widget, eventuallyAlways: "object('ConfigMap', 'a').data.size == string(self.spec.size)"}]
)yaml";

std::size_t faultsIn(const Trace& trace) {
  std::size_t faults = 0;
  for (const Step& step : trace.steps) faults += step.faults;
  return faults;
}

}  // namespace

TEST_CASE("A correct controller holds") {
  const Rig rig(widgets().owns("ConfigMap").complete(forWidget(copySize)), resized);
  CHECK(rig.violations().empty());
  CHECK(rig.violations("faults.lateWrites=1,faults.outages=1").empty());
  CHECK(rig.violations("faults.staleRestarts=1").empty());
  // A new list, unlike a watch, can miss a child that was made and deleted meanwhile.
  CHECK(rig.violations("faults.staleRelists=1") == Names{"follows", "no-lost-wakeup"});
  CHECK(rig.violations("controllers[0].replicas=2,faults.leaseLosses=1,edits.budget=1").empty());
  CHECK(rig.violations("builtins.faults-leave-no-trace.enabled=true,builtins.nothing-outlives-its-owner.enabled=true")
            .empty());
}

TEST_CASE("Nothing wakes a controller that does not watch") {
  const Rig rig(widgets().complete(forWidget(copySize)), resized);
  CHECK(rig.violations(noFaults) == Names{"follows", "no-lost-wakeup"});
  CHECK(faultsIn(rig.trace("no-lost-wakeup")) == 0);
}

TEST_CASE("A crash or an error between two writes loses the second") {
  const Rig rig(
      widgets().owns("ConfigMap").complete(forWidget([](Client& client, const Object& widget) -> Result {
        if (Error err = client.create(childOf(widget, "ConfigMap", "first"))) return ignoreAlreadyExists(err);
        return client.create(childOf(widget, "ConfigMap", "second"));
      })),
      std::string(oneWidget) + R"(properties: [{name: both, eventuallyAlways: "objects('ConfigMap').size() == 2"}])");
  CHECK(rig.violations("faults.apiErrors=0") == Names{"both"});
  CHECK(rig.violations("faults.crashes=0") == Names{"both"});
  CHECK(rig.violations("faults.crashes=0,faults.apiErrors=0").empty());
  CHECK(rig.violations("faults.crashes=0,faults.apiErrors.kinds={Secret}").empty());
  CHECK(rig.violations("builtins.faults-leave-no-trace.enabled=true") == Names{"both", "faults-leave-no-trace"});
  CHECK(faultsIn(rig.trace("both")) == 1);
}

TEST_CASE("A lagging cache hides the controller's own create") {
  const auto once = [](bool live) {
    return widgets().owns("ConfigMap").complete(forWidget([live](Client& client, Object widget) -> Result {
      const auto [all, err] = (live ? client.live() : client).list("ConfigMap", widget.ns());
      if (err || !all.empty()) return err;
      Object child = childOf(widget, "ConfigMap", "");
      if (Error failed = client.create(child.setAt("metadata.generateName", "a-"))) return failed;
      return client.patch(widget, Json::parse(R"({"metadata": {"labels": {"made": "yes"}}})"));
    }));
  };
  const std::string yaml =
      std::string(oneWidget) + R"(properties: [{name: one, always: "objects('ConfigMap').size() <= 1"}])";
  const char* lagAlone = "faults.crashes=0,faults.apiErrors=0";
  CHECK(Rig(once(false), yaml).violations(lagAlone) == Names{"one"});
  CHECK(Rig(once(false), yaml).violations(noFaults).empty());
  CHECK(Rig(once(true), yaml).violations().empty());
}

TEST_CASE("A version stays stale after A to B to A") {
  const Rig rig(widgets().complete(forWidget([](Client& client, Object widget) -> Result {
    if (widget.at("status.seen") == true) return {};
    const Error err = client.updateStatus(widget.setAt("status.seen", true));
    return err.isConflict() ? client.create(Object("ConfigMap", "default", "conflict")) : err;
  })),
                std::string(oneWidget) + R"yaml(
edits:
  inOrder:
    - {patch: Widget/a, merge: {metadata: {labels: {x: b}}}}
    - {patch: Widget/a, merge: {metadata: {labels: null}}}
past:
  edits: {initial: 0, on: Widget, next: "past.edits + (request.actor == 'user' ? 1 : 0)"}
properties:
  - {name: no-late-conflict, forEach: ConfigMap, verbs: [create], transition: "past.edits < 2"}
)yaml");
  CHECK(rig.violations(noFaults).contains("no-late-conflict"));
}

TEST_CASE("Only a late write overtakes its successor") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    return client.patch(Object("Cell", "", "size"), Json::object({{"value", widget.at("spec.size")}}));
  })),
                std::string(oneWidget) + R"(
stores: {outside: {kinds: [Cell], objects: [{kind: Cell, metadata: {name: size}, value: 0}]}}
edits: {anyOf: [{patch: Widget/a, merge: {spec: {size: 2}}}]}
properties: [{name: rises, forEach: Cell, transition: self.value >= oldSelf.value}]
)");
  CHECK(rig.violations().empty());
  CHECK(rig.violations("faults.lateWrites=1").contains("rises"));
  CHECK(rig.violations("faults.lateWrites=1,faults.crashes=0").empty());
  CHECK(rig.violations("faults.staleRestarts=1") == Names{"rises"});
  CHECK(rig.violations("faults.staleRelists=1") == Names{"rises"});
  CHECK(rig.violations("controllers[0].replicas=2").empty());
  CHECK(rig.violations("controllers[0].replicas=2,faults.leaseLosses=1").contains("rises"));
}

TEST_CASE("Memory outlives a reconcile but not a crash") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object&) -> Result {
    if (client.recall("sent").asBool()) return {};
    client.remember("sent", true);
    return client.patch(Object("Cell", "", "mail"), Json::object({{"value", 1}}));
  })),
                std::string(oneWidget) + R"(
stores: {outside: {kinds: [Cell], identicalWrites: changeVersion, objects: [{kind: Cell, metadata: {name: mail}, value: 0}]}}
edits: {anyOf: [{patch: Widget/a, merge: {spec: {size: 2}}}]}
properties: [{name: once, forEach: Cell, transition: oldSelf.value == 0}]
)");
  CHECK(rig.violations("faults.crashes=0").empty());
  CHECK(rig.violations("faults.crashes=1") == Names{"once"});
}

TEST_CASE("A recreated owner has a new uid, and the collector takes its time") {
  const std::string yaml = std::string(oneWidget) + R"(
edits: {inOrder: [{delete: Widget/a}, {create: {kind: Widget, metadata: {name: a}, spec: {size: 2}}}]}
properties:
  - {name: own-child, forEach: ConfigMap, transition: "self.metadata.ownerReferences[0].uid == object('Widget', 'a').metadata.uid"}
)";
  const Rig rig(widgets().owns("ConfigMap").complete(forWidget(copySize)), yaml);
  CHECK(rig.violations(noFaults) == Names{"own-child"});
}

TEST_CASE("What a controller makes without an owner outlives it") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object&) -> Result {
    return ignoreAlreadyExists(client.create(Object("ConfigMap", "default", "loose")));
  })),
                std::string(oneWidget) + "edits: {anyOf: [{delete: Widget/a}]}");
  CHECK(rig.violations().empty());
  CHECK(rig.violations("builtins.nothing-outlives-its-owner.enabled=true") == Names{"nothing-outlives-its-owner"});
}
