// What the controllers know of nodes, and the controllers that look after pods whose node is lost: these follow
// nodelifecycle, tainteviction and podgc in pkg/controller.

#include "controllers/kubernetes/nodes.hpp"

#include <algorithm>

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/workloads.hpp"

namespace settle::kubernetes {
namespace {

Object nodeFields(const Object& node) {
  Object part = withoutBookkeeping(node);
  if (part.label(hostnameLabel).empty()) part.setLabel(hostnameLabel, node.name());
  return part;
}

Object placedPod(const Object& pod) {
  if (pod.at("spec.nodeName").asString().empty()) return {};
  return pick(pod, {"metadata.deletionGracePeriodSeconds", "spec.nodeName", "spec.tolerations", "status.phase",
                    "status.conditions"});
}

Object unscheduledAndGoing(const Object& pod) {
  return pod.terminating() && pod.at("spec.nodeName").asString().empty() ? pick(pod, {"status.phase"}) : Object();
}

bool meets(const Json& value, const Json& requirement) {
  const std::string& test = requirement["operator"].asString();
  if (test == "In" || test == "NotIn") return contains(requirement["values"], value) == (test == "In");
  if (test == "Exists" || test == "DoesNotExist") return value.isNull() != (test == "Exists");
  const std::int64_t bound = numberIn(requirement.at("values.0").asString(), 0);
  const std::int64_t number = numberIn(value.asString(), bound);
  return test == "Gt" ? number > bound : number < bound;
}

bool meetsTerm(const Object& node, const Json& term) {
  const auto labels = term["matchExpressions"].items();
  const auto fields = term["matchFields"].items();
  return (!labels.empty() || !fields.empty()) &&
         std::all_of(labels.begin(), labels.end(),
                     [&](const Json& one) { return meets(node.labels()[one["key"].asString()], one); }) &&
         std::all_of(fields.begin(), fields.end(),
                     [&](const Json& one) { return meets(node.at(one["key"].asString()), one); });
}

bool hasTaint(const Object& node, const std::function<bool(const Json&)>& test) {
  const auto taints = node.at("spec.taints").items();
  return std::any_of(taints.begin(), taints.end(), test);
}

bool podEnded(const Object& pod) { return pod.at("status.phase") == "Succeeded" || pod.at("status.phase") == "Failed"; }

}  // namespace

Objects realNodes(Cluster& cluster) { return cluster.list("Node", nodeFields); }

bool isNodeless(Cluster& cluster) { return !cluster.settings().hasNodes && realNodes(cluster).empty(); }

Object nodeNamed(Cluster& cluster, std::string_view name) {
  if (name != imaginaryNode && !isNodeless(cluster)) return cluster.find("Node", nodeFields, {}, name);
  return Object("Node", {}, name).setLabel(hostnameLabel, name).set("imaginary", true);
}

bool nodeMatches(const Object& node, const Json& selector) {
  const auto terms = selector["nodeSelectorTerms"].items();
  return selector.isNull() || isImaginary(node) ||
         std::any_of(terms.begin(), terms.end(), [&](const Json& term) { return meetsTerm(node, term); });
}

Json tolerationOf(const Object& pod, const Json& taint) {
  for (const Json& toleration : pod.at("spec.tolerations").items()) {
    const auto allows = [&](std::string_view field) {
      return toleration[field].asString().empty() || toleration[field] == taint[field];
    };
    if (allows("effect") && allows("key") &&
        (toleration["operator"] == "Exists" || toleration["value"].asString() == taint["value"].asString())) {
      return toleration;
    }
  }
  return {};
}

void watchNodes(Cluster& cluster) {
  const auto evicts = [](const Json& taint) { return taint["effect"] == "NoExecute"; };
  const Objects nodes = realNodes(cluster);
  if (std::none_of(nodes.begin(), nodes.end(),
                   [&](const Object& node) { return isDown(node) || hasTaint(node, evicts); })) {
    return;
  }
  for (const Object& pod : cluster.list("Pod", placedPod)) {
    const Object node = nodeNamed(cluster, pod.at("spec.nodeName").asString());
    if (isDown(node) && pod.conditionIsTrue("Ready")) {
      Json conditions = pod.at("status.conditions");
      cluster.setCondition(pod, conditions, {"Ready", "False"});
      cluster.writeStatus("its node is down", pod, Json::object({{"conditions", conditions}}));
    }
    const auto drivesOut = [&](const Json& taint) {
      const Json toleration = tolerationOf(pod, taint);
      const Json& seconds = toleration["tolerationSeconds"];
      return evicts(taint) &&
             (toleration.isNull() || (seconds.isInt() && cluster.delayIsOver(taint["timeAdded"], seconds.asInt())));
    };
    if (!pod.terminating() && hasTaint(node, drivesOut)) cluster.remove("it does not tolerate its node", pod);
  }
}

void collectPods(Cluster& cluster) {
  // Only a finalizer keeps such a pod, and its owner may be waiting for it to end.
  for (const Object& pod : cluster.list("Pod", unscheduledAndGoing)) {
    if (!podEnded(pod)) cluster.writeStatus("it will never have a node", pod, Json::object({{"phase", "Failed"}}));
  }
  if (isNodeless(cluster)) return;
  const auto outOfService = [](const Json& taint) { return taint["key"] == "node.kubernetes.io/out-of-service"; };
  for (const Object& pod : cluster.list("Pod", placedPod)) {
    const Object node = nodeNamed(cluster, pod.at("spec.nodeName").asString());
    if (node && !(pod.terminating() && isDown(node) && hasTaint(node, outOfService))) continue;
    if (!podEnded(pod)) {
      Json conditions = pod.at("status.conditions");
      if (!node) {
        cluster.setCondition(pod, conditions,
                             {"DisruptionTarget", "True", "DeletionByPodGC", "PodGC: node no longer exists"});
      }
      cluster.writeStatus("its node is gone", pod, Json::object({{"phase", "Failed"}, {"conditions", conditions}}));
    } else if (pod.metadata()["deletionGracePeriodSeconds"] != 0) {
      cluster.remove("its node is gone", pod, Json::object({{"gracePeriodSeconds", 0}}));
    }
  }
}

}  // namespace settle::kubernetes
