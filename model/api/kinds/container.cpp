// Containers and volumes, as pods and pod templates have them.
// https://github.com/kubernetes/api/blob/v0.34.3/core/v1/types.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/core/v1/defaults.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/core/validation/validation.go
#include <algorithm>

#include "model/api/formats.hpp"
#include "model/api/kinds/table.hpp"

namespace settle::api {
namespace {

constexpr std::string_view containerTypes = R"(
RelativePath = string;  EnvName = string;  FileMode = int 0..511;  UnixId = long 0..2147483647;

FieldSelector atomic { apiVersion v1| =v1; fieldPath always required; }
ResourceSelector atomic { containerName; resource always required; divisor quantity; }
KeySelector atomic { name Subdomain required; key ConfigKey always required; optional *bool; }
EnvSource {
  fieldRef *FieldSelector; resourceFieldRef *ResourceSelector; configMapKeyRef,secretKeyRef *KeySelector;
  fileKeyRef *any gated;
}
EnvVar { name EnvName always required; value; valueFrom *EnvSource; }
OptionalReference { name Subdomain required; optional *bool; }
EnvFrom { prefix EnvName; configMapRef,secretRef *OptionalReference; }

Exec { command []string required; }
HttpHeader { name,value always; }
HttpGet { path =/; port PortOrName required; host; scheme HTTP|HTTPS =HTTP; httpHeaders []HttpHeader; }
TcpSocket { port PortOrName required; host; }
Grpc { port Port always required; service *string always =; }
Sleep { seconds long always 0..; }
Probe {
  exec *Exec; httpGet *HttpGet; tcpSocket *TcpSocket; grpc *Grpc; initialDelaySeconds Count; timeoutSeconds Count =1;
  periodSeconds Count =10; successThreshold Count =1; failureThreshold Count =3; terminationGracePeriodSeconds *long 1..;
}
Handler { exec *Exec; httpGet *HttpGet; tcpSocket *TcpSocket; sleep *Sleep; }
Lifecycle { postStart,preStop *Handler; stopSignal *string gated; }

Capabilities { add,drop []string; }
SeLinuxOptions { user,role,type,level; }
WindowsOptions { gmsaCredentialSpecName,gmsaCredentialSpec,runAsUserName *string; hostProcess *bool; }
Profile { type always required Localhost|RuntimeDefault|Unconfined; localhostProfile *string; }
CommonSecurity {
  seLinuxOptions *SeLinuxOptions; windowsOptions *WindowsOptions; runAsUser,runAsGroup *UnixId; runAsNonRoot *bool;
  seccompProfile,appArmorProfile *Profile;
}
ContainerSecurity {
  ...CommonSecurity; capabilities *Capabilities; privileged,readOnlyRootFilesystem,allowPrivilegeEscalation *bool;
  procMount *string Default|Unmasked;
}

ContainerPort { name PortName; hostPort Port; containerPort Port always required; protocol Protocol =TCP; hostIP; }
ResourceClaim { name always required; request; }
ContainerResources { limits,requests Resources; claims []ResourceClaim key=name unmerged; }
ResizePolicy { resourceName always required cpu|memory; restartPolicy always required NotRequired|RestartContainer; }
VolumeMount {
  name,mountPath always required; readOnly bool; recursiveReadOnly *string Disabled|Enabled|IfPossible;
  subPath,subPathExpr RelativePath; mountPropagation *string Bidirectional|HostToContainer|None;
}
VolumeDevice { name,devicePath always required; }
Container {
  name DnsLabel always required; image required; command,args []string; workingDir;
  ports []ContainerPort key=containerPort,protocol unique=name; envFrom []EnvFrom; env []EnvVar key=name;
  resources ContainerResources; resizePolicy []ResizePolicy unique=resourceName;
  restartPolicy *string; restartPolicyRules []any gated;
  volumeMounts []VolumeMount key=mountPath unique=mountPath; volumeDevices []VolumeDevice key=devicePath unique=name;
  livenessProbe,readinessProbe,startupProbe *Probe; lifecycle *Lifecycle;
  terminationMessagePath =/dev/termination-log; terminationMessagePolicy File|FallbackToLogsOnError =File;
  imagePullPolicy Always|IfNotPresent|Never; securityContext *ContainerSecurity; stdin,stdinOnce,tty bool;
}

KeyToPath { key always required; path RelativePath always required; mode *FileMode; }
DownwardFile { path RelativePath always required; fieldRef *FieldSelector; resourceFieldRef *ResourceSelector; mode *FileMode; }
KeyProjection { name required; items []KeyToPath; optional *bool; }
DownwardProjection { items []DownwardFile; }
TokenProjection { audience; expirationSeconds *long 600..4294967296 =3600; path always required; }
Projection {
  secret,configMap *KeyProjection; downwardAPI *DownwardProjection; serviceAccountToken *TokenProjection;
  clusterTrustBundle,podCertificate *any gated;
}
EmptyDirSource { medium; sizeLimit *quantity; }
SecretSource { secretName required; items []KeyToPath; defaultMode *FileMode =420; optional *bool; }
ConfigMapSource { ...KeyProjection; defaultMode *FileMode =420; }
DownwardSource { ...DownwardProjection; defaultMode *FileMode =420; }
ProjectedSource { sources []Projection always; defaultMode *FileMode =420; }
ClaimSource { claimName always required; readOnly bool; }
CsiSource {
  driver Driver always required; readOnly *bool; fsType *string; volumeAttributes {}string; nodePublishSecretRef *LocalReference;
}
EphemeralClaim { metadata ObjectMeta; spec ClaimSpec; }
EphemeralSource { volumeClaimTemplate *EphemeralClaim required; }
Volume {
  name DnsLabel always required; ...CommonSources; emptyDir *EmptyDirSource; secret *SecretSource;
  configMap *ConfigMapSource; downwardAPI *DownwardSource; projected *ProjectedSource;
  persistentVolumeClaim *ClaimSource; csi *CsiSource; ephemeral *EphemeralSource; gitRepo,image *any unmodelled;
}
)";

std::string_view relativePathFault(std::string_view path) {
  if (path.starts_with('/')) return "must be a relative path";
  return backstepFault(path);
}

std::string_view envNameFault(std::string_view name) {
  const bool valid =
      std::all_of(name.begin(), name.end(), [](char each) { return each >= ' ' && each <= '~' && each != '='; });
  return valid ? "" : "must be printable ASCII characters other than '='";
}

void checkFieldPath(const Place& source, std::vector<std::string> choices) {
  const Place path = source["fieldRef.fieldPath"];
  const std::string& text = path.text();
  const bool subscript = text.starts_with("metadata.labels['") || text.starts_with("metadata.annotations['");
  if (text.empty() || (subscript && text.ends_with("']"))) return;
  choices.insert(choices.begin(), {"metadata.name", "metadata.namespace", "metadata.uid"});
  path.isOneOf(choices);
}

void checkEnvVar(const Place& variable) {
  const Place source = variable["valueFrom"];
  if (!source.present()) return;
  source.invalidIf(source.value().size() != 1, "must have just one source");
  source.invalidIf(variable["value"].present(), "may not be specified when `value` is not empty");
  checkFieldPath(source, {"spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP",
                          "status.podIPs"});
}

void checkDownwardFile(const Place& file) {
  file.hasOneOf({"fieldRef", "resourceFieldRef"});
  checkFieldPath(file, {"metadata.labels", "metadata.annotations"});
  const Place container = file["resourceFieldRef.containerName"];
  container.requiredIf(file["resourceFieldRef"].present() && !container.present());
}

void checkResourceSelector(const Place& selector) {
  const Place resource = selector["resource"];
  if (resource.text().starts_with("limits.hugepages-") || resource.text().starts_with("requests.hugepages-")) return;
  resource.isOneOf({"limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu",
                    "requests.ephemeral-storage", "requests.memory"});
}

void checkProjected(const Place& projected) {
  JsonSet paths;
  for (const Place& source : projected["sources"].items()) {
    source.forbiddenIf(source.value().size() > 1, "may not specify more than 1 volume type per source");
    for (const auto& member : source.value().members()) {
      for (const Json& item : member.second["items"].items()) {
        projected.invalidIf(!paths.insert(item["path"]).second, "conflicting duplicate paths");
      }
    }
  }
}

void checkResources(const Place& resources) {
  const auto overcommits = [](const std::string& name) {
    return !name.starts_with("hugepages-") &&
           (name.find('/') == std::string::npos || name.find("kubernetes.io/") != std::string::npos);
  };
  for (const char* list : {"limits", "requests"}) checkResourceNames(resources[list]);
  for (const auto& [name, request] : resources.value()["requests"].members()) {
    const Json& limit = resources.value()["limits"][name];
    resources["limits"].requiredIf(limit.isNull() && !overcommits(name), "Limit must be set for " + name);
    if (limit.isNull()) continue;
    const auto order = quantityOf(request) <=> quantityOf(limit);
    resources["requests"].invalidIf(std::is_gt(order), "must be less than or equal to the limit of " + name);
    resources["requests"].invalidIf(std::is_lt(order) && !overcommits(name), "must be equal to the limit of " + name);
  }
}

void checkProfile(const Place& profile) {
  const bool local = profile.value()["type"] == "Localhost";
  const Place name = profile["localhostProfile"];
  name.requiredIf(local && !name.present(), "must be set when the type is Localhost");
  name.invalidIf(!local && name.present(), "can only be set when the type is Localhost");
}

void checkContainerSecurity(const Place& security) {
  if (security.value()["allowPrivilegeEscalation"] != false) return;
  security.invalidIf(
      security.value()["privileged"].asBool() || has(security.value().at("capabilities.add"), "CAP_SYS_ADMIN"),
      "cannot set `allowPrivilegeEscalation` to false with `privileged` or CAP_SYS_ADMIN");
}

void checkContainer(const Place& container) {
  for (const Place& mount : container["volumeMounts"].items()) {
    mount["subPathExpr"].invalidIf(mount.value().contains("subPath") && mount.value().contains("subPathExpr"),
                                   "excludes subPath");
    mount["mountPropagation"].forbiddenIf(mount.value()["mountPropagation"] == "Bidirectional" &&
                                              container.value().at("securityContext.privileged") != true,
                                          "Bidirectional needs a privileged container");
  }
  for (const char* name : {"livenessProbe", "startupProbe"}) {
    if (container.value()[name].isNull()) continue;
    const Place threshold = container[name]["successThreshold"];
    threshold.invalidIf(threshold.number() != 1, "must be 1");
  }
  const Place grace = container["readinessProbe.terminationGracePeriodSeconds"];
  grace.invalidIf(grace.present(), "must not be set for readinessProbes");
}

void completeContainer(Json& container) {
  if (container.contains("imagePullPolicy")) return;
  const std::string& image = container["image"].asString();
  const std::string name = image.substr(0, image.find('@'));
  const std::size_t colon = name.find(':', name.rfind('/') + 1);
  const std::string repository = name.substr(0, colon);
  const bool parses =
      !repository.empty() && repository.find_first_of(" ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string::npos;
  const bool latest = colon == std::string::npos ? name == image : name.substr(colon) == ":latest";
  container.set("imagePullPolicy", parses && latest ? "Always" : "IfNotPresent");
}

}  // namespace

void checkResourceNames(const Place& amounts) {
  for (const auto& member : amounts.value().members()) {
    const std::string& name = member.first;
    const bool standard =
        name == "cpu" || name == "memory" || name == "ephemeral-storage" || name.starts_with("hugepages-");
    amounts.entry(name).conforms(qualifiedNameFault, name);
    amounts.entry(name).invalidIf(!standard && name.find('/') == std::string::npos,
                                  "must be a standard resource for containers");
  }
}

Table containerTable() {
  return {containerTypes,
          {
              {"RelativePath", checkName<relativePathFault>},
              {"EnvName", checkName<envNameFault>},
              {"EnvVar", checkEnvVar},
              {"EnvFrom", [](const Place& source) { source.hasOneOf({"configMapRef", "secretRef"}); }},
              {"Probe", [](const Place& probe) { probe.hasOneOf({"exec", "httpGet", "tcpSocket", "grpc"}); }},
              {"Handler", [](const Place& handler) { handler.hasOneOf({"exec", "httpGet", "tcpSocket", "sleep"}); }},
              {"Profile", checkProfile},
              {"ContainerSecurity", checkContainerSecurity},
              {"ContainerResources", checkResources},
              {"Container", checkContainer, completeContainer},
              {"DownwardFile", checkDownwardFile},
              {"ResourceSelector", checkResourceSelector},
              {"ProjectedSource", checkProjected},
              {"Volume",
               [](const Place& volume) { volume.forbiddenIf(volume.value().size() > 2, "may have only one type"); },
               [](Json& volume) {
                 if (volume.size() == 1) volume.set("emptyDir", Json::object());
               }},
          }};
}

}  // namespace settle::api
