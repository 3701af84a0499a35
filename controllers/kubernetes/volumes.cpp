#include "controllers/kubernetes/volumes.hpp"

#include <algorithm>

#include "controllers/kubernetes/nodes.hpp"
#include "model/objects/selector.hpp"

namespace settle::kubernetes {
namespace {

Quantity quantityOf(const Json& text) { return Quantity::parse(text.asString()).value_or(Quantity()); }

const std::string& classNameOf(const Object& object) {
  const std::string& annotated = object.annotation(betaClassAnnotation);
  return annotated.empty() ? object.at("spec.storageClassName").asString() : annotated;
}

bool hasSizeAndModes(const Object& volume, const Object& claim) {
  const auto modes = claim.at("spec.accessModes").items();
  return !volume.terminating() &&
         (volume.at("spec.volumeMode") == "Block") == (claim.at("spec.volumeMode") == "Block") &&
         std::all_of(modes.begin(), modes.end(),
                     [&](const Json& mode) { return contains(volume.at("spec.accessModes"), mode); }) &&
         capacityOf(volume) >= requestOf(claim);
}

}  // namespace

Object storageFields(const Object& object) {
  return pick(object, {"metadata.uid", "metadata.labels", "metadata.annotations", "spec", "status.phase",
                       "status.capacity", "provisioner", "reclaimPolicy", "volumeBindingMode", "allowedTopologies"});
}

const Object& claimNamed(Cluster& cluster, std::string_view ns, std::string_view name) {
  return cluster.find("PersistentVolumeClaim", storageFields, ns, name);
}

const Object& volumeOf(Cluster& cluster, const Object& claim) {
  return cluster.find("PersistentVolume", storageFields, {}, volumeNameOf(claim));
}

const Object& classOf(Cluster& cluster, const Object& claim) {
  return cluster.find("StorageClass", storageFields, {}, classNameOf(claim));
}

Quantity requestOf(const Object& claim) { return quantityOf(claim.at("spec.resources.requests.storage")); }

Quantity capacityOf(const Object& volume) { return quantityOf(volume.at("spec.capacity.storage")); }

Json referenceTo(const Object& claim) {
  return Json::object({{"apiVersion", "v1"},
                       {"kind", "PersistentVolumeClaim"},
                       {"namespace", claim.ns()},
                       {"name", claim.name()},
                       {"uid", claim.uid()}});
}

bool waitsForConsumer(const Object& storageClass) {
  return storageClass["volumeBindingMode"] == "WaitForFirstConsumer";
}

bool provisions(const Object& storageClass) {
  return storageClass && storageClass["provisioner"] != "kubernetes.io/no-provisioner";
}

bool isUsable(Cluster& cluster, const Object& claim) {
  if (!claim || claim.terminating() || claim.at("status.phase") == "Lost") return false;
  return claim.at("status.phase") == "Bound" || (!classOf(cluster, claim) && allVolumes(cluster).empty());
}

bool satisfies(const Object& volume, const Object& claim) {
  return classNameOf(volume) == classNameOf(claim) && hasSizeAndModes(volume, claim);
}

VolumePool::VolumePool(Cluster& cluster) : cluster_(cluster) {
  for (const Object& volume : allVolumes(cluster)) {
    if (const Json& claim = volume.at("spec.claimRef"); !claim.isNull()) {
      reserved_.emplace(std::pair(claim["namespace"].asString(), claim["name"].asString()), volume);
    } else if (volume.at("status.phase") == "Available") {
      free_.push_back(volume);
    }
  }
  std::stable_sort(free_.begin(), free_.end(),
                   [](const Object& left, const Object& right) { return capacityOf(left) < capacityOf(right); });
}

Object VolumePool::reservedFor(const Object& claim) const {
  for (auto [entry, end] = reserved_.equal_range({claim.ns(), claim.name()}); entry != end; ++entry) {
    const std::string& uid = entry->second.at("spec.claimRef.uid").asString();
    if ((uid.empty() || uid == claim.uid()) && hasSizeAndModes(entry->second, claim)) return entry->second;
  }
  return {};
}

std::vector<Object> VolumePool::bestFor(const Object& claim, const Object& node) const {
  const Json& labels = claim.at("spec.selector");
  const Selector selector = Selector::fromJson(labels.isNull() ? Json::object() : labels);
  std::vector<Object> best;
  for (const Object& volume : free_) {
    if (!best.empty() && (cluster_.live() || capacityOf(volume) > capacityOf(best.front()))) break;
    if (selector.matches(volume.labels()) && satisfies(volume, claim) &&
        (!node || nodeMatches(node, volume.at("spec.nodeAffinity.required")))) {
      best.push_back(volume);
    }
  }
  return best;
}

void VolumePool::reserve(const Object& volume, const Object& claim) {
  Object patch;
  if (volume.at("spec.claimRef").isNull()) patch.setAnnotation(boundByControllerAnnotation, "yes");
  cluster_.patch("reserve it for " + cluster_.keyOf(claim).text(), volume,
                 patch.setAt("spec.claimRef", referenceTo(claim)));
  if (cluster_.live()) std::erase_if(free_, [&](const Object& other) { return other.name() == volume.name(); });
}

}  // namespace settle::kubernetes
