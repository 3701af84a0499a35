// How k8ssandra/cass-operator updates the StatefulSet of a rack.
#include <chrono>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::cass_operator {
namespace {

using namespace std::chrono_literals;

bool isRollingOut(const Object& set) {
  const Json& replicas = set.at("spec.replicas");
  return set.at("status.observedGeneration") != set.generation() || set.at("status.updatedReplicas") != replicas ||
         set.at("status.readyReplicas") != replicas;
}

/// Whether the rollout has reached one pod, which cannot be scheduled.
bool firstPodFails(Client& client, const Object& set) {
  const std::string revision = "controller-revision-hash=" + set.at("status.updateRevision").asString();
  const auto pods = client.list("Pod", set.ns(), revision).value;
  return pods.size() == 1 && pods.front().condition("PodScheduled")["status"] == "False";
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [dc, dcErr] = client.get("CassandraDatacenter", key);
  if (dcErr) return ignoreNotFound(dcErr);
  constexpr std::string_view affinityPath = "spec.template.spec.nodeSelector";
  const Json& affinity = dc.at("spec.nodeAffinityLabels");
  auto [set, setErr] = client.get("StatefulSet", key);
  if (setErr.isNotFound()) {
    set = statefulSetOf(dc, key.name, dc.at("spec.size").asInt());
    set.setAt("spec.podManagementPolicy", "Parallel").setAt(affinityPath, affinity);
    return client.create(std::as_const(set));
  }
  if (set.at(affinityPath) == affinity) return {};
  if (isRollingOut(set) && !(with["bypassFailedRollout"].asBool() && client.phase(firstPodFails, set))) {
    client.log("the last change is still rolling out");
    return requeueAfter(10s);
  }
  set.setAt(affinityPath, affinity);
  return client.update(std::as_const(set));
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"cass-operator",
                "k8ssandra/cass-operator: changes a rack's pod template, one rollout at a time",
                {{"bypassFailedRollout", false, "Do not wait for a rollout whose first pod cannot be scheduled"}},
                [](const Json& with) {
                  return Builder("cass-operator")
                      .forKind("CassandraDatacenter")
                      .owns("StatefulSet", generationChanged)
                      .complete(reconcile, with);
                }});
}

}  // namespace settle::cass_operator
