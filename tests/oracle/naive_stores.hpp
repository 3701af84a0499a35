#pragma once

#include "tests/oracle/naive.hpp"

namespace settle::test::naive {

/// Maps hold no nulls and are null when empty, so that equal states look alike.
void keep(Json& map, const std::string& key, const Json& value);
inline void drop(Json& map, const std::string& key) { keep(map, key, {}); }
/// Gives the counter's new value.
std::int64_t raise(State& state, const std::string& counter);
void enqueue(ControllerState& controller, const std::string& key, int urgency);
inline bool isDown(const State& state, const std::string& store) { return state.counters.contains("down " + store); }
bool isSynced(const ReplicaState& replica);

struct Writer {
  std::string name;
  /// For a controller.
  std::string reconciling;
  bool byTimer = false;
};

struct Performed {
  api::Response response;
  bool changed = false;
  /// One for each way in which caches can take it.
  std::vector<Step> steps;
};

/// The stores, and the caches of them.
class Stores {
 public:
  /// If `calm`, there are no faults.
  Stores(const Scenario& scenario, bool calm) : scenario_(scenario), calm_(calm) {}

  [[nodiscard]] bool calm() const { return calm_; }
  /// False if the fault's budget is used up.
  bool spend(Step& step, const std::string& name, const Fault& fault) const;

  [[nodiscard]] Performed perform(Step step, const api::Request& request, const Writer& writer) const;
  api::Response readCache(State& state, std::size_t replica, const api::Request& request) const;
  [[nodiscard]] std::vector<Step> catchUp(const State& state, std::size_t replica, const std::string& kind) const;
  void startInformers(State& state, std::size_t replica) const;
  void listFromStaleServer(State& state, std::size_t replica, bool running) const;

 private:
  void deliver(State& state, std::size_t replica, const std::string& kind, const Event& event) const;
  void deliverDifference(State& state, std::size_t replica, const std::string& kind, const Json& old,
                         bool watched) const;
  void inform(std::vector<Step>& ways, std::size_t replica, const Json& before, const Key& key,
              const Event& event) const;
  void judge(Step& step, const api::Request& request, const Writer& writer, const Event& event) const;

  const Scenario& scenario_;
  bool calm_;
};

}  // namespace settle::test::naive
