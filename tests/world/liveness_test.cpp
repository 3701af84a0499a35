// Counters and clocks: fights close a cycle, and what is harmless does not.
#include "tests/world/rig.hpp"

using namespace settle;
using namespace settle::test;
using namespace std::chrono_literals;

namespace {

constexpr const char* twoWidgets = R"(
objects: [crd.yaml, {kind: Widget, metadata: {name: a}, spec: {size: 1}}, {kind: Widget, metadata: {name: b}, spec: {size: 2}}]
controllers: [{use: tested}]
)";

Result stamp(Client& client, Object widget) {
  if (Error err = client.updateStatus(widget.setAt("status.checked", client.now()))) return err;
  return requeueAfter(30s);
}

}  // namespace

TEST_CASE("A fight over a spec is a cycle, although it raises the generation") {
  const auto both = [](const Object&, EventContext&) {
    return std::vector<ObjectName>{{"default", "a"}, {"default", "b"}};
  };
  const Rig rig(
      widgets().watches("StatefulSet", both).complete(forWidget([](Client& client, const Object& widget) -> Result {
        return createOrUpdate(client, statefulSetOf(widget, "shared", 0), [&](Object& set) {
          set.setAt("spec.replicas", widget.at("spec.size"));
          return Error();
        });
      })),
      std::string(twoWidgets) + "kubernetes: {disable: [statefulset]}");
  CHECK(rig.violations() == Names{"settles"});
  const Trace trace = rig.trace("settles");
  Names writers;
  for (std::size_t index = trace.loopStart.value_or(0); index < trace.steps.size(); ++index) {
    if (!trace.steps[index].changes.empty()) writers.insert(trace.steps[index].reconciling);
  }
  CHECK(writers == Names{"a", "b"});
}

TEST_CASE("A key that polls does not starve another") {
  const Rig rig(widgets().owns("ConfigMap").complete(forWidget([](Client& client, const Object& widget) -> Result {
    return widget.name() == "a" ? requeue() : copySize(client, widget);
  })),
                std::string(twoWidgets) +
                    R"yaml(properties: [{name: served, eventuallyAlways: "exists('ConfigMap', 'b')"}])yaml");
  CHECK(rig.violations().empty());
}

TEST_CASE("A timestamp is a heartbeat if a timer writes it, and a hot loop if it wakes its writer") {
  CHECK(Rig(Builder("tested").forKind("Widget", generationChanged).complete(forWidget(stamp)), oneWidget)
            .violations()
            .empty());
  CHECK(Rig(widgets().complete(forWidget(stamp)), oneWidget).violations(noFaults) == Names{"settles"});
}

TEST_CASE("Heartbeats do not make another writer lose for ever") {
  Operator pair = Builder("beat").forKind("Widget", generationChanged).complete(forWidget(stamp));
  pair.controllers.push_back(Builder("label")
                                 .forKind("Widget", generationChanged)
                                 .complete(forWidget([](Client& client, Object widget) -> Result {
                                   return widget.label("seen") == "yes" ? Error()
                                                                        : client.update(widget.setLabel("seen", "yes"));
                                 }))
                                 .controllers.front());
  const Rig rig(
      pair,
      std::string(oneWidget) +
          R"(properties: [{name: labelled, forEach: Widget, eventuallyAlways: "self.metadata.labels.seen == 'yes'"}])");
  CHECK(rig.violations("faults.crashes=0,faults.apiErrors=0").empty());
}

TEST_CASE("Stored times keep their order") {
  const Rig rig(widgets().owns("ConfigMap").complete(forWidget([](Client& client, const Object& widget) -> Result {
    auto [config, err] = client.get("ConfigMap", nameOf(widget));
    if (err) return client.create(childOf(widget, "ConfigMap", widget.name()));
    if (config.at("data.size") != widget.at("spec.size").dump()) {
      return client.update(
          config.setAnnotation("updated", client.now()).setAt("data.size", widget.at("spec.size").dump()));
    }
    if (config.annotation("restarted") > config.annotation("updated")) return {};
    return client.update(config.setAnnotation("restarted", client.now()));
  })),
                std::string(oneWidget) + R"(
edits: {budget: 3, anyOf: [{patch: Widget/a, merge: {spec: {size: 2}}}, {patch: Widget/a, merge: {spec: {size: 1}}}]}
properties: [{name: restarted, forEach: ConfigMap, eventuallyAlways: self.metadata.annotations.restarted > self.metadata.annotations.updated}]
)");
  CHECK(rig.violations().empty());
}

TEST_CASE("A copied resourceVersion differs from every later one") {
  const Rig rig(widgets().owns("ConfigMap").complete(forWidget([](Client& client, const Object& widget) -> Result {
    return createOrUpdate(client, childOf(widget, "ConfigMap", "a"), [&](Object& config) {
      if (config.annotation("of") != widget.resourceVersion()) config.setAt("data.size", widget.at("spec.size").dump());
      config.setAnnotation("of", widget.resourceVersion());
      return Error();
    });
  })),
                std::string(oneWidget) + R"yaml(
edits: {inOrder: [{patch: Widget/a, merge: {spec: {size: 2}}}, {patch: Widget/a, merge: {spec: {size: 3}}}]}
properties:
  - {name: follows, forEach: Widget, eventuallyAlways: "object('ConfigMap', 'a').data.size == string(self.spec.size)"}
  - {name: two-behind, reachable: "objects('ConfigMap').exists(c, c.data.size == '1') && object('Widget', 'a').spec.size == 3"}
  - {name: stale-to-stale, forEach: ConfigMap, transition: "!(self.data.size == '2' && object('Widget', 'a').spec.size == 3)"}
)yaml");
  CHECK(rig.violations() == Names{"stale-to-stale"});
}

TEST_CASE("A deadline passes, but wakes nobody") {
  const auto waiting = [](bool requeues) {
    return widgets().complete(forWidget([requeues](Client& client, Object widget) -> Result {
      if (widget.at("status.since").isNull()) return client.updateStatus(widget.setAt("status.since", client.now()));
      if (!client.elapsed(widget.at("status.since").asString(), 10min))
        return requeues ? requeueAfter(10min) : Result();
      return client.updateStatus(widget.setAt("status.done", true));
    }));
  };
  const std::string yaml =
      std::string(oneWidget) + "properties: [{name: done, forEach: Widget, eventuallyAlways: self.status.done}]";
  CHECK(Rig(waiting(true), yaml).violations().empty());
  CHECK(Rig(waiting(false), yaml).violations() == Names{"done", "no-lost-wakeup"});
}

TEST_CASE("An error for ever and a finalizer for ever are found without a property") {
  const Rig failing(widgets().complete(forWidget([](Client&, const Object&) { return Error("no"); })), oneWidget);
  CHECK(failing.violations() == Names{"reconciles-succeed"});
  CHECK(failing.violations("builtins.reconciles-succeed.except={Widget/a},builtins.reconciles-succeed.reason=known")
            .empty());
  const Rig holding(widgets().complete(forWidget([](Client& client, Object widget) -> Result {
    return !widget.terminating() && widget.addFinalizer("example.io/hold") ? client.update(widget) : Error();
  })),
                    std::string(oneWidget) + "edits: {anyOf: [{delete: Widget/a}]}");
  CHECK(holding.violations() == Names{"deletes-finish"});
}

TEST_CASE("Growth without end violates settles if it needs no fault, and is inconclusive if it does") {
  const auto counting = [](const Predicate& wakes) {
    return Builder("tested").forKind("Widget", wakes).complete(forWidget([](Client& client, Object widget) -> Result {
      return client.updateStatus(widget.setAt("status.count", widget.at("status.count").asInt() + 1));
    }));
  };
  const Rig always(counting({}), oneWidget);
  CHECK(always.violations().contains("settles"));
  CHECK_THAT(always.trace("settles").cause.summary,
             Catch::Matchers::StartsWith("Writes never stop: status.count of Widget/a grows"));

  const CheckResult perCrash =
      check(Rig(counting(generationChanged),
                std::string(oneWidget) + "builtins: {no-lost-wakeup: {enabled: false, reason: counts}}")
                .load(),
            {});
  CHECK(perCrash.verdict == Verdict::Unchecked);
  CHECK(perCrash.inconclusive.find("status.count of Widget/a") != std::string::npos);

  const Rig leaking(widgets().owns("ConfigMap").complete(forWidget([](Client& client, const Object& widget) -> Result {
    Object child = childOf(widget, "ConfigMap", "");
    return client.create(child.setAt("metadata.generateName", "a-"));
  })),
                    oneWidget);
  CHECK(leaking.violations(noFaults).contains("settles"));
}
