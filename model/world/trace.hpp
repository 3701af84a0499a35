#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/api/request.hpp"
#include "model/cel/program.hpp"
#include "model/objects/input_error.hpp"

namespace settle {

/// A step by its meaning, which is all that a trace file stores of it. Together the fields pick one of the steps that
/// a state offers, and they hold no uid, version or time.
struct StepName {
  /// A controller, a process, a built-in or scenario actor, a store, "user" or "clock".
  std::string actor;
  /// "reconcile" (takes a key from the queue), an API verb with any subresource ("update status"), "crash", "start",
  /// "catch up", an actor's work, an edit's text, and so on.
  std::string action;
  /// Key::text(), after "store:" unless it is in the main store; a kind alone for a list or a cache.
  std::string object;
  /// Empty, or what was injected: "crash", "refused", "timeout", "late write", "stale restart", "outage"...
  std::string fault;
  /// The processes whose caches start to lag at this write.
  std::vector<std::string> lagging;
  /// The answer to a free choice.
  std::optional<std::int64_t> choice;

  bool operator==(const StepName&) const = default;
};

/// A step with all that a reader may want to know of it. Objects hold stand-ins for counters and times: see readable().
struct Step {
  enum class Type : std::uint8_t { Edit, Dequeue, Read, Write, Local, Work, Cache, Process, Timer, Store, Settled };
  struct Change {
    Key key;
    /// Null before a create, and after a removal.
    Object before;
    Object after;
  };
  /// A cached read that differed from the truth.
  struct StaleRead {
    Key key;
    Object seen;
    Object actual;
  };
  /// An event that reached a controller's watches.
  struct Delivery {
    std::string controller;
    /// "create", "update" or "delete".
    std::string event;
    Key object;
    /// The keys that it queued, as in `reconciling`; none if predicates or mappings dropped it.
    std::vector<std::string> queued;
  };

  StepName name;
  Type type = Type::Work;
  /// The key that a controller's step belongs to: "name" in the default namespace, else "namespace/name".
  std::string reconciling;
  /// The controller's source line, or the scenario's.
  Location where;
  std::optional<api::Request> request;
  /// What the caller was told. A list's items are left out.
  std::optional<api::Response> response;
  bool fromCache = false;
  std::vector<Change> changes;
  std::vector<StaleRead> stale;
  std::vector<Delivery> deliveries;
  /// If the reconcile ended with this step: "done", "requeue", "requeue after 1m", "error: ..." or "panic: ...".
  std::string ending;
  std::vector<std::string> log;
  /// Next::history after this step.
  std::uint32_t history = 0;
  /// How many faults it counts as.
  unsigned faults = 0;
};

/// Why a property fails where a trace ends.
struct Cause {
  /// One sentence.
  std::string summary;
  /// As in StepName; may be empty.
  std::string object;
  std::vector<cel::Clue> clues;
};

struct Trace {
  std::string property;
  Cause cause;
  std::vector<Step> steps;
  /// For liveness: the steps from here on repeat for ever. If it equals the number of steps, the last state rests.
  std::optional<std::size_t> loopStart;
  /// The objects before the first step, each as a change from nothing.
  std::vector<Step::Change> initial;
};

/// A value of a trace with short counters for its stand-ins: generation 2, "uid-3fa-1", the time "t3".
Json readable(const Json& value);

}  // namespace settle
