#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>

#include "model/world/cast.hpp"

namespace settle::world {

/// As StepName::actor has it.
std::string workerName(const Instance& instance, std::size_t worker);
/// Lets the worker with this name take a key whenever it is idle, so that a run can follow a trace.
void allowWorker(Context& context, const std::string& name);

/// Says which worker takes a key. A controller's workers are all alike, so any idle one will do. A search keeps each
/// key to one of them where it can: then states do not differ only in who has which key.
class Roster {
 public:
  /// `idle` is sorted and not empty. Throws Refined for a key that is new while scouting.
  std::size_t assign(Draft& draft, const Instance& instance, KeyId key, std::span<const std::size_t> idle);

 private:
  /// Those that each controller has been seen to reconcile.
  std::map<std::uint32_t, std::set<Key>> keys_;
};

}  // namespace settle::world
