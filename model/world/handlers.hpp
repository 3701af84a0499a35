#pragma once

#include <string>
#include <vector>

#include "model/world/snapshots.hpp"

namespace settle::world {

/// Why a key is on a queue. Like controller-runtime's priority queue, a queue holds a key once, for the soonest reason.
enum class Urgency : std::uint8_t { Ready, Timer, LongTimer };

void enqueue(Draft& draft, const Instance& instance, KeyId key, Urgency urgency);
/// Null forgets.
void remember(Draft& draft, const Instance& instance, Entry entry);
/// As Step::reconciling has it.
std::string queueText(const Key& key);

/// How an object changes in a cache.
struct Transition {
  KeyId key{};
  Doc before{};
  Doc after{};
  bool removed = false;
  bool initial = false;
  bool missed = false;
};

/// Runs the controllers' watches on events.
class Handlers {
 public:
  Handlers(Context& context, Stores& stores, Snapshots& snapshots)
      : context_(context), stores_(stores), snapshots_(snapshots) {}

  /// To each of its controllers that runs.
  void deliver(Draft& draft, const Replica& replica, Collection collection, const Transition& transition);
  void deliver(Draft& draft, const Instance& instance, Collection collection, Transition transition);
  /// Whether the change is all behind the replica's veils, and wakes nothing: then a lag might as well begin later.
  bool goesUnnoticed(Draft& draft, const Replica& replica, const Change& change);

 private:
  class Handling;
  struct Reaction {
    std::vector<KeyId> queued;
    Table remembered;
    /// It read the cache.
    bool asked = false;
  };

  /// `seen` has the objects as the cache keeps them.
  const Reaction& reactionOf(Draft& draft, const Instance& instance, std::size_t watch, Event::Type type,
                             const Transition& seen);

  Context& context_;
  Stores& stores_;
  Snapshots& snapshots_;
  LookMemo<Reaction> reactions_;
};

}  // namespace settle::world
