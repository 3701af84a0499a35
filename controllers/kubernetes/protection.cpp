// Follows pvcprotection and pvprotection in pkg/controller/volume.

#include <set>

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/workloads.hpp"

namespace settle::kubernetes {
namespace {

constexpr std::string_view claimFinalizer = "kubernetes.io/pvc-protection";
constexpr std::string_view volumeFinalizer = "kubernetes.io/pv-protection";

/// Keeps an object that may need its finalizer added or removed.
Object unsettled(const Object& object, std::string_view finalizer) {
  if (object.terminating() != object.hasFinalizer(finalizer)) return {};
  return pick(object, {"metadata.finalizers", "status.phase"});
}

Object unsettledClaim(const Object& claim) { return unsettled(claim, claimFinalizer); }
Object unsettledVolume(const Object& volume) { return unsettled(volume, volumeFinalizer); }

void protect(Cluster& cluster, Object object, std::string_view finalizer, bool inUse) {
  if (object.addFinalizer(finalizer)) {
    cluster.patchMetadata("protect it", object, "finalizers", object.metadata()["finalizers"]);
  } else if (!inUse) {
    cluster.removeFinalizer("it is not in use", object, finalizer);
  }
}

}  // namespace

void protectClaims(Cluster& cluster) {
  const Objects claims = cluster.list("PersistentVolumeClaim", unsettledClaim);
  if (claims.empty()) return;
  std::set<std::pair<std::string_view, std::string_view>> used;
  for (const Object& pod : podSummaries(cluster)) {
    // A pod holds its claims from when it has a node until it is gone, whatever its phase.
    if (pod["node"].isNull()) continue;
    for (const Json& name : pod["claims"].items()) used.emplace(pod.ns(), name.asString());
  }
  for (const Object& claim : claims) protect(cluster, claim, claimFinalizer, used.contains({claim.ns(), claim.name()}));
}

void protectVolumes(Cluster& cluster) {
  for (const Object& volume : cluster.list("PersistentVolume", unsettledVolume)) {
    protect(cluster, volume, volumeFinalizer, volume.at("status.phase") == "Bound");
  }
}

}  // namespace settle::kubernetes
