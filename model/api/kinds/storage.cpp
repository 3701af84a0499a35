// PersistentVolumeClaim, PersistentVolume, StorageClass and CSIDriver.
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/core/validation/validation.go
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/plugin/pkg/admission/storage
#include "model/api/formats.hpp"
#include "model/api/kinds/limits.hpp"
#include "model/api/kinds/table.hpp"
#include "model/api/refusal.hpp"

namespace settle::api {
namespace {

constexpr std::string_view storageTypes = R"(
AccessModes = []string;
VolumeMode = string Block|Filesystem;
VolumeResources { limits,requests Resources; }
TypedReference { apiGroup *ApiGroup always; kind,name always required; namespace *string gated; }
ClaimSpec {
  accessModes AccessModes required; selector *LabelSelector; resources VolumeResources; volumeName;
  storageClassName,volumeAttributesClassName *string; volumeMode *VolumeMode =Filesystem;
  dataSource *TypedLocalReference; dataSourceRef *TypedReference;
}
ModifyVolumeStatus { targetVolumeAttributesClassName; status always; }
ClaimStatus {
  phase =Pending; accessModes []string; capacity,allocatedResources Resources; conditions []ProbedCondition key=type;
  allocatedResourceStatuses {}string; currentVolumeAttributesClassName *string; modifyVolumeStatus *ModifyVolumeStatus;
}
PersistentVolumeClaim { ...Object; spec ClaimSpec; status ClaimStatus; }

HostPath = string;  Driver = string;  Provisioner = string;
HostPathSource {
  path HostPath always required;
  type *string = |BlockDevice|CharDevice|Directory|DirectoryOrCreate|File|FileOrCreate|Socket;
}
NfsSource { server,path always required; readOnly bool; }
LocalSource { path HostPath always required; fsType *string; }
GceDiskSource { pdName always required; fsType; partition int 0..255; readOnly bool; }
AwsDiskSource { volumeID always required; fsType; partition int 0..255; readOnly bool; }
SecretReference atomic { name,namespace; }
CsiVolumeSource {
  driver Driver always required; volumeHandle always required; readOnly bool; fsType; volumeAttributes {}string;
  controllerPublishSecretRef,controllerExpandSecretRef *SecretReference;
  nodeStageSecretRef,nodePublishSecretRef,nodeExpandSecretRef *SecretReference;
}
CommonSources {
  hostPath *HostPathSource; nfs *NfsSource; gcePersistentDisk *GceDiskSource; awsElasticBlockStore *AwsDiskSource;
  azureDisk,azureFile,cephfs,cinder,fc,flexVolume,flocker,glusterfs,iscsi *any unmodelled;
  photonPersistentDisk,portworxVolume,quobyte,rbd,scaleIO,storageos,vsphereVolume *any unmodelled;
}
VolumeAffinity { required *NodeSelector required; }
ClaimReference { ...ObjectReference; }
VolumeSpec {
  ...CommonSources; local *LocalSource; csi *CsiVolumeSource;
  capacity Resources required; accessModes AccessModes required; claimRef *ClaimReference;
  persistentVolumeReclaimPolicy Delete|Recycle|Retain =Retain; storageClassName Subdomain; mountOptions []string;
  volumeMode *VolumeMode =Filesystem; nodeAffinity *VolumeAffinity; volumeAttributesClassName *Subdomain;
}
VolumeStatus { phase =Pending; message,reason; lastPhaseTransitionTime *time; }
PersistentVolume { ...Object; spec VolumeSpec; status VolumeStatus; }

TopologyRequirement { key Qualified always required; values []string always required; }
TopologyTerm atomic { matchLabelExpressions []TopologyRequirement; }
StorageClass {
  ...Object; provisioner Provisioner always required; parameters {}string; mountOptions []string; allowVolumeExpansion *bool;
  reclaimPolicy *string Delete|Retain =Delete; volumeBindingMode *string Immediate|WaitForFirstConsumer =Immediate;
  allowedTopologies []TopologyTerm;
}

DriverToken { audience always; expirationSeconds *long 600..4294967296; }
DriverSpec {
  attachRequired *bool =true; podInfoOnMount,storageCapacity,requiresRepublish,seLinuxMount *bool =false;
  volumeLifecycleModes []string set Ephemeral|Persistent =["Persistent"]; tokenRequests []DriverToken unique=audience;
  fsGroupPolicy *string File|None|ReadWriteOnceWithFSType =ReadWriteOnceWithFSType;
  nodeAllocatableUpdatePeriodSeconds *long gated;
}
CSIDriver { ...Object; spec DriverSpec; }
)";

constexpr std::string_view betaClass = "volume.beta.kubernetes.io/storage-class";
constexpr std::string_view requestedSize = "spec.resources.requests.storage";

const Json& classOf(const Object& claim) {
  const Json& annotation = claim.metadata()["annotations"][betaClass];
  return annotation.isNull() ? claim.at("spec.storageClassName") : annotation;
}

std::string_view driverNameFault(std::string_view name) { return dnsSubdomainFault(lowerCase(std::string(name))); }

void checkAccessModes(const Place& modes) {
  for (const Json& mode : modes.value().items()) {
    modes.holding(mode).isOneOf({"ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"});
  }
  modes.forbiddenIf(modes.value().size() > 1 && has(modes.value(), "ReadWriteOncePod"),
                    "may not use ReadWriteOncePod with other access modes");
}

void checkSize(const Place& size, const Json& value) {
  size.requiredIf(value.isNull());
  size.invalidIf(value == "0", "must be greater than zero");
}

void checkClaimSpec(const Place& spec) {
  checkSize(spec["resources"].entry("storage"), spec.value().at("resources.requests.storage"));
  for (const char* field : {"storageClassName", "volumeAttributesClassName"}) {
    if (!spec[field].text().empty()) spec[field].conforms(dnsSubdomainFault);
  }
  const Json& source = spec.value()["dataSource"];
  const Json& reference = spec.value()["dataSourceRef"];
  spec.invalidIf(!source.isNull() && !reference.isNull() && source != reference, "dataSource must match dataSourceRef");
  for (const char* field : {"dataSource", "dataSourceRef"}) {
    const Json& each = spec.value()[field];
    spec[field].invalidIf(
        !each.isNull() && each["apiGroup"].asString().empty() && each["kind"] != "PersistentVolumeClaim",
        "must be a PersistentVolumeClaim in the core group");
  }
}

void checkClaimChange(const Place& claim) {
  const Object old = claim.old();
  if (!old) return;
  const Place spec = claim["spec"];
  const Place annotation = claim["metadata.annotations"].entry(betaClass);
  const Json& className = spec.value()["storageClassName"];
  const bool gainsClass =
      old.at("spec.storageClassName").isNull() && (classOf(old).isNull() || classOf(old) == className);
  if (!gainsClass || className.isNull() || annotation.present()) annotation.isImmutable();
  std::vector<std::string> changeable;
  if (old.at("spec.volumeName").isNull()) changeable.emplace_back("volumeName");
  if (gainsClass) changeable.emplace_back("storageClassName");
  if (claim.value().at("status.phase") == "Bound") {
    changeable.insert(changeable.end(), {"resources.requests.storage", "volumeAttributesClassName"});
  }
  spec.forbiddenIf(
      spec.changedBesides(changeable),
      "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims");
  const Place size = claim[requestedSize];
  const Quantity wanted = quantityOf(size.value());
  size.forbiddenIf(
      size.changed() && wanted < quantityOf(size.old()) && wanted <= quantityOf(old.at("status.capacity.storage")),
      "field can not be less than status.capacity");
}

void admitClaim(const Context& context, Object& claim, const Object& old) {
  if (old) return;
  claim.addFinalizer("kubernetes.io/pvc-protection");
  if (!classOf(claim).isNull()) return;
  const Object chosen =
      defaultClass(context, "StorageClass",
                   {"storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"});
  if (chosen) claim.setAt("spec.storageClassName", chosen.name());
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/api/persistentvolumeclaim/util.go
void prepareClaim(const Context& /*context*/, Object& claim, const Object& old) {
  const Json source = claim.at("spec.dataSource");
  const Json reference = claim.at("spec.dataSourceRef");
  if (source.isNull() == reference.isNull()) return;
  const std::string& group = source["apiGroup"].asString();
  const bool known = (source["kind"] == "PersistentVolumeClaim" && group.empty()) ||
                     (source["kind"] == "VolumeSnapshot" && group == "snapshot.storage.k8s.io");
  if (source.isNull()) {
    claim.setAt("spec.dataSource", reference);
  } else if (known || !old.at("spec.dataSource").isNull()) {
    claim.setAt("spec.dataSourceRef", source);
  } else {
    claim.eraseAt("spec.dataSource");
  }
}

void permitClaim(const Context& context, Object& claim, const Object& old) {
  if (!old.terminating()) limitClaim(context, claim);
  if (!old || quantityOf(claim.at(requestedSize)) <= quantityOf(old.at(requestedSize))) return;
  const std::string& name = classOf(claim).asString();
  if (name.empty() || !context.find("StorageClass", "", name)["allowVolumeExpansion"].asBool()) {
    throw forbidden(context.kind, claim.name(),
                    "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must "
                    "support resize");
  }
}

void checkVolumeSpec(const Place& spec) {
  const std::vector<std::string> sources{"hostPath", "gcePersistentDisk", "awsElasticBlockStore", "nfs", "local",
                                         "csi"};
  spec.hasOneOf(sources);
  const Json& capacity = spec.value()["capacity"];
  if (capacity.size() != 1 || !capacity.contains("storage"))
    spec["capacity"].fail(Place::Fault::NotSupported, "only storage");
  spec["capacity"].entry("storage").invalidIf(capacity["storage"] == "0", "must be greater than zero");
  const Place affinity = spec["nodeAffinity"];
  affinity.requiredIf(spec["local"].present() && !affinity.present(), "Local volume requires node affinity");
  if (spec.old().isNull()) return;
  for (const std::string& source : sources) {
    const Place place = spec[source];
    const bool expandable =
        source == "csi" && place.old().isObject() && place.old()["controllerExpandSecretRef"].isNull();
    spec["persistentvolumesource"].forbiddenIf(
        expandable ? place.changedBesides({"controllerExpandSecretRef"}) : place.changed(),
        "spec.persistentvolumesource is immutable after creation");
  }
  spec["volumeMode"].isImmutable();
  if (!affinity.old().isNull()) affinity.isImmutable();
}

void admitVolume(const Context& /*context*/, Object& volume, const Object& old) {
  if (!old) volume.addFinalizer("kubernetes.io/pv-protection");
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/registry/core/persistentvolume/strategy.go
void stampPhase(const Context& context, Object& volume, const Object& old) {
  constexpr std::string_view path = "status.lastPhaseTransitionTime";
  if (!old || (volume.at("status.phase") != old.at("status.phase") &&
               (volume.at(path).isNull() || volume.at(path) == old.at(path)))) {
    volume.setAt(path, context.now());
  } else if (volume.at(path).isNull()) {
    copyField(volume, old, path);
  }
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/storage/validation/validation.go
void checkStorageClass(const Place& storageClass) {
  if (storageClass.old().isNull()) return;
  for (const char* field : {"parameters", "provisioner", "reclaimPolicy"}) {
    storageClass[field].forbiddenIf(storageClass[field].changed(), "updates are forbidden");
  }
}

}  // namespace

Table storageTable() {
  return {
      storageTypes,
      {
          {"AccessModes", checkAccessModes},
          {"HostPath", checkName<backstepFault>},
          {"Driver", checkName<driverNameFault>},
          {"Provisioner", [](const Place& name) { name.conforms(qualifiedNameFault, lowerCase(name.text())); }},
          {"NfsSource",
           [](const Place& nfs) {
             nfs["path"].invalidIf(!nfs["path"].text().starts_with('/'), "must be an absolute path");
           }},
          {"ClaimSpec", checkClaimSpec},
          {"PersistentVolumeClaim", checkClaimChange},
          {"VolumeSpec", checkVolumeSpec},
          {"StorageClass", checkStorageClass},
      },
      {
          {.apiVersion = "v1",
           .kind = "PersistentVolumeClaim",
           .plural = "persistentvolumeclaims",
           .shortNames = "pvc",
           .subresources = "status",
           .strategy = {.returnsDeleted = true, .admit = admitClaim, .prepare = prepareClaim, .permit = permitClaim}},
          {.apiVersion = "v1",
           .kind = "PersistentVolume",
           .plural = "persistentvolumes",
           .shortNames = "pv",
           .subresources = "status",
           .namespaced = false,
           .strategy =
               {.returnsDeleted = true, .admit = admitVolume, .prepare = stampPhase, .prepareStatus = stampPhase}},
          {.apiVersion = "storage.k8s.io/v1",
           .kind = "StorageClass",
           .plural = "storageclasses",
           .shortNames = "sc",
           .namespaced = false,
           .strategy = {.immutable = {"volumeBindingMode"}, .returnsDeleted = true}},
          {.apiVersion = "storage.k8s.io/v1",
           .kind = "CSIDriver",
           .plural = "csidrivers",
           .namespaced = false,
           .strategy = {.name = driverNameFault,
                        .generation = {"spec"},
                        .firstGeneration = false,
                        .immutable = {"spec.attachRequired", "spec.volumeLifecycleModes"},
                        .needsVersion = true,
                        .returnsDeleted = true}},
      }};
}

}  // namespace settle::api
