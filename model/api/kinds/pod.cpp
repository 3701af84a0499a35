// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/core/validation/validation.go
#include "model/api/kinds/pod.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "model/api/kinds/table.hpp"

namespace settle::api {
namespace {

constexpr std::string_view podTypes = R"(
Weight = int 1..100;
TaintEffect = string NoSchedule|PreferNoSchedule|NoExecute;
PreemptionPolicy = string PreemptLowerPriority|Never;
PreferredNodeTerm { weight Weight always required; preference NodeSelectorTerm; }
NodeAffinity {
  requiredDuringSchedulingIgnoredDuringExecution *NodeSelector;
  preferredDuringSchedulingIgnoredDuringExecution []PreferredNodeTerm;
}
PodTerm {
  labelSelector,namespaceSelector *LabelSelector; namespaces []DnsLabel; topologyKey Qualified always required;
  matchLabelKeys,mismatchLabelKeys []Qualified;
}
PreferredPodTerm { weight Weight always required; podAffinityTerm PodTerm; }
PodAffinity {
  requiredDuringSchedulingIgnoredDuringExecution []PodTerm;
  preferredDuringSchedulingIgnoredDuringExecution []PreferredPodTerm;
}
Affinity { nodeAffinity *NodeAffinity; podAffinity,podAntiAffinity *PodAffinity; }
Toleration { key Qualified; operator Equal|Exists; value LabelValue; effect TaintEffect; tolerationSeconds *long; }
Spread {
  maxSkew int always required 1..; topologyKey always required; minDomains *int 1..; labelSelector *LabelSelector;
  whenUnsatisfiable always required DoNotSchedule|ScheduleAnyway; matchLabelKeys []Qualified;
  nodeAffinityPolicy,nodeTaintsPolicy *string Honor|Ignore;
}
SysctlName = string;
Sysctl { name SysctlName always required; value always; }
PodSecurity {
  ...CommonSecurity; supplementalGroups []UnixId; supplementalGroupsPolicy *string Merge|Strict; fsGroup *UnixId;
  sysctls []Sysctl unique=name; fsGroupChangePolicy *string Always|OnRootMismatch;
  seLinuxChangePolicy *string MountOption|Recursive;
}
HostAlias { ip Ip always required; hostnames []Subdomain; }
DnsOption { name required; value *string; }
DnsConfig { nameservers []Ip; searches []string; options []DnsOption; }
ReadinessGate { conditionType Qualified always required; }
SchedulingGate { name Qualified always required; }
PodOs { name always required linux|windows; }
PodResourceClaim { name DnsLabel always required; resourceClaimName,resourceClaimTemplateName *Subdomain; }
PodSpec {
  volumes []Volume key=name unique=name; initContainers []Container key=name unique=name;
  containers []Container key=name unique=name always required; ephemeralContainers []Container key=name;
  restartPolicy Always|OnFailure|Never =Always; terminationGracePeriodSeconds *long =30;
  activeDeadlineSeconds *long 1..2147483647; dnsPolicy ClusterFirstWithHostNet|ClusterFirst|Default|None =ClusterFirst;
  nodeSelector Labels atomic; serviceAccountName,nodeName,priorityClassName Subdomain; serviceAccount;
  automountServiceAccountToken,shareProcessNamespace,enableServiceLinks,setHostnameAsFQDN,hostUsers *bool;
  hostNetwork,hostPID,hostIPC bool; securityContext *PodSecurity ={}; imagePullSecrets []LocalReference key=name;
  hostname,subdomain DnsLabel; affinity *Affinity; schedulerName =default-scheduler; tolerations []Toleration;
  hostAliases []HostAlias key=ip; priority *int; dnsConfig *DnsConfig; readinessGates []ReadinessGate;
  runtimeClassName *Subdomain; preemptionPolicy *PreemptionPolicy; overhead Resources; os *PodOs;
  topologySpreadConstraints []Spread key=topologyKey,whenUnsatisfiable;
  schedulingGates []SchedulingGate key=name unique=name; resourceClaims []PodResourceClaim key=name unique=name;
  resources *ContainerResources; hostnameOverride *string gated;
}
PodTemplate { metadata ObjectMeta; spec PodSpec; }

Waiting { reason,message; }
Running { startedAt time; }
Terminated { exitCode int always; signal int; reason,message,containerID; startedAt,finishedAt time; }
ContainerState { waiting *Waiting; running *Running; terminated *Terminated; }
MountStatus { name,mountPath always; readOnly bool; recursiveReadOnly *string; }
ContainerStatus {
  name,image,imageID always; state,lastState ContainerState; ready bool always; restartCount int always; containerID;
  started *bool; allocatedResources Resources; resources *ContainerResources; volumeMounts []MountStatus key=mountPath;
  user *any; allocatedResourcesStatus,stopSignal *any gated;
}
PodCondition { ...ProbedCondition; observedGeneration long 0..; }
PodIp { ip Ip always required; }
PodClaimStatus { name always; resourceClaimName *string; }
PodStatus {
  observedGeneration long 0..; phase,message,reason,hostIP,podIP,qosClass,resize; nominatedNodeName Subdomain;
  conditions []PodCondition key=type; hostIPs []PodIp merge=ip; podIPs []PodIp key=ip; startTime *time;
  initContainerStatuses,containerStatuses,ephemeralContainerStatuses []ContainerStatus;
  resourceClaimStatuses []PodClaimStatus key=name; extendedResourceClaimStatus *any gated;
}
Pod { ...Object; spec PodSpec; status PodStatus; }
StoredTemplate { ...Object; template PodTemplate; }

Overhead { podFixed Resources; }
RuntimeScheduling { nodeSelector Labels atomic; tolerations []Toleration; }
RuntimeClass { ...Object; handler DnsLabel always required; overhead *Overhead; scheduling *RuntimeScheduling; }
)";

void checkToleration(const Place& toleration) {
  const Place test = toleration["operator"];
  const bool exists = test.text() == "Exists";
  test.invalidIf(!exists && !toleration["key"].present(), "must be Exists when `key` is empty");
  test.invalidIf(exists && toleration["value"].present(), "value must be empty when `operator` is 'Exists'");
  toleration["effect"].invalidIf(
      toleration["tolerationSeconds"].present() && toleration["effect"].text() != "NoExecute",
      "effect must be 'NoExecute' when `tolerationSeconds` is set");
}

void checkLabelKeys(const Place& term) {
  for (const char* field : {"matchLabelKeys", "mismatchLabelKeys"}) {
    term[field].forbiddenIf(term[field].present() && !term["labelSelector"].present(), "needs a labelSelector");
  }
}

void checkInitContainer(const Place& container, const Json& others) {
  if (hasItemWith(others, "name", container.value()["name"])) container["name"].fail(Place::Fault::Duplicate);
  if (container.value()["restartPolicy"] == "Always") return;
  for (const char* field : {"lifecycle", "livenessProbe", "readinessProbe", "startupProbe"}) {
    container[field].forbiddenIf(container[field].present(),
                                 "may not be set for init containers without restartPolicy=Always");
  }
}

void checkPodSpec(const Place& spec) {
  for (const Place& container : spec["initContainers"].items())
    checkInitContainer(container, spec.value()["containers"]);
  JsonSet hostPorts;
  for (const Place& container : spec["containers"].items()) {
    for (const char* path : {"lifecycle.postStart.sleep", "lifecycle.preStop.sleep"}) {
      if (container.value().at(path)["seconds"].asInt() <=
          std::max<std::int64_t>(spec.value()["terminationGracePeriodSeconds"].asInt(), 0))
        continue;
      container[path].fail(Place::Fault::Invalid, "may not be longer than terminationGracePeriodSeconds");
    }
    for (const Place& port : container["ports"].items()) {
      const Json& value = port.value();
      if (value["hostPort"].isNull()) continue;
      if (!hostPorts.insert(Json::array({value["hostPort"], value["protocol"], value["hostIP"]})).second) {
        port["hostPort"].fail(Place::Fault::Duplicate);
      }
      port["hostPort"].invalidIf(spec.value()["hostNetwork"].asBool() && value["hostPort"] != value["containerPort"],
                                 "must match `containerPort` when `hostNetwork` is true");
    }
  }
  JsonSet spreads;
  for (const Place& spread : spec["topologySpreadConstraints"].items()) {
    if (!spreads.insert(spec["topologySpreadConstraints"].schema().identityOf(spread.value())).second) {
      spread.fail(Place::Fault::Duplicate, "the topologyKey and whenUnsatisfiable are those of another constraint");
    }
  }
  for (const Place& sysctl : spec["securityContext.sysctls"].items()) {
    const Place name = sysctl["name"];
    name.invalidIf(name.text().starts_with("net.") && spec.value()["hostNetwork"].asBool(), "excludes hostNetwork");
  }
  spec["shareProcessNamespace"].invalidIf(
      spec.value()["shareProcessNamespace"].asBool() && spec.value()["hostPID"].asBool(), "excludes hostPID");
  spec["dnsConfig"].requiredIf(spec.value()["dnsPolicy"] == "None" && spec.value().at("dnsConfig.nameservers").empty(),
                               "must have a nameserver when `dnsPolicy` is None");
  spec["ephemeralContainers"].forbiddenIf(spec["ephemeralContainers"].present(), "cannot be set here");
}

void completePodSpec(Json& spec) {
  // All but a sidecar's restart policy are behind a feature gate.
  for (const std::string_view list : containerLists) {
    for (std::size_t index = 0; index < spec[list].size(); ++index) {
      const Json& policy = spec[list][index]["restartPolicy"];
      if (!policy.isNull() && (list == "containers" || policy != "Always"))
        spec.edit(list).edit(index).erase("restartPolicy");
    }
  }
  const Json name = spec[spec.contains("serviceAccountName") ? "serviceAccountName" : "serviceAccount"];
  if (!name.isNull()) spec.set("serviceAccountName", name).set("serviceAccount", name);
}

void checkTemplate(const Place& podTemplate) {
  checkLabels(podTemplate["metadata.labels"]);
  checkAnnotations(podTemplate["metadata.annotations"]);
}

void completePodStatus(Json& status) {
  if (status.contains("podIP") && status["podIP"] != status.at("podIPs.0.ip")) {
    status.set("podIPs", Json::array({Json::object({{"ip", status["podIP"]}})}));
  }
  if (status.contains("podIPs")) status.set("podIP", status.at("podIPs.0.ip"));
}

void completePod(Json& pod) {
  const bool hostNetwork = pod.at("spec.hostNetwork").asBool();
  Json completed = pod;
  editContainers(completed, [&](Json& container) {
    const Json limits = container.at("resources.limits");
    for (const auto& [name, limit] : limits.members()) {
      if (!container.at("resources.requests").contains(name)) container.editAt("resources.requests").set(name, limit);
    }
    if (hostNetwork)
      editItems(container, "ports", [](Json& port) { setDefault(port, "hostPort", Json(port["containerPort"])); });
  });
  if (completed != pod) pod = completed;
  setDefault(pod, "spec.enableServiceLinks", true);
  if (pod.at("spec.terminationGracePeriodSeconds").asInt() < 0) pod.setAt("spec.terminationGracePeriodSeconds", 1);
}

void checkSpecChange(const Place& spec) {
  std::vector<std::string> changeable{"activeDeadlineSeconds", "tolerations", "schedulingGates"};
  for (const char* list : containerLists) {
    if (spec.value()[list].size() != spec.old()[list].size()) {
      spec[list].fail(Place::Fault::Forbidden, "pod updates may not add or remove containers");
      return;
    }
    for (std::size_t index = 0; index < spec.old()[list].size(); ++index) {
      changeable.push_back(fmt::format("{}.{}.image", list, index));
    }
  }
  const Place deadline = spec["activeDeadlineSeconds"];
  deadline.invalidIf(!deadline.old().isNull() && (!deadline.present() || deadline.number() > deadline.old().asInt()),
                     "must be less than or equal to previous value");
  JsonSet tolerations;
  for (Json toleration : spec.value()["tolerations"].items()) tolerations.insert(toleration.erase("tolerationSeconds"));
  for (Json toleration : spec.old()["tolerations"].items()) {
    spec["tolerations"].forbiddenIf(!tolerations.contains(toleration.erase("tolerationSeconds")),
                                    "existing toleration can not be modified except its tolerationSeconds");
  }
  const Place gates = spec["schedulingGates"];
  for (const Place& gate : gates.items()) gate["name"].forbiddenIf(gate.old().isNull(), "only deletion is allowed");
  if (!gates.old().empty()) {
    const Place selector = spec["nodeSelector"];
    for (const auto& [key, value] : selector.old().members()) {
      selector.invalidIf(selector.value()[key] != value, "only additions to spec.nodeSelector are allowed");
    }
    changeable.emplace_back("nodeSelector");
    const bool onlyNodes = !spec["affinity.podAffinity"].changed() && !spec["affinity.podAntiAffinity"].changed();
    if (onlyNodes) changeable.emplace_back("affinity");
  }
  spec.forbiddenIf(
      spec.changedBesides(changeable),
      "pod updates may not change fields other than `spec.containers[*].image`, `spec.initContainers[*].image`, "
      "`spec.activeDeadlineSeconds` and `spec.tolerations` (only additions to existing tolerations)");
}

void checkStatusChange(const Place& pod) {
  pod["status.qosClass"].isImmutable();
  for (const char* field : {"status.podIPs", "status.hostIPs"}) {
    std::unordered_set<bool> families;
    for (const Json& address : pod.value().at(field).items()) {
      pod[field].invalidIf(!families.insert(address["ip"].asString().find(':') == std::string::npos).second,
                           "may specify no more than one IP for each IP family");
    }
  }
  const Json& policy = pod.value().at("spec.restartPolicy");
  if (policy == "Always") return;
  for (const Json& before : pod.old().at("status.containerStatuses").items()) {
    const Json& ended = before.at("state.terminated");
    if (ended.isNull() || (policy == "OnFailure" && ended["exitCode"] != 0)) continue;
    for (const Place& status : pod["status.containerStatuses"].items()) {
      status["state"].forbiddenIf(status.value()["name"] == before["name"] && !status["state.terminated"].present(),
                                  "may not be transitioned to non-terminated state");
    }
  }
}

void checkPod(const Place& pod) {
  const Place spec = pod["spec"];
  for (const char* list : containerLists) {
    for (const Place& container : spec.changed() ? spec[list].items() : std::vector<Place>()) {
      const std::string& image = container.value()["image"].asString();
      container["image"].invalidIf(image.starts_with(' ') || image.ends_with(' ') || image.ends_with('\n'),
                                   "must not have leading or trailing whitespace");
    }
  }
  if (pod.old().isNull()) {
    checkMounts(spec, nullptr);
    spec["nodeName"].forbiddenIf(spec["nodeName"].present() && spec["schedulingGates"].present(),
                                 "cannot be set until all schedulingGates have been cleared");
  } else if (spec.changed()) {
    checkSpecChange(spec);
  } else {
    checkStatusChange(pod);
  }
}

}  // namespace

void checkMounts(const Place& spec, const Json& claimTemplates) {
  std::unordered_set<std::string_view> volumes;
  for (const Json& volume : spec.value()["volumes"].items()) volumes.insert(volume["name"].asString());
  for (const Json& claim : claimTemplates.items()) volumes.insert(claim.at("metadata.name").asString());
  for (const char* list : containerLists) {
    for (const Place& container : spec[list].items()) {
      for (const char* uses : {"volumeMounts", "volumeDevices"}) {
        for (const Place& use : container[uses].items()) {
          if (!volumes.contains(use.value()["name"].asString())) use["name"].fail(Place::Fault::NotFound);
        }
      }
    }
  }
}

Table podTable() {
  return {
      podTypes,
      {
          {"Toleration", checkToleration},
          {"PodTerm", checkLabelKeys},
          {"Spread", checkLabelKeys},
          {"SysctlName",
           [](const Place& name) {
             name.invalidIf(
                 name.text().find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_./") != std::string::npos,
                 "is no sysctl");
           }},
          {"PodCondition", [](const Place& condition) { condition["type"].conforms(qualifiedNameFault); }},
          {"PodSpec", checkPodSpec, completePodSpec},
          {"PodTemplate", checkTemplate},
          {"PodStatus", nullptr, completePodStatus},
          {"Pod", checkPod, completePod},
          {"StoredTemplate", [](const Place& stored) { checkMounts(stored["template.spec"], nullptr); }},
          {"Overhead", [](const Place& overhead) { checkResourceNames(overhead["podFixed"]); }},
      },
      {{.apiVersion = "v1",
        .kind = "Pod",
        .plural = "pods",
        .shortNames = "po",
        .categories = "all",
        .subresources = "status eviction binding",
        .selectable = "spec.nodeName spec.restartPolicy spec.schedulerName spec.serviceAccountName spec.hostNetwork "
                      "status.phase status.podIP status.nominatedNodeName",
        .strategy = {.generation = {"spec"},
                     .statusKeeps = {"spec", "metadata.deletionTimestamp", "metadata.ownerReferences"},
                     .returnsDeleted = true,
                     .admit = admitPod,
                     .prepare = preparePod,
                     .prepareStatus = preparePodStatus,
                     .permit = permitPod}},
       {.apiVersion = "v1",
        .kind = "PodTemplate",
        .plural = "podtemplates",
        .type = "StoredTemplate",
        .strategy = {.generation = {"template"}, .returnsDeleted = true}},
       {.apiVersion = "node.k8s.io/v1",
        .kind = "RuntimeClass",
        .plural = "runtimeclasses",
        .namespaced = false,
        .strategy = {.immutable = {"handler"}, .createsOnUpdate = true, .needsVersion = true, .anyFinalizer = true}}}};
}

}  // namespace settle::api
