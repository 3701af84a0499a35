// The kubelets of all nodes. The status follows pkg/kubelet/status/generate.go.

#include <algorithm>

#include "controllers/kubernetes/configuration.hpp"
#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/nodes.hpp"
#include "controllers/kubernetes/volumes.hpp"
#include "controllers/kubernetes/workloads.hpp"
#include "model/runtime/pod_address.hpp"

namespace settle::kubernetes {
namespace {

Object boundPod(const Object& pod) {
  return pod.at("spec.nodeName").asString().empty() ? Object() : withoutBookkeeping(pod);
}

Json containerStatuses(Cluster& cluster, const Object& pod, const std::string& phase, bool ready) {
  const bool detailed = cluster.shows(detail::containerStatuses);
  Json state;
  if (phase == "Running") {
    Json& running = state.edit("running") = Json::object();
    const Json& start = pod.at("status.startTime");
    if (detailed) running.set("startedAt", start.isNull() ? Json(cluster.now(pod)) : start);
  } else {
    const bool succeeded = phase == "Succeeded";
    state.set("terminated",
              Json::object({{"exitCode", succeeded ? 0 : 1}, {"reason", succeeded ? "Completed" : "Error"}}));
  }
  Json statuses;
  for (const Json& container : pod.at("spec.containers").items()) {
    Json status = Json::object({{"name", container["name"]}, {"ready", ready}, {"state", state}, {"restartCount", 0}});
    if (detailed) status.set("image", container["image"]).set("imageID", "").set("started", phase == "Running");
    statuses.push(status);
  }
  return statuses;
}

bool gatesAreOpen(const Object& pod) {
  const auto gates = pod.at("spec.readinessGates").items();
  return std::all_of(gates.begin(), gates.end(),
                     [&](const Json& gate) { return pod.conditionIsTrue(gate["conditionType"].asString()); });
}

void report(Cluster& cluster, std::string what, const Object& pod, const std::string& phase, bool containersReady) {
  const bool ready = containersReady && gatesAreOpen(pod);
  std::string reason = containersReady ? "ReadinessGatesNotReady" : "ContainersNotReady";
  if (phase != "Running") reason = phase == "Succeeded" ? "PodCompleted" : "PodFailed";
  const auto condition = [&](const char* type, bool holds) {
    return holds ? Condition{type, "True"} : Condition{type, "False", reason};
  };
  Json conditions = pod.at("status.conditions");
  for (const Condition& one : {condition("PodScheduled", true), condition("Initialized", true),
                               condition("ContainersReady", containersReady), condition("Ready", ready)}) {
    cluster.setCondition(pod, conditions, one);
  }
  Json status = Json::object({{"phase", phase},
                              {"conditions", conditions},
                              {"containerStatuses", containerStatuses(cluster, pod, phase, containersReady)}});
  if (pod.at("status.startTime").isNull()) status.set("startTime", cluster.now(pod));
  if (pod.at("status.podIP").isNull()) {
    const std::string address = podAddress(pod.ns(), pod.name());
    status.set("podIP", address).set("podIPs", Json::array({Json::object({{"ip", address}})}));
  }
  cluster.writeStatus(std::move(what), pod, status);
}

bool holds(Cluster& cluster, const std::optional<api::Query>& query, const Object& pod, bool byDefault) {
  return query ? cluster.test(*query, Json::object({{"self", pod}})) : byDefault;
}

bool restartsAlways(const Object& pod) {
  return pod.at("spec.restartPolicy") != "Never" && pod.at("spec.restartPolicy") != "OnFailure";
}

void start(Cluster& cluster, const Object& pod) {
  const Json claims = claimsOf(pod);
  for (const Json& name : claims.items()) {
    if (!isUsable(cluster, claimNamed(cluster, pod.ns(), name.asString()))) return;
  }
  if (!hasItsConfiguration(cluster, pod)) return;
  report(cluster, "start the pod", pod, "Running", holds(cluster, cluster.settings().ready, pod, true));
}

void keepRunning(Cluster& cluster, const Object& pod) {
  const Settings& settings = cluster.settings();
  const bool ready = holds(cluster, settings.ready, pod, true);
  if ((ready && gatesAreOpen(pod)) != pod.conditionIsTrue("Ready")) {
    report(cluster, ready ? "the pod becomes Ready" : "the pod stops being Ready", pod, "Running", ready);
  }
  const bool fails = holds(cluster, settings.failed, pod, false);
  if (fails) report(cluster, "the pod fails", pod, "Failed", false);
  if (!restartsAlways(pod) && holds(cluster, settings.finished, pod, !fails)) {
    report(cluster, "the pod succeeds", pod, "Succeeded", false);
  }
}

void stop(Cluster& cluster, const Object& pod, bool ended) {
  // The last status matters only if a finalizer keeps the pod there to be seen.
  if (!ended && !pod.metadata()["finalizers"].empty()) {
    report(cluster, "stop the pod", pod, restartsAlways(pod) ? "Succeeded" : "Failed", false);
  } else if (pod.metadata()["deletionGracePeriodSeconds"] != 0) {
    cluster.remove("the pod has stopped", pod, Json::object({{"gracePeriodSeconds", 0}}));
  }
}

}  // namespace

void runPods(Cluster& cluster) {
  for (const Object& pod : cluster.list("Pod", boundPod)) {
    if (!isNodeless(cluster)) {
      const Object node = nodeNamed(cluster, pod.at("spec.nodeName").asString());
      if (!node || isDown(node)) continue;
    }
    const std::string& phase = pod.at("status.phase").asString();
    const bool ended = phase == "Succeeded" || phase == "Failed";
    if (pod.terminating()) {
      stop(cluster, pod, ended);
    } else if (phase == "Running") {
      keepRunning(cluster, pod);
    } else if (!ended) {
      start(cluster, pod);
    }
  }
}

}  // namespace settle::kubernetes
