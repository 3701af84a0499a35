// Runs a program: a list of steps over the registers `widget`, `child`, `seen`, `time` and `end`.
#include <algorithm>
#include <map>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "tests/oracle/generator.hpp"

namespace settle::test {
namespace {

std::string order(const Json& left, const Json& right) {
  if (left.isNull() || right.isNull()) return "none";
  if (left == right) return "same";
  return (left.isInt() ? left.asInt() < right.asInt() : left.asString() < right.asString()) ? "older" : "newer";
}

/// What a step copies. It goes into a field of the source's name.
Json valueOf(const std::string& source, const Object& widget, const Object& child) {
  if (source == "size") return widget.at("spec.size");
  if (source == "version") return widget.at("metadata.resourceVersion");
  if (source == "generation") return widget.at("metadata.generation");
  if (source == "uid") return widget.at("metadata.uid");
  if (source == "childSize") return child.at("spec.size");
  if (source == "childVersion") return child.at("metadata.resourceVersion");
  // Past the first, generations that controllers raise do not start again with a new object: see docs/limits.md.
  if (child.generation() <= 1) return child.at("metadata.generation");
  return child.uid() + "/" + std::to_string(child.generation());
}

bool ignores(const Json& step, const Error& error) {
  return step["onError"] == "ignore" || step["onError"] == error.reason();
}

class Machine {
 public:
  Machine(Client& client, Json registers, bool phases)
      : client_(client), registers_(std::move(registers)), phases_(phases) {}

  Json run(const Json& steps) {
    using Action = Error (Machine::*)(const Json&);
    static const std::map<std::string, Action> actions{
        {"getWidget", &Machine::getWidget}, {"getChild", &Machine::getChild},
        {"child", &Machine::writeChild},    {"status", &Machine::writeStatus},
        {"record", &Machine::writeRecord},  {"scale", &Machine::scale},
        {"delete", &Machine::deleteChild},  {"finalizer", &Machine::finalize},
        {"memory", &Machine::useMemory},    {"compare", &Machine::compare},
        {"elapsed", &Machine::askTheTime},  {"phase", &Machine::phase},
        {"now", &Machine::takeTime},        {"end", &Machine::end},
        {"first", &Machine::takeFirst},     {"insist", &Machine::insist}};
    for (const Json& step : steps.items()) {
      if (registers_.contains("end")) break;
      if (!passes(step["if"].asString())) continue;
      const Error error = (this->*actions.at(step["do"].asString()))(step);
      if (!error || ignores(step, error)) continue;
      Result result = step["onError"] == "terminal" ? terminalError(error) : Result(error);
      if (step["onError"] == "stop") result = {};
      registers_.set("end", Kept<Result>::save(result));
    }
    return registers_;
  }

 private:
  [[nodiscard]] Object widget() const { return registers_["widget"]; }
  [[nodiscard]] Object child() const { return registers_["child"]; }
  [[nodiscard]] ObjectName key() const { return {"default", registers_["key"].asString()}; }
  [[nodiscard]] Client reader(const Json& step) const { return step["live"].asBool() ? client_.live() : client_; }
  [[nodiscard]] Json value(const Json& step) const {
    return step["from"] == "seen" ? registers_["seen"] : valueOf(step["from"].asString(), widget(), child());
  }

  [[nodiscard]] bool passes(const std::string& guard) const {
    if (guard == "big") return widget().at("spec.size") == 2;
    if (guard == "small") return widget().at("spec.size") == 1;
    if (guard == "unobserved") return widget().at("status.generation") != widget().generation();
    if (guard == "foreign") return child() && !child().controlledBy(widget());
    if (guard == "news") return registers_["seen"] != "same";
    return true;
  }

  Error takeTime(const Json& /*step*/) {
    if (!registers_.contains("time")) registers_.set("time", client_.now());
    return {};
  }

  /// The fields to write, or null if those that are there will do.
  Json changes(const Json& step, const Json& present) {
    const std::string& field = step["from"].asString();
    if (present[field] == value(step) && step["stamp"] != "always") return {};
    Json fields = Json::object({{field, value(step)}});
    if (step["stamp"].isNull()) return fields;
    takeTime(step);
    return fields.set("time", registers_["time"]);
  }

  Error write(const Json& step, const char* target, const std::string& section, const Json& fields) {
    Object object = registers_[target];
    api::Request request{.verb = api::Verb::Patch,
                         .key = {"", object.kind(), object.ns(), object.name()},
                         .subresource = section == "status" ? section : "",
                         .body = Json::object({{section, fields}})};
    if (step["how"] == "lock") request.body.setAt("metadata.resourceVersion", object.resourceVersion());
    if (step["how"] == "update") {
      for (const auto& [name, field] : fields.members()) {
        field.isNull() ? object.edit(section).erase(name) : object.edit(section).set(name, field);
      }
      if (step["owned"].asBool()) object.setController(widget());
      if (!step["keep"].asBool()) {
        return section == "status" ? client_.updateStatus(std::as_const(object))
                                   : client_.update(std::as_const(object));
      }
      request.verb = api::Verb::Update;
      request.body = object;
    }
    const api::Response response = client_.send(request);
    if (response.ok() && step["keep"].asBool()) registers_.set(target, response.body);
    return Error::of(response);
  }

  Error getWidget(const Json& step) {
    const auto [found, error] = reader(step).get("Widget", key());
    if (error.isNotFound()) end({});
    if (error) {
      if (!widget() && !error.isNotFound() && ignores(step, error)) end({});
      return ignoreNotFound(error);
    }
    registers_.set("seen", order(widget().at("metadata.resourceVersion"), found.at("metadata.resourceVersion")));
    registers_.set("widget", found);
    return {};
  }

  Error getChild(const Json& step) {
    const auto [found, error] = reader(step).get("Gadget", key());
    registers_.set("child", found);
    return ignoreNotFound(error);
  }

  [[nodiscard]] Object newChild(const Json& step) const {
    Object made("Gadget", "default", key().name);
    if (step["owned"].asBool()) made.setController(widget());
    return made.setLabel("of", key().name);
  }

  Error writeChild(const Json& step) {
    const Json fields = changes(step, child()["spec"]);
    if (fields.isNull()) return {};
    if (child() && step["how"] != "apply") return write(step, "child", "spec", fields);
    Object made = newChild(step).set("spec", fields);
    if (step["how"] == "apply") return client_.apply(made, {.force = step["keep"].asBool()});
    if (!step["keep"].asBool()) return ignoreAlreadyExists(client_.create(std::as_const(made)));
    Error error = client_.create(made);
    if (!error) registers_.set("child", made);
    return error;
  }

  Error writeStatus(const Json& step) {
    const Json fields = changes(step, widget()["status"]);
    return fields.isNull() ? Error() : write(step, "widget", "status", fields);
  }

  Error writeRecord(const Json& step) {
    Object record("Record", "", step["keep"].asBool() && child() ? "r-" + child().uid() : key().name);
    const auto [found, error] = client_.get("Record", nameOf(record));
    if (ignoreNotFound(error)) return error;
    const Json fields = changes(step, found["spec"]);
    if (fields.isNull()) return {};
    record.set("spec", fields);
    return found ? client_.patch(std::as_const(record), Json::object({{"spec", fields}}))
                 : client_.create(std::as_const(record));
  }

  // Generated names come in no particular order, so any of the objects may be the one to go.
  Error scale(const Json& step) {
    const auto [all, error] = reader(step).list("Gadget", "default", "many=" + key().name);
    const auto wanted = static_cast<std::size_t>(widget().at("spec.size").asInt() - 1);
    if (error || all.size() == wanted) return error;
    if (all.size() > wanted) {
      return ignoreNotFound(
          client_.remove(all[static_cast<std::size_t>(client_.choose(static_cast<int>(all.size())))]));
    }
    const Object made = newChild(step).setLabel("many", key().name).eraseAt("metadata.name");
    return client_.create(Object(made).setAt("metadata.generateName", "g-"));
  }

  Error takeFirst(const Json& step) {
    const auto [all, error] = reader(step).list("Widget", "default");
    if (!all.empty()) registers_.set("seen", all.front().name() == key().name ? "same" : "newer");
    return error;
  }

  Error insist(const Json& /*step*/) {
    return child().at("spec.size") == widget().at("spec.size") ? Error() : Error("the child differs");
  }

  Error deleteChild(const Json& step) {
    if (!child()) return {};
    const Error error =
        client_.remove(child(), {.sameUid = step["how"] == "update", .sameVersion = step["how"] == "lock"});
    if (!error) registers_.erase("child");
    return ignoreNotFound(error);
  }

  Error finalize(const Json& step) {
    Object object = widget();
    if (!object.terminating()) {
      if (!object.addFinalizer("example.com/tidy")) return {};
      Error error = client_.update(object);
      if (!error && step["keep"].asBool()) registers_.set("widget", object);
      return error;
    }
    end({});
    const Object record("Record", "", key().name);
    if (Error error = step["owned"].asBool() ? ignoreNotFound(client_.remove(record)) : Error()) return error;
    return releaseFinalizer(client_, object, "example.com/tidy");
  }

  Error useMemory(const Json& step) {
    const std::string& name = step["from"].asString();
    const Json before = client_.recall(name + " of " + key().name);
    const std::string relation = order(before, value(step));
    // Only versions, generations and sizes have an order that means something.
    const bool ordered = name != "uid" && name != "childGeneration";
    if (step["keep"].asBool() || before.isNull()) client_.remember(name + " of " + key().name, value(step));
    registers_.set("seen", ordered || relation == "same" ? relation : "none");
    return {};
  }

  Error compare(const Json& step) {
    const std::string& field = step["from"].asString();
    const Json copy = child()["spec"][field];
    registers_.set("seen", field == "time" ? order(copy, widget().at("status.time")) : order(copy, value(step)));
    return {};
  }

  /// What it has seen is "same" if all the durations have passed; else it tells which have not.
  Error askTheTime(const Json& step) {
    const std::string since = widget().at("status.time").asString();
    if (since.empty()) return {};
    std::string open;
    for (const Json& seconds : step["seconds"].items()) {
      if (!client_.elapsed(since, std::chrono::seconds(seconds.asInt()))) open += " " + seconds.dump();
    }
    registers_.set("seen", open.empty() ? "same" : "before" + open);
    return {};
  }

  Error phase(const Json& step) {
    const auto body = [](Client& client, const Json& inner, const Json& registers, bool phases) {
      Json after = Machine(client, registers, phases).run(inner["steps"]).erase("time");
      return inner["keep"].asBool() ? after : after.erase("child").erase("widget");
    };
    const Json kept = phases_ ? client_.phase(body, step, registers_, true) : body(client_, step, registers_, false);
    for (const auto& [name, content] : kept.members()) registers_.set(name, content);
    return {};
  }

  Error end(const Json& step) {
    const Result result = step["after"].isNull() ? Result() : requeueAfter(std::chrono::seconds(step["after"].asInt()));
    registers_.set("end", Kept<Result>::save(result));
    return {};
  }

  Client& client_;
  Json registers_;
  bool phases_;
};

Predicate predicateOf(const Json& name) {
  if (name == "generation") return generationChanged;
  if (name == "noDeletes") return [](const Event& event) { return event.type != Event::Type::Delete; };
  if (name == "onlyDeletes") return [](const Event& event) { return event.type == Event::Type::Delete; };
  return {};
}

void rememberChildSize(const Event& event, EventContext& context) {
  if (event.object.name() != "a") return;
  context.remember("childSize of a", event.type == Event::Type::Delete ? Json() : event.object.at("spec.size"));
  context.enqueue({"default", "a"});
}

std::vector<ObjectName> everyWidget(const Object& /*object*/, EventContext& context) {
  std::vector<ObjectName> keys;
  const api::Response all = context.read({.verb = api::Verb::List, .key = {"", "Widget"}});
  for (const Json& widget : all.body["items"].items()) keys.push_back(nameOf(widget));
  return keys;
}

Object withRelations(Object object, const std::map<std::string, Object>& named, const std::vector<std::string>& times,
                     bool relations) {
  const auto current = [&](const std::string& field, const Json& copy) {
    const auto isSource = [&](const auto& one) { return valueOf(field, one.second, one.second) == copy; };
    return relations && std::any_of(named.begin(), named.end(), [&](const auto& one) {
             return one.first.starts_with(field.starts_with("child") ? "Gadget" : "Widget") && isSource(one);
           });
  };
  for (const char* section : {"spec", "status"}) {
    const Json fields = object[section];
    for (const auto& [field, copy] : fields.members()) {
      if (field == "time") {
        const auto rank = std::lower_bound(times.begin(), times.end(), copy.asString()) - times.begin();
        object.edit(section).set(field, relations ? rank : 0);
      } else if (copy.isString() && field != "seen") {
        object.edit(section).set(field, current(field, copy));
      }
    }
  }
  const Json owner = object.controllerRef();
  Json metadata = Json::object({{"name", object.name().substr(0, object.name().find('-'))},
                                {"terminating", object.terminating()},
                                {"finalizers", object.at("metadata.finalizers")},
                                {"labels", object.labels()}});
  if (!owner.isNull()) metadata.set("owner", Json::array({owner["name"], current("uid", owner["uid"])}));
  return object.set("metadata", metadata).erase("apiVersion");
}

}  // namespace

Operator operatorOf(const Json& program, bool phases) {
  Builder builder("tested");
  builder.forKind("Widget", predicateOf(program["for"])).workers(static_cast<unsigned>(program["workers"].asInt(1)));
  const Predicate predicate = predicateOf(program["children"]);
  if (program["watch"] == "owns") builder.owns("Gadget", predicate);
  if (program["watch"] == "label") builder.watches("Gadget", byLabel("of"), predicate);
  if (program["watch"] == "all") builder.watches("Gadget", everyWidget, predicate);
  if (program["watch"] == "handler") builder.handles("Gadget", rememberChildSize);
  return builder.complete([steps = program["steps"], phases](Client& client, const ObjectName& key) {
    return Kept<Result>::load(Machine(client, Json::object({{"key", key.name}}), phases).run(steps)["end"]);
  });
}

std::string maskedContents(api::View& view, bool relations) {
  std::map<std::string, Object> named;
  std::vector<std::string> times;
  for (const auto& [store, kind] : {std::pair{"main", "Widget"}, {"main", "Gadget"}, {"outside", "Record"}}) {
    for (const Object& object : view.list(store, kind, nullptr)) {
      named[kind + object.name()] = object;
      for (const char* path : {"spec.time", "status.time"}) times.push_back(object.at(path).asString());
    }
  }
  std::sort(times.begin(), times.end());
  std::vector<std::string> lines;
  lines.reserve(named.size());
  for (const auto& [name, object] : named) lines.push_back(withRelations(object, named, times, relations).dump());
  std::sort(lines.begin(), lines.end());
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

}  // namespace settle::test
