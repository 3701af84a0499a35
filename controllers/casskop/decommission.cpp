// The scale-down of Orange-OpenSource/casskop, for one rack.
#include <chrono>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::casskop {
namespace {

using namespace std::chrono_literals;

Error lowerReplicas(Client& client, Object set, const Object& cluster) {
  const Json& ordinal = cluster.at("status.ordinal");
  if (set.at("spec.replicas") == ordinal) return {};
  set.setAt("spec.replicas", ordinal);
  return client.update(std::as_const(set));
}

/// Moves the operation on, and leaves its new phase in `cluster`.
Error decommission(Client& client, Object& cluster, const Object& set, bool savePhaseFirst) {
  const bool underWay = cluster.at("status.phase") == "Ongoing" || cluster.at("status.phase") == "Finalizing";
  const std::int64_t ordinal = underWay ? cluster.at("status.ordinal").asInt() : set.at("spec.replicas").asInt() - 1;
  const ObjectName pod{cluster.ns(), cluster.name() + "-" + std::to_string(ordinal)};
  if (!underWay && ordinal < cluster.at("spec.nodesPerRack").asInt()) return {};
  Error podErr = client.phase([](Client& inner, const ObjectName& name) { return inner.get("Pod", name).error; }, pod);
  if (!underWay) {
    if (podErr) return podErr;
    const Object node("CassandraNode", "", pod.name);
    if (Error err = client.patch(node, Json::parse(R"({"spec": {"decommission": true}})"))) return err;
    cluster.set("status", Json::object({{"phase", "Ongoing"}, {"ordinal", ordinal}}));
    return {};
  }
  if (cluster.at("status.phase") == "Finalizing") {
    if (!podErr.isNotFound()) return lowerReplicas(client, set, cluster);
    if (Error err = ignoreNotFound(client.remove(claimOf({pod.ns, "data-" + pod.name})))) return err;
    cluster.set("status", Json::object({{"phase", "Done"}}));
    return {};
  }
  if (podErr) return podErr;
  const auto [node, nodeErr] = client.get("CassandraNode", pod);
  if (nodeErr || node.at("status.mode") != "DECOMMISSIONED") return nodeErr;
  cluster.setAt("status.phase", "Finalizing");
  if (Error err = savePhaseFirst ? client.updateStatus(cluster) : Error()) return err;
  return lowerReplicas(client, set, cluster);
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  auto [cluster, clusterErr] = client.get("CassandraCluster", key);
  if (clusterErr) return ignoreNotFound(clusterErr);
  const auto [set, setErr] = client.get("StatefulSet", key);
  if (setErr.isNotFound()) {
    return client.create(statefulSetOf(cluster, key.name, cluster.at("spec.nodesPerRack").asInt(), "data"));
  }
  const Json before = cluster["status"];
  Error err = decommission(client, cluster, set, with["savePhaseFirst"].asBool());
  if (Error saveErr = cluster["status"] == before ? Error() : client.updateStatus(std::as_const(cluster)))
    return saveErr;
  return err ? Result(err) : requeueAfter(5s);
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add(
      {"casskop",
       "Orange-OpenSource/casskop: scales down in phases, which it keeps in the status",
       {{"savePhaseFirst", false, "Save the phase Finalizing before the StatefulSet shrinks"}},
       [](const Json& with) { return Builder("casskop").forKind("CassandraCluster").complete(reconcile, with); }});
}

}  // namespace settle::casskop
