// One of the controllers of kubermatic/kubermatic that each hold a Cluster with a finalizer of their own.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::kubermatic {
namespace {

Error patchFinalizers(Client& client, const Object& cluster, bool locked) {
  Json metadata = Json::object({{"finalizers", cluster.metadata()["finalizers"]}});
  if (locked) metadata.set("resourceVersion", cluster.resourceVersion());
  return client.patch(cluster, Json::object({{"metadata", metadata}}));
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  auto [cluster, err] = client.get("Cluster", key);
  if (err) return ignoreNotFound(err);
  const std::string& duty = with["duty"].asString();
  const std::string finalizer = "kubermatic.io/" + duty;
  const Object resource("CloudResource", "", duty);
  const bool locked = with["optimisticLock"].asBool();
  if (cluster.terminating()) {
    if (!cluster.removeFinalizer(finalizer)) return {};
    if (Error failure = ignoreNotFound(client.remove(resource))) return failure;
    return ignoreNotFound(patchFinalizers(client, cluster, locked));
  }
  if (Error failure = cluster.addFinalizer(finalizer) ? patchFinalizers(client, cluster, locked) : Error())
    return failure;
  return ignoreAlreadyExists(client.create(resource));
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"kubermatic",
                "kubermatic/kubermatic: makes a cloud resource for a Cluster, and cleans it up under a finalizer",
                {{"duty", "tags", "The name of its resource and of its finalizer"},
                 {"optimisticLock", false, "Send the resourceVersion with each patch of the finalizers"}},
                [](const Json& with) { return Builder("kubermatic").forKind("Cluster").complete(reconcile, with); }});
}

}  // namespace settle::kubermatic
