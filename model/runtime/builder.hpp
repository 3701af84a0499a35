#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/runtime/client.hpp"
#include "model/runtime/operator.hpp"

namespace settle {

/// Whether an event gets through. An empty one lets all through.
using Predicate = std::function<bool(const Event&)>;
/// The keys that a change to an object concerns. In an update it is asked about the old object and the new.
using Mapping = std::function<std::vector<ObjectName>(const Object&, EventContext&)>;

/// Drops updates that leave metadata.generation as it was.
bool generationChanged(const Event& event);
/// Maps an object to the key that one of its labels names, in its own namespace.
Mapping byLabel(std::string label);
/// Maps an object to each cached object of `kind`, in its namespace, whose field at `path` holds its name.
Mapping byReference(std::string kind, std::string path);

/// Declares a controller in controller-runtime's words. A kind may be written "store:Kind".
class Builder {
 public:
  explicit Builder(std::string name) { controller_.name = std::move(name); }

  /// For: each object of the kind is a key.
  Builder& forKind(const std::string& kind, Predicate predicate = {});
  /// Owns: a change to an object queues its controlling owner, if that is of the `forKind`.
  Builder& owns(const std::string& kind, Predicate predicate = {});
  Builder& watches(const std::string& kind, Mapping mapping, Predicate predicate = {});
  /// An informer's own handler, which may use the controller's memory.
  Builder& handles(const std::string& kind, std::function<void(const Event&, EventContext&)> handler);
  Builder& workers(unsigned count);
  Builder& leadership(Controller::Leadership leadership);
  /// Keeps the order of the times that the server and Kubernetes' controllers write into objects of this kind.
  Builder& readsTimesOf(const std::string& kind);

  /// An operator with this one controller.
  Operator complete(ReconcileFunction reconcile);
  /// The same, for a function that also takes the operator's options.
  template <class Options>
  Operator complete(Result (*reconcile)(Client&, const ObjectName&, const Options&), const Options& options) {
    return complete([=](Client& client, const ObjectName& key) { return reconcile(client, key, options); });
  }

 private:
  Controller controller_;
  std::string ownerKind_;
  std::vector<std::string> readsTimesOf_;
};

/// One operator with the controllers of both, which then share a process. Its cache view and webhooks are the first's.
Operator together(Operator first, const Operator& second);

}  // namespace settle
