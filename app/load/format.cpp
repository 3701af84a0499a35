// The keys of a scenario file, and their JSON Schema.
#include <utility>

#include "app/load/load.hpp"
#include "app/load/shape.hpp"
#include "controllers/kubernetes/actors.hpp"

namespace settle::load {
namespace {

using Type = Shape::Type;

Shape data() { return {Type::Data}; }
Shape object() { return {Type::Object}; }
Shape text() { return {Type::Text}; }
Shape expression() { return {Type::Expression}; }
Shape flag() { return {Type::Flag}; }
Shape count() { return {Type::Count}; }
Shape word(std::vector<std::string> words) { return {.type = Type::Word, .words = std::move(words)}; }
Shape listOf(Shape item) { return {Type::List, {std::move(item)}}; }
Shape named(Shape value) { return {Type::Names, {std::move(value)}}; }
Shape record(std::vector<Shape> fields) { return {Type::Record, std::move(fields)}; }
Shape either(std::vector<Shape> choices) { return {Type::Either, std::move(choices)}; }

Shape key(const char* name, Shape shape, const char* description) {
  shape.key = name;
  shape.description = description;
  return shape;
}

Shape requiredKey(const char* name, Shape shape, const char* description) {
  shape.required = true;
  return key(name, std::move(shape), description);
}

Shape manifest() { return either({object(), text()}); }

Shape store() {
  return record({
      key("kinds", listOf(text()), "The kinds of an outside system."),
      key("cluster", flag(), "Makes this a further Kubernetes cluster."),
      key("objects", listOf(manifest()), "What it holds at the start."),
      key("identicalWrites", word({"noOp", "changeVersion"}), "What a write that changes nothing does."),
  });
}

Shape controller() {
  return record({
      key("use", text(), "An operator that `settle list` shows."),
      key("go", text(), "A real operator, under `go test`."),
      key("with", named(data()), "The operator's options."),
      key("name", text(), "Its name in traces and faults; by default the operator's."),
      key("enabled", flag(), "False leaves it out."),
      key("process", text(), "Entries with the same process share one cache and crash together."),
      key("replicas", count(), "Copies of the process, with one leader at a time."),
      key("store", text(), "The store that its calls mean when they name none."),
  });
}

/// The keys that edits and actors share, after `own`.
Shape write(std::vector<Shape> own) {
  const std::vector<Shape> shared{
      key("when", expression(), "It happens only in states where this is true."),
      key("store", text(), "The store in which kinds are sought first."),
      key("patch", text(), "The object to patch: [store:]Kind/[namespace/]name."),
      key("merge", either({object(), text()}), "A JSON merge patch."),
      key("json", either({listOf(object()), text()}), "A JSON patch."),
      key("strategic", either({object(), text()}), "A strategic merge patch."),
      key("create", manifest(), "The manifest to create, or its file."),
      key("apply", manifest(), "The manifest to apply on the server side, or its file."),
      key("manager", text(), "The field manager; by default kubectl, or the actor's name."),
      key("force", flag(), "Whether an apply takes over fields that others manage."),
      key("delete", text(), "The object to delete."),
      key("propagation", word({"Background", "Foreground", "Orphan", "background", "foreground", "orphan"}),
          "What a delete does to dependents."),
      key("gracePeriodSeconds", count(), "The grace period of a delete; 0 forces it."),
      key("evict", text(), "The pod to evict."),
      key("subresource", text(), "The subresource to patch or apply, such as status or scale."),
  };
  own.insert(own.end(), shared.begin(), shared.end());
  return record(std::move(own));
}

Shape edits() {
  const Shape list = listOf(write({key("name", text(), "What traces call it.")}));
  return record({
      key("budget", count(), "How many edits a run may have; by default the length of the list."),
      key("anyOf", list, "Edits that may happen in any order, and more than once."),
      key("inOrder", list, "Edits that happen in this order."),
  });
}

Shape actor() {
  return write({
      requiredKey("name", text(), "What traces call it."),
      key("forEach", text(), "A kind. It acts for each such object, which is `self`."),
  });
}

Shape builtinActors() {
  return record({
      key("disable", listOf(text()), "Built-in actors to turn off."),
      key("ready", expression(), "When the running pod `self` is Ready."),
      key("finished", expression(), "When the pod `self` succeeds."),
      key("failed", expression(), "When the pod `self` fails."),
      key("fits", expression(), "Whether the pod `self` fits on `node`."),
      key("details", listOf(text()), "Parts that operators seldom need, to make too, at the price of states."),
      key("fullDetail", flag(), "Make all of those parts."),
  });
}

Shape faults() {
  const Shape fault = either({
      word({"any"}),
      count(),
      record({
          key("limit", either({word({"any"}), count()}), "How often it may happen; by default any number of times."),
          key("stores", listOf(text()), "Only in these stores."),
          key("kinds", listOf(text()), "Only for these kinds."),
          key("controllers", listOf(text()), "Only for these controllers or processes."),
      }),
  });
  return record({
      key("crashes", fault, "A process dies between two calls. Default: any."),
      key("apiErrors", fault, "A call is refused, or takes effect and times out. Default: any."),
      key("cacheLag", fault, "A cache falls behind. Default: any."),
      key("lateWrites", fault, "A write sent before a crash lands after it. Default: 0."),
      key("staleRestarts", fault, "A restarted process's cache starts in the past. Default: 0."),
      key("staleRelists", fault, "A running process's cache goes back in time. Default: 0."),
      key("outages", fault, "A store is down for a while. Default: 0."),
      key("leaseLosses", fault, "The lease passes to another replica while the leader runs. Default: 0."),
  });
}

Shape property() {
  return record({
      requiredKey("name", text(), "What reports and `expect` call it."),
      key("description", text(), "What it means, for readers of the file."),
      key("forEach", text(), "A kind. It is about each such object, which is `self`."),
      key("always", expression(), "True in every reachable state."),
      key("transition", expression(), "True across each write, with `oldSelf`, `self` and `request`."),
      key("eventuallyAlways", expression(), "Becomes true and stays true, once edits and faults stop."),
      key("reachable", expression(), "True in some state."),
      key("verbs", listOf(word({"create", "update", "delete", "attempt"})),
          "The writes that a transition is about. An attempt is one that is refused or changes nothing."),
  });
}

Shape memo() {
  return record({
      key("initial", data(), "Its value at the start."),
      requiredKey("on", text(), "The kind whose writes change it."),
      requiredKey("next", expression(), "Its value after such a write, from `oldSelf`, `self`, `request` and `past`."),
  });
}

Shape builtins() {
  const Shape setting = record({
      key("enabled", flag(), "False turns it off."),
      key("except", listOf(text()), "Objects or whole kinds that it does not judge."),
      key("reason", text(), "Why; required with either of the others."),
  });
  std::vector<Shape> fields;
  for (const BuiltinProperty& builtin : defaultBuiltins()) {
    fields.push_back(key(builtin.name.c_str(), setting, "A built-in property."));
  }
  return record(std::move(fields));
}

Shape expectation() {
  return key(
      "expect",
      either({word({"holds"}), record({requiredKey("violates", listOf(text()), "The exact set of properties.")})}),
      "What `settle test` expects; by default holds.");
}

Shape variant() {
  return record({
      key("description", text(), "What is different."),
      key("set", named({Type::Verbatim}), "Paths, as for --set, and their new values."),
      expectation(),
  });
}

Shape timing() {
  return record({
      key("longTimers", text(), "A timer this long fires only once all else is idle. Default: 5m."),
      key("ordered", listOf(text()), "Kinds whose server-written times keep their order."),
  });
}

Shape limits() {
  return record({
      key("states", count(), "The most states."),
      key("memory", either({count(), text()}), "The most memory, such as 2GiB."),
      key("timeout", text(), "The most time, such as 30s."),
  });
}

Json optionsSchema(const OperatorType& type) {
  Json options = Json::object();
  for (const OperatorType::Option& option : type.options) {
    const Json& value = option.byDefault;
    Json exact = Json::object();
    if (value.isBool()) exact.set("type", "boolean");
    if (value.isNumber()) exact.set("type", value.isInt() ? "integer" : "number");
    if (value.isString()) exact.set("type", "string");
    if (value.isArray()) exact.set("type", "array");
    if (value.isObject()) exact.set("type", "object");
    if (!option.choices.empty()) {
      exact.setAt(value.isArray() ? "items.enum" : "enum", word(option.choices).schema()["enum"]);
    }
    const Json fromMatrix = Json::object({{"type", "string"}, {"pattern", R"(\$\{.*matrix)"}});
    options.set(option.name, Json::object({{"description", option.description},
                                           {"default", value},
                                           {"anyOf", Json::array({exact, fromMatrix})}}));
  }
  return Json::object({{"properties", options}, {"additionalProperties", false}});
}

}  // namespace

const Shape& scenarioShape() {
  static const Shape shape = record({
      key("description", text(), "What the scenario shows."),
      key("source", text(), "The report that it comes from."),
      key("matrix", named(either({listOf(data()), expression()})),
          "Lists of values to try in every combination, and under `where` an expression that picks among them."),
      key("kinds", listOf(text()), "Custom kinds that need no CRD, as Kind or Kind.group: namespaced, with a status."),
      key("objects", listOf(manifest()), "Manifests as kubectl takes them: inline, files or folders."),
      key("stores", named(store()), "Outside systems, and further clusters."),
      key("controllers", listOf(controller()), "The operators to check."),
      key("start", word({"settled", "calm", "immediately"}),
          "With `settled`, edits begin once the bring-up has come to rest. With `calm`, faults do too."),
      key("edits", edits(), "What users may do."),
      key("actors", listOf(actor()), "What outside systems do of their own accord."),
      key("kubernetes", builtinActors(), "The built-in controllers, the scheduler and the kubelet."),
      key("faults", faults(), "What may go wrong: `any`, a bound, or a map that narrows it."),
      key("time", timing(), "Timers and timestamps."),
      key("limits", limits(), "When the search gives up."),
      key("past", named(memo()), "What properties remember of earlier states, as `past.NAME`."),
      key("properties", listOf(property()), "What must hold."),
      key("builtins", builtins(), "Exceptions to the built-in properties."),
      expectation(),
      key("variants", named(variant()), "Overlays on the scenario."),
  });
  return shape;
}

}  // namespace settle::load

namespace settle {

Json scenarioSchema(const Registry& registry) {
  Json schema = load::scenarioShape().schema();
  schema.set("$schema", "http://json-schema.org/draft-07/schema#").set("title", "settle scenario");
  schema.edit("patternProperties").set("^(x-|\\$schema$)", Json::object());
  schema.setAt("properties.kubernetes.properties.disable.items", load::word(kubernetes::actorNames()).schema());
  schema.setAt("properties.kubernetes.properties.details.items", load::word(kubernetes::detailNames()).schema());
  Json& entry = schema.editAt("properties.controllers.items");
  for (const OperatorType& type : registry.types()) {
    entry.editAt("properties.use.anyOf").push(Json::object({{"const", type.name}, {"description", type.description}}));
    Json rule;
    rule.setAt("if.properties.use.const", type.name).setAt("if.required", Json::array({"use"}));
    rule.setAt("then.properties.with", load::optionsSchema(type));
    entry.edit("allOf").push(rule);
  }
  return schema;
}

}  // namespace settle
