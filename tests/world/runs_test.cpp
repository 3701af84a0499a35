// What check, simulate and replay promise, whatever the controller.
#include <algorithm>

#include "model/world/simulate.hpp"
#include "tests/world/rig.hpp"

using namespace settle;
using namespace settle::test;

namespace {

const std::string deleted = std::string(oneWidget) + R"yaml(
start: settled
edits: {anyOf: [{delete: ConfigMap/a}]}
properties: [{name: exists, eventuallyAlways: "exists('ConfigMap', 'a')"}]
)yaml";

std::string errorOf(const Rig& rig, const std::string& sets = "") {
  try {
    check(rig.load(sets), {});
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

bool mentions(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

}  // namespace

TEST_CASE("Threads change neither the counts nor the trace") {
  const Scenario scenario = Rig(widgets().complete(forWidget(copySize)), deleted).load();
  const CheckResult one = check(scenario, {.all = true});
  const CheckResult three = check(scenario, {.all = true, .threads = 3});
  CHECK(one.states == three.states);
  CHECK(one.transitions == three.transitions);
  CHECK(scriptOf(one.properties[0].trace.value_or(Trace{})).steps ==
        scriptOf(three.properties[0].trace.value_or(Trace{})).steps);
}

TEST_CASE("A trace outlives an added read, and tells a fix from a divergence") {
  const Script script = scriptOf(Rig(widgets().complete(forWidget(copySize)), deleted).trace("exists"));
  const auto endingOn = [&](const Operator& tested) { return replay(Rig(tested, deleted).load(), script).ending; };
  CHECK(endingOn(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
          if (Error err = client.live().list("Secret").error) return err;
          return copySize(client, widget);
        }))) == Replay::Ending::Reproduced);
  CHECK(endingOn(widgets().owns("ConfigMap").complete(forWidget(copySize))) == Replay::Ending::Gone);
  CHECK(endingOn(widgets().complete(forWidget([](Client& client, const Object& widget) -> Result {
          return createIfMissing(client, childOf(widget, "Secret", "a"));
        }))) == Replay::Ending::Diverged);
}

TEST_CASE("A trace replays in which some questions about the time are settled and others open") {
  const auto ask = forWidget([](Client& client, const Object& widget) -> Result {
    const std::string since = widget.at("metadata.creationTimestamp").asString();
    if (!client.elapsed(since, std::chrono::seconds(10))) return requeueAfter(std::chrono::seconds(10));
    const bool soon = client.elapsed(since, std::chrono::seconds(5));
    return client.patchStatus(widget,
                              Json().setAt("status.late", client.elapsed(since, std::chrono::seconds(20)) && soon));
  });
  const Rig rig(widgets().readsTimesOf("Widget").complete(ask), std::string(oneWidget) + R"yaml(
properties: [{name: in-time, forEach: Widget, always: "!self.?status.?late.orValue(false)"}])yaml");
  const Scenario scenario = rig.load(noFaults);
  const CheckResult result = check(scenario, {.only = "in-time", .reduce = GENERATE(true, false)});
  REQUIRE(result.verdict == Verdict::Violated);
  const Script script = scriptOf(result.properties.at(0).trace.value_or(Trace{}));
  CHECK(replay(scenario, script).ending == Replay::Ending::Reproduced);
}

TEST_CASE("A limit that only the search for runs without faults reaches is named") {
  // That search keeps whole objects and lets any worker take a key, so it can be the larger one.
  const Rig rig(widgets().workers(3).complete(onlyLook), std::string(threeWidgets) + R"yaml(
builtins: {faults-leave-no-trace: {enabled: true}})yaml");
  const CheckResult result = check(rig.load(std::string(noFaults) + ",limits.states=40"), {});
  CHECK(result.verdict == Verdict::Unchecked);
  CHECK(result.inconclusive.find("faults-leave-no-trace") != std::string::npos);
}

TEST_CASE("The simulator finds a liveness bug, the same way each time, and shrinks it") {
  const Scenario scenario = Rig(widgets().complete(forWidget(copySize)), deleted).load();
  const auto found = [&](std::uint64_t seed) {
    return scriptOf(
        simulate(scenario, {.seed = seed, .runs = 200, .only = "exists"}).properties.at(0).trace.value_or(Trace{}));
  };
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Script script = found(seed);
    CHECK(script.steps == found(seed).steps);
    CHECK(std::none_of(script.steps.begin(), script.steps.end(),
                       [](const StepName& step) { return !step.fault.empty(); }));
    CHECK(replay(scenario, script).ending == Replay::Ending::Reproduced);
  }
  const Scenario fixed = Rig(widgets().owns("ConfigMap").complete(forWidget(copySize)), deleted).load();
  CHECK(simulate(fixed, {.runs = 200}).verdict == Verdict::Holds);
}

TEST_CASE("At a limit, runs near the fair schedule are still judged") {
  std::string yaml = "controllers: [{use: tested}]\nobjects:\n- crd.yaml\n";
  for (const char name : std::string("abcdefgh"))
    yaml += std::string("- {kind: Widget, metadata: {name: ") + name + "}, spec: {size: 1}}\n";
  const Rig rig(widgets().owns("ConfigMap").complete(forWidget(copySize)),
                yaml + R"(properties: [{name: few, always: "objects('ConfigMap').size() < 8"}])");
  CHECK(check(rig.load("limits.states=300"), {}).verdict == Verdict::Violated);
  const CheckResult result = check(rig.load("limits.states=300,properties=null"), {});
  CHECK(result.verdict == Verdict::Unchecked);
  CHECK(mentions(result.inconclusive, "at most 0 times"));
  CHECK_FALSE(result.parts.empty());
}

TEST_CASE("A broken controller is named, with its line") {
  int runs = 0;
  const Rig impure(widgets().complete(forWidget([&](Client& client, Object widget) -> Result {
    return client.updateStatus(widget.setAt("status.runs", ++runs));
  })),
                   oneWidget);
  CHECK(mentions(errorOf(impure), "runs_test.cpp:"));
  CHECK(mentions(errorOf(impure), "body.status.runs"));

  const Rig throwing(widgets().complete([](Client&, const ObjectName&) -> Result { throw std::runtime_error("oops"); }),
                     oneWidget);
  CHECK(mentions(errorOf(throwing), "controller tested: it threw: oops"));

  const Rig looping(widgets().complete([](Client& client, const ObjectName& key) -> Result {
    for (;;) client.get("Widget", key);
  }),
                    oneWidget);
  CHECK(mentions(errorOf(looping), "more than 500 calls"));

  const Rig misspelt(widgets().complete([](Client& client, const ObjectName& key) -> Result {
    return client.get("Gadget", key).error;
  }),
                     oneWidget);
  CHECK(mentions(errorOf(misspelt), "unknown kind 'Gadget'"));
}

TEST_CASE("A scenario that cannot mean what it says is an error") {
  const Operator correct = widgets().owns("ConfigMap").complete(forWidget(copySize));
  const auto errorWith = [&](const char* yaml) { return errorOf(Rig(correct, oneWidget + std::string(yaml))); };
  CHECK(mentions(errorWith("edits: {anyOf: [{delete: ConfigMap/typo}]}"), "never applies"));
  CHECK(mentions(errorWith("edits: {anyOf: [{patch: ConfigMap/a, merge: {daat: {size: '2'}}}]}"), "daat"));
  const std::string scaled = R"(edits: {anyOf: [{create: {kind: HorizontalPodAutoscaler, metadata: {name: a},
    spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}}]})";
  CHECK(mentions(errorWith(scaled.c_str()), "HorizontalPodAutoscaler controller is not modelled"));
  CHECK(errorWith((scaled + "\nkubernetes: {disable: [autoscaler]}").c_str()) == "no error");
  CHECK(mentions(errorWith("properties: [{name: p, forEach: Secret, always: 'false'}]"), "never binds"));
  CHECK(mentions(errorWith("properties: [{name: p, forEach: ConfigMap, always: self.data.typo == 'x'}]"), "typo"));
  CHECK(Rig(correct, oneWidget + std::string("properties: [{name: p, reachable: \"exists('Secret', 'a')\"}]"))
            .violations() == Names{"p"});
}
