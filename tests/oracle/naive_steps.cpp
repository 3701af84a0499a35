#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "model/objects/standin.hpp"
#include "tests/oracle/naive.hpp"
#include "tests/oracle/naive_stores.hpp"

namespace settle::test::naive {
namespace {

std::string passedCounter(std::int64_t seconds) { return fmt::format("passed {}s", seconds); }

using api::Request;
using api::Response;
using Steps = std::vector<Step>;

/// A controller of one replica.
struct Who {
  std::size_t replica = 0;
  std::size_t controller = 0;

  [[nodiscard]] ControllerState& in(State& state) const { return state.replicas[replica].controllers[controller]; }
  [[nodiscard]] const Controller& program(const State& state) const {
    return state.replicas[replica].process->program.controllers[controller];
  }
};

std::string timeAt(std::int64_t ticks) { return fmt::format("2030-01-01T00:{:02}:{:02}Z", ticks / 60, ticks % 60); }

class Mover {
 public:
  Mover(const Scenario& scenario, bool calm) : scenario_(scenario), stores_(scenario, calm) {}

  Steps all(const State& state) {
    for (std::size_t replica = 0; replica < state.replicas.size(); ++replica) {
      live(state, replica);
      suffer(state, replica);
      for (const auto& [kind, cache] : state.replicas[replica].caches.members()) {
        add(stores_.catchUp(state, replica, kind));
      }
    }
    for (const Actor& actor : scenario_.actors) act(state, actor);
    const bool busy = any(&Step::busy);
    forEachController(state, [&](Who who, const ControllerState& controller) {
      for (const auto& [key, run] : controller.running.members()) add(call({state}, who, key, false));
      for (const auto& [key, urgency] : controller.queue.members()) {
        if (urgency != 2 || !busy) dequeue(state, who, key, urgency != 0);
      }
    });
    surround(state);
    if (!stores_.calm()) edit(state, !busy && !any(&Step::working));
    return std::move(steps_);
  }

  bool hasLostWakeup(const State& state) {
    bool found = false;
    forEachController(state, [&](Who who, const ControllerState& controller) {
      State restarted = state;
      who.in(restarted).queue = {};
      if (state.replicas[who.replica].role >= Role::Leader) stores_.startInformers(restarted, who.replica);
      for (const auto& [key, urgency] : who.in(restarted).queue.members()) {
        found = found || (!controller.queue.contains(key) && !controller.running.contains(key) &&
                          rehearse(state, who, key).wrote);
      }
    });
    return found;
  }

 private:
  template <class Visit>
  static void forEachController(const State& state, Visit visit) {
    for (std::size_t replica = 0; replica < state.replicas.size(); ++replica) {
      const auto& controllers = state.replicas[replica].controllers;
      for (std::size_t index = 0; index < controllers.size(); ++index) visit(Who{replica, index}, controllers[index]);
    }
  }

  void add(Steps steps) { std::move(steps.begin(), steps.end(), std::back_inserter(steps_)); }
  [[nodiscard]] bool any(bool Step::* flag) const {
    return std::any_of(steps_.begin(), steps_.end(), [&](const Step& step) { return step.*flag && !step.fault; });
  }

  void become(State& state, std::size_t index, Role role) {
    ReplicaState& replica = state.replicas[index];
    replica.role = role;
    if (role == Role::Leader) stores_.startInformers(state, index);
    if (role != Role::Down) return;
    replica.caches = {};
    for (ControllerState& controller : replica.controllers) controller = {};
  }

  static Role firstRole(const ReplicaState& replica) {
    return replica.process->replicas > 1 ? Role::Standby : Role::Leader;
  }

  void live(const State& state, std::size_t index) {
    const ReplicaState& replica = state.replicas[index];
    const bool taken = std::any_of(state.replicas.begin(), state.replicas.end(), [&](const ReplicaState& peer) {
      return peer.process == replica.process && peer.role == Role::Leader;
    });
    if (replica.role == Role::Leader || (replica.role == Role::Standby && taken)) return;
    if (replica.role == Role::Down && isDown(state, api::mainStore)) return;
    Step step{.to = state, .duty = fmt::format("process {}", index), .busy = true};
    become(step.to, index,
           replica.role == Role::Down      ? firstRole(replica)
           : replica.role == Role::Standby ? Role::Leader
                                           : Role::Down);
    steps_.push_back(std::move(step));
  }

  void suffer(const State& state, std::size_t index) {
    const ReplicaState& replica = state.replicas[index];
    if (replica.role == Role::Down || stores_.calm()) return;
    if (Step crash{state}; stores_.spend(crash, "crashes", scenario_.faults.crashes)) {
      become(crash.to, index, Role::Down);
      steps_.push_back(crash);
      forEachController(state, [&](Who who, const ControllerState& controller) {
        for (const auto& [key, run] : controller.running.members()) {
          if (who.replica == index) sendLate(crash, who, run);
        }
      });
    }
    if (Step loss{state}; replica.role == Role::Leader && replica.process->replicas > 1 &&
                          stores_.spend(loss, "leaseLosses", scenario_.faults.leaseLosses)) {
      loss.to.replicas[index].role = Role::Deposed;
      steps_.push_back(loss);
    }
    if (!state.staleServers.contains(replica.process->name)) return;
    Step stale{state};
    const bool restarts = scenario_.faults.staleRestarts.limit != 0U;
    if (!restarts && !isSynced(replica)) return;
    if (restarts) become(stale.to, index, Role::Down);
    stores_.listFromStaleServer(stale.to, index, !restarts);
    if (restarts) become(stale.to, index, firstRole(replica));
    steps_.push_back(stale);
  }

  void sendLate(Step crash, Who who, Json run) {
    if (run["call"][0] != static_cast<int>(Call::Type::Api)) return;
    const Request request = requestOf(crash.to, who, run);
    if (!request.writes() || isDown(crash.to, request.key.store)) return;
    if (!stores_.spend(crash, "lateWrites", scenario_.faults.lateWrites)) return;
    keepTime(crash.to, run);
    crash.to.lateWrites = request.toJson();
    steps_.push_back(crash);
  }

  void act(const State& state, const Actor& actor) {
    if (isDown(state, actor.store)) return;
    StateView view(scenario_, state.objects);
    for (Work& work : actor.plan(view)) {
      work.request.fieldManager = work.request.fieldManager.empty() ? actor.name : work.request.fieldManager;
      const Step step{.to = state, .duty = actor.name + work.what + work.request.key.text(), .busy = true};
      Performed done = stores_.perform(step, work.request, {actor.name});
      if (done.changed) add(std::move(done.steps));
    }
  }

  void surround(const State& state) {
    if (!state.lateWrites.isNull()) {
      const Request request = Request::fromJson(state.lateWrites);
      Step step{.to = state, .duty = "late write", .working = true};
      step.to.lateWrites = {};
      if (!isDown(state, request.key.store)) add(stores_.perform(step, request, {request.fieldManager}).steps);
    }
    // The latest time since which a duration has passed follows that of the next shorter one.
    std::string ahead = "clock";
    for (const std::int64_t seconds : durations) {
      const std::string counter = passedCounter(seconds);
      if (state.counters[counter].asInt() < state.counters[ahead].asInt())
        raise(steps_.emplace_back(Step{state, counter}).to, counter);
      ahead = counter;
    }
    for (const api::Store& store : scenario_.stores) {
      Step step{state};
      if (isDown(state, store.name)) {
        step = {.to = state, .duty = "outage " + store.name, .working = true};
        step.to.counters.erase("down " + store.name);
      } else if (stores_.spend(step, "outages", scenario_.faults.outages)) {
        raise(step.to, "down " + store.name);
      } else {
        continue;
      }
      steps_.push_back(step);
    }
  }

  void edit(const State& state, bool quiet) {
    const Edits& edits = scenario_.edits;
    if (edits.afterSettling && !state.counters.contains("settled")) {
      forEachController(state, [&](Who who, const ControllerState& controller) {
        for (const auto& [key, urgency] : controller.queue.members()) {
          if (!quiet) return;
          Step trial = rehearse(state, who, key);
          quiet = !trial.wrote && who.in(trial.to).memory == controller.memory;
        }
      });
      if (quiet) raise(steps_.emplace_back(Step{state}).to, "settled");
      return;
    }
    const auto made = static_cast<std::size_t>(state.counters["edits"].asInt());
    for (std::size_t index = 0; index < edits.list.size() && made < edits.budget; ++index) {
      StateView view(scenario_, state.objects);
      auto request = edits.inOrder && index != made ? std::nullopt : edits.list[index].request(view);
      if (!request || isDown(state, request->key.store)) continue;
      request->fieldManager = "kubectl";
      Step step{state};
      raise(step.to, "edits");
      Performed done = stores_.perform(step, *request, {"user"});
      if (edits.inOrder ? done.response.ok() : done.changed) add(std::move(done.steps));
    }
  }

  void dequeue(const State& state, Who who, const std::string& key, bool byTimer) {
    Step step{state, fmt::format("key {} {} {}", who.replica, who.controller, key)};
    ControllerState& controller = who.in(step.to);
    if (controller.running.contains(key) || controller.running.size() >= who.program(state).workers) return;
    if (!isSynced(state.replicas[who.replica])) return;
    drop(controller.queue, key);
    resume(step, who, key, Json::object({{"byTimer", byTimer}}));
    steps_.push_back(std::move(step));
  }

  /// Runs the controller on the history, to its next call or its end.
  void resume(Step& step, Who who, const std::string& key, Json run) {
    std::deque<Call> calls;
    std::vector<Exchange> history;
    for (const Json& past : run["history"].items()) {
      calls.push_back({static_cast<Call::Type>(past[0][0].asInt()), past[0][1]});
      history.push_back({&calls.back(), {static_cast<int>(past[1].asInt()), past[2]}});
    }
    const Next next = who.program(step.to).reconciler->next({"default", key}, history);
    ControllerState& controller = who.in(step.to);
    if (const Call* call = std::get_if<Call>(&next.what)) {
      controller.running.set(key, run.set("call", Json::array({static_cast<int>(call->type), call->detail})));
      return;
    }
    drop(controller.running, key);
    const auto& finish = std::get<Finish>(next.what);
    step.ended = who.program(step.to).name + " " + key;
    step.failed = !finish.error.empty() && !finish.terminal;
    if (step.failed) enqueue(controller, key, 1);
    if (finish.error.empty() && finish.requeueAfter) {
      enqueue(controller, key, *finish.requeueAfter >= scenario_.longTimers ? 2 : 1);
    }
  }

  // client.now() gives a placeholder, and the clock is read when that is first stored.
  [[nodiscard]] Request requestOf(const State& state, Who who, const Json& run) const {
    std::string now = timeAt(run["time"].asInt(state.counters["clock"].asInt() + 1));
    Request request = Request::fromJson(rewriteStandIns(run["call"][1], [&](const StandIn&) { return now; }));
    request.key = api::resolve(scenario_.stores, api::mainStore, request.key);
    if (request.fieldManager.empty()) request.fieldManager = who.program(state).name;
    return request;
  }

  static void keepTime(State& state, Json& run) {
    if (!run.contains("time") && !standInsOf(run["call"][1]).empty()) run.set("time", raise(state, "clock"));
  }

  Steps call(Step step, Who who, const std::string& key, bool rehearsing) {
    step.duty = fmt::format("worker {} {} {}", who.replica, who.controller, key);
    step.working = true;
    const Json run = who.in(step.to).running[key];
    Steps steps;
    const auto answer = [&](Step way, const Response& response, bool stored = false) {
      Json further = run;
      if (stored) keepTime(way.to, further);
      further.edit("history").push(Json::array({run["call"], response.code, response.body}));
      resume(way, who, key, further);
      steps.push_back(std::move(way));
    };
    const Json& detail = run["call"][1];
    const auto type = static_cast<Call::Type>(run["call"][0].asInt());
    Json& memory = who.in(step.to).memory;
    if (type == Call::Type::Remember) keep(memory, detail["name"].asString(), detail["value"]);
    if (type == Call::Type::Remember) answer(step, {});
    if (type == Call::Type::Recall) answer(step, {.body = memory[detail["name"].asString()]});
    if (type == Call::Type::Elapsed) {
      const std::string passed = timeAt(step.to.counters[passedCounter(detail["seconds"].asInt())].asInt());
      answer(step, {.body = rehearsing || detail["since"].asString() <= passed});
    }
    for (int choice = 0; type == Call::Type::Choose && choice < detail["count"].asInt(); ++choice) {
      answer(step, {.body = choice});
    }
    if (!steps.empty()) return steps;

    const Request request = requestOf(step.to, who, run);
    if (type == Call::Type::CachedRead && request.key.store == api::mainStore) {
      const Response response = stores_.readCache(step.to, who.replica, request);
      answer(step, response);
      std::vector<Json> items(response.body["items"].items().begin(), response.body["items"].items().end());
      const auto byName = [](const Object& left, const Object& right) { return left.name() < right.name(); };
      const bool shuffles = items.size() > 1 && stores_.spend(step, "cacheLag", scenario_.faults.cacheLag);
      while (shuffles && std::next_permutation(items.begin(), items.end(), byName)) {
        answer(step, {.body = Json::object({{"items", Json::arrayOf(items)}})});
      }
    } else if (isDown(step.to, request.key.store)) {
      answer(step, Response::failure(503, "ServiceUnavailable", "down"));
    } else {
      const Writer writer{who.program(step.to).name, key, run["byTimer"].asBool()};
      const Performed done = stores_.perform(step, request, writer);
      for (const Step& way : done.steps) answer(way, done.response, done.response.ok());

      step.duty.clear();
      if (!stores_.spend(step, "apiErrors", scenario_.faults.apiErrors)) return steps;
      const Steps effects = done.changed ? stores_.perform(step, request, writer).steps : Steps{};
      for (const Response& error :
           {Response::failure(500, "InternalError", "failed"), Response::failure(504, "Timeout", "late")}) {
        answer(step, error);
        for (const Step& way : effects) answer(way, error, true);
      }
    }
    return steps;
  }

  /// One more reconcile without faults, up to its first write that is no heartbeat.
  [[nodiscard]] Step rehearse(const State& state, Who who, const std::string& key) const {
    Mover calm(scenario_, true);
    Step step{state};
    calm.resume(step, who, key, Json::object({{"byTimer", true}}));
    while (!step.wrote && who.in(step.to).running.contains(key)) step = calm.call(step, who, key, true).front();
    return step;
  }

  const Scenario& scenario_;
  Stores stores_;
  Steps steps_;
};

}  // namespace

Json State::identity() const {
  Json all = Json::array({objects, counters, past, makers, lateWrites, staleServers});
  for (const ReplicaState& replica : replicas) {
    all.push(static_cast<int>(replica.role)).push(replica.caches);
    for (const ControllerState& one : replica.controllers) all.push(one.queue).push(one.memory).push(one.running);
  }
  return all;
}

State initialState(const Scenario& scenario) {
  Step step;
  for (const Memo& memo : scenario.past) step.to.past.set(memo.name, memo.initial);
  for (const InitialObject& object : scenario.objects) {
    const Request create{
        .verb = api::Verb::Create, .key = object.key, .body = object.manifest, .fieldManager = "kubectl"};
    const Json past = step.to.past;
    step = Stores(scenario, true).perform(step, create, {"user"}).steps.front();
    step.to.past = past;
  }
  for (const Process& process : scenario.processes) {
    const ReplicaState replica{.process = &process,
                               .controllers = std::vector<ControllerState>(process.program.controllers.size())};
    step.to.replicas.insert(step.to.replicas.end(), process.replicas, replica);
  }
  return step.to;
}

Steps stepsFrom(const Scenario& scenario, const State& state, bool calm) { return Mover(scenario, calm).all(state); }

bool hasLostWakeup(const Scenario& scenario, const State& state) { return Mover(scenario, true).hasLostWakeup(state); }

}  // namespace settle::test::naive
