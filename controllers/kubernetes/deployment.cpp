// Follows sync.go, rolling.go, recreate.go and progress.go in pkg/controller/deployment.

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/workloads.hpp"

namespace settle::kubernetes {
namespace {

constexpr std::string_view templateHashLabel = "pod-template-hash";
constexpr std::string_view ownAnnotations = "deployment.kubernetes.io/";
constexpr std::string_view revisionAnnotation = "deployment.kubernetes.io/revision";
constexpr std::string_view historyAnnotation = "deployment.kubernetes.io/revision-history";
constexpr std::string_view desiredAnnotation = "deployment.kubernetes.io/desired-replicas";
constexpr std::string_view maximumAnnotation = "deployment.kubernetes.io/max-replicas";
constexpr std::int64_t noLimit = std::numeric_limits<std::int32_t>::max();

Object workloadFields(const Object& object) {
  return pick(object, {"metadata.uid", "metadata.generation", "metadata.creationTimestamp", "metadata.labels",
                       "metadata.annotations", "metadata.ownerReferences", "spec", "status"});
}

std::int64_t sizeOf(const Object& set) { return set.at("spec.replicas").asInt(); }
std::int64_t availableIn(const Object& set) { return set.at("status.availableReplicas").asInt(); }
std::int64_t revisionOf(const Object& set) { return numberIn(set.annotation(revisionAnnotation), 0); }

Json withoutHash(Json podTemplate) {
  podTemplate.editAt("metadata.labels").erase(templateHashLabel);
  return podTemplate;
}

class DeploymentSync {
 public:
  DeploymentSync(Cluster& cluster, const Object& deployment, std::vector<Object> sets)
      : cluster_(cluster), deployment_(deployment), all_(std::move(sets)), wanted_(sizeOf(deployment)) {
    std::stable_sort(all_.begin(), all_.end(), [](const Object& left, const Object& right) {
      return left.metadata()["creationTimestamp"].asString() < right.metadata()["creationTimestamp"].asString();
    });
    const Json podTemplate = withoutHash(deployment.at("spec.template"));
    for (const Object& set : all_) {
      if (!new_ && withoutHash(set.at("spec.template")) == podTemplate) {
        new_ = set;
      } else {
        old_.push_back(set);
      }
    }
    if (recreates()) return;
    surge_ = scaled(deployment.at("spec.strategy.rollingUpdate.maxSurge"), wanted_, true);
    unavailable_ = scaled(deployment.at("spec.strategy.rollingUpdate.maxUnavailable"), wanted_, false);
    unavailable_ = std::min<std::int64_t>(surge_ == 0 && unavailable_ == 0 ? 1 : unavailable_, wanted_);
  }

  void run() {
    if (!deployment_.terminating()) {
      if (alignNewSet()) return;
      if (paused() || wasScaled() ? scale() : (recreates() ? recreate() : roll())) return;
    }
    if (!writeStatus() && !deployment_.terminating()) cleanUp();
  }

 private:
  [[nodiscard]] bool recreates() const { return deployment_.at("spec.strategy.type") == "Recreate"; }
  [[nodiscard]] bool paused() const { return deployment_.at("spec.paused").asBool(); }
  [[nodiscard]] bool keepsHistory() const { return cluster_.shows(detail::revisionHistory); }
  [[nodiscard]] std::int64_t total(std::string_view path) const {
    std::int64_t sum = 0;
    for (const Object& set : all_) sum += set.at(path).asInt();
    return sum;
  }
  [[nodiscard]] bool wasScaled() const {
    return std::any_of(all_.begin(), all_.end(), [&](const Object& set) {
      return sizeOf(set) > 0 && numberIn(set.annotation(desiredAnnotation), wanted_) != wanted_;
    });
  }
  [[nodiscard]] bool complete() const {
    return new_.at("status.replicas").asInt() == wanted_ && total("status.replicas") == wanted_ &&
           total("status.availableReplicas") == wanted_;
  }
  bool hasPods(const Object& set, bool countEnded) {
    const Objects pods = inNamespace(podSummaries(cluster_), set.ns());
    return set.at("status.replicas").asInt() > 0 || std::any_of(pods.begin(), pods.end(), [&](const Object& pod) {
             return pod.controlledBy(set) && (countEnded || !hasEnded(pod));
           });
  }

  /// Revision numbers grow with every change of the template, so only the history has them.
  [[nodiscard]] Object withHistory(Object set) const {
    if (!keepsHistory()) return set;
    for (const auto& [key, value] : deployment_.metadata()["annotations"].members()) {
      if (!key.starts_with(ownAnnotations) && key != "kubectl.kubernetes.io/last-applied-configuration") {
        set.setAnnotation(key, value.asString());
      }
    }
    std::int64_t revision = std::max<std::int64_t>(revisionOf(set), 1);
    for (const Object& old : old_) revision = std::max(revision, revisionOf(old) + 1);
    if (const std::string& earlier = set.annotation(historyAnnotation);
        revisionOf(set) > 0 && revisionOf(set) < revision) {
      constexpr std::size_t longest = 2000;
      std::string history = fmt::format("{}{}{}", earlier, earlier.empty() ? "" : ",", revisionOf(set));
      if (history.size() > longest) history.erase(0, history.find(',', history.size() - longest - 1) + 1);
      set.setAnnotation(historyAnnotation, history);
    }
    return set.setAnnotation(revisionAnnotation, std::to_string(revision));
  }

  [[nodiscard]] Object withSize(Object set, std::int64_t size) const {
    set.setAnnotation(desiredAnnotation, std::to_string(wanted_));
    return set.setAnnotation(maximumAnnotation, std::to_string(wanted_ + surge_)).setAt("spec.replicas", size);
  }

  void patchSet(std::string what, const Object& changed, std::string_view field, Json value) {
    Json patch;
    patch.setAt("metadata.annotations", changed.metadata()["annotations"]).setAt(field, std::move(value));
    cluster_.patch(std::move(what), changed, patch);
  }

  bool alignNewSet() {
    if (!new_) return false;
    const Object aligned = withHistory(new_);
    const std::int64_t minReady = deployment_.at("spec.minReadySeconds").asInt();
    if (aligned == new_ && new_.at("spec.minReadySeconds").asInt() == minReady) return false;
    patchSet("align it with its Deployment", aligned, "spec.minReadySeconds", unlessZero(minReady));
    return true;
  }

  bool resize(const Object& set, std::int64_t size, bool evenIfSame = false) {
    const Object resized = withSize(set, size);
    if (evenIfSame ? resized == set : sizeOf(set) == size) return false;
    patchSet(fmt::format("scale to {}", size), resized, "spec.replicas", size);
    return true;
  }

  [[nodiscard]] std::int64_t nextSizeOfNew() const {
    if (recreates()) return wanted_;
    return std::min(wanted_, sizeOf(new_) + std::max<std::int64_t>(0, wanted_ + surge_ - total("spec.replicas")));
  }

  bool createNewSet() {
    Json podTemplate = deployment_.at("spec.template");
    std::string hash;
    std::string name;
    for (std::int64_t collisions = 0;
         name.empty() || cluster_.find("ReplicaSet", workloadFields, deployment_.ns(), name); ++collisions) {
      hash = templateHash(podTemplate, collisions);
      name = deployment_.name().substr(0, 252 - hash.size()) + "-" + hash;
    }
    podTemplate.editAt("metadata.labels").set(templateHashLabel, hash);
    Json selector = deployment_.at("spec.selector");
    selector.edit("matchLabels").set(templateHashLabel, hash);
    Object set("ReplicaSet", deployment_.ns(), name);
    set.set("apiVersion", "apps/v1").setAt("metadata.labels", podTemplate.at("metadata.labels"));
    set.set("spec", Json::object({{"selector", selector}, {"template", podTemplate}}));
    if (const Json& seconds = deployment_.at("spec.minReadySeconds"); seconds.asInt() > 0) {
      set.setAt("spec.minReadySeconds", seconds);
    }
    set.setController(deployment_);
    cluster_.create("roll out the template", withHistory(withSize(set, nextSizeOfNew())));
    return true;
  }

  bool recreate() {
    if (std::any_of(old_.begin(), old_.end(), [&](const Object& set) { return resize(set, 0); })) return true;
    if (std::any_of(old_.begin(), old_.end(), [&](const Object& set) { return hasPods(set, false); })) return false;
    return new_ ? resize(new_, wanted_) : createNewSet();
  }

  bool roll() {
    if (!new_) return createNewSet();
    if (resize(new_, nextSizeOfNew())) return true;
    const std::int64_t least = wanted_ - unavailable_;
    const std::int64_t room = total("spec.replicas") - least - (sizeOf(new_) - availableIn(new_));
    if (room <= 0) return false;
    for (const Object& set : old_) {
      const std::int64_t unhealthy = sizeOf(set) - availableIn(set);
      // A status that lags behind a scale-down ends the pass.
      if (sizeOf(set) > 0 && unhealthy < 0) return false;
      if (unhealthy > 0) return resize(set, sizeOf(set) - std::min(room, unhealthy));
    }
    const std::int64_t spare = total("status.availableReplicas") - least;
    return spare > 0 && std::any_of(old_.begin(), old_.end(), [&](const Object& set) {
             return resize(set, sizeOf(set) - std::min(spare, sizeOf(set)));
           });
  }

  bool scale() {
    std::vector<Object> active;
    std::copy_if(all_.begin(), all_.end(), std::back_inserter(active),
                 [](const Object& set) { return sizeOf(set) > 0; });
    if (active.size() == 1) return resize(active.front(), wanted_);
    if (active.empty()) return !all_.empty() && resize(new_ ? new_ : old_.back(), wanted_);
    if (new_ && sizeOf(new_) == wanted_ && availableIn(new_) == wanted_ &&
        numberIn(new_.annotation(desiredAnnotation), -1) == wanted_) {
      return std::any_of(old_.begin(), old_.end(), [&](const Object& set) { return resize(set, 0); });
    }
    return !recreates() && scaleInProportion(std::move(active));
  }

  bool scaleInProportion(std::vector<Object> sets) {
    const std::int64_t allowed = wanted_ > 0 ? wanted_ + surge_ : 0;
    std::int64_t left = allowed - total("spec.replicas");
    const bool grows = left > 0;
    if (grows) std::reverse(sets.begin(), sets.end());
    std::stable_sort(sets.begin(), sets.end(),
                     [](const Object& one, const Object& other) { return sizeOf(one) > sizeOf(other); });
    std::vector<std::int64_t> sizes;
    for (const Object& set : sets) {
      std::int64_t before = numberIn(set.annotation(maximumAnnotation), 0);
      if (before <= 0) before = deployment_.at("status.replicas").asInt();
      std::int64_t share = 0;
      if (left != 0 && before > 0) share = (((sizeOf(set) * allowed) + (before / 2)) / before) - sizeOf(set);
      share = grows ? std::min(share, left) : std::max(share, left);
      left -= share;
      sizes.push_back(sizeOf(set) + share);
    }
    sizes.front() = std::max<std::int64_t>(0, sizes.front() + left);
    for (std::size_t index = 0; index < sets.size(); ++index) {
      if (resize(sets[index], sizes[index], true)) return true;
    }
    return false;
  }

  /// Without the history, an old set goes as soon as it is empty.
  void cleanUp() {
    std::vector<Object> old = old_;
    std::erase_if(old, [](const Object& set) { return set.terminating(); });
    std::stable_sort(old.begin(), old.end(),
                     [](const Object& left, const Object& right) { return revisionOf(left) < revisionOf(right); });
    if (keepsHistory()) {
      if (!complete() && !paused()) return;
      const auto limit = static_cast<std::size_t>(deployment_.at("spec.revisionHistoryLimit").asInt(noLimit));
      old.resize(old.size() - std::min(limit, old.size()));
    }
    for (const Object& set : old) {
      if (sizeOf(set) > 0 || set.at("status.replicas").asInt() > 0) continue;
      if (set.at("status.observedGeneration").asInt() != set.generation()) continue;
      if (keepsHistory() || !hasPods(set, true)) cluster_.remove("forget an old template", set);
    }
  }

  [[nodiscard]] Condition progress() const {
    if (paused()) return {"Progressing", "Unknown", "DeploymentPaused", "Deployment is paused"};
    const std::string subject =
        new_ ? fmt::format("ReplicaSet \"{}\"", new_.name()) : fmt::format("Deployment \"{}\"", deployment_.name());
    const std::string done = subject + " has successfully progressed.";
    const bool wasComplete = deployment_.condition("Progressing")["message"].asString() == done &&
                             new_.at("status.replicas").asInt() == total("status.replicas");
    if (complete() || wasComplete) return {"Progressing", "True", "NewReplicaSetAvailable", done};
    return {"Progressing", "True", "ReplicaSetUpdated", subject + " is progressing."};
  }

  bool writeStatus() {
    const std::int64_t available = total("status.availableReplicas");
    Json conditions = deployment_.at("status.conditions");
    cluster_.setCondition(
        deployment_, conditions,
        available >= wanted_ - unavailable_
            ? Condition{"Available", "True", "MinimumReplicasAvailable", "Deployment has minimum availability."}
            : Condition{"Available", "False", "MinimumReplicasUnavailable",
                        "Deployment does not have minimum availability."});
    if (deployment_.at("spec.progressDeadlineSeconds").asInt() != noLimit) {
      cluster_.setCondition(deployment_, conditions, progress());
    }
    const std::string& revision = new_.annotation(revisionAnnotation);
    if (keepsHistory() && !revision.empty() && revision != deployment_.annotation(revisionAnnotation)) {
      // Through the status, as a Deployment's generation counts other changes to its annotations.
      cluster_.patch("note the revision", deployment_, Object().setAnnotation(revisionAnnotation, revision), "status");
      return true;
    }
    return cluster_.writeStatus(
        "update the status", deployment_,
        Json::object({
            {"observedGeneration", deployment_.generation()},
            {"replicas", unlessZero(total("status.replicas"))},
            {"updatedReplicas", unlessZero(new_.at("status.replicas").asInt())},
            {"readyReplicas", unlessZero(total("status.readyReplicas"))},
            {"availableReplicas", unlessZero(available)},
            {"unavailableReplicas", unlessZero(std::max<std::int64_t>(0, total("spec.replicas") - available))},
            {"conditions", conditions},
        }));
  }

  Cluster& cluster_;
  const Object& deployment_;
  /// Oldest first.
  std::vector<Object> all_;
  std::vector<Object> old_;
  /// The set that has the Deployment's template, or null.
  Object new_;
  std::int64_t wanted_;
  std::int64_t surge_ = 0;
  std::int64_t unavailable_ = 0;
};

}  // namespace

void syncDeployments(Cluster& cluster) {
  const Objects deployments = cluster.list("Deployment", workloadFields);
  if (deployments.empty()) return;
  const Dependents dependents(cluster.list("ReplicaSet", workloadFields));
  for (const Object& deployment : deployments) {
    if (auto sets = dependents.claim(cluster, deployment)) DeploymentSync(cluster, deployment, std::move(*sets)).run();
  }
}

}  // namespace settle::kubernetes
