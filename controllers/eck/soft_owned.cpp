// How elastic/cloud-on-k8s keeps Secrets that name their owner only in a label.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::eck {
namespace {

Error collectSecrets(Client& client, const ObjectName& owner, const Json& with) {
  const auto secrets = client.list("Secret", owner.ns, "owner=" + owner.name).value;
  if (!secrets.empty() && with["confirmOwnerGone"].asBool()) {
    if (Error err = client.live().get("Elasticsearch", owner).error; !err.isNotFound()) return err;
  }
  for (const Object& secret : secrets) {
    if (Error err = ignoreNotFound(client.remove(secret, {.sameUid = with["deleteByUid"].asBool()}))) return err;
  }
  return {};
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [cluster, err] = client.get("Elasticsearch", key);
  if (err.isNotFound()) return collectSecrets(client, key, with);
  Object secret("Secret", key.ns, key.name + "-elastic-user");
  // The annotation stands for the password, which is new for each cluster.
  return createIfMissing(client, secret.setLabel("owner", key.name).setAnnotation("made-for", cluster.uid()));
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add(
      {"eck",
       "elastic/cloud-on-k8s: makes a cluster's Secret, and deletes it once the cluster is gone",
       {{"deleteByUid", false, "Delete with the listed Secret's uid as a precondition"},
        {"confirmOwnerGone", false, "After listing, see with a live read that the owner is gone"}},
       [](const Json& with) {
         // At a start, the watch on Secrets is the sweep for those without an owner.
         return Builder("eck").forKind("Elasticsearch").watches("Secret", byLabel("owner")).complete(reconcile, with);
       }});
}

}  // namespace settle::eck
