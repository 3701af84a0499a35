// Follows pkg/controller/volume/persistentvolume/pv_controller.go. A binding is four writes, in its order: the
// volume's claimRef, the volume's phase, the claim's volumeName and the claim's phase.

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/volumes.hpp"

namespace settle::kubernetes {
namespace {

constexpr std::string_view bindCompletedAnnotation = "pv.kubernetes.io/bind-completed";
constexpr std::string_view provisionerAnnotation = "volume.kubernetes.io/storage-provisioner";
constexpr std::string_view oldProvisionerAnnotation = "volume.beta.kubernetes.io/storage-provisioner";

bool setPhase(Cluster& cluster, const Object& object, const std::string& phase) {
  return cluster.writeStatus("mark it " + phase, object, Json::object({{"phase", phase}}));
}

void unbind(Cluster& cluster, const Object& volume) {
  Json patch;
  if (volume.annotation(boundByControllerAnnotation).empty()) {
    patch.setAt("spec.claimRef.uid", nullptr);
  } else {
    patch.setAt("spec.claimRef", nullptr).editAt("metadata.annotations").set(boundByControllerAnnotation, nullptr);
  }
  cluster.patch("unbind it", volume, patch);
}

void release(Cluster& cluster, const Object& volume) {
  if (volume.at("status.phase") != "Failed" && setPhase(cluster, volume, "Released")) return;
  const Json& policy = volume.at("spec.persistentVolumeReclaimPolicy");
  const Json& path = volume.at("spec.hostPath.path");
  const bool hasProvisioner = !volume.annotation(provisionedByAnnotation).empty() || !volume.at("spec.csi").isNull();
  if (policy == "Retain" || volume.terminating() || (policy == "Delete" && hasProvisioner)) return;
  if (policy == "Recycle" && (path.isString() || !volume.at("spec.nfs").isNull())) {
    unbind(cluster, volume);
  } else if (policy == "Delete" && path.asString().starts_with("/tmp/")) {
    cluster.remove("reclaim it", volume);
  } else {
    // No built-in plugin reclaims any other volume.
    setPhase(cluster, volume, "Failed");
  }
}

void syncVolume(Cluster& cluster, const Object& volume) {
  const Json& reference = volume.at("spec.claimRef");
  if (reference["uid"].asString().empty()) {
    setPhase(cluster, volume, "Available");
    return;
  }
  const Object& claim = claimNamed(cluster, reference["namespace"].asString(), reference["name"].asString());
  const bool gone = claim.uid() != reference["uid"].asString();
  if (!gone && (volumeNameOf(claim).empty() || volumeNameOf(claim) == volume.name())) return;
  if (gone || (!volume.annotation(provisionedByAnnotation).empty() &&
               volume.at("spec.persistentVolumeReclaimPolicy") == "Delete")) {
    release(cluster, volume);
  } else {
    unbind(cluster, volume);
  }
}

void bind(Cluster& cluster, VolumePool& pool, const Object& volume, const Object& claim) {
  if (volume.at("spec.claimRef.uid").asString() != claim.uid()) {
    pool.reserve(volume, claim);
    return;
  }
  if (setPhase(cluster, volume, "Bound")) return;
  if (claim.annotation(bindCompletedAnnotation).empty()) {
    Object patch;
    if (volumeNameOf(claim).empty()) patch.setAnnotation(boundByControllerAnnotation, "yes");
    patch.setAnnotation(bindCompletedAnnotation, "yes").setAt("spec.volumeName", volume.name());
    cluster.patch("bind it to its volume", claim, patch);
  } else if (claim.at("status.phase") != "Bound") {
    cluster.writeStatus("mark it Bound", claim,
                        Json::object({{"phase", "Bound"},
                                      {"accessModes", volume.at("spec.accessModes")},
                                      {"capacity", volume.at("spec.capacity")}}));
  }
}

void assignDefaultClass(Cluster& cluster, const Object& claim) {
  const bool annotated = claim.metadata()["annotations"].contains(betaClassAnnotation);
  if (annotated || !claim.at("spec.storageClassName").isNull()) return;
  for (const Object& storageClass : allClasses(cluster)) {
    if (storageClass.annotation("storageclass.kubernetes.io/is-default-class") != "true") continue;
    cluster.patch("give it the default class", claim, Json().setAt("spec.storageClassName", storageClass.name()));
    return;
  }
}

void findVolume(Cluster& cluster, VolumePool& pool, const Object& claim) {
  if (const Object reserved = pool.reservedFor(claim)) {
    bind(cluster, pool, reserved, claim);
    return;
  }
  const Object& storageClass = classOf(cluster, claim);
  if (waitsForConsumer(storageClass)) {
    if (claim.annotation(selectedNodeAnnotation).empty()) return;
  } else if (const std::vector<Object> best = pool.bestFor(claim); !best.empty()) {
    for (const Object& volume : best) pool.reserve(volume, claim);
    return;
  }
  assignDefaultClass(cluster, claim);
  if (cluster.settings().fullDetail && provisions(storageClass) && claim.annotation(provisionerAnnotation).empty()) {
    const std::string& name = storageClass["provisioner"].asString();
    cluster.patch("ask for a volume", claim,
                  Object().setAnnotation(provisionerAnnotation, name).setAnnotation(oldProvisionerAnnotation, name));
  }
}

void syncClaim(Cluster& cluster, VolumePool& pool, const Object& claim) {
  const bool wasBound = !claim.annotation(bindCompletedAnnotation).empty();
  if (!wasBound && volumeNameOf(claim).empty()) {
    findVolume(cluster, pool, claim);
    return;
  }
  const Object& volume = volumeOf(cluster, claim);
  const Json& reference = volume.at("spec.claimRef");
  const bool reservedByName = reference["uid"].asString().empty() && reference["name"].asString() == claim.name() &&
                              reference["namespace"].asString() == claim.ns();
  const bool free = volume && reference.isNull() && (wasBound || satisfies(volume, claim));
  if (free || reference["uid"].asString() == claim.uid() || (reservedByName && !wasBound)) {
    bind(cluster, pool, volume, claim);
  } else if (wasBound) {
    cluster.writeStatus("mark it Lost", claim,
                        Json::object({{"phase", "Lost"}, {"accessModes", nullptr}, {"capacity", nullptr}}));
  }
}

}  // namespace

void bindVolumes(Cluster& cluster) {
  if (allVolumes(cluster).empty() && allClasses(cluster).empty()) {
    // Only a claim that has lost the last volume is left to look after, and this projection seldom changes.
    const api::Projection named = [](const Object& claim) {
      return volumeNameOf(claim).empty() ? Object() : storageFields(claim);
    };
    if (cluster.list("PersistentVolumeClaim", named).empty()) return;
  }
  for (const Object& volume : allVolumes(cluster)) syncVolume(cluster, volume);
  VolumePool pool(cluster);
  for (const Object& claim : allClaims(cluster)) syncClaim(cluster, pool, claim);
}

}  // namespace settle::kubernetes
