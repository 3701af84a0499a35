// The pvcunbinder controller (bf91db310), which frees a pod from a local volume on a node that it cannot have.
#include "controllers/redpanda/redpanda.hpp"
#include "model/runtime/builder.hpp"

namespace settle::redpanda {
namespace {

using namespace std::chrono_literals;

constexpr auto unbindAfter = 5min;

struct UnbinderOptions {
  std::string cluster;
  bool onlyLostNodes = false;
};

bool isPendingInStatefulSet(const Object& pod) {
  return pod.at("status.phase") == "Pending" && pod.controllerRef()["kind"] == "StatefulSet";
}

bool hasNoNode(const Json& scheduled) {
  const std::string& message = scheduled["message"].asString();
  return scheduled["status"] == "False" && scheduled["reason"] == "Unschedulable" &&
         (message.starts_with("0/") || message.find("node affinity") != std::string::npos);
}

/// NotFound if the node that the volume is pinned to is gone.
Error findNode(Client& client, const Object& volume) {
  const Json& node = volume.at("spec.nodeAffinity.required.nodeSelectorTerms.0.matchExpressions.0.values.0");
  return client.live().get("Node", {"", node.asString()}).error;
}

/// Says whether the pod's claim is deleted or missing.
Answer<bool> unbindClaim(Client& client, const Object& pod, const UnbinderOptions& options) {
  const auto [claim, claimErr] = client.get("PersistentVolumeClaim", {pod.ns(), claimNameOf(pod.name())});
  if (claimErr) return {true, ignoreNotFound(claimErr)};
  if (claim.at("spec.volumeName").isNull()) return {};
  const auto [volume, volumeErr] = client.get("PersistentVolume", {"", claim.at("spec.volumeName").asString()});
  const bool local = !volume.at("spec.hostPath").isNull() || !volume.at("spec.local").isNull();
  if (!local || volume.at("spec.nodeAffinity").isNull()) return {false, ignoreNotFound(volumeErr)};
  if (options.onlyLostNodes) {
    if (Error err = findNode(client, volume); !err.isNotFound()) return {false, err};
  }
  if (Error err = retain(client, volume)) return {false, err};
  return {true, client.remove(claim, {.sameUid = true, .sameVersion = true})};
}

Result reconcilePendingPod(Client& home, const ObjectName& key, const UnbinderOptions& options) {
  const Client client = home.in(options.cluster);
  const auto [pod, podErr] = client.get("Pod", key);
  if (podErr) return ignoreNotFound(podErr);
  const Json& scheduled = pod.condition("PodScheduled");
  if (!isPendingInStatefulSet(pod) || !hasNoNode(scheduled)) return {};
  if (!client.elapsed(scheduled["lastTransitionTime"].asString(), unbindAfter)) return requeueAfter(unbindAfter);
  const auto [unbound, err] = client.phase(unbindClaim, pod, options);
  if (err || !unbound) return err;
  return client.remove(pod, {.sameUid = true, .sameVersion = true});
}

}  // namespace

OperatorType pvcUnbinder() {
  return {"redpanda-pvc-unbinder",
          "redpanda-operator's pvcunbinder: deletes the local claim of a pod that no node can take, then the pod",
          {{"cluster", "main", "The cluster that it looks after"},
           {"onlyLostNodes", false, "Leave a volume alone while its node exists"}},
          [](const Json& with) {
            const UnbinderOptions options{with["cluster"].asString(), with["onlyLostNodes"].asBool()};
            const auto pending = [](const Event& event) { return isPendingInStatefulSet(event.object); };
            return Builder("pvc-unbinder")
                .forKind(kindIn(options.cluster, "Pod"), pending)
                .readsTimesOf("Pod")
                .complete(reconcilePendingPod, options);
          }};
}

}  // namespace settle::redpanda
