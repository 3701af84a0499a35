#pragma once

#include <array>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "model/world/draft.hpp"

/// Who runs: the scenario's processes as replicas, controllers and workers, each with its parts of the state.
namespace settle::world {

struct Replica;

/// A controller in one replica.
struct Instance {
  const Controller* controller = nullptr;
  /// The same for all replicas of the controller.
  std::uint32_t controllerId = 0;
  const Replica* replica = nullptr;
  std::string name;
  /// What each of the controller's watches is on.
  std::vector<Collection> watched;
  Part queue{};
  Part memory{};
  /// One for each worker: its reconcile so far.
  std::vector<Part> reconciles;
};

enum class Role : std::uint8_t {
  Down,
  Leader,
  Standby,
  /// It has lost the lease and does not know yet.
  Deposed,
  /// It knows, and still runs.
  Former,
};

struct Replica {
  const Process* process = nullptr;
  std::uint32_t processId = 0;
  std::uint32_t id = 0;
  std::string name;
  Part role{};
  std::deque<Instance> instances;
  /// Some handler uses memory, so the order in which kinds arrive matters.
  bool stateful = false;
  /// All its code runs in this process, on the objects as they are stored: so what it looks at can be seen.
  bool observable = false;

  Role roleIn(Draft& draft) const { return static_cast<Role>(draft.number(role)); }
  /// Only for a replica that is up.
  bool believesItLeads(Draft& draft) const;
};

/// Whether the controller runs while its replica has this role.
bool runsAs(const Instance& instance, Role role);

bool watches(const Instance& instance, Collection collection);
bool watches(const Replica& replica, Collection collection);
Sights::Viewer viewerOf(const Replica& replica, Collection collection);
Sights::Viewer viewerOf(const Instance& instance, Collection collection, bool live);
inline bool isVeiled(const Context& context, const Replica& replica) {
  return context.veils == Veils::On && replica.observable;
}
/// The object that a queue's key most likely names: one of the kind of the controller's first watch.
Key objectOf(const Context& context, const Instance& instance, KeyId key);

/// Throws InputError if a controller watches an unknown kind.
std::deque<Replica> castOf(Context& context);

/// The scenario's fault settings, with their budgets in the state.
class FaultBudgets {
 public:
  /// Whom and what a fault would hit. What is null does not narrow it.
  struct Target {
    const Process* process = nullptr;
    /// Null for the whole process.
    const Controller* controller = nullptr;
    const api::Store* store = nullptr;
    const api::Kind* kind = nullptr;
  };

  explicit FaultBudgets(Context& context);

  static bool covers(const Fault& fault, const Target& target);
  bool allows(Draft& draft, const Fault& fault, const Target& target) const;
  void spend(Draft& draft, const Fault& fault) const;
  /// Spends it on a step that is the fault itself, and so is on no bad cycle.
  void inject(Draft& draft, const Fault& fault, const char* name) const;

 private:
  std::map<const Fault*, Part> spent_;
};

/// Each fault with the name that scenarios give it.
std::vector<std::pair<std::string, const Fault*>> namedFaults(const Faults& faults);

/// Those for which an API server lags behind.
inline std::array<const Fault*, 2> staleServerFaults(const Scenario& scenario) {
  return {&scenario.faults.staleRestarts, &scenario.faults.staleRelists};
}

}  // namespace settle::world
