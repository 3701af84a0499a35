// How rabbitmq/cluster-operator enlarges the volumes of a cluster of one node.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::rabbitmq_volumes {
namespace {

constexpr std::string_view templateSize = "spec.volumeClaimTemplates.0.spec.resources.requests.storage";
constexpr std::string_view claimSize = "spec.resources.requests.storage";

Error expand(Client& client, const Object& cluster, bool compareClaims) {
  const Json& size = cluster.at("spec.storage");
  const Object claim = claimOf({cluster.ns(), "data-" + cluster.name() + "-0"});
  const Object set = client.get("StatefulSet", nameOf(cluster)).value;
  if (compareClaims) {
    const auto [stored, err] = client.live().get(claim.kind(), nameOf(claim));
    if (err || stored.at(claimSize) == size) return ignoreNotFound(err);
  } else if (!set || set.at(templateSize) == size) {
    return {};
  }
  if (Error err = set ? ignoreNotFound(client.remove(set, {.propagation = "Orphan"})) : Error()) return err;
  return client.patch(claim, Json().setAt(claimSize, size));
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [cluster, err] = client.get("RabbitmqCluster", key);
  if (err) return ignoreNotFound(err);
  if (Error failure = client.phase(expand, cluster, with["compareClaims"].asBool())) return failure;
  return createOrUpdate(client, statefulSetOf(cluster, key.name, 1, "data"),
                        [size = cluster.at("spec.storage")](Object& set) {
                          set.setAt(templateSize, size);
                          return Error();
                        });
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"rabbitmq-volumes",
                "rabbitmq/cluster-operator: replaces the StatefulSet to enlarge its claims",
                {{"compareClaims", false, "Compare the wanted size with the claims, not with their template"}},
                [](const Json& with) {
                  return Builder("rabbitmq")
                      .forKind("RabbitmqCluster")
                      .owns("StatefulSet", generationChanged)
                      .complete(reconcile, with);
                }});
}

}  // namespace settle::rabbitmq_volumes
