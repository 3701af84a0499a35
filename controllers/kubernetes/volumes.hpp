#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/kubernetes/cluster.hpp"
#include "model/objects/quantity.hpp"

/// What the binder, the provisioner, the scheduler and the kubelet all know of claims and volumes.
namespace settle::kubernetes {

inline constexpr std::string_view selectedNodeAnnotation = "volume.kubernetes.io/selected-node";
inline constexpr std::string_view provisionedByAnnotation = "pv.kubernetes.io/provisioned-by";
inline constexpr std::string_view betaClassAnnotation = "volume.beta.kubernetes.io/storage-class";
inline constexpr std::string_view boundByControllerAnnotation = "pv.kubernetes.io/bound-by-controller";

/// A projection for claims, volumes and storage classes.
Object storageFields(const Object& object);
inline Objects allClaims(Cluster& cluster) { return cluster.list("PersistentVolumeClaim", storageFields); }
inline Objects allVolumes(Cluster& cluster) { return cluster.list("PersistentVolume", storageFields); }
inline Objects allClasses(Cluster& cluster) { return cluster.list("StorageClass", storageFields); }

/// These give null if there is none.
const Object& claimNamed(Cluster& cluster, std::string_view ns, std::string_view name);
const Object& volumeOf(Cluster& cluster, const Object& claim);
const Object& classOf(Cluster& cluster, const Object& claim);

inline const std::string& volumeNameOf(const Object& claim) { return claim.at("spec.volumeName").asString(); }
Quantity requestOf(const Object& claim);
Quantity capacityOf(const Object& volume);
Json referenceTo(const Object& claim);

bool waitsForConsumer(const Object& storageClass);
bool provisions(const Object& storageClass);
/// Whether a pod can mount the claim: it is bound, or the cluster models no storage for it.
bool isUsable(Cluster& cluster, const Object& claim);
/// Whether the volume is of the claim's class, size and modes.
bool satisfies(const Object& volume, const Object& claim);

/// The volumes that unbound claims could have. See FindMatchingVolume in
/// staging/src/k8s.io/component-helpers/storage/volume/pv_helpers.go.
class VolumePool {
 public:
  explicit VolumePool(Cluster& cluster);

  /// The volume whose claimRef names the claim, or null.
  [[nodiscard]] Object reservedFor(const Object& claim) const;
  /// The smallest of the free volumes that suit the claim, and the node unless that is null.
  [[nodiscard]] std::vector<Object> bestFor(const Object& claim, const Object& node = {}) const;
  /// Offers to set the volume's claimRef.
  void reserve(const Object& volume, const Object& claim);

 private:
  Cluster& cluster_;
  std::multimap<std::pair<std::string, std::string>, Object> reserved_;
  /// Smallest first.
  std::vector<Object> free_;
};

}  // namespace settle::kubernetes
