#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/world/scenario.hpp"

/// A second opinion on model/world, with which it shares only the description of a scenario. Its counters and its clock
/// really count, a cache is a whole copy, and every call is a step that runs the controller and the API server afresh.
/// It knows one namespace, and kinds whose names differ across stores.
namespace settle::test::naive {

/// The only ones that a controller may ask about, in seconds, shortest first.
inline constexpr std::array<std::int64_t, 2> durations{10, 20};

struct ControllerState {
  /// By key: 0 if it is ready, 1 on a short timer, 2 on a long one.
  Json queue;
  Json memory;
  /// By key: {history, call, byTimer, time}.
  Json running;
};

enum class Role : std::uint8_t { Down, Standby, Leader, Deposed };

struct ReplicaState {
  const Process* process = nullptr;
  Role role = Role::Down;
  /// By kind, while its informer runs: {objects, passed, unsynced}. `passed` has, by name, the versions that it
  /// skipped but must report: the last with each set of labels and owner.
  Json caches;
  std::vector<ControllerState> controllers;
};

struct State {
  /// By kind, then name.
  Json objects;
  /// Versions, uids, names, the clock, and what has been spent of each budget.
  Json counters;
  Json past;
  /// By object: the key whose reconcile made it.
  Json makers;
  Json lateWrites;
  /// By process: the objects of an API server that lags.
  Json staleServers;
  std::vector<ReplicaState> replicas;

  [[nodiscard]] Json identity() const;
};

struct Step {
  State to;
  /// What fairness owed it to. Empty for an edit or a fault, which stop some time.
  std::string duty;
  bool fault = false;
  /// It keeps long timers waiting.
  bool busy = false;
  /// It belongs to the bring-up.
  bool working = false;
  /// A write that is no heartbeat.
  bool wrote = false;
  /// The controller and key whose reconcile ends here, and whether it will be retried.
  std::string ended;
  bool failed = false;
  std::set<std::string> violated;
};

class StateView final : public api::View {
 public:
  StateView(const Scenario& scenario, Json objects) : scenario_(scenario), objects_(std::move(objects)) {}

  [[nodiscard]] const std::vector<api::Store>& stores() const override { return scenario_.stores; }
  Object get(const Key& key) override { return objects_[key.kind][key.name]; }
  std::vector<Object> list(const std::string& store, const std::string& kind, api::Projection projection) override;
  std::string timestamp(const std::string& /*kind*/) override { return "2020-01-01T00:00:00Z"; }

 private:
  const Scenario& scenario_;
  Json objects_;
};

State initialState(const Scenario& scenario);
/// All that can happen next; or, if `calm`, all but edits and faults.
std::vector<Step> stepsFrom(const Scenario& scenario, const State& state, bool calm = false);
/// Whether one more reconcile of a key that nothing will wake would change more than a timestamp.
bool hasLostWakeup(const Scenario& scenario, const State& state);

struct Opinion {
  /// No run passed a bound, so what was not found does not exist.
  bool complete = true;
  std::size_t states = 0;
  /// maskedContents() of each state.
  std::set<std::string> contents;
  /// The properties that were violated, or for a `reachable` borne out.
  std::set<std::string> found;
};

/// Visits at most so many states, in which no object has more than so many versions.
Opinion explore(const Scenario& scenario, std::size_t mostStates, std::int64_t mostVersions);

}  // namespace settle::test::naive
