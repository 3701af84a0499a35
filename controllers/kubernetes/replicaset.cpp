// Follows pkg/controller/replicaset/replica_set.go. As for a StatefulSet, the status of a pass is written first.

#include <fmt/core.h>

#include <algorithm>

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/workloads.hpp"
#include "model/objects/selector.hpp"

namespace settle::kubernetes {
namespace {

Json statusOf(Cluster& cluster, const Object& set, const std::vector<Object>& pods) {
  const Selector labels = Selector::fromJson(Json::object({{"matchLabels", set.at("spec.template.metadata.labels")}}));
  const auto count = [&](const std::function<bool(const Object&)>& test) {
    return unlessZero(std::count_if(pods.begin(), pods.end(), test));
  };
  return Json::object({
      {"observedGeneration", set.generation()},
      {"replicas", pods.size()},
      {"fullyLabeledReplicas", count([&](const Object& pod) { return labels.matches(pod.labels()); })},
      {"readyReplicas", count(isReady)},
      {"availableReplicas", count([&](const Object& pod) { return isAvailable(cluster, pod, set); })},
  });
}

void syncReplicas(Cluster& cluster, const Object& set, const std::vector<Object>& pods) {
  if (cluster.writeStatus("update the status", set, statusOf(cluster, set, pods)) && !cluster.live()) return;
  if (set.terminating()) return;
  const std::int64_t missing = set.at("spec.replicas").asInt(1) - std::ssize(pods);
  for (std::int64_t made = 1; made <= std::min(missing, cluster.live() ? burstLimit : 1); ++made) {
    cluster.create(fmt::format("create pod {} of {}", std::ssize(pods) + made, set.name()),
                   podFrom(set.at("spec.template"), set));
  }
  if (missing >= 0) return;
  for (const Object& pod : firstToGo(cluster, pods, -missing)) cluster.remove("scale down", pod);
}

}  // namespace

void syncReplicaSets(Cluster& cluster) {
  const Objects sets = cluster.list("ReplicaSet", setFields);
  if (sets.empty()) return;
  const Objects all = podSummaries(cluster);
  std::vector<Object> active;
  std::copy_if(all.begin(), all.end(), std::back_inserter(active), isActive);
  const Dependents dependents(active);
  for (const Object& set : sets) {
    if (const auto pods = dependents.claim(cluster, set)) syncReplicas(cluster, set, *pods);
  }
}

}  // namespace settle::kubernetes
