// The apps group.
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/apps/v1/defaults.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/apps/validation/validation.go
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/registry/apps
#include <algorithm>

#include "model/api/kinds/table.hpp"
#include "model/api/typed.hpp"

namespace settle::api {
namespace {

constexpr std::string_view workloadTypes = R"(
WorkloadSpec { selector *LabelSelector always required; template PodTemplate; minReadySeconds Count; }
WorkloadStatus { observedGeneration long 0..; }

ClaimTemplate { ...PersistentVolumeClaim; }
Partition { partition *Count; maxUnavailable *intOrString gated; }
StatefulStrategy { type RollingUpdate|OnDelete; rollingUpdate *Partition; }
ClaimRetention { whenDeleted,whenScaled Retain|Delete =Retain; }
Ordinals { start Count always; }
StatefulSetSpec {
  ...WorkloadSpec; replicas *Count =1; volumeClaimTemplates []ClaimTemplate; serviceName DnsLabel always;
  podManagementPolicy OrderedReady|Parallel =OrderedReady; updateStrategy StatefulStrategy; revisionHistoryLimit *int =10;
  persistentVolumeClaimRetentionPolicy *ClaimRetention ={}; ordinals *Ordinals;
}
StatefulSetStatus {
  ...WorkloadStatus; replicas,availableReplicas Count always; readyReplicas,currentReplicas,updatedReplicas Count;
  currentRevision,updateRevision; collisionCount *Count; conditions []PlainCondition key=type;
}
StatefulSet { ...Object; spec StatefulSetSpec; status StatefulSetStatus; }

Surge { maxUnavailable,maxSurge *intOrString; }
DeploymentStrategy { type RollingUpdate|Recreate =RollingUpdate; rollingUpdate *Surge; }
DeploymentSpec {
  ...WorkloadSpec; replicas *Count =1; strategy DeploymentStrategy; revisionHistoryLimit *Count =10; paused bool;
  progressDeadlineSeconds *Count =600;
}
DeploymentCondition { ...PlainCondition; lastUpdateTime time; }
DeploymentStatus {
  ...WorkloadStatus; replicas,updatedReplicas,readyReplicas,availableReplicas,unavailableReplicas Count;
  terminatingReplicas *int gated; conditions []DeploymentCondition key=type; collisionCount *Count;
}
Deployment { ...Object; spec DeploymentSpec; status DeploymentStatus; }

ReplicaSetSpec { ...WorkloadSpec; replicas *Count =1; }
ReplicaSetStatus {
  ...WorkloadStatus; replicas Count always; fullyLabeledReplicas,readyReplicas,availableReplicas Count;
  terminatingReplicas *int gated; conditions []PlainCondition key=type;
}
ReplicaSet { ...Object; spec ReplicaSetSpec; status ReplicaSetStatus; }

DaemonStrategy { type RollingUpdate|OnDelete =RollingUpdate; rollingUpdate *Surge; }
DaemonSetSpec { ...WorkloadSpec; updateStrategy DaemonStrategy; revisionHistoryLimit *Count =10; }
DaemonSetStatus {
  ...WorkloadStatus; currentNumberScheduled,numberMisscheduled,desiredNumberScheduled,numberReady Count always;
  updatedNumberScheduled,numberAvailable,numberUnavailable Count; collisionCount *Count;
  conditions []PlainCondition key=type;
}
DaemonSet { ...Object; spec DaemonSetSpec; status DaemonSetStatus; }

ControllerRevision { ...Object; data any atomic; revision long always 0..; }
)";

constexpr std::string_view templateGeneration = "deprecated.daemonset.template.generation";

void checkWorkloadSpec(const Place& spec) {
  const Place selector = spec["selector"];
  selector.invalidIf(selector.present() && selector.value().empty(), "an empty selector is invalid");
  checkSelectsTemplate(spec);
  const Place pod = spec["template.spec"];
  if (pod.changed()) checkMounts(pod, spec.value()["volumeClaimTemplates"]);
  pod["restartPolicy"].isOneOf({"Always"});
  pod["activeDeadlineSeconds"].forbiddenIf(pod["activeDeadlineSeconds"].present(), "is not supported in a workload");
}

void checkCounts(const Place& status) {
  const auto checkAtMost = [&](const char* field, const std::string& bound) {
    status[field].invalidIf(status.value()[field].asInt() > status.value()[bound].asInt(),
                            "cannot be greater than status." + bound);
  };
  for (const char* field :
       {"fullyLabeledReplicas", "readyReplicas", "currentReplicas", "updatedReplicas", "availableReplicas"}) {
    checkAtMost(field, "replicas");
  }
  checkAtMost("availableReplicas", "readyReplicas");
  const Place collisions = status["collisionCount"];
  collisions.invalidIf(!collisions.old().isNull() && collisions.value().asInt(-1) < collisions.old().asInt(),
                       "cannot be decremented");
}

void checkOnlyWhenRolling(const Place& strategy) {
  strategy["rollingUpdate"].invalidIf(strategy["rollingUpdate"].present() && strategy["type"].text() != "RollingUpdate",
                                      "only allowed when the type is RollingUpdate");
}

void checkStatefulSetSpec(const Place& spec) {
  checkWorkloadSpec(spec);
  if (spec.old().isNull()) {
    for (const Place& claim : spec["volumeClaimTemplates"].items()) claim["metadata.name"].conforms(dnsLabelFault);
    return;
  }
  const std::vector<std::string> changeable{"replicas",
                                            "ordinals",
                                            "template",
                                            "updateStrategy",
                                            "revisionHistoryLimit",
                                            "persistentVolumeClaimRetentionPolicy",
                                            "minReadySeconds"};
  spec.forbiddenIf(spec.changedBesides(changeable), "updates to statefulset spec for fields other than '" +
                                                        join(changeable, "', '") + "' are forbidden");
}

void completeStatefulStrategy(Json& strategy) {
  if (!strategy.contains("type")) setDefault(strategy.set("type", "RollingUpdate"), "rollingUpdate", Json::object());
  if (strategy["type"] == "RollingUpdate" && strategy.contains("rollingUpdate"))
    setDefault(strategy, "rollingUpdate.partition", 0);
}

void completeSurge(Json& strategy, const Json& unavailable, const Json& surge) {
  const bool rolling = strategy["type"] == "RollingUpdate";
  if (!rolling && !strategy.contains("rollingUpdate")) return;
  setDefault(strategy, "rollingUpdate.maxUnavailable", rolling ? unavailable : 0);
  setDefault(strategy, "rollingUpdate.maxSurge", rolling ? surge : 0);
}

void checkSurge(const Place& strategy) {
  if (strategy["type"].text() != "RollingUpdate") return;
  const Place rolling = strategy["rollingUpdate"];
  for (const char* field : {"maxUnavailable", "maxSurge"})
    validateTyped(rolling[field].as(builtInType("CountOrPercent")));
  const Place unavailable = rolling["maxUnavailable"];
  unavailable.invalidIf(amountOf(unavailable.value()) == 0 && amountOf(rolling.value()["maxSurge"]) == 0,
                        "may not be 0 when `maxSurge` is 0");
  checkAtMostAll(unavailable);
}

void checkDeploymentSpec(const Place& spec) {
  checkWorkloadSpec(spec);
  checkSurge(spec["strategy"]);
  const Place deadline = spec["progressDeadlineSeconds"];
  deadline.invalidIf(deadline.number() <= spec["minReadySeconds"].number(), "must be greater than minReadySeconds");
}

void checkDaemonStrategy(const Place& strategy) {
  checkSurge(strategy);
  const Place surge = strategy["rollingUpdate.maxSurge"];
  surge.invalidIf(strategy["type"].text() == "RollingUpdate" && amountOf(surge.value()) != 0 &&
                      amountOf(strategy.value().at("rollingUpdate.maxUnavailable")) != 0,
                  "may not be set when maxUnavailable is non-zero");
}

void completeDaemonSet(Json& daemonSet) {
  if (!daemonSet.at("metadata.annotations").contains(templateGeneration)) {
    daemonSet.editAt("metadata.annotations").set(templateGeneration, "0");
  }
}

void countTemplates(const Context& /*context*/, Object& daemonSet, const Object& old) {
  const std::int64_t before =
      amountOf(old ? old.annotation(templateGeneration) : daemonSet.annotation(templateGeneration));
  const bool changed = !equivalent(builtInType("PodTemplate"), daemonSet.at("spec.template"), old.at("spec.template"));
  const bool counts = old ? changed : before < 1;
  daemonSet.setAnnotation(templateGeneration, std::to_string(counts ? std::max<std::int64_t>(before, 0) + 1 : before));
}

}  // namespace

Table workloadTable() {
  return {
      workloadTypes,
      {
          {"ClaimTemplate", nullptr,
           [](Json& claim) { claim.set("apiVersion", "v1").set("kind", "PersistentVolumeClaim"); }},
          {"StatefulStrategy", checkOnlyWhenRolling, completeStatefulStrategy},
          {"StatefulSetSpec", checkStatefulSetSpec},
          {"StatefulSetStatus", checkCounts},
          {"DeploymentStrategy", checkOnlyWhenRolling, [](Json& strategy) { completeSurge(strategy, "25%", "25%"); }},
          {"DeploymentSpec", checkDeploymentSpec},
          {"DeploymentStatus", checkCounts},
          {"ReplicaSetSpec", checkWorkloadSpec},
          {"ReplicaSetStatus", checkCounts},
          {"DaemonStrategy", checkDaemonStrategy, [](Json& strategy) { completeSurge(strategy, 1, 0); }},
          {"DaemonSetSpec", checkWorkloadSpec},
          {"DaemonSetStatus", checkCounts},
          {"DaemonSet", nullptr, completeDaemonSet},
          {"ControllerRevision",
           [](const Place& revision) {
             revision["data"].requiredIf(!revision["data"].value().isObject(), "must be a JSON object");
           }},
      },
      {
          {.apiVersion = "apps/v1",
           .kind = "StatefulSet",
           .plural = "statefulsets",
           .shortNames = "sts",
           .categories = "all",
           .subresources = "status scale",
           .strategy = {.name = dnsLabelFault, .generation = {"spec"}}},
          {.apiVersion = "apps/v1",
           .kind = "Deployment",
           .plural = "deployments",
           .shortNames = "deploy",
           .categories = "all",
           .subresources = "status scale",
           .strategy = {.generation = {"spec", "metadata.annotations"},
                        .immutable = {"spec.selector"},
                        .statusKeeps = {"spec", "metadata.labels"}}},
          {.apiVersion = "apps/v1",
           .kind = "ReplicaSet",
           .plural = "replicasets",
           .shortNames = "rs",
           .categories = "all",
           .subresources = "status scale",
           .selectable = "status.replicas",
           .strategy = {.generation = {"spec"}, .immutable = {"spec.selector"}}},
          {.apiVersion = "apps/v1",
           .kind = "DaemonSet",
           .plural = "daemonsets",
           .shortNames = "ds",
           .categories = "all",
           .subresources = "status",
           .strategy = {.generation = {"spec"},
                        .immutable = {"spec.selector"},
                        .prepare = countTemplates,
                        .prepareStatus = countTemplates}},
          {.apiVersion = "apps/v1",
           .kind = "ControllerRevision",
           .plural = "controllerrevisions",
           .strategy = {.immutable = {"data"}}},
      }};
}

}  // namespace settle::api
