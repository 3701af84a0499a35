// Stands for the provisioner of every StorageClass, as https://github.com/kubernetes-csi/external-provisioner and
// https://github.com/kubernetes-csi/external-resizer behave.

#include <algorithm>

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/nodes.hpp"
#include "controllers/kubernetes/volumes.hpp"

namespace settle::kubernetes {
namespace {

Json pinnedTo(std::string_view label, const std::string& value) {
  const Json expression = Json::object({{"key", label}, {"operator", "In"}, {"values", Json::array({value})}});
  const Json term = Json::object({{"matchExpressions", Json::array({expression})}});
  return Json().setAt("required.nodeSelectorTerms", Json::array({term}));
}

/// A provisioner with "local" or "hostpath" in its name makes a folder on the node. Any other makes a disk in its zone.
void setSource(Json& spec, std::string provisioner, const Object& claim, const Object& node) {
  constexpr std::string_view zoneLabel = "topology.kubernetes.io/zone";
  const std::string handle = claim.ns() + "_" + claim.name();
  if (provisioner.find("local") != std::string::npos || provisioner.find("hostpath") != std::string::npos) {
    spec.setAt("hostPath.path", "/var/lib/volumes/" + handle);
    if (node) spec.set("nodeAffinity", pinnedTo(hostnameLabel, node.label(hostnameLabel)));
    return;
  }
  std::replace(provisioner.begin(), provisioner.end(), '/', '.');
  spec.set("csi", Json::object({{"driver", provisioner}, {"volumeHandle", handle}}));
  if (!node.label(zoneLabel).empty()) spec.set("nodeAffinity", pinnedTo(zoneLabel, node.label(zoneLabel)));
}

void provision(Cluster& cluster, const VolumePool& pool, const Object& claim) {
  const Object& storageClass = classOf(cluster, claim);
  if (!provisions(storageClass) || claim.terminating() || pool.reservedFor(claim)) return;
  Object node;
  if (waitsForConsumer(storageClass)) {
    const std::string& selected = claim.annotation(selectedNodeAnnotation);
    if (selected.empty()) return;
    node = nodeNamed(cluster, selected);
    if (!node) {
      cluster.patchMetadata("its selected node is gone", claim, "annotations",
                            Json().set(selectedNodeAnnotation, nullptr));
      return;
    }
    if (isImaginary(node)) node = {};
  } else if (!pool.bestFor(claim).empty()) {
    return;
  }
  Json spec = Json::object({{"accessModes", claim.at("spec.accessModes")},
                            {"capacity", Json::object({{"storage", claim.at("spec.resources.requests.storage")}})},
                            {"claimRef", referenceTo(claim)},
                            {"persistentVolumeReclaimPolicy", storageClass["reclaimPolicy"]},
                            {"storageClassName", storageClass.name()},
                            {"volumeMode", claim.at("spec.volumeMode")}});
  setSource(spec, storageClass["provisioner"].asString(), claim, node);
  // A search renumbers uids, so there the name cannot hold the claim's.
  Object volume("PersistentVolume", {}, cluster.live() ? "pvc-" + claim.uid() : "");
  if (!cluster.live()) volume.setAt("metadata.generateName", "pvc-" + claim.name() + "-");
  volume.setAnnotation(provisionedByAnnotation, storageClass["provisioner"].asString());
  cluster.create("provision " + cluster.keyOf(claim).text(), volume.set("apiVersion", "v1").set("spec", spec));
}

void resize(Cluster& cluster, const Object& claim) {
  const Object& volume = volumeOf(cluster, claim);
  if (!volume || claim.at("status.phase") != "Bound" || !provisions(classOf(cluster, claim))) return;
  if (capacityOf(volume) < requestOf(claim)) {
    cluster.patch("grow it", volume,
                  Json().setAt("spec.capacity.storage", claim.at("spec.resources.requests.storage")));
  } else {
    cluster.writeStatus("note the new size", claim, Json::object({{"capacity", volume.at("spec.capacity")}}));
  }
}

}  // namespace

void provisionVolumes(Cluster& cluster) {
  for (const Object& volume : allVolumes(cluster)) {
    if (volume.at("status.phase") == "Released" && volume.at("spec.persistentVolumeReclaimPolicy") == "Delete" &&
        !volume.annotation(provisionedByAnnotation).empty() && !volume.terminating()) {
      cluster.remove("reclaim it", volume);
    }
  }
  if (allClasses(cluster).empty()) return;
  const VolumePool pool(cluster);
  for (const Object& claim : allClaims(cluster)) {
    if (volumeNameOf(claim).empty()) {
      provision(cluster, pool, claim);
    } else {
      resize(cluster, claim);
    }
  }
}

}  // namespace settle::kubernetes
