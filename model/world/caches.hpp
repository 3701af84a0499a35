#pragma once

#include <deque>
#include <vector>

#include "model/world/lagging_servers.hpp"

namespace settle::world {

/// The informers: they start, hear of writes or lag, catch up, and stop.
class Caches {
 public:
  Caches(Context& context, const std::deque<Replica>& replicas, Stores& stores, const FaultBudgets& faults);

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

  Snapshots& snapshots() { return snapshots_; }
  LaggingServers& servers() { return servers_; }

 private:
  Context& context_;
  const std::deque<Replica>& replicas_;
  const FaultBudgets& faults_;
  Snapshots snapshots_;
  Handlers handlers_;
  LaggingServers servers_;
  KeyId unsynced_;
  KeyId behind_;
};

}  // namespace settle::world
