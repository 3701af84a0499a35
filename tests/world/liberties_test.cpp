// What a real cluster leaves open must be open in the model too.
#include "tests/world/rig.hpp"

using namespace settle;
using namespace settle::test;
using namespace std::chrono_literals;

namespace {

constexpr const char* widgetAndTwoConfigs = R"yaml(
objects:
  - crd.yaml
  - {kind: Widget, metadata: {name: a}}
  - {kind: ConfigMap, metadata: {name: one}}
  - {kind: ConfigMap, metadata: {name: two}}
controllers: [{use: tested}]
properties: [{name: by-name, forEach: Widget, always: "self.?status.?names.orValue('one two ') == 'one two '"}]
)yaml";

/// Writes the names of the ConfigMaps into the status, in the order that `list` gives.
Rig listing(const std::function<std::vector<Object>(Client&)>& list) {
  return {widgets().complete(forWidget([list](Client& client, Object widget) -> Result {
            std::string names;
            for (const Object& config : list(client)) names += config.name() + " ";
            if (widget.at("status.names") == names) return {};
            return client.updateStatus(widget.setAt("status.names", names));
          })),
          widgetAndTwoConfigs};
}

/// Makes a ConfigMap once, and lets `judge` say whether the create counts as done.
Rig creating(const std::function<bool(const Error&)>& judge, const std::string& property) {
  return {widgets().complete(forWidget([judge](Client& client, Object widget) -> Result {
            if (widget.at("status.made").isBool()) return {};
            const Error err = ignoreAlreadyExists(client.create(childOf(widget, "ConfigMap", "a")));
            return client.updateStatus(widget.setAt("status.made", judge(err)));
          })),
          oneWidget + ("properties: [{name: truthful, forEach: Widget, always: \"" + property + "\"}]")};
}

}  // namespace

TEST_CASE("A cache lists in any order") {
  const Rig unsorted = listing([](Client& client) { return client.list("ConfigMap").value; });
  CHECK(unsorted.violations() == Names{"by-name", "no-lost-wakeup", "settles"});
  CHECK(unsorted.violations("faults.cacheLag=0").empty());
  CHECK(std::ranges::count(unsorted.trace("by-name").steps, "unordered list",
                           [](const Step& step) { return step.name.fault; }) == 1);

  const auto sorted = [](Client& client) {
    std::vector<Object> all = client.list("ConfigMap").value;
    std::ranges::sort(all, {}, &Object::name);
    return all;
  };
  CHECK(listing(sorted).violations().empty());
  CHECK(listing([](Client& client) { return client.live().list("ConfigMap").value; })
            .violations("faults.apiErrors=0")
            .empty());
}

TEST_CASE("Two lists from one cache need not agree in their order") {
  const auto ifStable = [](Client& client) {
    std::vector<Object> first = client.list("ConfigMap").value;
    if (first.front().name() != client.list("ConfigMap").value.front().name()) return std::vector<Object>();
    std::ranges::sort(first, {}, &Object::name);
    return first;
  };
  CHECK(listing(ifStable).violations().contains("by-name"));
}

TEST_CASE("A write that timed out may not have taken effect") {
  const std::string madeMeansThere = "!self.?status.?made.orValue(false) || exists('ConfigMap', 'a')";
  CHECK(creating([](const Error& err) { return !err || err.reason() == "Timeout"; }, madeMeansThere).violations() ==
        Names{"truthful"});
  CHECK(creating([](const Error& err) { return !err; }, madeMeansThere).violations().empty());
}

TEST_CASE("A write that met an internal error may have taken effect") {
  const Rig rig = creating([](const Error& err) { return err.reason() != "InternalError"; },
                           "self.?status.?made.orValue(true) || !exists('ConfigMap', 'a')");
  CHECK(rig.violations("faults.crashes=0,faults.cacheLag=0,faults.apiErrors=1") == Names{"truthful"});
}

TEST_CASE("A long deadline may have passed before anyone asks") {
  const Rig rig(widgets().complete(forWidget([](Client& client, Object widget) -> Result {
    const std::string since = widget.at("status.since").asString();
    if (since.empty()) return client.updateStatus(widget.setAt("status.since", client.now()));
    if (widget.at("spec.size") == 1 || widget.at("status.late").isBool()) return {};
    return client.updateStatus(widget.setAt("status.late", client.elapsed(since, 24h)));
  })),
                std::string(oneWidget) + R"yaml(
start: settled
edits: {anyOf: [{patch: Widget/a, merge: {spec: {size: 2}}}]}
properties: [{name: in-time, forEach: Widget, always: "!self.?status.?late.orValue(false)"}])yaml");
  CHECK(rig.violations(noFaults) == Names{"in-time"});
}

TEST_CASE("A deletion that only a new list shows is marked as missed") {
  const auto confirmed = [](const Event& event) { return !event.missed; };
  const Rig rig(widgets().owns("ConfigMap", confirmed).complete(forWidget(copySize)),
                std::string(oneWidget) + "start: calm\nedits: {anyOf: [{delete: ConfigMap/a}]}");
  CHECK(rig.violations().empty());
  CHECK(rig.violations("faults.staleRelists=1") == Names{"no-lost-wakeup"});
}
