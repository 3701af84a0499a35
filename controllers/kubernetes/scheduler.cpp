// Follows the filters in pkg/scheduler/framework/plugins, in their order. It does not score: in a search, every node
// that passes is a choice.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/nodes.hpp"
#include "controllers/kubernetes/volumes.hpp"
#include "controllers/kubernetes/workloads.hpp"
#include "model/objects/selector.hpp"

namespace settle::kubernetes {
namespace {

constexpr std::string_view required = "requiredDuringSchedulingIgnoredDuringExecution";

Object waitingPod(const Object& pod) {
  const Json& scheduler = pod.at("spec.schedulerName");
  const bool waits = pod.at("spec.nodeName").asString().empty() && !pod.terminating() &&
                     pod.at("spec.schedulingGates").empty() && pod.at("status.phase") == "Pending" &&
                     (scheduler.isNull() || scheduler == "default-scheduler");
  return waits ? withoutBookkeeping(pod) : Object();
}

Object neighbourFields(const Object& pod) {
  const Json& phase = pod.at("status.phase");
  if (pod.at("spec.nodeName").asString().empty() || phase == "Succeeded" || phase == "Failed") return {};
  return pick(pod, {"metadata.labels", "spec.nodeName", "spec.affinity"});
}

std::span<const Json> termsOf(const Object& pod, std::string_view affinity) {
  return pod.at("spec.affinity")[affinity][required].items();
}

Object labelsAlone(const Object& ns) { return pick(ns, {"metadata.labels"}); }

class Scheduler {
 public:
  explicit Scheduler(Cluster& cluster) : cluster_(cluster) {
    if (isNodeless(cluster)) {
      nodes_.push_back(nodeNamed(cluster, imaginaryNode));
      return;
    }
    nodes_.assign(realNodes(cluster).begin(), realNodes(cluster).end());
    for (const Object& pod : cluster.list("Pod", neighbourFields)) {
      place(pod, nodeNamed(cluster, pod.at("spec.nodeName").asString()));
    }
  }

  void schedule(const Object& pod) {
    if (nodes_.empty()) {
      complain(pod, "no nodes available to schedule pods");
      return;
    }
    std::vector<Object> claims;
    const Json names = claimsOf(pod);
    for (const Json& name : names.items()) {
      claims.push_back(claimNamed(cluster_, pod.ns(), name.asString()));
      const std::string problem = problemWith(claims.back(), name.asString());
      if (problem.empty()) continue;
      // Without Nodes, saying so would add states to every bring-up.
      if (!isNodeless(cluster_) || cluster_.settings().fullDetail) complainOfNodes(pod, problem);
      return;
    }
    std::vector<Object> fitting;
    std::map<std::string, int> objections;
    for (const Object& node : nodes_) {
      if (const std::string reason = objection(pod, claims, node); !reason.empty()) {
        ++objections[reason];
      } else {
        fitting.push_back(node);
      }
    }
    if (fitting.empty()) {
      complainOfNodes(pod, summary(objections));
    } else if (cluster_.live()) {
      assign(pod, claims,
             *std::min_element(fitting.begin(), fitting.end(), [&](const Object& one, const Object& other) {
               return load_[one.name()] < load_[other.name()];
             }));
    } else {
      for (const Object& node : fitting) assign(pod, claims, node);
    }
  }

 private:
  struct Neighbour {
    Object pod;
    Object node;
  };

  void place(const Object& pod, const Object& node) {
    ++load_[node.name()];
    neighbours_.push_back({pod, node});
    if (!termsOf(pod, "podAntiAffinity").empty()) repelling_.push_back({pod, node});
  }

  VolumePool& pool() { return pool_ ? *pool_ : pool_.emplace(cluster_); }

  static std::string summary(const std::map<std::string, int>& objections) {
    std::set<std::string> parts;
    for (const auto& [reason, count] : objections) parts.insert(fmt::format("{} {}", count, reason));
    std::string text;
    for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
    return text;
  }

  void complain(const Object& pod, const std::string& message) {
    Json conditions = pod.at("status.conditions");
    cluster_.setCondition(pod, conditions, {"PodScheduled", "False", "Unschedulable", message});
    cluster_.writeStatus("no node fits it", pod, Json::object({{"conditions", conditions}}));
  }

  void complainOfNodes(const Object& pod, const std::string& cause) {
    complain(pod, fmt::format("0/{} nodes are available: {}.", nodes_.size(), cause));
  }

  std::string problemWith(const Object& claim, const std::string& name) {
    if (!claim) return fmt::format("persistentvolumeclaim \"{}\" not found", name);
    if (claim.at("status.phase") == "Lost") {
      return fmt::format(R"(persistentvolumeclaim "{}" bound to non-existent persistentvolume "{}")", name,
                         volumeNameOf(claim));
    }
    if (claim.terminating()) return fmt::format("persistentvolumeclaim \"{}\" is being deleted", name);
    if (isUsable(cluster_, claim) || waitsForConsumer(classOf(cluster_, claim))) return {};
    return "pod has unbound immediate PersistentVolumeClaims";
  }

  std::string objection(const Object& pod, const std::vector<Object>& claims, const Object& node) {
    if (!isImaginary(node)) {
      if (std::string reason = objectionOfNode(pod, node); !reason.empty()) return reason;
    }
    const auto& fits = cluster_.settings().fits;
    if (fits && !cluster_.test(*fits, Json::object({{"self", pod}, {"node", node}}))) return "Insufficient resources";
    for (const Object& claim : claims) {
      if (std::string reason = objectionOfClaim(claim, node); !reason.empty()) return reason;
    }
    return isImaginary(node) ? std::string() : objectionOfNeighbours(pod, node);
  }

  static std::string objectionOfNode(const Object& pod, const Object& node) {
    const auto taintOf = [](std::string_view key) { return Json::object({{"key", key}, {"effect", "NoSchedule"}}); };
    const Json notReady = taintOf("node.kubernetes.io/not-ready");
    if (node.at("spec.unschedulable").asBool() &&
        tolerationOf(pod, taintOf("node.kubernetes.io/unschedulable")).isNull()) {
      return "node(s) were unschedulable";
    }
    // This taint follows the node's Ready condition.
    Json taints = node.at("spec.taints");
    if (isDown(node)) taints.push(notReady);
    for (const Json& taint : taints.items()) {
      if (taint["effect"] == "PreferNoSchedule" || (taint == notReady && !isDown(node))) continue;
      if (!tolerationOf(pod, taint).isNull()) continue;
      return fmt::format("node(s) had untolerated taint {{{}: {}}}", taint["key"].asString(),
                         taint["value"].asString());
    }
    const auto labels = pod.at("spec.nodeSelector").members();
    const bool selected = std::all_of(labels.begin(), labels.end(), [&](const Json::Member& label) {
      return node.labels()[label.first] == label.second;
    });
    if (selected && nodeMatches(node, pod.at("spec.affinity.nodeAffinity")[required])) return {};
    return "node(s) didn't match Pod's node affinity/selector";
  }

  /// The volume that the claim has or is getting, or null.
  Object volumeFor(const Object& claim) {
    return volumeNameOf(claim).empty() ? pool().reservedFor(claim) : volumeOf(cluster_, claim);
  }

  std::string objectionOfClaim(const Object& claim, const Object& node) {
    if (const Object volume = volumeFor(claim); volume || isUsable(cluster_, claim)) {
      if (nodeMatches(node, volume.at("spec.nodeAffinity.required"))) return {};
      return "node(s) didn't match PersistentVolume's node affinity";
    }
    const std::string& selected = claim.annotation(selectedNodeAnnotation);
    if (selected.empty() ? !pool().bestFor(claim, node).empty() || provisionsOn(classOf(cluster_, claim), node)
                         : selected == node.name()) {
      return {};
    }
    return "node(s) didn't find available persistent volumes to bind";
  }

  static bool provisionsOn(const Object& storageClass, const Object& node) {
    const auto topologies = storageClass["allowedTopologies"].items();
    const auto allows = [&](const Json& topology) {
      const auto labels = topology["matchLabelExpressions"].items();
      return std::all_of(labels.begin(), labels.end(), [&](const Json& label) {
        return contains(label["values"], node.labels()[label["key"].asString()]);
      });
    };
    return provisions(storageClass) &&
           (topologies.empty() || isImaginary(node) || std::any_of(topologies.begin(), topologies.end(), allows));
  }

  /// Whether a term of `pod` is about `other`.
  bool concerns(const Json& term, const Object& pod, const Object& other) {
    bool inScope = contains(term["namespaces"], other.ns());
    if (term.contains("namespaceSelector")) {
      const Object& ns = cluster_.find("Namespace", labelsAlone, {}, other.ns());
      inScope = inScope || Selector::fromJson(term["namespaceSelector"]).matches(ns.labels());
    } else if (term["namespaces"].empty()) {
      inScope = other.ns() == pod.ns();
    }
    return inScope && Selector::fromJson(term["labelSelector"]).matches(other.labels());
  }

  std::string objectionOfNeighbours(const Object& pod, const Object& node) {
    const auto near = [&](const Json& term, const Neighbour& other) {
      const Json& domain = node.labels()[term["topologyKey"].asString()];
      return !domain.isNull() && other.node.labels()[term["topologyKey"].asString()] == domain;
    };
    // A pod attracts only if it meets all the terms.
    const auto wishes = termsOf(pod, "podAffinity");
    const auto attracts = [&](const Object& other) {
      return std::ranges::all_of(wishes, [&](const Json& term) { return concerns(term, pod, other); });
    };
    for (const Json& term : wishes) {
      const bool firstOfItsGroup = attracts(pod) && std::ranges::none_of(neighbours_, attracts, &Neighbour::pod) &&
                                   node.labels().contains(term["topologyKey"].asString());
      const auto meets = [&](const Neighbour& other) { return near(term, other) && attracts(other.pod); };
      if (!firstOfItsGroup && std::ranges::none_of(neighbours_, meets))
        return "node(s) didn't match pod affinity rules";
    }
    for (const Json& term : termsOf(pod, "podAntiAffinity")) {
      const auto repels = [&](const Neighbour& other) { return near(term, other) && concerns(term, pod, other.pod); };
      if (std::ranges::any_of(neighbours_, repels)) return "node(s) didn't match pod anti-affinity rules";
    }
    for (const Neighbour& other : repelling_) {
      for (const Json& term : termsOf(other.pod, "podAntiAffinity")) {
        if (near(term, other) && concerns(term, other.pod, pod)) {
          return "node(s) didn't satisfy existing pods anti-affinity rules";
        }
      }
    }
    return {};
  }

  /// Claims that wait for their first consumer get their volumes, one by one, before the pod gets its node.
  void assign(const Object& pod, const std::vector<Object>& claims, const Object& node) {
    if (cluster_.live()) place(pod, node);
    for (const Object& claim : claims) {
      if (isUsable(cluster_, claim)) continue;
      if (volumeFor(claim) || !claim.annotation(selectedNodeAnnotation).empty()) return;
      const std::vector<Object> best = pool().bestFor(claim, node);
      for (const Object& volume : best) {
        if (offered_.emplace(claim.uid(), volume.name()).second) pool().reserve(volume, claim);
      }
      if (best.empty() && offered_.emplace(claim.uid(), "on " + node.name()).second) {
        cluster_.patch("provision it on " + node.name(), claim,
                       Object().setAnnotation(selectedNodeAnnotation, node.name()));
      }
      return;
    }
    Object binding("Binding", pod.ns(), pod.name());
    binding.set("apiVersion", "v1").set("target", Json::object({{"kind", "Node"}, {"name", node.name()}}));
    cluster_.offer(isImaginary(node) ? "bind the pod" : "bind the pod to " + node.name(),
                   {.verb = api::Verb::Create, .key = cluster_.keyOf(pod), .subresource = "binding", .body = binding});
  }

  Cluster& cluster_;
  std::vector<Object> nodes_;
  std::vector<Neighbour> neighbours_;
  std::vector<Neighbour> repelling_;
  std::map<std::string, int> load_;
  std::optional<VolumePool> pool_;
  /// Several pods or nodes may lead to the same write for a claim.
  std::set<std::pair<std::string, std::string>> offered_;
};

}  // namespace

void schedulePods(Cluster& cluster) {
  const Objects pods = cluster.list("Pod", waitingPod);
  // With no kubelet, nothing would end a pod on the imaginary node.
  if (pods.empty() || (!cluster.runs("kubelet") && isNodeless(cluster))) return;
  Scheduler scheduler(cluster);
  for (const Object& pod : pods) scheduler.schedule(pod);
}

}  // namespace settle::kubernetes
