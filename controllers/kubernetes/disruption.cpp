// Follows pkg/controller/disruption/disruption.go.

#include <algorithm>
#include <map>

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/workloads.hpp"
#include "model/api/rules.hpp"
#include "model/objects/selector.hpp"

namespace settle::kubernetes {
namespace {

Object budgetFields(const Object& budget) { return pick(budget, {"metadata.generation", "spec", "status"}); }

Object scaleFields(const Object& owner) { return pick(owner, {"metadata.uid", "metadata.ownerReferences", "spec"}); }

/// The object's controller, with the replicas of its scale subresource as `wanted`. Null if it has no such thing.
Object controllerOf(Cluster& cluster, const Object& object) {
  const Json& reference = object.controllerRef();
  const api::Kind* kind = cluster.catalog().find(reference["apiVersion"].asString(), reference["kind"].asString());
  if (kind == nullptr) return {};
  const std::optional<api::Scaling>& scaling = kind->rules->versions.front().scaling;
  if (!scaling) return {};
  Object owner = cluster.find(kind->id, scaleFields, object.ns(), reference["name"].asString());
  if (!owner || !object.controlledBy(owner)) return {};
  return owner.set("wanted", Json(owner.at(scaling->wanted)));
}

/// The replicas that the pods' controllers want. None if one of them does not say.
std::optional<std::int64_t> expectedScale(Cluster& cluster, const std::vector<Object>& pods) {
  std::map<std::string, std::int64_t> scales;
  for (const Object& pod : pods) {
    if (pod.controllerRef().isNull()) continue;
    Object owner = controllerOf(cluster, pod);
    if (owner.kind() == "ReplicaSet" && owner.controllerRef()["kind"] == "Deployment") {
      if (Object deployment = controllerOf(cluster, owner)) owner = std::move(deployment);
    }
    if (!owner["wanted"].isInt()) return std::nullopt;
    scales[owner.uid()] = owner["wanted"].asInt();
  }
  std::int64_t sum = 0;
  for (const auto& [uid, scale] : scales) sum += scale;
  return sum;
}

void syncBudget(Cluster& cluster, const Object& budget) {
  const Selector selector = Selector::fromJson(budget.at("spec.selector"));
  std::vector<Object> pods;
  for (const Object& pod : inNamespace(podSummaries(cluster), budget.ns())) {
    if (selector.matches(pod.labels())) pods.push_back(pod);
  }
  const Json& minimum = budget.at("spec.minAvailable");
  const Json& maximum = budget.at("spec.maxUnavailable");
  std::optional<std::int64_t> expected = minimum.isInt() ? std::ssize(pods) : 0;
  if (minimum.isString() || !maximum.isNull()) expected = expectedScale(cluster, pods);

  Json status = Json::object({{"observedGeneration", budget.generation()}, {"disruptionsAllowed", 0}});
  Condition condition{"DisruptionAllowed", "False", "SyncFailed", "found no scale for the controller of a pod"};
  if (expected) {
    const std::int64_t desired = maximum.isNull()
                                     ? scaled(minimum, *expected, true)
                                     : std::max<std::int64_t>(0, *expected - scaled(maximum, *expected, true));
    const std::int64_t healthy =
        std::count_if(pods.begin(), pods.end(), [](const Object& pod) { return isReady(pod) && !pod.terminating(); });
    const bool allows = *expected > 0 && healthy > desired;
    status.set("expectedPods", *expected).set("desiredHealthy", desired).set("currentHealthy", healthy);
    // An eviction and its delete are one step here, so no disrupted pod is still to be seen going.
    status.set("disruptionsAllowed", allows ? healthy - desired : 0).set("disruptedPods", nullptr);
    condition = {"DisruptionAllowed", allows ? "True" : "False", allows ? "SufficientPods" : "InsufficientPods"};
  }
  Json conditions = budget.at("status.conditions");
  cluster.setCondition(budget, conditions, condition);
  cluster.writeStatus("update the status", budget, status.set("conditions", conditions));
}

}  // namespace

void syncDisruptionBudgets(Cluster& cluster) {
  for (const Object& budget : cluster.list("PodDisruptionBudget", budgetFields)) syncBudget(cluster, budget);
}

}  // namespace settle::kubernetes
