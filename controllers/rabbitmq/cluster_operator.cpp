// The RabbitmqCluster controller of rabbitmq/cluster-operator (06cda8e8), without TLS and the commands that it runs in
// pods.
#include "controllers/rabbitmq/children.hpp"
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"

namespace settle::rabbitmq {
namespace {

constexpr std::string_view finalizer = "deletion.finalizers.rabbitmqclusters.rabbitmq.com";

Error reconcileChild(Client& client, const Object& cluster, const Object& desired) {
  return retryOnConflict(client, [&](Client& attempt) {
    return createOrUpdate(attempt, desired, [&](Object& child) {
      if (!child.setController(cluster)) {
        return Error(child.kind() + " " + child.name() + " is already owned by another RabbitmqCluster, " +
                     child.controllerRef()["name"].asString());
      }
      if (child.at("spec.replicas").asInt() > desired.at("spec.replicas").asInt()) {
        return Error("scaling down is not supported");
      }
      copyManagedFields(child, desired);
      return Error();
    });
  });
}

Error reconcileChildren(Client& client, const Object& cluster, const ChildOptions& options) {
  for (const Object& child : childrenOf(cluster, options)) {
    if (Error err = reconcileChild(client, cluster, child)) return err;
  }
  return {};
}

/// A failure to write the condition is only logged.
void setReconcileSuccess(Client& client, Object cluster, bool success) {
  if (!setCondition(cluster, "ReconcileSuccess", success, success ? "Success" : "Error")) return;
  if (Error err = client.patchStatus(cluster, Json::object({{"status", cluster["status"]}}))) client.log(err.message());
}

Result reconcile(Client& client, const ObjectName& key, const ChildOptions& options) {
  auto [cluster, getErr] = client.get("RabbitmqCluster", key);
  if (getErr) return ignoreNotFound(getErr);
  if (cluster.terminating()) return cluster.removeFinalizer(finalizer) ? client.update(cluster) : Error();
  if (cluster.addFinalizer(finalizer)) {
    if (Error err = client.update(cluster)) return err;
  }
  const Error err = client.phase(reconcileChildren, cluster, options);
  setReconcileSuccess(client, cluster, !err);
  return err;
}

}  // namespace

OperatorType clusterOperator() {
  return {"rabbitmq-cluster-operator",
          "rabbitmq/cluster-operator: creates or updates each child that no other controls",
          ChildOptions::describedWith({}), [](const Json& with) {
            const ChildOptions options = ChildOptions::from(with);
            Builder builder("rabbitmq");
            builder.forKind("RabbitmqCluster");
            for (const char* kind :
                 {"StatefulSet", "ConfigMap", "Service", "Role", "RoleBinding", "ServiceAccount", "Secret"}) {
              builder.owns(kind);
            }
            return builder.complete(
                [options](Client& client, const ObjectName& key) { return reconcile(client, key, options); });
          }};
}

}  // namespace settle::rabbitmq
