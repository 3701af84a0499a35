// A search keeps only the fields that a controller looks at. Rig::violations compares it with one that keeps all.
#include <thread>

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
  const Rig rig(widgets().workers(3).complete(onlyLook), threeWidgets);
  // Before the start; then each key is queued, running or done.
  CHECK(check(rig.load(noFaults), {}).states == 1 + (3 * 3 * 3));
}

TEST_CASE("A race between workers is found and replays, whichever of them a search takes") {
  const unsigned workers = GENERATE(1U, 2U, 3U, 5U);
  const std::string bystander = GENERATE("a", "b", "c");
  CAPTURE(workers, bystander);
  const auto claim = forWidget([=](Client& client, const Object& widget) -> Result {
    if (widget.name() == bystander || !client.live().list("ConfigMap", widget.ns()).value.empty()) return {};
    return client.create(childOf(widget, "ConfigMap", widget.name()));
  });
  const Rig rig(widgets().workers(workers).complete(claim), std::string(threeWidgets) + R"yaml(
properties: [{name: one, always: "objects('ConfigMap').size() <= 1"}])yaml");
  CHECK(rig.violations(noFaults) == (workers == 1 ? Names{} : Names{"one"}));
}

TEST_CASE("The clock forgets nothing that can still be asked, and makes nothing up") {
  // Two times are taken. Some of their deadlines are awaited, one time is dropped, and the other is asked about.
  struct Case {
    std::vector<std::pair<std::size_t, std::chrono::seconds>> awaited;
    std::size_t kept;
    std::chrono::seconds asked;
    bool certain;
  };
  const std::vector<Case> cases{{{{1, 30s}}, 0, 10s, true},           {{{1, 30s}}, 0, 30s, true},
                                {{{1, 10s}}, 0, 30s, false},          {{{0, 30s}}, 1, 10s, false},
                                {{{1, 10s}, {0, 30s}}, 0, 30s, true}, {{{1, 10s}, {0, 30s}}, 1, 10s, true},
                                {{{1, 10s}, {0, 30s}}, 1, 30s, false}};
  const std::size_t index = GENERATE(range(0, 7));
  CAPTURE(index);
  const auto ask = forWidget([one = cases.at(index)](Client& client, const Object& widget) -> Result {
    if (const Json kept = client.recall("kept"); !kept.isNull())
      return client.patchStatus(widget, Json().setAt("status.passed", client.elapsed(kept.asString(), one.asked)));
    Json times = client.recall("times");
    if (times.size() < 2) {
      client.remember("times", times.push(client.now()));
      return requeueAfter(1s);
    }
    for (const auto& [since, duration] : one.awaited) {
      if (!client.elapsed(times[since].asString(), duration)) return requeueAfter(duration);
    }
    client.remember("kept", times[one.kept]);
    client.remember("times", {});
    return requeueAfter(1s);
  });
  const Rig rig(widgets().complete(ask), std::string(oneWidget) + R"yaml(
properties:
  - {name: certain, forEach: Widget, always: "self.?status.?passed.orValue(true)"}
  - {name: asks, forEach: Widget, eventuallyAlways: "has(self.status.passed)"})yaml");
  CHECK(rig.violations(noFaults).contains("certain") != cases[index].certain);
  CHECK(!rig.violations(noFaults).contains("asks"));
}

TEST_CASE("States do not differ in a deadline that a longer one covers") {
  // One of three durations is awaited, and then a longer one. Each read after that adds one state, not three.
  const auto statesWith = [](int reads) {
    const auto wait = forWidget([=](Client& client, const Object& widget) -> Result {
      const Json timer = client.recall("timer");
      if (timer.isNull()) {
        client.remember("timer", Json::array({client.now(), 1 + client.choose(3)}));
      } else if (timer == "over") {
        for (int read = 0; read < reads; ++read) std::ignore = client.live().get("Widget", nameOf(widget));
        return {};
      } else if (client.elapsed(timer[0].asString(), 1s * timer[1].asInt()) &&
                 client.elapsed(timer[0].asString(), 30s)) {
        client.remember("timer", "over");
      }
      return requeueAfter(1s);
    });
    return check(Rig(widgets().complete(wait), oneWidget).load(noFaults), {}).states;
  };
  CHECK(statesWith(5) == statesWith(1) + 4);
}

TEST_CASE("Threads that race to different details give the result that one thread gives") {
  // One thread comes first to the way that creates x. From then on a read of x takes a step, so the search ends before
  // any way creates y, and a read of y takes none. Other threads start nearer to the ways that create y.
  const bool breaks = GENERATE(false, true);
  const auto wander = forWidget([=](Client& client, const Object& widget) -> Result {
    std::ignore = client.get("ConfigMap", {widget.ns(), "y"});
    const int way = client.choose(3000);
    if (way == 500) {
      const Error error = client.create(childOf(widget, "ConfigMap", "x"));
      if (breaks) throw std::runtime_error("broken");
      return error;
    }
    std::ignore = client.get("ConfigMap", {widget.ns(), "x"});
    if (way > 500 && way % 256 == 0) return client.create(childOf(widget, "ConfigMap", "y"));
    const Error error = client.live().get("Widget", nameOf(widget)).error;
    if (way < 500) std::this_thread::sleep_for(50us);
    return error;
  });
  const Rig rig(widgets().complete(wander),
                std::string(oneWidget) + R"yaml(properties: [{name: no-x, always: "!exists('ConfigMap', 'x')"}])yaml");
  const auto stepsWith = [&](unsigned threads) {
    try {
      return scriptOf(check(rig.load(noFaults), {.threads = threads}).properties.at(0).trace.value_or(Trace{})).steps;
    } catch (const RunError& error) {
      return scriptOf(error.trace()).steps;
    }
  };
  const auto alone = stepsWith(1);
  REQUIRE(!alone.empty());
  CHECK(alone.back().object == "ConfigMap/x");
  CHECK((stepsWith(4) == alone));
}
