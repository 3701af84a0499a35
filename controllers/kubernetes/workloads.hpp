#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/kubernetes/cluster.hpp"

/// What the controllers of pods have in common.
namespace settle::kubernetes {

/// The most pods that one pass of a controller creates or deletes.
inline constexpr std::int64_t burstLimit = 500;

/// A projection: identity, labels, owners and finalizers, with `node`, `claims`, `phase` and `readySince` at the top.
Object podSummary(const Object& pod);
inline Objects podSummaries(Cluster& cluster) { return cluster.list("Pod", podSummary); }

/// A projection: what the controller of a ReplicaSet or a StatefulSet reads of it.
Object setFields(const Object& set);

/// These take a summary.
inline bool isReady(const Object& pod) { return !pod["readySince"].isNull(); }
inline bool hasEnded(const Object& pod) { return pod["phase"] == "Succeeded" || pod["phase"] == "Failed"; }
inline bool isActive(const Object& pod) { return !hasEnded(pod) && !pod.terminating(); }
bool isAvailable(Cluster& cluster, const Object& pod, const Object& owner);

/// The names of the claims that a whole pod mounts.
Json claimsOf(const Object& pod);

/// A pod with a generated name, made from the template and controlled by `owner`.
Object podFrom(const Json& podTemplate, const Object& owner);

/// Ten characters for the names of revisions. Templates that differ only in stand-ins collide.
std::string templateHash(const Json& podTemplate, std::int64_t collisions);

/// The pods that could be the next to go when `count` of them are too many: the least advanced. In a live run, those
/// that do go.
std::vector<Object> firstToGo(const Cluster& cluster, std::vector<Object> pods, std::int64_t count);

/// The owner references of `object` without those to this uid.
Json ownersWithout(const Object& object, std::string_view uid);

/// Objects of one kind, by the controller that has them or could have them.
class Dependents {
 public:
  explicit Dependents(Objects objects);

  /// What `owner` controls, among the objects that its selector and `belongs` accept. Nothing while there are some to
  /// adopt or to release, which it offers to do. See ClaimObject in pkg/controller/controller_ref_manager.go.
  std::optional<std::vector<Object>> claim(Cluster& cluster, const Object& owner,
                                           const std::function<bool(const Object&)>& belongs = {}) const;

 private:
  std::multimap<std::string_view, const Object*> controlled_;
  std::vector<Object> orphans_;
};

}  // namespace settle::kubernetes
