// The RabbitMQ controller of anvil-verifier/anvil, before and after its pull requests 211 and 335. Anvil's controllers
// have no cache, watch only their custom resource, and come back a minute after each pass.
#include <chrono>

#include "controllers/rabbitmq/children.hpp"
#include "model/runtime/builder.hpp"

namespace settle::rabbitmq {
namespace {

using namespace std::chrono_literals;

struct AnvilOptions {
  ChildOptions children;
  bool updateAll = true;
  bool checkOwner = false;
};

Error createOrUpdateChild(Client& client, const Object& cluster, const Object& desired, const AnvilOptions& options) {
  const bool changeable = desired.kind() == "StatefulSet" || desired.name() == cluster.name() + "-server-conf";
  if (!options.updateAll && !changeable) return ignoreAlreadyExists(client.create(desired));
  auto [found, err] = client.live().get(desired.kind(), nameOf(desired));
  if (err.isNotFound()) return client.create(desired);
  if (err) return err;
  if (options.checkOwner && desired.kind() == "StatefulSet" && !found.ownedBy(cluster)) {
    return Error("the StatefulSet belongs to an earlier cluster of this name");
  }
  found.setAt("metadata.ownerReferences", desired.at("metadata.ownerReferences"));
  copyManagedFields(found, desired);
  return client.update(std::as_const(found));
}

Result reconcileAsAnvil(Client& client, const ObjectName& key, const AnvilOptions& options) {
  const auto [cluster, getErr] = client.live().get("RabbitmqCluster", key);
  if (getErr) return ignoreNotFound(getErr);
  for (const Object& child : childrenOf(cluster, options.children)) {
    if (Error err = client.phase(createOrUpdateChild, cluster, child, options)) return err;
  }
  return requeueAfter(1min);
}

}  // namespace

OperatorType anvilController() {
  return {"rabbitmq", "Anvil's RabbitMQ controller: creates or overwrites each child in turn",
          ChildOptions::describedWith(
              {{"updateAll", true, "Update every child; at first only the server's ConfigMap and the StatefulSet were"},
               {"checkOwner", false, "Update the StatefulSet only if this very cluster owns it"}}),
          [](const Json& with) {
            const AnvilOptions options{ChildOptions::from(with), with["updateAll"].asBool(),
                                       with["checkOwner"].asBool()};
            return Builder("rabbitmq").forKind("RabbitmqCluster").complete(reconcileAsAnvil, options);
          }};
}

}  // namespace settle::rabbitmq
