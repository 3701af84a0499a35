// What runs outside the checker: the making of the initial state, and the search by departures.
#include <random>

#include "model/world/growing_state.hpp"
#include "model/world/world.hpp"
#include "tests/world/rig.hpp"

using namespace settle;
using namespace settle::test;

TEST_CASE("A state that is changed in place reads as one that is interned at each step") {
  using namespace world;
  const Scenario scenario = emptyScenario({}).cases.at(0).scenario;
  World world(scenario, true);
  Pool& pool = world.context().pool;
  Maps& maps = world.context().maps;
  std::mt19937 random(1);
  const auto below = [&](std::uint32_t count) { return static_cast<std::uint32_t>(random() % count); };
  const auto standIn = [&] {
    return StandIn{below(2) == 0 ? StandIn::Type::Version : StandIn::Type::FixedUid, below(3), below(3)};
  };
  const std::vector<std::string> names{"a", "b", "c", "d", standIn().text(), StandIn{StandIn::Type::FixedUid}.text()};
  const auto randomMap = [&](std::uint32_t kindsOfOp) {
    Map map{};
    for (std::uint32_t length = below(4); length > 0; --length) {
      const KeyId key = pool.field(names[below(6)]);
      const Doc doc = pool.doc(Json::array({standIn().text(), standIn().text()}));
      const std::array ops{
          Op::put(key, doc), Op::keep(key, doc),      Op::erase(key), maps.rename({{standIn(), below(3)}}),
          Op::pick(key),     Op::ordinals(standIn()), Op::shape()};
      const Op op = ops.at(below(kindsOfOp));
      map = maps.then(map, op);
      // These end a map.
      if (op.code >= Op::Code::Pick) break;
    }
    return map;
  };
  State plain(world, {});
  GrowingState growing(pool, maps);
  for (int step = 0; step < 2000; ++step) {
    const checker::Slot slot{below(2)};
    checker::Outcome outcome{.writes = {{slot, randomMap(below(20) == 0 ? 5 : 4)}}};
    if (below(20) == 0) outcome.writes.front().change = plain.read(checker::Slot{below(2)}, randomMap(4));
    plain.apply(outcome);
    growing.apply(outcome);
    const Map through = randomMap(7);
    REQUIRE(growing.read(slot, through) == plain.read(slot, through));
  }
  CHECK(growing.values() == plain.values());
}

TEST_CASE("A search that is cut short still finds what lies deep on runs near the default one") {
  const Rig rig(widgets().owns("ConfigMap").complete(forWidget([](Client& client, const Object& widget) -> Result {
    return widget.at("spec.size") == 9 ? Error() : copySize(client, widget);
  })),
                R"yaml(
objects:
  - crd.yaml
  - {kind: Widget, metadata: {name: a}, spec: {size: 1}}
  - {kind: Widget, metadata: {name: b}, spec: {size: 1}}
  - {kind: Widget, metadata: {name: c}, spec: {size: 1}}
  - {kind: Widget, metadata: {name: d}, spec: {size: 1}}
  - {kind: Widget, metadata: {name: e}, spec: {size: 1}}
controllers: [{use: tested}]
start: settled
edits:
  inOrder:
    - {patch: Widget/a, merge: {spec: {size: 4}}}
    - {patch: Widget/a, merge: {spec: {size: 9}}}
properties:
  - {name: state, forEach: ConfigMap, always: self.data.size != '4'}
  - {name: step, forEach: ConfigMap, transition: self.data.size != '4'}
  - {name: rest, forEach: ConfigMap, eventuallyAlways: "self.data.size == string(object('Widget', self.metadata.name).spec.size)"}
  - {name: sound, forEach: ConfigMap, always: self.data.size != '9'}
)yaml");
  const Scenario scenario = rig.load(std::string(noFaults) + ",limits.states=200");
  for (const char* property : {"state", "step", "rest"}) {
    CAPTURE(property);
    const CheckResult result = check(scenario, {.only = property});
    CHECK(result.inconclusive.starts_with("The search reached its limit of 200 states."));
    REQUIRE(result.verdict == Verdict::Violated);
    CHECK(replay(scenario, scriptOf(result.properties.at(0).trace.value_or(Trace{}))).ending ==
          Replay::Ending::Reproduced);
  }
  CHECK(check(scenario, {.only = "sound"}).verdict == Verdict::Unchecked);
}
