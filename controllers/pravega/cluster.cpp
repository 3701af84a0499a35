// The ZookeeperCluster controller of pravega/zookeeper-operator (462635bc).
#include <chrono>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::pravega {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view parentPath = "/zookeeper-operator";

struct Options {
  bool createMissingZnode = false;
  bool allowExistingZnodes = false;
  bool allChildren = true;
};

Object sizeZnode(const Object& zk) {
  return Object("Znode", "", std::string(parentPath) + "/" + zk.name())
      .set("data", "CLUSTER_SIZE=" + std::to_string(zk.at("spec.replicas").asInt()));
}

Error createZnodes(Client& client, const Object& zk, const Options& options) {
  for (const Object& znode : {Object("Znode", "", parentPath), sizeZnode(zk)}) {
    const Error err = client.create(znode);
    if (options.allowExistingZnodes ? ignoreAlreadyExists(err) : err) return err;
  }
  return {};
}

Error writeClusterSize(Client& client, const Object& zk, const Options& options) {
  Object znode = sizeZnode(zk);
  const auto [found, existsErr] = client.get("Znode", nameOf(znode));
  if (existsErr.isNotFound() && options.createMissingZnode) return createZnodes(client, zk, options);
  if (existsErr) return Error("the znode's existence check failed: " + existsErr.message());
  znode.setAt("metadata.resourceVersion", found.resourceVersion());
  if (Error err = client.update(std::as_const(znode))) client.log("ignored: " + err.message());
  return {};
}

/// Gives the number of ready replicas.
Answer<std::int64_t> reconcileStatefulSet(Client& client, const Object& zk, const Options& options) {
  const Object desired = statefulSetOf(zk, zk.name(), zk.at("spec.replicas").asInt(), "data");
  auto [found, getErr] = client.get("StatefulSet", nameOf(zk));
  if (getErr.isNotFound()) return {zk.at("status.readyReplicas").asInt(), client.create(desired)};
  if (found.at("spec.replicas") != desired.at("spec.replicas")) {
    if (Error err = client.phase(writeClusterSize, zk, options)) return {0, err};
  }
  found.setAt("spec.replicas", desired.at("spec.replicas")).setAt("spec.template", desired.at("spec.template"));
  return {found.at("status.readyReplicas").asInt(), client.update(std::as_const(found))};
}

Error reconcileServicesAndBudget(Client& client, const Object& zk, const Options& options) {
  if (Error err = createIfMissing(client, serviceOf(zk, zk.name() + "-client", zk.name(), 2181))) return err;
  if (!options.allChildren) return {};
  Object headless = serviceOf(zk, zk.name() + "-headless", zk.name(), 2888);
  headless.setAt("spec.clusterIP", "None");
  Object budget = childOf(zk, "PodDisruptionBudget", zk.name());
  budget.setAt("spec.maxUnavailable", 1).setAt("spec.selector.matchLabels.app", zk.name());
  for (const Object& child : {headless, serviceOf(zk, zk.name() + "-admin-server", zk.name(), 8080), budget}) {
    if (Error err = createIfMissing(client, child)) return err;
  }
  return {};
}

Error reconcileStatus(Client& client, Object zk, std::int64_t ready, const Options& options) {
  if (ready == zk.at("spec.replicas").asInt() && !zk.at("status.metaRootCreated").asBool()) {
    if (Error err = client.phase(createZnodes, zk, options)) return err;
    zk.setAt("status.metaRootCreated", true);
  }
  zk.setAt("status.readyReplicas", ready);
  return client.updateStatus(std::as_const(zk));
}

Result reconcile(Client& client, const ObjectName& key, const Options& options) {
  const auto [zk, getErr] = client.get("ZookeeperCluster", key);
  if (getErr) return ignoreNotFound(getErr);
  if (Error err = createIfMissing(client, childOf(zk, "ConfigMap", zk.name() + "-configmap"))) return err;
  const auto [ready, setErr] = client.phase(reconcileStatefulSet, zk, options);
  if (setErr) return setErr;
  if (Error err = client.phase(reconcileServicesAndBudget, zk, options)) return err;
  if (Error err = reconcileStatus(client, zk, ready, options)) return err;
  return requeueAfter(30s);
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add(
      {"pravega",
       "pravega/zookeeper-operator: makes the znode with the ensemble's size once all pods are ready",
       {{"createMissingZnode", false, "When scaling, create the znode if it is missing"},
        {"allowExistingZnodes", false, "When creating the znodes, pass over one that exists"},
        {"allChildren", true, "Also make the further Services and the disruption budget, which multiply the states"}},
       [](const Json& with) {
         const Options options{with["createMissingZnode"].asBool(), with["allowExistingZnodes"].asBool(),
                               with["allChildren"].asBool()};
         return Builder("pravega")
             .forKind("ZookeeperCluster", generationChanged)
             .owns("StatefulSet", generationChanged)
             .owns("Service", generationChanged)
             .complete(reconcile, options);
       }});
}

}  // namespace settle::pravega
