#include "tests/oracle/generator.hpp"

#include <random>

#include "app/load/load.hpp"
#include "tests/oracle/naive.hpp"

namespace settle::test {
namespace {

constexpr const char* allEdits = R"([
  {"patch": "Widget/a", "merge": {"spec": {"size": 2}}},
  {"patch": "Widget/a", "merge": {"spec": {"size": 1}}},
  {"patch": "Widget/a", "merge": {"metadata": {"labels": {"touched": "yes"}}}},
  {"delete": "Widget/a"},
  {"delete": "Widget/a", "propagation": "Foreground"},
  {"delete": "Widget/a", "propagation": "Orphan"},
  {"create": {"kind": "Widget", "metadata": {"name": "a"}, "spec": {"size": 2}}},
  {"delete": "Gadget/a"},
  {"patch": "Gadget/a", "merge": {"spec": {"size": 3}}},
  {"delete": "Gadget/${objects('Gadget')[0].metadata.name}", "when": "objects('Gadget').size() == 1"}])";

constexpr const char* allProperties = R"json([
  {"always": "objects('Gadget').size() <= 1"},
  {"always": "objects('Widget').size() > 0 || objects('Record').size() == 0"},
  {"forEach": "Widget", "always": "self.?status.?generation.orValue(0) <= self.metadata.generation"},
  {"forEach": "Widget", "always": "!has(self.status) || objects('Gadget').size() > 0"},
  {"always": "!past.wasBig || objects('Gadget').all(g, g.?spec.?size.orValue(2) == 2)"},
  {"forEach": "Widget", "eventuallyAlways": "object('Gadget', self.metadata.name).spec.size == self.spec.size"},
  {"forEach": "Widget", "eventuallyAlways": "self.status.size == self.spec.size"},
  {"forEach": "Widget", "eventuallyAlways": "objects('Gadget').size() == self.spec.size - 1"},
  {"forEach": "Gadget", "eventuallyAlways": "exists('Widget', self.metadata.labels.of)"},
  {"forEach": "Widget", "eventuallyAlways": "self.?status.?seen.orValue('same') == 'same'"},
  {"eventuallyAlways": "objects('Gadget').size() + objects('Record').size() > 0"},
  {"reachable": "objects('Gadget').size() == 2"},
  {"reachable": "objects('Gadget').exists(g, g.spec.size == 2)"},
  {"forEach": "Gadget", "transition": "self.?spec.?size.orValue(0) >= oldSelf.?spec.?size.orValue(0)"},
  {"forEach": "Gadget", "verbs": ["delete"], "transition": "request.actor == 'user' || !exists('Widget', 'a')"},
  {"forEach": "Gadget", "verbs": ["create"], "transition": "exists('Widget', self.metadata.labels.of)"}])json";

constexpr const char* frame = R"json({
  "kinds": ["Widget", "Gadget"],
  "stores": {"outside": {"kinds": ["Record"]}},
  "past": {"wasBig": {"initial": false, "on": "Gadget", "next": "past.wasBig || self.?spec.?size.orValue(0) == 2"}},
  "properties": [{"name": "never", "reachable": "false"}],
  "limits": {"states": 60000}})json";

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  Json scenario() {
    Json file = Json::parse(frame);
    file.edit("objects").push(widget("a"));

    if (chance(15)) {
      file.edit("objects").push(Json::parse(R"({"kind": "Gadget", "metadata": {"name": "a", "labels": {"of": "a"}}})"));
    }
    const bool two = chance(20);
    file.edit("controllers").push(controller("first", two ? 2 : 4));
    if (two) file.edit("controllers").push(controller("second", 1).set("process", pick({"first", "second"})));
    if (chance(listsWidgets_ ? 70 : 15)) {
      file.edit("objects").push(widget("b"));
      if (chance(30)) file.edit("objects").push(widget("c"));
    }
    addEdits(file);
    addFaults(file, two);
    const Json properties = Json::parse(allProperties);
    for (std::size_t index = 0; index < properties.size(); ++index) {
      if (chance(40)) file.edit("properties").push(Json(properties[index]).set("name", "p" + std::to_string(index)));
    }
    if (!chance(20) && file["properties"].dump().find("past.") == std::string::npos) file.erase("past");
    if (chance(25)) file.setAt("builtins.nothing-outlives-its-owner.enabled", true);
    if (chance(25)) file.setAt("builtins.faults-leave-no-trace.enabled", true);
    return file;
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  bool chance(std::size_t percent) { return below(100) < percent; }
  Json pick(std::initializer_list<Json> choices) { return std::data(choices)[below(choices.size())]; }

  Json widget(const char* name) { return Object("Widget", "default", name).setAt("spec.size", pick({1, 2})); }

  Json action(const Json& name) {
    Json step = Json::object({{"do", name}});
    step.set("onError", pick({"retry", "retry", "retry", "retry", "retry", "ignore", "stop", "terminal", "Timeout",
                              "InternalError"}));
    step.set("keep", chance(50));
    if (name == "getWidget" || name == "getChild" || name == "scale") step.set("live", chance(25));
    if (name == "child" || name == "scale" || name == "finalizer") step.set("owned", chance(75));
    if (name == "child" || name == "status" || name == "delete")
      step.set("how", pick({"update", "update", "patch", "lock"}));
    if (name == "child" && chance(10)) step.set("how", "apply");
    return step;
  }

  Json copying(const Json& name, const Json& source) {
    Json step = action(name).set("from", source);
    if (name != "memory" && chance(timed_ ? 70 : 0)) step.set("stamp", chance(20) ? "always" : "with");
    if (chance(15)) step.set("if", pick({"big", "small", "unobserved", "news"}));
    return step;
  }

  Json asking() {
    Json step = action("elapsed");
    for (std::size_t left = 1 + below(3); left > 0; --left)
      step.edit("seconds").push(naive::durations.at(below(naive::durations.size())));
    return step;
  }

  /// A few steps that make sense together.
  std::vector<Json> idiom() {
    const Json ofWidget = pick({"size", "size", "size", "version", "generation", "uid"});
    const Json ofChild = pick({"childSize", "childVersion", "childGeneration"});
    const Json report = copying(pick({"status", "status", "record"}), "seen");
    switch (timed_ && chance(25) ? 10 : below(15)) {
      case 13:
        listsWidgets_ = true;
        return {action("first"), report};
      case 14:
        return {action("getChild"), action("insist").set("if", pick({"big", "foreign", {}}))};
      case 0:
        return {copying("status", pick({"size", "generation"}))};
      case 1:
        return {action("getChild"), copying(pick({"status", "record"}), ofChild)};
      case 2:
        return {action("scale")};
      case 3:
        return {action("getChild"), action("delete").set("if", pick({"big", "small", "foreign"}))};
      case 4:
        return {action("finalizer")};
      case 5:
        return {copying("record", ofWidget)};
      case 6:
        return {copying("memory", ofWidget), chance(50) ? report : copying("child", "size").set("if", "news")};
      case 7:
        return {action("getChild"), copying("memory", ofChild), report};
      case 8:
        return {action("getWidget"), report};
      case 9: {
        const Json field = timed_ ? Json("time") : pick({"version", "generation"});
        return {action("getChild"), action("compare").set("from", field), report,
                copying("child", timed_ ? Json("size") : field)};
      }
      case 10:
        if (timed_) return {copying("status", "size"), asking(), copying("record", "seen").erase("stamp")};
        [[fallthrough]];
      default:
        return {action("getChild"), copying("child", ofWidget)};
    }
  }

  Json controller(const char* name, std::size_t mostIdioms) {
    timed_ = chance(25);
    Json steps = Json::array({action("getWidget")});
    if (timed_ && chance(50)) steps.push(action("now"));
    for (std::size_t left = 1 + std::min(below(mostIdioms), below(mostIdioms + 1)); left > 0; --left) {
      const std::vector<Json> some = idiom();
      if (chance(35)) {
        // A time that is first taken inside a phase would be another one than that taken after it.
        if (timed_) steps.push(action("now"));
        steps.push(action("phase").set("steps", Json::arrayOf(some)));
      } else {
        for (const Json& step : some) steps.push(step);
      }
    }
    steps.push(Json::object({{"do", "end"}}).set("after", pick({{}, {}, {}, {}, 1, 3600})));
    Json program = Json::object({{"steps", steps}});
    program.set("for", pick({"all", "all", "generation", timed_ ? "generation" : "noDeletes"}));
    program.set("watch", pick({"owns", "owns", "owns", "label", "label", "all", "handler", "none"}));
    program.set("children", pick({"all", "all", "all", "generation", "noDeletes", "onlyDeletes"}));
    program.set("workers", pick({1, 1, 2, 3}));
    return Json::object({{"use", "program"}, {"name", name}, {"with", Json::object({{"text", program.dump()}})}});
  }

  void addEdits(Json& file) {
    const Json edits = Json::parse(allEdits);
    if (chance(15)) {
      file.setAt("edits.inOrder", Json::array({edits[3], edits[6]}));
    } else {
      for (std::size_t left = 1 + below(3); left > 0; --left) {
        const std::size_t index = below(edits.size());
        file.editAt("edits.anyOf").push(Json(edits[index]).set("name", "edit " + std::to_string(left)));
      }
      file.setAt("edits.budget", pick({1, 1, 2}));
    }
    if (chance(40)) file.set("start", pick({"settled", "settled", "calm"}));
  }

  void addFaults(Json& file, bool twoControllers) {
    for (const char* fault : {"crashes", "apiErrors", "cacheLag"}) {
      file.edit("faults").set(fault, pick({0, 0, 0, 1, "any"}));
    }
    if (chance(60)) return;
    const Json rare = pick({"lateWrites", "staleRestarts", "staleRelists", "outages", "leaseLosses"});
    if (rare == "leaseLosses" && twoControllers) return;
    file.edit("faults").set(rare.asString(), 1);
    // The naive explorer lets an API server lag on any kind, and `check` only on those that the process caches.
    for (std::size_t index = 0; rare.asString().starts_with("stale") && index < file["controllers"].size(); ++index) {
      Json& text = file.edit("controllers").edit(index).editAt("with.text");
      if (Json program = Json::parse(text.asString()); program["watch"] == "none")
        text = program.set("watch", "owns").dump();
    }
    if (rare == "lateWrites") file.setAt("faults.crashes", 1);
    if (rare == "leaseLosses") file.edit("controllers").edit(0).set("replicas", 2);
  }

  std::mt19937_64 random_;
  bool timed_ = false;
  bool listsWidgets_ = false;
};

}  // namespace

Json randomScenario(std::uint64_t seed) { return Generator(seed).scenario(); }

Scenario loadGenerated(const Json& file, bool phases) {
  Registry registry;
  registry.add({"program", "", {{"text", ""}}, [phases](const Json& options) {
                  return operatorOf(Json::parse(options["text"].asString()), phases);
                }});
  Scenario scenario = loadResolvedScenario(file, "generated", {.registry = &registry}).cases.at(0).scenario;
  std::erase_if(scenario.actors, [](const Actor& actor) { return actor.name != "garbage-collector"; });
  return scenario;
}

}  // namespace settle::test
