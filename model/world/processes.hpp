#pragma once

#include <map>

#include "model/world/workers.hpp"

namespace settle::world {

/// The life of a replica: start, crash, the lease, and writes that outlive it. Each public function is a rule.
class Processes {
 public:
  Processes(Context& context, const std::deque<Replica>& replicas, Stores& stores, Caches& caches, Writes& writes,
            Workers& workers, const FaultBudgets& faults);

  /// What a replica is owed: to start, to take a free lease, to notice that it has lost it.
  bool advance(Draft& draft, const Replica& replica);
  bool crash(Draft& draft, const Replica& replica);
  bool listFromThePast(Draft& draft, const Replica& replica);
  bool loseLease(Draft& draft, const Replica& replica);
  bool landLateWrite(Draft& draft, const Replica& replica);

 private:
  void become(Draft& draft, const Replica& replica, Role from, Role to);
  bool leaseIsFree(Draft& draft, const Replica& replica) const;
  void sendLate(Draft& draft, const Replica& replica);

  Context& context_;
  const std::deque<Replica>& replicas_;
  Stores& stores_;
  Caches& caches_;
  Writes& writes_;
  Workers& workers_;
  const FaultBudgets& faults_;
  /// By replica.
  std::vector<Part> inFlight_;
};

}  // namespace settle::world
