// The CassandraDataCenter controller of instaclustr/cassandra-operator (b8906d8), for one rack.
#include <algorithm>
#include <chrono>

#include "controllers/cassandra/ring.hpp"
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::cassandra {
namespace {

using namespace std::chrono_literals;

struct Options {
  bool recoverDecommissioned = false;
  std::string recovery;
  bool requeueWhileScaling = true;
};

/// The mode that the pod's sidecar reports, or ERROR if it does not answer.
std::string modeOf(Client& client, const Object& pod) {
  const auto [node, err] = client.get("CassandraNode", nameOf(pod));
  return err || node.at("spec.pod") != pod.uid() ? "ERROR" : node.at("status.mode").asString();
}

/// The modes of the datacenter's nodes, by ordinal. A pod that does not run has no mode.
Answer<std::vector<std::string>> surveyRing(Client& client, const Object& dc) {
  auto [pods, err] = client.list("Pod", dc.ns(), "app=" + dc.name());
  std::ranges::sort(pods, {}, ordinalOf);
  std::vector<std::string> modes;
  for (const Object& pod : pods) {
    const bool running =
        pod.at("status.phase") == "Running" && !pod.terminating() && ordinalOf(pod) == std::ssize(modes);
    modes.push_back(running ? client.phase(modeOf, pod) : "");
  }
  return {modes, err};
}

/// Replaces the disk and the pod of a decommissioned node that is wanted again.
Error recoverNode(Client& client, const ObjectName& name, const std::string& recovery) {
  if (recovery == "pod") return ignoreNotFound(client.remove(Object("Pod", name.ns, name.name)));
  const ObjectName claimName{name.ns, "data-" + name.name};
  if (recovery == "by-name") {
    if (Error err = client.remove(Object("PersistentVolumeClaim", name.ns, claimName.name)); ignoreNotFound(err))
      return err;
    return ignoreNotFound(client.remove(Object("Pod", name.ns, name.name)));
  }
  // In this order: a claim read after the pod might be that of the pod's healthy replacement.
  const auto [claim, claimErr] = client.live().get("PersistentVolumeClaim", claimName);
  if (claimErr) return ignoreNotFound(claimErr);
  const auto [pod, podErr] = client.live().get("Pod", name);
  if (podErr) return ignoreNotFound(podErr);
  if (client.phase(modeOf, pod) != "DECOMMISSIONED") return {};
  if (Error err = client.remove(claim, {.sameUid = true})) return err;
  return client.remove(pod, {.sameUid = true});
}

Error ensureServicesAndConfig(Client& client, const Object& dc) {
  if (Error err = createIfMissing(client, serviceOf(dc, dc.name() + "-nodes", dc.name(), 9042))) return err;
  if (Error err = createIfMissing(client, serviceOf(dc, dc.name() + "-seeds", dc.name(), 7000))) return err;
  return createIfMissing(client, childOf(dc, "ConfigMap", dc.name() + "-config"));
}

Result scale(Client& client, const Object& dc, Object set, const std::vector<std::string>& modes,
             const Options& options) {
  const std::int64_t wanted = dc.at("spec.nodes").asInt();
  const std::int64_t replicas = set.at("spec.replicas").asInt();
  Result later = options.requeueWhileScaling ? requeueAfter(1min) : Result();
  if (replicas == wanted) return std::ssize(modes) == wanted ? Result() : later;
  const auto decommissioned = std::count(modes.begin(), modes.end(), "DECOMMISSIONED");
  if (wanted < replicas && decommissioned == 0) {
    // The sidecar answers at once and decommissions in the background. A failure is only recorded as an event.
    const Object last("CassandraNode", "", dc.name() + "-" + std::to_string(replicas - 1));
    if (Error err = client.patch(last, Json::parse(R"({"status": {"mode": "LEAVING"}})"))) client.log(err.message());
    return later;
  }
  if (wanted < replicas && decommissioned > 1) return {};
  if (wanted < replicas && modes.back() != "DECOMMISSIONED") return Error("the decommissioned node is not the last");
  set.setAt("spec.replicas", wanted < replicas ? replicas - 1 : replicas + 1);
  if (Error err = client.update(std::as_const(set))) return err;
  return later;
}

Result reconcile(Client& client, const ObjectName& key, const Options& options) {
  const auto [dc, dcErr] = client.get("CassandraDataCenter", key);
  if (dcErr) return ignoreNotFound(dcErr);
  const std::int64_t wanted = dc.at("spec.nodes").asInt();
  const auto [modes, ringErr] = client.phase(surveyRing, dc);
  if (ringErr) return ringErr;

  for (std::int64_t ordinal = 0; options.recoverDecommissioned && ordinal < std::min(wanted, std::ssize(modes));
       ++ordinal) {
    if (modes[ordinal] != "DECOMMISSIONED") continue;
    const ObjectName pod{key.ns, dc.name() + "-" + std::to_string(ordinal)};
    if (Error err = client.phase(recoverNode, pod, options.recovery)) return err;
    return requeueAfter(1min);
  }

  const bool scalingDown = wanted < std::ssize(modes);
  for (const std::string& mode : modes) {
    if (mode == "NORMAL" || (mode == "DECOMMISSIONED" && scalingDown)) continue;
    client.log("the datacenter is not healthy: a node is " + (mode.empty() ? "not running" : mode));
    return requeueAfter(1min);
  }
  if (Error err = client.phase(ensureServicesAndConfig, dc)) return err;

  const auto [set, setErr] = client.get("StatefulSet", key);
  if (setErr.isNotFound()) return client.create(statefulSetOf(dc, dc.name(), wanted, "data"));
  if (set.at("status.replicas") != set.at("spec.replicas") || set.at("spec.replicas") != modes.size()) {
    return requeueAfter(1min);
  }
  return scale(client, dc, set, modes, options);
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add(
      {"cassandra",
       "instaclustr/cassandra-operator: scales a datacenter, decommissioning a node before its pod goes",
       {{"recoverDecommissioned", false, "Replace a decommissioned node that is wanted again"},
        {"recovery",
         "guarded",
         "How: delete its pod; its claim and pod by name; or both with preconditions from live reads",
         {"pod", "by-name", "guarded"}},
        {"requeueWhileScaling", true, "Look again after each step of scaling; the original waits for an event"}},
       [](const Json& with) {
         const Options options{with["recoverDecommissioned"].asBool(), with["recovery"].asString(),
                               with["requeueWhileScaling"].asBool()};
         Operator cassandra = Builder("cassandra")
                                  .forKind("CassandraDataCenter")
                                  .owns("StatefulSet")
                                  .owns("Service")
                                  .complete([options](Client& client, const ObjectName& key) {
                                    return reconcile(client, key, options);
                                  });
         cassandra.actors = ring();
         return cassandra;
       }});
}

}  // namespace settle::cassandra
