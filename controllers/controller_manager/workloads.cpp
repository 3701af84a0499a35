// Earlier forms of two controllers of kubernetes/kubernetes, with their caches and memory.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::controller_manager {
namespace {

/// Where the number of a ReplicaSet's pods that are created but not yet seen is kept.
std::string expectationsOf(const Object& set, const Json& with) {
  return with["expectByUid"].asBool() ? set.uid() : set.ns() + "/" + set.name();
}

void onReplicaSet(const Event& event, EventContext& context, const Json& with) {
  const bool replaced = event.old && event.old.uid() != event.object.uid();
  if (with["forgetOnDelete"].asBool() && (replaced || event.type == Event::Type::Delete)) {
    context.remember(expectationsOf(replaced ? event.old : event.object, with), {});
  }
  context.enqueue(nameOf(event.object));
}

void onPod(const Event& event, EventContext& context, const Json& with) {
  const Key owner{"", "ReplicaSet", event.object.ns(), event.object.controllerRef()["name"].asString()};
  const Object set = context.read({.key = owner}).body;
  if (!event.object.controlledBy(set)) return;
  if (event.type == Event::Type::Create) context.remember(expectationsOf(set, with), {});
  context.enqueue(nameOf(set));
}

/// For a ReplicaSet of one pod. The pod's name comes from the set's uid, so that retries cannot make pods without end.
Result syncReplicaSet(Client& client, const ObjectName& key, const Json& with) {
  const auto [set, err] = client.get("ReplicaSet", key);
  if (err) {
    client.remember(key.ns + "/" + key.name, {});
    return ignoreNotFound(err);
  }
  if (!client.recall(expectationsOf(set, with)).isNull()) {
    client.log("a pod is still expected");
    return {};
  }
  const Object pod = podOf(set, key.name + "-" + std::to_string(Json(set.uid()).hash() % 100000));
  if (!client.get("Pod", nameOf(pod)).error) return {};
  client.remember(expectationsOf(set, with), 1);
  Error failure = client.create(pod);
  if (failure) client.remember(expectationsOf(set, with), {});
  return failure;
}

Error ensureClaim(Client& client, const Object& claim, bool failIfTerminating) {
  const auto [cached, err] = client.get(claim.kind(), nameOf(claim));
  if (err) return client.create(claim);
  return failIfTerminating && cached.terminating() ? Error("the claim is being deleted") : Error();
}

/// For a StatefulSet of one pod.
Result syncStatefulSet(Client& client, const ObjectName& key, const Json& with) {
  const auto [set, err] = client.get("StatefulSet", key);
  if (err) return ignoreNotFound(err);
  Object pod = podOf(set, key.name + "-0");
  const Object claim = claimOf({key.ns, "data-" + pod.name()}).setLabel("app", key.name);
  const auto [found, podErr] = client.get("Pod", nameOf(pod));
  if (found && !(found.at("status.phase") == "Pending" && with["claimsForPendingPods"].asBool())) return {};
  Error failure = client.phase(ensureClaim, claim, with["failIfTerminating"].asBool());
  if (failure || found) return failure;
  pod.editAt("spec.volumes").push(Json().set("name", "data").setAt("persistentVolumeClaim.claimName", claim.name()));
  return client.create(std::as_const(pod));
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add(
      {"replicaset-expectations",
       "kubernetes/kubernetes: a ReplicaSet controller that remembers the pods it expects",
       {{"forgetOnDelete", false, "Erase a set's expectations in the handler of its delete"},
        {"expectByUid", false, "Keep expectations under the set's uid, not its name"}},
       [](const Json& with) {
         return Builder("replicaset-controller")
             .handles("ReplicaSet",
                      [with](const Event& event, EventContext& context) { onReplicaSet(event, context, with); })
             .handles("Pod", [with](const Event& event, EventContext& context) { onPod(event, context, with); })
             .complete(syncReplicaSet, with);
       }});
  registry.add({"statefulset-claims",
                "kubernetes/kubernetes: a StatefulSet controller that makes claims only along with pods",
                {{"failIfTerminating", false, "Treat a terminating claim as an error"},
                 {"claimsForPendingPods", false, "Make the missing claims of Pending pods too"},
                 {"watchClaims", false, "Sync a set when one of its claims changes"}},
                [](const Json& with) {
                  Builder builder("statefulset-controller");
                  builder.forKind("StatefulSet").owns("Pod");
                  if (with["watchClaims"].asBool()) builder.watches("PersistentVolumeClaim", byLabel("app"));
                  return builder.complete(syncStatefulSet, with);
                }});
}

}  // namespace settle::controller_manager
