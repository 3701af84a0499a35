#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/runtime/actor.hpp"
#include "model/runtime/call.hpp"

/// What the runtime needs to know of an operator, in whatever language it is written.
namespace settle {

/// A change as a cache sees it. A cache that catches up may skip versions, and may see an object that was deleted and
/// made again as one update.
struct Event {
  enum class Type : std::uint8_t { Create, Update, Delete };
  Type type = Type::Create;
  /// In a delete, the last that was seen of it.
  Object object;
  /// Only in an update.
  Object old;
  /// A create that comes from the list with which a process starts.
  bool initial = false;
  /// A delete that no watch reported: a new list lacks the object. controller-runtime calls it DeleteStateUnknown.
  bool missed = false;
};

/// What an event handler can do. It runs at once, with nothing in between.
class EventContext {
 public:
  virtual ~EventContext() = default;
  virtual void enqueue(ObjectName key) = 0;
  /// A get or list from the process's cache.
  virtual api::Response read(const api::Request& request) = 0;
  virtual bool isNamespaced(const std::string& /*kind*/) { return true; }
  /// Only for watches with `usesMemory`.
  virtual Json recall(const std::string& name) = 0;
  virtual void remember(const std::string& name, Json value) = 0;
};

struct Watch {
  /// As api::resolve takes them.
  std::string store;
  std::string kind;
  /// The predicates and the mapping. A pure function of the event and of what it asks the context.
  std::function<void(const Event&, EventContext&)> handle;
  bool usesMemory = false;
};

struct Controller {
  std::string name;
  std::vector<Watch> watches;
  std::shared_ptr<Reconciler> reconciler;
  /// MaxConcurrentReconciles.
  unsigned workers = 1;
  /// How it behaves in a process with several replicas.
  enum class Leadership : std::uint8_t {
    /// Starts on winning the lease; the process exits on losing it. This is controller-runtime's way.
    WhileLeading,
    /// Starts on winning the lease, and goes on after losing it.
    OnceElected,
    /// Runs in every replica.
    Always,
  };
  Leadership leadership = Leadership::WhileLeading;
};

/// Admission webhooks, with the meaning of api::Storage's.
struct Admission {
  /// A get or list, from the store as it is before the write. Empty under `serve`.
  using Read = std::function<api::Response(const api::Request&)>;
  template <class AnyObject>
  using Hook = std::function<std::optional<api::Response>(const api::Request&, AnyObject& object, const Object& old,
                                                          const Read& read)>;
  Hook<Object> mutate;
  Hook<const Object> validate;
  /// False promises that both let every write of a pod pass as it is. That saves states.
  bool seesPods = true;
};

/// Controllers that share one process: one cache, one crash.
struct Operator {
  std::vector<Controller> controllers;
  /// What the cache keeps of an object of this kind: null for one that its selectors leave out. May be empty.
  std::function<Object(const std::string& kind, const Object&)> cacheView;
  Admission admission;
  /// Kinds whose server-written times (creation, deletion, conditions) it compares or measures from.
  std::vector<std::string> readsTimesOf;
  /// The behaviour of the application that it operates. They are no part of its process. Give each a `where`.
  std::vector<Actor> actors;
};

}  // namespace settle
