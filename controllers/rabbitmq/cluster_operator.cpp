// The RabbitmqCluster controller of rabbitmq/cluster-operator (06cda8e8), without TLS and the commands that it runs in
// pods.
#include "controllers/rabbitmq/children.hpp"
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"

namespace settle::rabbitmq {
namespace {

constexpr std::string_view finalizer = "deletion.finalizers.rabbitmqclusters.rabbitmq.com";

struct Options {
  ChildOptions children;
  bool retryStatus = false;
};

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

Error setReconcileSuccess(Client& client, Object cluster, bool success) {
  if (!setCondition(cluster, "ReconcileSuccess", success, success ? "Success" : "Error")) return {};
  return client.updateStatus(std::as_const(cluster));
}

Result reconcile(Client& client, const ObjectName& key, const Options& options) {
  auto [cluster, getErr] = client.get("RabbitmqCluster", key);
  if (getErr) return ignoreNotFound(getErr);
  if (cluster.terminating()) return releaseFinalizer(client, cluster, finalizer);
  if (cluster.addFinalizer(finalizer)) {
    if (Error err = client.update(cluster)) return err;
  }
  const Error err = client.phase(reconcileChildren, cluster, options.children);
  const Error statusErr = setReconcileSuccess(client, cluster, !err);
  return err || !options.retryStatus ? err : statusErr;
}

}  // namespace

OperatorType clusterOperator() {
  return {"rabbitmq-cluster-operator",
          "rabbitmq/cluster-operator: creates or updates each child that no other controls",
          ChildOptions::describedWith(
              {{"retryStatus", false, "Retry a failed write of the last condition; the original logs it"}}),
          [](const Json& with) {
            const Options options{ChildOptions::from(with), with["retryStatus"].asBool()};
            Builder builder("rabbitmq");
            builder.forKind("RabbitmqCluster");
            for (const char* kind :
                 {"StatefulSet", "ConfigMap", "Service", "Role", "RoleBinding", "ServiceAccount", "Secret"}) {
              builder.owns(kind);
            }
            return builder.complete(reconcile, options);
          }};
}

}  // namespace settle::rabbitmq
