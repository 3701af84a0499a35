// The status handling of openstack-k8s-operators/keystone-operator.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::keystone {
namespace {

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  auto [keystone, err] = client.get("KeystoneAPI", key);
  if (err) return ignoreNotFound(err);
  if (Error failure = createIfMissing(client, childOf(keystone, "ConfigMap", key.name))) return failure;
  const Json before = keystone["status"];
  // Each pass starts its conditions afresh, so marking one true stamps it.
  if (!with["keepTransitionTime"].asBool()) keystone.eraseAt("status.conditions");
  setCondition(keystone, "Ready", true, "Ready", client.now());
  if (keystone["status"] == before) return {};
  return client.patchStatus(keystone, Json::object({{"status", keystone["status"]}}));
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add(
      {"keystone",
       "openstack-k8s-operators/keystone-operator: marks a KeystoneAPI Ready, with a time",
       {{"keepTransitionTime", false, "Keep the time of a condition that has not changed"},
        {"watchStatus", true, "Reconcile on changes of the status too"}},
       [](const Json& with) {
         const Predicate predicate = with["watchStatus"].asBool() ? Predicate() : generationChanged;
         return Builder("keystone").forKind("KeystoneAPI", predicate).owns("ConfigMap").complete(reconcile, with);
       }});
}

}  // namespace settle::keystone
