#include "controllers/kubernetes/actors.hpp"

#include <fmt/core.h>

#include <array>
#include <memory>

#include "controllers/kubernetes/controllers.hpp"

namespace settle::kubernetes {
namespace {

struct BuiltIn {
  const char* name;
  void (*plan)(Cluster&);
  bool ofNodes = false;
  /// The detail without which it has nothing to do.
  const char* detail = nullptr;
  const char* fieldManager = "kube-controller-manager";
};

Object nameAlone(const Object& object) { return pick(object, {}); }

/// Stands in for a controller that is not modelled, so that no verdict quietly rests on its absence.
void refuse(Cluster& cluster, const char* kind, const char* actor) {
  if (cluster.live()) return;
  const Objects all = cluster.list(kind, nameAlone);
  if (!all.empty()) {
    throw InputError({}, fmt::format("{}: Kubernetes' {} controller is not modelled. To check with nothing acting on "
                                     "such objects, say `kubernetes: {{disable: [{}]}}`",
                                     cluster.keyOf(all.front()).text(), kind, actor));
  }
}

constexpr std::array builtIns{
    BuiltIn{.name = "garbage-collector", .plan = collectGarbage},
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
    BuiltIn{.name = "daemonset", .plan = [](Cluster& cluster) { refuse(cluster, "DaemonSet", "daemonset"); }},
    BuiltIn{.name = "cronjob", .plan = [](Cluster& cluster) { refuse(cluster, "CronJob", "cronjob"); }},
    BuiltIn{.name = "autoscaler",
            .plan = [](Cluster& cluster) { refuse(cluster, "HorizontalPodAutoscaler", "autoscaler"); }},
};

std::vector<std::string> names(bool onlyOfNodes) {
  std::vector<std::string> result;
  for (const BuiltIn& builtIn : builtIns) {
    if (builtIn.ofNodes || !onlyOfNodes) result.emplace_back(builtIn.name);
  }
  return result;
}

}  // namespace

std::vector<std::string> actorNames() { return names(false); }

std::vector<std::string> nodeActorNames() { return names(true); }

std::vector<std::string> detailNames() {
  return {detail::containerStatuses, detail::endpoints, detail::revisionHistory, detail::serviceAccounts};
}

std::vector<Actor> actors(const std::string& store, const Settings& settings) {
  const auto shared = std::make_shared<Settings>(settings);
  shared->fullDetail = settings.fullDetail || settings.live;
  std::vector<Actor> result;
  for (const BuiltIn& builtIn : builtIns) {
    if (settings.disabled.contains(builtIn.name)) continue;
    if (builtIn.detail != nullptr && !shared->fullDetail && !settings.details.contains(builtIn.detail)) continue;
    auto plan = [builtIn, store, shared](api::View& view) {
      Cluster cluster(view, store, *shared, builtIn.fieldManager);
      builtIn.plan(cluster);
      return cluster.takeWork();
    };
    result.push_back({.name = builtIn.name, .store = store, .plan = std::move(plan), .batches = settings.live});
  }
  return result;
}

}  // namespace settle::kubernetes
