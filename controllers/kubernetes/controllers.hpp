#pragma once

#include "controllers/kubernetes/cluster.hpp"

/// Each offers the writes that one built-in controller could make next. They follow Kubernetes v1.34; the paths in
/// their files lie under https://github.com/kubernetes/kubernetes/tree/v1.34.3.
namespace settle::kubernetes {

void collectGarbage(Cluster& cluster);
void collectGarbageOf(Cluster& cluster, const api::Kind& kind);
void syncStatefulSets(Cluster& cluster);
void syncDeployments(Cluster& cluster);
void syncReplicaSets(Cluster& cluster);
void syncJobs(Cluster& cluster);
void syncEndpointSlices(Cluster& cluster);
void syncDisruptionBudgets(Cluster& cluster);
void emptyNamespaces(Cluster& cluster);
void syncServiceAccounts(Cluster& cluster);
void protectClaims(Cluster& cluster);
void protectVolumes(Cluster& cluster);
void bindVolumes(Cluster& cluster);
void provisionVolumes(Cluster& cluster);
void schedulePods(Cluster& cluster);
void runPods(Cluster& cluster);
void watchNodes(Cluster& cluster);
void collectPods(Cluster& cluster);

}  // namespace settle::kubernetes
