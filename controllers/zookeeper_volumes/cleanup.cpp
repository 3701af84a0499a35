// How pravega/zookeeper-operator deletes the claims of a cluster that is being deleted.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::zookeeper_volumes {
namespace {

constexpr std::string_view finalizer = "zookeeper.pravega.io/cleanUpZookeeperPVC";

Error deleteClaims(Client& client, const Object& cluster, const Json& with) {
  const std::string selector = "app=" + cluster.name() + (with["listByUid"].asBool() ? ",uid=" + cluster.uid() : "");
  for (const Object& claim : client.list("PersistentVolumeClaim", cluster.ns(), selector).value) {
    if (Error err = ignoreNotFound(client.remove(claim, {.sameUid = with["deleteByUid"].asBool()}))) return err;
  }
  return {};
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [cluster, err] = client.get("ZookeeperCluster", key);
  if (err) return ignoreNotFound(err);
  if (cluster.terminating()) {
    if (!cluster.hasFinalizer(finalizer)) return {};
    if (Error failure = client.phase(deleteClaims, cluster, with)) return failure;
    return releaseFinalizer(client, cluster, finalizer);
  }
  if (!cluster.hasFinalizer(finalizer)) return ensureFinalizer(client, cluster, finalizer);
  Object set = statefulSetOf(cluster, key.name, 1, "data");
  set.setAt("spec.volumeClaimTemplates.0.metadata.labels.uid", cluster.uid());
  return createIfMissing(client, set);
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"zookeeper-volumes",
                "pravega/zookeeper-operator: deletes a cluster's claims under a finalizer",
                {{"listByUid", false, "List only the claims that are labelled with the cluster's uid"},
                 {"deleteByUid", false, "Delete with the listed claim's uid as a precondition"}},
                [](const Json& with) {
                  return Builder("zookeeper")
                      .forKind("ZookeeperCluster")
                      .owns("StatefulSet", generationChanged)
                      .complete(reconcile, with);
                }});
}

}  // namespace settle::zookeeper_volumes
