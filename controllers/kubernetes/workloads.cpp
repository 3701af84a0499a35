#include "controllers/kubernetes/workloads.hpp"

#include <algorithm>
#include <tuple>

#include "model/objects/selector.hpp"
#include "model/objects/standin.hpp"

namespace settle::kubernetes {
namespace {

/// See ActivePodsWithRanks in pkg/controller/controller_utils.go. What it decides by age and chance is a tie here.
auto progressOf(const Object& pod) {
  return std::tuple(!pod["node"].isNull(), pod["phase"] == "Running", pod["phase"] == "Unknown", isReady(pod),
                    pod["deletionCost"].asInt());
}

}  // namespace

Object podSummary(const Object& pod) {
  Object summary = pick(pod, {"metadata.uid", "metadata.labels", "metadata.ownerReferences", "metadata.finalizers"});
  summary.set("phase", pod.at("status.phase")).set("claims", claimsOf(pod));
  if (!pod.at("spec.nodeName").asString().empty()) summary.set("node", pod.at("spec.nodeName"));
  if (pod.conditionIsTrue("Ready")) summary.set("readySince", pod.condition("Ready")["lastTransitionTime"].asString());
  const std::int64_t cost = numberIn(pod.annotation("controller.kubernetes.io/pod-deletion-cost"), 0);
  if (cost != 0) summary.set("deletionCost", cost);
  return summary;
}

Object setFields(const Object& set) { return pick(set, {"metadata.uid", "metadata.generation", "spec", "status"}); }

bool isAvailable(Cluster& cluster, const Object& pod, const Object& owner) {
  return isReady(pod) && cluster.delayIsOver(pod["readySince"], owner.at("spec.minReadySeconds").asInt());
}

Json claimsOf(const Object& pod) {
  Json names;
  for (const Json& volume : pod.at("spec.volumes").items()) {
    if (const Json& name = volume.at("persistentVolumeClaim.claimName"); name.isString()) names.push(name);
  }
  return names;
}

Object podFrom(const Json& podTemplate, const Object& owner) {
  Object pod("Pod", owner.ns(), {});
  pod.set("apiVersion", "v1").set("spec", podTemplate["spec"]).setAt("metadata.generateName", owner.name() + "-");
  for (const std::string_view field : {"labels", "annotations", "finalizers"}) {
    if (const Json& value = podTemplate["metadata"][field]; !value.empty()) pod.edit("metadata").set(field, value);
  }
  pod.setController(owner);
  return pod;
}

std::string templateHash(const Json& podTemplate, std::int64_t collisions) {
  constexpr std::string_view alphabet = "456789bcdf";
  std::uint64_t hash = stableHash(Json::array({podTemplate, collisions}));
  std::string text(10, ' ');
  for (char& character : text) {
    character = alphabet[hash % alphabet.size()];
    hash /= alphabet.size();
  }
  return text;
}

std::vector<Object> firstToGo(const Cluster& cluster, std::vector<Object> pods, std::int64_t count) {
  std::stable_sort(pods.begin(), pods.end(), [](const Object& left, const Object& right) {
    if (progressOf(left) != progressOf(right)) return progressOf(left) < progressOf(right);
    return left["readySince"].asString() > right["readySince"].asString();
  });
  // The controller deletes all of them at once, so any that is no further on than the last of them may be first.
  auto end = pods.begin() + std::min({count, burstLimit, std::ssize(pods)});
  while (!cluster.live() && end != pods.begin() && end != pods.end() && progressOf(*end) == progressOf(*(end - 1))) {
    ++end;
  }
  pods.erase(end, pods.end());
  return pods;
}

Json ownersWithout(const Object& object, std::string_view uid) {
  Json kept = Json::array();
  for (const Json& owner : object.metadata()["ownerReferences"].items()) {
    if (owner["uid"].asString() != uid) kept.push(owner);
  }
  return kept;
}

Dependents::Dependents(Objects objects) {
  for (const Object& object : objects) {
    if (const Json& controller = object.controllerRef(); !controller.isNull()) {
      controlled_.emplace(controller["uid"].asString(), &object);
    } else if (!object.terminating()) {
      orphans_.push_back(object);
    }
  }
}

std::optional<std::vector<Object>> Dependents::claim(Cluster& cluster, const Object& owner,
                                                     const std::function<bool(const Object&)>& belongs) const {
  const Selector selector = Selector::fromJson(owner.at("spec.selector"));
  const auto matches = [&](const Object& object) {
    return selector.matches(object.labels()) && (!belongs || belongs(object));
  };
  std::vector<Object> owned;
  bool complete = true;
  for (auto [entry, end] = controlled_.equal_range(owner.uid()); entry != end; ++entry) {
    const Object& object = *entry->second;
    if (object.ns() != owner.ns()) continue;
    if (matches(object)) {
      owned.push_back(object);
    } else if (!owner.terminating()) {
      cluster.patchMetadata("release it from " + owner.name(), object, "ownerReferences",
                            ownersWithout(object, owner.uid()));
      complete = false;
    }
  }
  for (const Object& orphan : inNamespace(orphans_, owner.ns())) {
    if (owner.terminating() || !matches(orphan)) continue;
    Object adopted = orphan;
    adopted.setController(owner);
    cluster.patchMetadata("adopt it into " + owner.name(), orphan, "ownerReferences",
                          adopted.metadata()["ownerReferences"]);
    complete = false;
  }
  return complete ? std::optional(std::move(owned)) : std::nullopt;
}

}  // namespace settle::kubernetes
