#pragma once

#include <map>
#include <set>
#include <string>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/world/check.hpp"
#include "model/world/replay.hpp"
#include "tests/load/fixture.hpp"
#include "tests/support/catch.hpp"

namespace settle::test {

using Names = std::set<std::string>;

inline constexpr const char* oneWidget = R"(
objects: [crd.yaml, {kind: Widget, metadata: {name: a}, spec: {size: 1}}]
controllers: [{use: tested}]
)";
inline constexpr const char* threeWidgets = R"(
objects:
  - crd.yaml
  - {kind: Widget, metadata: {name: a}, spec: {size: 1}}
  - {kind: Widget, metadata: {name: b}, spec: {size: 1}}
  - {kind: Widget, metadata: {name: c}, spec: {size: 1}}
controllers: [{use: tested}]
)";
inline constexpr const char* noFaults = "faults.crashes=0,faults.apiErrors=0,faults.cacheLag=0";

/// A scenario file whose `use: tested` is the given operator.
class Rig {
 public:
  Rig(const Operator& tested, const std::string& yaml) {
    registry_.add({"tested", "", {}, [tested](const Json&) { return tested; }});
    folder_.write("scenario.yaml", yaml);
  }

  [[nodiscard]] Scenario load(const std::string& sets = "") const {
    LoadOptions options{.sets = {"limits.states=2000000"}, .registry = &registry_};
    if (!sets.empty()) options.sets.push_back(sets);
    return loadScenario(folder_.path() / "scenario.yaml", options).cases.at(0).scenario;
  }

  /// The violated properties. Also sees that reductions change none of them, and that each trace replays.
  [[nodiscard]] Names violations(const std::string& sets = "") const {
    const Scenario scenario = load(sets);
    const CheckResult result = check(scenario, {.all = true});
    const CheckResult unreduced = check(scenario, {.all = true, .threads = 2, .reduce = false});
    REQUIRE(result.verdict != Verdict::Unchecked);
    Names names;
    for (std::size_t index = 0; index < result.properties.size(); ++index) {
      const PropertyResult& property = result.properties[index];
      CAPTURE(property.name);
      CHECK(unreduced.properties.at(index).verdict == property.verdict);
      if (property.verdict == Verdict::Violated) names.insert(property.name);
      if (property.trace) CHECK(replay(scenario, scriptOf(*property.trace)).ending == Replay::Ending::Reproduced);
    }
    return names;
  }

  [[nodiscard]] Trace trace(const std::string& property, const std::string& sets = "") const {
    const CheckResult result = check(load(sets), {.only = property});
    REQUIRE(result.properties.at(0).verdict == Verdict::Violated);
    return result.properties[0].trace.value_or(Trace{});
  }

 private:
  Folder folder_;
  Registry registry_;
};

/// A controller for Widgets that gets the widget, if it exists, and leaves the rest to `body`.
inline ReconcileFunction forWidget(const std::function<Result(Client&, Object)>& body) {
  return [body](Client& client, const ObjectName& key) -> Result {
    const auto [widget, err] = client.get("Widget", key);
    return err ? ignoreNotFound(err) : body(client, widget);
  };
}

inline Builder widgets() { return Builder("tested").forKind("Widget"); }

inline Result onlyLook(Client& client, const ObjectName& key) { return client.live().get("Widget", key).error; }

inline Error copySize(Client& client, const Object& widget) {
  return createOrUpdate(client, childOf(widget, "ConfigMap", widget.name()), [&](Object& config) {
    config.setAt("data.size", widget.at("spec.size").dump());
    return Error();
  });
}

}  // namespace settle::test
