#include "tests/oracle/naive_stores.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/api/server.hpp"

namespace settle::test::naive {
namespace {

using api::Request;
using api::Response;
using Type = Event::Type;

class CountingStorage final : public api::Storage {
 public:
  explicit CountingStorage(State& state) : state_(state) {}

  Object get(const Key& key) override { return state_.objects[key.kind][key.name]; }
  std::vector<Object> list(const std::string& kind, const std::string& /*ns*/) override {
    std::vector<Object> objects;
    for (const auto& [name, object] : state_.objects[kind].members()) objects.emplace_back(object);
    return objects;
  }
  Object put(const Key& key, Object object) override { return store(key, std::move(object), false); }
  Object erase(const Key& key, Object last) override { return store(key, std::move(last), true); }
  std::string newUid(const Key& key) override { return fmt::format("{}-{}-{}", key.kind, key.name, nextVersion(key)); }
  std::string newNameSuffix(const std::string& /*prefix*/) override {
    return fmt::format("x{:04}", raise(state_, "version of names"));
  }
  std::int64_t nextGeneration(const Key& /*key*/, std::int64_t current) override { return current + 1; }
  std::string timestamp(const std::string& /*kind*/, std::int64_t /*secondsFromNow*/) override {
    return "2020-01-01T00:00:00Z";
  }
  bool tracksFields(const std::string& kind, bool /*applying*/) override { return kind == "Gadget"; }

  Key changed;
  std::optional<Event> event;

 private:
  std::int64_t nextVersion(const Key& key) { return state_.counters["version " + key.text()].asInt() + 1; }

  Object store(const Key& key, Object object, bool removed) {
    object.setAt("metadata.resourceVersion",
                 fmt::format("1{:04}:{}", raise(state_, "version " + key.text()), key.name));
    const Object old = event ? event->old : get(key);
    changed = key;
    event = {removed ? Type::Delete : old ? Type::Update : Type::Create, object, old};
    Json ofKind = state_.objects[key.kind];
    keep(ofKind, key.name, removed ? Json() : object);
    keep(state_.objects, key.kind, ofKind);
    return object;
  }

  State& state_;
};

Response answerFrom(const Scenario& scenario, const Json& objects, const Request& request) {
  const api::Kind& kind = *scenario.stores.front().catalog.find(request.key.kind);
  if (request.verb == api::Verb::Get) {
    return objects.contains(request.key.name) ? Response{.body = objects[request.key.name]}
                                              : api::notFound(kind, request.key.name);
  }
  Json items = Json::array();
  for (const auto& [name, object] : objects.members()) {
    if (api::selects(kind, request, object)) items.push(object);
  }
  return {.body = Json::object({{"items", items}})};
}

class Handling final : public EventContext {
 public:
  Handling(const Scenario& scenario, const ReplicaState& replica, ControllerState& controller)
      : scenario_(scenario), replica_(replica), controller_(controller) {}

  void enqueue(ObjectName key) override { naive::enqueue(controller_, key.name, 0); }
  Response read(const Request& request) override {
    return answerFrom(scenario_, replica_.caches[request.key.kind]["objects"], request);
  }
  Json recall(const std::string& name) override { return controller_.memory[name]; }
  void remember(const std::string& name, Json value) override { keep(controller_.memory, name, value); }

 private:
  const Scenario& scenario_;
  const ReplicaState& replica_;
  ControllerState& controller_;
};

Json cacheOf(const Json& objects) { return Json::object({{"objects", objects}}); }

Json addressOf(const Object& object) {
  return object ? Json::array({object.labels(), object.controllerRef()["name"]}) : Json();
}

bool isHeartbeat(const Event& event) {
  const auto timeless = [](Json object) {
    object.edit("metadata").erase("resourceVersion").erase("generation").erase("managedFields");
    for (const char* path : {"spec.time", "status.time"}) {
      if (!object.at(path).isNull()) object.setAt(path, "");
    }
    return object;
  };
  return event.type == Type::Update && timeless(event.old) == timeless(event.object);
}

}  // namespace

void keep(Json& map, const std::string& key, const Json& value) {
  if (value.isNull()) {
    map.erase(key);
    if (map.empty()) map = {};
  } else {
    map.set(key, value);
  }
}

std::int64_t raise(State& state, const std::string& counter) {
  const std::int64_t value = state.counters[counter].asInt() + 1;
  state.counters.set(counter, value);
  return value;
}

void enqueue(ControllerState& controller, const std::string& key, int urgency) {
  controller.queue.set(key, std::min<std::int64_t>(urgency, controller.queue[key].asInt(urgency)));
}

bool isSynced(const ReplicaState& replica) {
  const auto caches = replica.caches.members();
  return std::none_of(caches.begin(), caches.end(), [](const auto& one) { return one.second.contains("unsynced"); });
}

std::vector<Object> StateView::list(const std::string& /*store*/, const std::string& kind, api::Projection projection) {
  std::vector<Object> objects;
  for (const auto& [name, object] : objects_[kind].members()) {
    if (Object shown = projection != nullptr ? projection(object) : Object(object)) objects.push_back(std::move(shown));
  }
  return objects;
}

bool Stores::spend(Step& step, const std::string& name, const Fault& fault) const {
  if (scenario_.edits.faultsWaitToo && !step.to.counters.contains("settled")) return false;
  if (calm_ || (fault.limit && step.to.counters[name].asInt() >= *fault.limit)) return false;
  if (fault.limit) raise(step.to, name);
  step.fault = true;
  return true;
}

Performed Stores::perform(Step step, const Request& request, const Writer& writer) const {
  const Json before = step.to.objects;
  CountingStorage storage(step.to);
  Performed done{api::handle(api::storeNamed(scenario_.stores, request.key.store).catalog, storage, request),
                 storage.event.has_value()};
  if (storage.event) judge(step, request, writer, *storage.event);
  done.steps = {step};
  if (!storage.event) return done;
  for (std::size_t replica = 0; replica < step.to.replicas.size(); ++replica) {
    inform(done.steps, replica, before, storage.changed, *storage.event);
  }
  for (const Process& process : scenario_.processes) {
    if (request.key.store != api::mainStore || step.to.staleServers.contains(process.name)) continue;
    for (Step way : std::vector(done.steps)) {
      if (!spend(way, "stale", scenario_.faults.staleRestarts) && !spend(way, "stale", scenario_.faults.staleRelists)) {
        continue;
      }
      way.duty.clear();
      way.to.staleServers.set(process.name, before);
      done.steps.push_back(std::move(way));
    }
  }
  return done;
}

void Stores::judge(Step& step, const Request& request, const Writer& writer, const Event& event) const {
  step.wrote = step.wrote || !writer.byTimer || !isHeartbeat(event);
  const std::string name = request.key.kind + "/" + event.object.name();
  if (event.type == Type::Delete) drop(step.to.makers, name);
  if (event.type == Type::Create && !writer.reconciling.empty()) step.to.makers.set(name, writer.reconciling);
  const char* verb = !event.old ? "create" : request.verb == api::Verb::Delete ? "delete" : "update";
  const Json variables = Json::object({{"self", event.object},
                                       {"oldSelf", event.old},
                                       {"past", step.to.past},
                                       {"request", Json::object({{"actor", writer.name}, {"verb", verb}})}});
  StateView view(scenario_, step.to.objects);
  for (const Property& property : scenario_.properties) {
    if (property.form != Property::Form::Transition || property.forEach.value_or(Key{}).kind != request.key.kind)
      continue;
    if (std::count(property.verbs.begin(), property.verbs.end(), verb) > 0 && !property.query.test(view, variables)) {
      step.violated.insert(property.name);
    }
  }
  for (const Memo& memo : scenario_.past) {
    if (memo.on.kind == request.key.kind) step.to.past.set(memo.name, memo.next.evaluate(view, variables));
  }
}

void Stores::inform(std::vector<Step>& ways, std::size_t replica, const Json& before, const Key& key,
                    const Event& event) const {
  for (Step& way : std::exchange(ways, {})) {
    Json cache = way.to.replicas[replica].caches[key.kind];
    if (cache == cacheOf(before[key.kind])) {
      State& informed = ways.emplace_back(way).to;
      informed.replicas[replica].caches.set(key.kind, cacheOf(informed.objects[key.kind]));
      deliver(informed, replica, key.kind,
              {event.type, event.object, event.type == Type::Update ? event.old : Object()});
      if (!spend(way, "cacheLag", scenario_.faults.cacheLag)) continue;
    }
    const Object last = event.type == Type::Delete ? event.object : event.old;
    const bool moves = event.type == Type::Delete || (last && addressOf(last) != addressOf(event.object));
    if (!cache.isNull() && moves && addressOf(last) != addressOf(cache["objects"][key.name])) {
      cache.edit("passed").edit(key.name).push(last);
      way.to.replicas[replica].caches.set(key.kind, cache);
    }
    ways.push_back(std::move(way));
  }
}

void Stores::deliver(State& state, std::size_t replica, const std::string& kind, const Event& event) const {
  ReplicaState& target = state.replicas[replica];
  for (std::size_t index = 0; index < target.controllers.size() && target.role >= Role::Leader; ++index) {
    Handling handling(scenario_, target, target.controllers[index]);
    for (const Watch& watch : target.process->program.controllers[index].watches) {
      if (watch.kind == kind) watch.handle(event, handling);
    }
  }
}

/// The events that lead from an old cache to the one that the replica has now. Only a watch tells objects of one name
/// apart.
void Stores::deliverDifference(State& state, std::size_t replica, const std::string& kind, const Json& old,
                               bool watched) const {
  const Json objects = state.replicas[replica].caches[kind]["objects"];
  std::set<std::string> names;
  for (const Json& some : {old["objects"], old["passed"], objects}) {
    for (const auto& [name, object] : some.members()) names.insert(name);
  }
  for (const std::string& name : names) {
    Object was = old["objects"][name];
    Json versions = watched ? old["passed"][name] : Json();
    for (const Json& version : versions.push(objects[name]).items()) {
      const Object now = version;
      const bool same = was && now && (!watched || was.uid() == now.uid());
      if (same && was != now) deliver(state, replica, kind, {Type::Update, now, was});
      if (!same && was) deliver(state, replica, kind, {Type::Delete, was});
      if (!same && now) deliver(state, replica, kind, {Type::Create, now});
      was = now;
    }
  }
}

std::vector<Step> Stores::catchUp(const State& state, std::size_t replica, const std::string& kind) const {
  const Json& old = state.replicas[replica].caches[kind];
  if (old == cacheOf(state.objects[kind])) return {};
  Step step{.to = state, .duty = fmt::format("cache {} {}", replica, kind), .busy = true};
  step.to.replicas[replica].caches.set(kind, cacheOf(state.objects[kind]));
  std::vector<Step> steps{step};
  deliverDifference(steps[0].to, replica, kind, old, !old.contains("unsynced"));
  if (scenario_.faults.staleRelists.limit != 0U && spend(step, "stale", scenario_.faults.staleRelists)) {
    step.duty.clear();
    deliverDifference(step.to, replica, kind, old, false);
    steps.push_back(step);
  }
  return steps;
}

Response Stores::readCache(State& state, std::size_t replica, const Request& request) const {
  Json& caches = state.replicas[replica].caches;
  if (!caches.contains(request.key.kind)) caches.set(request.key.kind, cacheOf(state.objects[request.key.kind]));
  return answerFrom(scenario_, caches[request.key.kind]["objects"], request);
}

void Stores::startInformers(State& state, std::size_t replica) const {
  std::set<std::string> kinds;
  bool inAnyOrder = false;
  for (const Controller& controller : state.replicas[replica].process->program.controllers) {
    for (const Watch& watch : controller.watches) {
      kinds.insert(watch.kind);
      inAnyOrder = inAnyOrder || watch.usesMemory;
    }
  }
  Json& caches = state.replicas[replica].caches;
  for (const std::string& kind : kinds) {
    if (caches.contains(kind)) continue;
    caches.set(kind, inAnyOrder ? cacheOf({}).set("unsynced", true) : cacheOf(state.objects[kind]));
  }
  for (const std::string& kind : kinds) deliverDifference(state, replica, kind, {}, false);
}

void Stores::listFromStaleServer(State& state, std::size_t replica, bool running) const {
  const std::string& process = state.replicas[replica].process->name;
  const Json stale = state.staleServers[process];
  drop(state.staleServers, process);
  for (const char* kind : {"Gadget", "Widget"}) {
    const Json old = state.replicas[replica].caches[kind];
    if (stale[kind] == state.objects[kind] || (running && old.isNull())) continue;
    state.replicas[replica].caches.set(kind, cacheOf(stale[kind]));
    if (running) deliverDifference(state, replica, kind, old, false);
  }
}

}  // namespace settle::test::naive
