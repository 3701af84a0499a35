#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "model/world/handlers.hpp"

namespace settle::world {

/// How StepName::lagging begins to name the API server that this process will list from.
inline std::string laggingServerOf(const std::string& process) { return "the API server of " + process + "'s next "; }

/// A lagging API server is one more cache, of all kinds at once, that nobody reads until a process lists from it.
class LaggingServers {
 public:
  LaggingServers(Context& context, const std::deque<Replica>& replicas, Snapshots& snapshots, Handlers& handlers,
                 const FaultBudgets& faults);

  /// After a write: the server of the replica's process may begin to lag, or lags on.
  void propagate(Draft& draft, const Replica& replica, const Change& change);
  /// The fault for which a server lags behind, ready for the process to list from; or null.
  const Fault* faultOf(Draft& draft, const Replica& replica);
  /// Fills the caches from that server. If the informers run, they get the events that take them back.
  void listFrom(Draft& draft, const Replica& replica, bool running);

 private:
  Part serverOf(const Replica& replica, Collection collection);
  std::vector<Collection> cachedBy(const Replica& replica);

  Context& context_;
  Snapshots& snapshots_;
  Handlers& handlers_;
  const FaultBudgets& faults_;
  Cache<2, Part> servers_;
  /// For each process: 1 + the index of the fault for which its API server lags.
  std::map<std::uint32_t, Part> serverLags_;
};

}  // namespace settle::world
