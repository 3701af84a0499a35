// A search keeps only the fields that a controller looks at. Rig::violations compares it with one that keeps all.
#include "model/objects/standin.hpp"
#include "model/world/dice.hpp"
#include "tests/world/rig.hpp"

using namespace settle;
using namespace settle::test;
using namespace std::chrono_literals;

namespace {

constexpr const char* widgetAndConfig = R"yaml(
objects:
  - crd.yaml
  - {kind: Widget, metadata: {name: a}, spec: {size: 1, colour: red}}
  - {kind: ConfigMap, metadata: {name: a}, data: {kept: same}}
controllers: [{use: tested}]
)yaml";

constexpr const char* editsOfConfig = R"yaml(
edits:
  inOrder:
    - {patch: ConfigMap/a, merge: {data: {extra: one}}}
    - {patch: ConfigMap/a, merge: {data: {extra: two}}}
)yaml";

Builder watchingConfigs() {
  return widgets().watches("ConfigMap",
                           [](const Object& config, EventContext&) { return std::vector{nameOf(config)}; });
}

}  // namespace

TEST_CASE("Every way of looking at a field counts") {
  const Json plain = Json::object({{"kept", "same"}});
  const std::map<std::string, std::function<bool(const Json&)>> seesExtra{
      {"a path", [](const Json& data) { return !data.at("extra").isNull(); }},
      {"contains", [](const Json& data) { return data.contains("extra"); }},
      {"size", [](const Json& data) { return data.size() != 1; }},
      {"members", [](const Json& data) { return data.members().front().first != "kept"; }},
      {"equality", [&](const Json& data) { return data != plain; }},
      {"equality within a list", [&](const Json& data) { return Json::array({plain}) != Json::array({data}); }},
      {"a hash", [&](const Json& data) { return data.hash() != plain.hash(); }},
      {"a stable hash", [&](const Json& data) { return stableHash(data) != stableHash(plain); }},
      {"its text", [&](const Json& data) { return data.dump() != plain.dump(); }},
      {"an edit", [](Json data) { return !data.edit("extra").isNull(); }},
  };
  for (const auto& [way, sees] : seesExtra) {
    CAPTURE(way);
    const Rig rig(watchingConfigs().complete(forWidget([&sees = sees](Client& client, const Object& widget) -> Result {
      const bool extra = sees(client.get("ConfigMap", nameOf(widget)).value["data"]);
      return client.patchStatus(widget, Json().setAt("status.extra", extra));
    })),
                  std::string(widgetAndConfig) + editsOfConfig + R"yaml(
properties:
  - {name: seen, forEach: Widget, eventuallyAlways: "self.status.extra == has(object('ConfigMap', 'a').data.extra)"})yaml");
    CHECK(rig.violations().empty());
  }
}

TEST_CASE("Two reads that differ only in fields which nobody names are not equal") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    const Json first = client.get("ConfigMap", nameOf(widget)).value["data"];
    if (first == client.get("ConfigMap", nameOf(widget)).value["data"]) return {};
    return client.patchStatus(widget, Json().setAt("status.differ", true));
  })),
                std::string(widgetAndConfig) + editsOfConfig +
                    R"yaml(properties: [{name: equal, forEach: Widget, always: "!has(self.status)"}])yaml");
  CHECK(rig.violations(noFaults) == Names{"equal"});
}

TEST_CASE("An update sends back what the controller never looked at, but not what it erased") {
  const Rig rig(widgets().complete(forWidget([](Client& client, Object widget) -> Result {
    if (widget.label("seen") == "yes") return {};
    return client.update(Object(widget.setLabel("seen", "yes").eraseAt("spec.size")));
  })),
                std::string(widgetAndConfig) + R"yaml(
edits: {anyOf: [{patch: Widget/a, merge: {spec: {colour: blue}}}]}
properties:
  - {name: keeps, forEach: Widget, transition: "request.actor == 'user' || self.spec.colour == oldSelf.spec.colour"}
  - {name: erases, forEach: Widget, eventuallyAlways: "!has(self.spec.size)"})yaml");
  CHECK(rig.violations().empty());
}

TEST_CASE("A part of an old copy that is put into a new one keeps its old fields") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    auto [latest, err] = client.live().get("Widget", nameOf(widget));
    if (err || latest.label("seen") == "yes") return err;
    return client.update(Object(latest.setLabel("seen", "yes").set("spec", widget["spec"])));
  })),
                std::string(widgetAndConfig) + R"yaml(
edits: {anyOf: [{patch: Widget/a, merge: {spec: {colour: blue}}}]}
properties:
  - {name: keeps, forEach: Widget, transition: "request.actor == 'user' || self.spec.colour == oldSelf.spec.colour"})yaml");
  CHECK(rig.violations(noFaults) == Names{"keeps"});
  const Trace trace = rig.trace("keeps", noFaults);
  CHECK(trace.steps.back().request.value_or(api::Request{}).body["spec"] ==
        Json::parse(R"({"size": 1, "colour": "red"})"));
}

TEST_CASE("A counterexample shows whole objects, also those that a cache held") {
  const Rig rig(watchingConfigs().complete(forWidget([](Client& client, const Object& widget) -> Result {
    const bool extra = client.get("ConfigMap", nameOf(widget)).value["data"].contains("extra");
    return client.patchStatus(widget, Json().setAt("status.extra", extra).setAt("status.size", widget.at("spec.size")));
  })),
                std::string(widgetAndConfig) + R"yaml(
start: settled
edits: {inOrder: [{patch: ConfigMap/a, merge: {data: {extra: one}}}, {patch: Widget/a, merge: {spec: {size: 2}}}]}
properties: [{name: fresh, forEach: Widget, always: "self.?status.?size.orValue(1) == 1 || self.status.extra"}])yaml");
  std::vector<Json> seen;
  for (const Step& step : rig.trace("fresh", "faults.crashes=0,faults.apiErrors=0").steps) {
    for (const Step::StaleRead& read : step.stale) seen.push_back(read.seen["data"]);
  }
  CHECK(seen == std::vector{Json::object({{"kept", "same"}})});
}

TEST_CASE("A cache does not lag on fields that nobody looks at") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    const Json kept = client.get("ConfigMap", nameOf(widget)).value.at("data.kept");
    return client.patchStatus(widget, Json().setAt("status.kept", kept));
  })),
                std::string(widgetAndConfig) + editsOfConfig);
  const auto states = [&](const char* sets, bool reduce) { return check(rig.load(sets), {.reduce = reduce}).states; };
  constexpr const char* lagOfConfigs = "faults.cacheLag.kinds[0]=ConfigMap";
  CHECK(states(lagOfConfigs, true) == states("faults.cacheLag=0", true));
  CHECK(states(lagOfConfigs, false) > states("faults.cacheLag=0", false));
}

TEST_CASE("A controller that polls for a while is not taken to poll for ever") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    const Json extra = client.get("ConfigMap", nameOf(widget)).value.at("data.extra");
    if (Error err = client.patchStatus(widget, Json().setAt("status.extra", extra))) return err;
    return extra.isNull() ? requeueAfter(10s) : Result();
  })),
                std::string(widgetAndConfig) + editsOfConfig);
  CHECK(rig.violations(noFaults) == Names{"no-lost-wakeup"});
}

TEST_CASE("Two items of one list that differ only in fields which nobody names are not equal") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    return client.patchStatus(widget,
                              Json().setAt("status.twice", widget.at("spec.ports.0") == widget.at("spec.ports.1")));
  })),
                R"yaml(
objects: [crd.yaml, {kind: Widget, metadata: {name: a}, spec: {ports: [{port: 80}, {port: 443}]}}]
controllers: [{use: tested}]
properties: [{name: told-apart, forEach: Widget, eventuallyAlways: "self.status.twice"}])yaml");
  CHECK(rig.violations(noFaults) == Names{"told-apart"});
}

TEST_CASE("A write is noticed if all that a handler does is to remember it, which a mapping may not") {
  const auto note = [](const Event& event, EventContext& context) {
    if (event.type == Event::Type::Update) context.remember("touched", true);
  };
  const ReconcileFunction report = forWidget([](Client& client, const Object& widget) -> Result {
    if (!client.recall("touched").asBool()) return {};
    return client.patchStatus(widget, Json().setAt("status.touched", true));
  });
  const std::string scenario =
      std::string(widgetAndConfig) + editsOfConfig +
      R"yaml(properties: [{name: untouched, forEach: Widget, always: "!has(self.status)"}])yaml";
  CHECK(
      Rig(widgets().handles("ConfigMap", note).complete(report), scenario).violations(noFaults).contains("untouched"));

  const auto mapping = [](const Object&, EventContext& context) {
    context.remember("touched", true);
    return std::vector<ObjectName>();
  };
  const Rig mapped(widgets().watches("ConfigMap", mapping).complete(report), scenario);
  CHECK_THROWS_AS(check(mapped.load(), {}), RunError);
}

TEST_CASE("A run can be told in which a lagging cache passed over a write that nobody notices") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    const Json kept = client.get("ConfigMap", nameOf(widget)).value.at("data.kept");
    const Json other = client.get("ConfigMap", {widget.ns(), "b"}).value.at("data.kept");
    return client.patchStatus(widget, Json().setAt("status.fresh", widget.at("spec.size") == 1 || kept != other));
  })),
                R"yaml(
objects:
  - crd.yaml
  - {kind: Widget, metadata: {name: a}, spec: {size: 1}}
  - {kind: ConfigMap, metadata: {name: a}, data: {kept: same}}
  - {kind: ConfigMap, metadata: {name: b}, data: {kept: same}}
controllers: [{use: tested}]
start: settled
edits:
  inOrder:
    - {patch: ConfigMap/b, merge: {data: {kept: changed}}}
    - {patch: ConfigMap/a, merge: {data: {extra: one}}}
    - {patch: Widget/a, merge: {spec: {size: 2}}}
properties: [{name: fresh, forEach: Widget, always: "self.?status.?fresh.orValue(true)"}])yaml");
  CHECK(rig.violations("faults.crashes=0,faults.apiErrors=0") == Names{"fresh", "no-lost-wakeup"});
}

TEST_CASE("An informer that a crash has ended does not list again") {
  const Rig rig(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
    if (client.recall("read").asBool()) return {};
    const bool extra = client.get("ConfigMap", nameOf(widget)).value["data"].contains("extra");
    client.remember("read", true);
    return client.patchStatus(widget, Json().setAt("status.extra", extra));
  })),
                std::string(widgetAndConfig) + R"yaml(
edits: {inOrder: [{patch: ConfigMap/a, merge: {data: {extra: one}}}]}
properties:
  - {name: onwards, forEach: Widget, transition: "!oldSelf.?status.?extra.orValue(false) || self.status.extra"})yaml");
  CHECK(!rig.violations("faults.crashes=2,faults.apiErrors=0,faults.cacheLag=0,faults.staleRelists=1")
             .contains("onwards"));
}

TEST_CASE("A controller may wrap its looks in a handler for every exception") {
  const auto sizeOf = [](const Object& widget) {
    try {
      return widget.at("spec.size");
    } catch (...) {
      throw std::runtime_error("no size");
    }
  };
  const Rig rig(widgets().complete(forWidget([&](Client& client, const Object& widget) -> Result {
    return client.patchStatus(widget, Json().setAt("status.size", sizeOf(widget)));
  })),
                oneWidget);
  CHECK(rig.violations().empty());
}

TEST_CASE("Random runs with stale relists have the same choices with the veils lifted") {
  const auto copyKept = forWidget([](Client& client, const Object& widget) -> Result {
    const Json kept = client.get("ConfigMap", nameOf(widget)).value.at("data.kept");
    return client.patchStatus(widget, Json().setAt("status.kept", kept));
  });
  const bool watched = GENERATE(false, true);
  CAPTURE(watched);
  const Rig rig((watched ? watchingConfigs() : widgets()).complete(copyKept), std::string(widgetAndConfig) + R"yaml(
start: settled
edits:
  budget: 6
  anyOf:
    - {patch: ConfigMap/a, merge: {data: {extra: one}}}
    - {patch: ConfigMap/a, merge: {data: {extra: two}}}
    - {patch: ConfigMap/a, merge: {data: {kept: changed}}})yaml");
  const Scenario scenario = rig.load("faults.crashes=0,faults.apiErrors=0,faults.staleRelists.kinds[0]=ConfigMap");
  world::World world(scenario, true);
  world.context().veils = world::Veils::On;
  const auto choicesAt = [](world::Walk& walk, std::size_t step) { return walk.offerAt(step).options.size(); };
  const bool alwaysSame = world.refining([&] {
    world::Stepper stepper(world);
    for (std::uint64_t run = 0; run < 1000; ++run) {
      world::Walk walk(stepper);
      world::wander(walk, 0, run, true, [] { return true; });
      std::vector<std::size_t> choices(walk.steps().size());
      for (std::size_t step = 0; step < choices.size(); ++step) choices[step] = choicesAt(walk, step);
      const bool same = world.withVeilsLifted([&] {
        world::Stepper lifted(world);
        world::Walk whole(lifted);
        for (std::size_t step = 0; step < choices.size(); ++step) {
          if (choicesAt(whole, step) != choices[step]) return false;
          whole.take(walk.steps()[step].move);
        }
        return true;
      });
      if (!same) return false;
    }
    return true;
  });
  CHECK(alwaysSame);
}

TEST_CASE("States do not differ in which worker has which key") {
  const auto look = [](Client& client, const ObjectName& key) -> Result {
    return client.live().get("Widget", key).error;
  };
  const Rig rig(widgets().workers(3).complete(look), R"yaml(
objects:
  - crd.yaml
  - {kind: Widget, metadata: {name: a}, spec: {size: 1}}
  - {kind: Widget, metadata: {name: b}, spec: {size: 1}}
  - {kind: Widget, metadata: {name: c}, spec: {size: 1}}
controllers: [{use: tested}])yaml");
  // Before the start; then each key is queued, running or done.
  CHECK(check(rig.load(noFaults), {}).states == 1 + (3 * 3 * 3));
}

TEST_CASE("A race between workers is found and replays, whichever of them a search takes") {
  const unsigned workers = GENERATE(1U, 2U, 3U, 5U);
  CAPTURE(workers);
  const auto claim = forWidget([](Client& client, const Object& widget) -> Result {
    if (widget.name() == "a" || !client.live().list("ConfigMap", widget.ns()).value.empty()) return {};
    return client.create(childOf(widget, "ConfigMap", widget.name()));
  });
  const Rig rig(widgets().workers(workers).complete(claim), R"yaml(
objects:
  - crd.yaml
  - {kind: Widget, metadata: {name: a}, spec: {size: 1}}
  - {kind: Widget, metadata: {name: b}, spec: {size: 1}}
  - {kind: Widget, metadata: {name: c}, spec: {size: 1}}
controllers: [{use: tested}]
properties: [{name: one, always: "objects('ConfigMap').size() <= 1"}])yaml");
  CHECK(rig.violations(noFaults) == (workers == 1 ? Names{} : Names{"one"}));
}

TEST_CASE("What has passed since an old time still counts once the latest time is gone") {
  const auto tidy = forWidget([](Client& client, const Object& widget) -> Result {
    Json seen = client.recall("times");
    if (seen.isNull()) {
      client.remember("times", Json::array({client.now()}));
      return requeueAfter(1s);
    }
    if (seen.size() == 1 && !widget.at("status.late").asBool()) {
      client.remember("times", seen.push(client.now()));
      return requeueAfter(1s);
    }
    if (seen.size() == 1)
      return client.patchStatus(widget, Json().setAt("status.early", !client.elapsed(seen[0].asString(), 10s)));
    if (!client.elapsed(seen[1].asString(), 30s)) return requeueAfter(30s);
    if (Error err = client.patchStatus(widget, Json().setAt("status.late", true))) return err;
    client.remember("times", Json::array({seen[0]}));
    return requeueAfter(1s);
  });
  const Rig rig(widgets().complete(tidy), std::string(oneWidget) + R"yaml(
properties:
  - {name: never-early, forEach: Widget, always: "!self.?status.?early.orValue(false)"}
  - {name: asks, forEach: Widget, eventuallyAlways: "has(self.status.early)"})yaml");
  CHECK(rig.violations(noFaults).empty());
}

TEST_CASE("Threads that race to different details give the trace that one thread gives") {
  constexpr int ways = 3000;
  const auto wander = forWidget([](Client& client, const Object& widget) -> Result {
    const auto way = client.choose(ways);
    const auto [config, err] = client.get("ConfigMap", nameOf(widget));
    if (way % 500 == 499 && config.at("data." + std::to_string(way)).isNull()) return client.remove(widget);
    return err;
  });
  const Rig rig(widgets().complete(wander),
                std::string(widgetAndConfig) + editsOfConfig +
                    R"yaml(properties: [{name: stays, always: "exists('Widget', 'a')"}])yaml");
  const CheckResult alone = check(rig.load(noFaults), {});
  const CheckResult together = check(rig.load(noFaults), {.threads = 4});
  CHECK(together.states == alone.states);
  CHECK(together.transitions == alone.transitions);
  const auto stepsOf = [](const CheckResult& result) {
    return scriptOf(result.properties.at(0).trace.value_or(Trace{})).steps;
  };
  CHECK(!stepsOf(alone).empty());
  CHECK((stepsOf(together) == stepsOf(alone)));
}
