#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/world/cast.hpp"
#include "model/world/stores.hpp"

namespace settle::world {

/// Why a key is on a queue. Like controller-runtime's priority queue, a queue holds a key once, for the soonest reason.
enum class Urgency : std::uint8_t { Ready, Timer, LongTimer };

void enqueue(Draft& draft, const Instance& instance, KeyId key, Urgency urgency);
/// Null forgets.
void remember(Draft& draft, const Instance& instance, Entry entry);
/// As Step::reconciling has it.
std::string queueText(const Key& key);
/// How StepName::lagging begins to name the API server that this process will list from.
inline std::string laggingServerOf(const std::string& process) { return "the API server of " + process + "'s next "; }

/// The informers. A cache is stored as its difference from the store: for each object that has changed since the cache
/// began to lag, what the cache still has. One more entry says that the informer runs.
class Caches {
 public:
  Caches(Context& context, const std::deque<Replica>& replicas, Stores& stores, const FaultBudgets& faults);

  /// Answers a get or a list, starting the kind's informer if this is its first use.
  Doc read(Draft& draft, const Replica& replica, Doc request);
  /// Whether nothing that can happen from here on changes the answer to this read, so that it does not matter when it
  /// is made.
  bool isSettled(Draft& draft, const Replica& replica, Doc request);
  /// After a write: each cache gets the event, or begins to lag, or lags on.
  void propagate(Draft& draft, const std::vector<Change>& changes);
  /// The rule that ends a lag.
  bool catchUp(Draft& draft, const Replica& replica, Collection collection);

  /// Starts the informers of these controllers, and shows each controller all that they hold.
  void start(Draft& draft, const Replica& replica, const std::vector<const Instance*>& starting);
  /// Whether the replica's informers have all had their first list.
  bool synced(Draft& draft, const Replica& replica);
  void stop(Draft& draft, const Replica& replica);
  /// The keys that a new start of the controller would queue, by name.
  Table keysAtStart(const Draft& draft, const Instance& instance);

  /// The fault for which an API server lags behind, ready for the process to list from; or null.
  const Fault* laggingServer(Draft& draft, const Replica& replica);
  /// Fills the caches from that server. If the informers run, they get the events that take them back.
  void listFromLaggingServer(Draft& draft, const Replica& replica, bool running);

  /// The caches that have ever been used, in the order of their first use.
  [[nodiscard]] const std::vector<std::pair<const Replica*, Collection>>& used() const { return used_; }

 private:
  class Handling;
  struct Reaction {
    std::vector<KeyId> queued;
    Table remembered;
    /// It read the cache.
    bool asked = false;
  };
  struct Transition {
    KeyId key{};
    Doc before{};
    Doc after{};
    bool removed = false;
    bool initial = false;
    bool missed = false;
  };

  Part cacheOf(const Replica& replica, Collection collection);
  Part serverOf(const Replica& replica, Collection collection);
  void turnOn(Draft& draft, const Replica& replica, Collection collection);
  Table content(Draft& draft, const Replica& replica, Collection collection);
  Doc answer(Draft& draft, const Replica& replica, Doc request);
  Doc viewed(const Replica& replica, Collection collection, Doc object);
  void deliver(Draft& draft, const Replica& replica, Collection collection, const Transition& transition);
  void deliver(Draft& draft, const Instance& instance, Collection collection, Transition transition);
  /// `seen` has the objects as the cache keeps them.
  const Reaction& reactionOf(Draft& draft, const Instance& instance, std::size_t watch, Event::Type type,
                             const Transition& seen);
  /// Whether all that differs between the two is behind the replica's veils, be they on or lifted.
  bool looksAlike(const Replica& replica, Collection collection, Doc left, Doc right);
  /// Whether the change is all behind the replica's veils, and wakes nothing: then a lag might as well begin later.
  bool goesUnnoticed(Draft& draft, const Replica& replica, const Change& change);
  Change asHeld(const Replica& replica, Change change);
  void holdBack(Draft& draft, Part part, const Change& change);
  void lagServer(Draft& draft, const Replica& replica, const Change& change);
  std::vector<Collection> cachedBy(const Replica& replica);
  void tellStaleReads(Draft& draft, const Replica& replica, const Stores::Prepared& prepared);

  Context& context_;
  const std::deque<Replica>& replicas_;
  Stores& stores_;
  const FaultBudgets& faults_;
  KeyId on_;
  KeyId unsynced_;
  KeyId behind_;
  Cache<2, Part> caches_;
  Cache<2, Part> servers_;
  /// For each process: 1 + the index of the fault for which its API server lags.
  std::map<std::uint32_t, Part> serverLags_;
  std::vector<std::pair<const Replica*, Collection>> used_;
  Cache<2, Doc> viewed_;
  Cache<3, Doc> answers_;
  LookMemo<Reaction> reactions_;
};

}  // namespace settle::world
