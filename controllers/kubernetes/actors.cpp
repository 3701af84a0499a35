#include "controllers/kubernetes/actors.hpp"

#include <fmt/core.h>

#include <array>
#include <memory>

#include "controllers/kubernetes/controllers.hpp"
#include "model/objects/text.hpp"

namespace settle::kubernetes {
namespace {

struct BuiltIn {
  const char* name;
  void (*plan)(Cluster&);
  void (*planFor)(Cluster&, const api::Kind&) = nullptr;
  bool ofNodes = false;
  /// The detail without which it has nothing to do.
  const char* detail = nullptr;
  const char* fieldManager = "kube-controller-manager";
};

Object nameAlone(const Object& object) { return pick(object, {}); }

Object denyingBinding(const Object& binding) {
  return contains(binding.at("spec.validationActions"), "Deny") ? nameAlone(binding) : Object();
}

/// A part of Kubernetes that is not modelled. Its objects end a search, so that no verdict quietly rests on its
/// absence.
struct Absent {
  const char* name;
  const char* kind;
  const char* part;
  api::Projection concerned = nameAlone;
};

constexpr std::array absent{
    Absent{"daemonset", "DaemonSet", "DaemonSet controller"},
    Absent{"cronjob", "CronJob", "CronJob controller"},
    Absent{"autoscaler", "HorizontalPodAutoscaler", "HorizontalPodAutoscaler controller"},
    Absent{"resource-quota", "ResourceQuota", "enforcement of quotas"},
    Absent{"admission-policy", "ValidatingAdmissionPolicyBinding", "enforcement of admission policies", denyingBinding},
};

/// Names all that must be disabled at once, since a chart often has several of these.
void refuseAbsent(Cluster& cluster) {
  std::vector<std::string> causes;
  std::vector<std::string> names(cluster.settings().disabled.begin(), cluster.settings().disabled.end());
  for (const Absent& one : absent) {
    const Objects all = cluster.runs(one.name) ? cluster.list(one.kind, one.concerned) : Objects();
    if (all.empty()) continue;
    causes.push_back(fmt::format("{}: Kubernetes' {} is not modelled. ", cluster.keyOf(all.front()).text(), one.part));
    names.emplace_back(one.name);
  }
  if (causes.empty()) return;
  throw InputError({},
                   fmt::format("{}To check with nothing acting on such objects, say `kubernetes: {{disable: [{}]}}`",
                               joined(causes, ""), joined(names, ", ")));
}

constexpr std::array builtIns{
    BuiltIn{.name = "garbage-collector", .plan = collectGarbage, .planFor = collectGarbageOf},
    BuiltIn{.name = "statefulset", .plan = syncStatefulSets},
    BuiltIn{.name = "deployment", .plan = syncDeployments},
    BuiltIn{.name = "replicaset", .plan = syncReplicaSets},
    BuiltIn{.name = "job", .plan = syncJobs},
    BuiltIn{.name = "endpointslice", .plan = syncEndpointSlices, .detail = detail::endpoints},
    BuiltIn{.name = "disruption", .plan = syncDisruptionBudgets},
    BuiltIn{.name = "namespace", .plan = emptyNamespaces},
    BuiltIn{.name = "service-account", .plan = syncServiceAccounts, .detail = detail::serviceAccounts},
    BuiltIn{.name = "pvc-protection", .plan = protectClaims},
    BuiltIn{.name = "pv-protection", .plan = protectVolumes},
    BuiltIn{.name = "volume-binder", .plan = bindVolumes},
    BuiltIn{.name = "volume-provisioner", .plan = provisionVolumes, .ofNodes = true, .fieldManager = "csi-provisioner"},
    BuiltIn{.name = "scheduler", .plan = schedulePods, .ofNodes = true, .fieldManager = "kube-scheduler"},
    BuiltIn{.name = "kubelet", .plan = runPods, .ofNodes = true, .fieldManager = "kubelet"},
    BuiltIn{.name = "node-lifecycle", .plan = watchNodes, .ofNodes = true},
    BuiltIn{.name = "pod-gc", .plan = collectPods, .ofNodes = true},
};

std::vector<std::string> names(bool onlyOfNodes) {
  std::vector<std::string> result;
  for (const BuiltIn& builtIn : builtIns) {
    if (builtIn.ofNodes || !onlyOfNodes) result.emplace_back(builtIn.name);
  }
  return result;
}

}  // namespace

std::vector<std::string> actorNames() {
  std::vector<std::string> all = names(false);
  for (const Absent& one : absent) all.emplace_back(one.name);
  return all;
}

std::vector<std::string> nodeActorNames() { return names(true); }

std::vector<std::string> detailNames() {
  return {detail::containerStatuses, detail::endpoints, detail::revisionHistory, detail::serviceAccounts};
}

std::vector<Actor> actors(const std::string& store, const Settings& settings) {
  const auto shared = std::make_shared<Settings>(settings);
  shared->fullDetail = settings.fullDetail || settings.live;
  std::vector<Actor> result;
  const auto add = [&](const BuiltIn& builtIn) {
    const auto planner = [&](auto plan) {
      return [plan, store, shared, manager = builtIn.fieldManager](api::View& view, const auto&... kind) {
        Cluster cluster(view, store, *shared, manager);
        plan(cluster, kind...);
        return cluster.takeWork();
      };
    };
    result.push_back({.name = builtIn.name, .store = store, .plan = planner(builtIn.plan), .batches = settings.live});
    if (builtIn.planFor != nullptr) result.back().planFor = planner(builtIn.planFor);
  };
  for (const BuiltIn& builtIn : builtIns) {
    const bool wanted = builtIn.detail == nullptr || shared->fullDetail || settings.details.contains(builtIn.detail);
    if (wanted && !settings.disabled.contains(builtIn.name)) add(builtIn);
  }
  if (!settings.live) add({.name = "(not modelled)", .plan = refuseAbsent});
  return result;
}

}  // namespace settle::kubernetes
