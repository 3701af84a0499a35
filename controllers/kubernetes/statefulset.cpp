// Follows stateful_set_control.go, stateful_pod_control.go and stateful_set_utils.go in pkg/controller/statefulset.
//
// Each real pass that changes a pod also writes the status that it found. In a search that write comes first, so that
// it cannot be overtaken: operators depend on it to wake them.

#include <algorithm>
#include <map>

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/workloads.hpp"

namespace settle::kubernetes {
namespace {

constexpr std::string_view revisionLabel = "controller-revision-hash";
constexpr std::string_view podNameLabel = "statefulset.kubernetes.io/pod-name";
constexpr std::string_view podIndexLabel = "apps.kubernetes.io/pod-index";
constexpr std::string_view revisionHashLabel = "controller.kubernetes.io/hash";

Object claimOwners(const Object& claim) { return pick(claim, {"metadata.ownerReferences"}); }

Object revisionFields(const Object& revision) {
  const Json& controller = revision.controllerRef();
  if (revision.label(revisionHashLabel).empty() || (!controller.isNull() && controller["kind"] != "StatefulSet"))
    return {};
  return pick(revision, {"metadata.ownerReferences", "data", "revision"});
}

/// The name without its last part, which is a pod's ordinal or a revision's hash.
std::string_view parentOf(const Object& object) {
  return std::string_view(object.name()).substr(0, object.name().rfind('-'));
}

std::int64_t ordinalOf(const Object& pod) {
  const std::size_t dash = pod.name().rfind('-');
  return dash == std::string::npos ? -1 : numberIn(std::string_view(pod.name()).substr(dash + 1), -1);
}

Json templateIn(const Object& revision) {
  Json podTemplate = revision.at("data.spec.template");
  return podTemplate.erase("$patch");
}

bool refersTo(const Json& reference, const Object& owner) {
  return reference["kind"] == owner["kind"] && reference["name"].asString() == owner.name();
}

/// Whether the claim is owned by an earlier object of the same name.
bool hasStaleOwner(const Object& claim, const Object& owner) {
  const auto references = claim.metadata()["ownerReferences"].items();
  return std::any_of(references.begin(), references.end(), [&](const Json& reference) {
    return refersTo(reference, owner) && reference["uid"].asString() != owner.uid();
  });
}

/// How the handling of one pod ends. A later value outweighs an earlier one.
enum class Step : std::uint8_t { Done, Waits, Writes, Fails };

class SetSync {
 public:
  SetSync(Cluster& cluster, const Object& set, const std::vector<Object>& pods, std::vector<Object> revisions)
      : cluster_(cluster),
        set_(set),
        revisions_(std::move(revisions)),
        start_(set.at("spec.ordinals.start").asInt()),
        end_(start_ + set.at("spec.replicas").asInt(1)),
        ordered_(set.at("spec.podManagementPolicy") != "Parallel") {
    for (const Object& pod : pods) pods_.emplace(ordinalOf(pod), pod);
  }

  void run() {
    if (!findRevisions()) return;
    status_ = status();
    if (!cluster_.live() && writeStatus()) return;
    if (!set_.terminating() && !pruneRevisions()) managePods();
    if (cluster_.live()) writeStatus();
  }

 private:
  bool writeStatus() { return cluster_.writeStatus("update the status", set_, status_); }

  void managePods() {
    std::vector<Object> condemned;
    for (auto entry = pods_.rbegin(); entry != pods_.rend(); ++entry) {
      if (!inRange(entry->first)) condemned.push_back(entry->second);
    }
    const auto nth = [&](std::int64_t index) -> const Object& { return condemned[static_cast<std::size_t>(index)]; };
    if (forEach(end_ - start_, [&](std::int64_t index) { return keepReplica(start_ + index); }) &&
        forEach(std::ssize(condemned), [&](std::int64_t index) { return applyRetention(nth(index)); }) &&
        forEach(std::ssize(condemned), [&](std::int64_t index) { return removeCondemned(nth(index)); })) {
      rollOut();
    }
  }

  [[nodiscard]] bool inRange(std::int64_t ordinal) const { return ordinal >= start_ && ordinal < end_; }
  [[nodiscard]] bool deletesClaims(std::string_view when) const {
    return set_.at("spec.persistentVolumeClaimRetentionPolicy")[when] == "Delete";
  }
  [[nodiscard]] std::string podName(std::int64_t ordinal) const { return set_.name() + "-" + std::to_string(ordinal); }
  [[nodiscard]] std::span<const Json> claimTemplates() const { return set_.at("spec.volumeClaimTemplates").items(); }
  static std::string claimName(const Object& claimTemplate, const Object& pod) {
    return claimTemplate.name() + "-" + pod.name();
  }
  const Object& claimOf(const Object& claimTemplate, const Object& pod) {
    return cluster_.find("PersistentVolumeClaim", claimOwners, set_.ns(), claimName(claimTemplate, pod));
  }
  [[nodiscard]] Object revisionNamed(const std::string& name) const {
    const auto found = std::find_if(revisions_.begin(), revisions_.end(),
                                    [&](const Object& revision) { return revision.name() == name; });
    return found == revisions_.end() ? Object() : *found;
  }
  bool isHealthy(const Object& pod) {
    return pod["phase"] == "Running" && isAvailable(cluster_, pod, set_) && !pod.terminating();
  }

  /// Says whether the pass goes on. Parallel works in batches of 1, 2, 4..., and an error ends it after its batch.
  bool forEach(std::int64_t count, const std::function<Step(std::int64_t)>& handle) const {
    Step worst = Step::Done;
    const Step stopsAt = ordered_ ? Step::Waits : (cluster_.live() ? Step::Fails : Step::Writes);
    std::int64_t writes = 0;
    std::int64_t batch = 1;
    for (std::int64_t index = 0; index < count && worst < stopsAt && writes < burstLimit;) {
      for (const std::int64_t end = std::min(count, index + batch); index < end; ++index) {
        const Step step = handle(index);
        writes += step == Step::Writes ? 1 : 0;
        worst = std::max(worst, step);
      }
      if (!ordered_) batch = std::min(batch * 2, burstLimit);
    }
    return worst < std::min(stopsAt, Step::Writes);
  }

  /// Without the history, a revision only keeps a template for as long as it is in use. It then has no owner and no
  /// number, so that neither collecting nor adopting it costs states.
  bool findRevisions() {
    std::int64_t latest = 0;
    for (const Object& revision : revisions_) {
      latest = std::max(latest, revision["revision"].asInt());
      if (templateIn(revision) == set_.at("spec.template")) update_ = revision;
    }
    const bool history = cluster_.shows(detail::revisionHistory) && !set_.terminating();
    if (!update_) {
      update_ = newRevision(history, latest + 1);
      if (!set_.terminating()) {
        cluster_.create("record the template", update_);
        return false;
      }
    }
    current_ = revisionNamed(set_.at("status.currentRevision").asString());
    if (!current_) current_ = update_;
    if (!history) return true;
    for (Object revision : revisions_) {
      if (!revision.controllerRef().isNull()) continue;
      revision.setController(set_);
      cluster_.patchMetadata("adopt it", revision, "ownerReferences", revision.metadata()["ownerReferences"]);
      return false;
    }
    if (update_["revision"].asInt() == latest) return true;
    cluster_.patch("make it the latest again", update_, Json::object({{"revision", latest + 1}}));
    return false;
  }

  [[nodiscard]] Object newRevision(bool history, std::int64_t number) const {
    Json podTemplate = set_.at("spec.template");
    std::string hash;
    for (std::int64_t collisions = 0; hash.empty() || revisionNamed(set_.name() + "-" + hash); ++collisions) {
      hash = templateHash(podTemplate, collisions);
    }
    Object revision("ControllerRevision", set_.ns(), set_.name() + "-" + hash);
    if (history) {
      revision.setAt("metadata.labels", podTemplate.at("metadata.labels"));
      revision.setController(set_);
    }
    revision.setLabel(revisionHashLabel, hash).set("apiVersion", "apps/v1").set("revision", history ? number : 1);
    revision.setAt("data.spec.template", podTemplate.set("$patch", "replace"));
    return revision;
  }

  bool pruneRevisions() {
    std::vector<Object> unused;
    for (const Object& revision : revisions_) {
      const auto uses = [&](const auto& entry) { return entry.second.label(revisionLabel) == revision.name(); };
      if (revision.name() == update_.name() || revision.name() == current_.name() || revision.terminating()) continue;
      if (std::none_of(pods_.begin(), pods_.end(), uses)) unused.push_back(revision);
    }
    const std::int64_t limit =
        cluster_.shows(detail::revisionHistory) ? set_.at("spec.revisionHistoryLimit").asInt(10) : 0;
    if (limit < 0 || std::ssize(unused) <= limit) return false;
    const auto older = [](const Object& left, const Object& right) {
      return left["revision"].asInt() < right["revision"].asInt();
    };
    cluster_.remove("forget an old template", *std::min_element(unused.begin(), unused.end(), older));
    return true;
  }

  Json status() {
    std::int64_t ready = 0;
    std::int64_t available = 0;
    std::int64_t current = 0;
    std::int64_t updated = 0;
    for (const auto& [ordinal, pod] : pods_) {
      const bool runs = pod["phase"] == "Running";
      ready += runs && isReady(pod) ? 1 : 0;
      available += runs && isAvailable(cluster_, pod, set_) ? 1 : 0;
      current += !pod.terminating() && pod.label(revisionLabel) == current_.name() ? 1 : 0;
      updated += !pod.terminating() && pod.label(revisionLabel) == update_.name() ? 1 : 0;
    }
    const std::int64_t wanted = end_ - start_;
    const bool rolledOut = set_.at("spec.updateStrategy.type") != "OnDelete" && updated == wanted && ready == wanted &&
                           std::ssize(pods_) == wanted;
    return Json::object({{"observedGeneration", set_.generation()},
                         {"replicas", pods_.size()},
                         {"readyReplicas", unlessZero(ready)},
                         {"availableReplicas", available},
                         {"currentReplicas", unlessZero(rolledOut ? updated : current)},
                         {"updatedReplicas", unlessZero(updated)},
                         {"currentRevision", (rolledOut ? update_ : current_).name()},
                         {"updateRevision", update_.name()},
                         {"collisionCount", 0}});
  }

  Step keepReplica(std::int64_t ordinal) {
    const auto found = pods_.find(ordinal);
    if (found == pods_.end()) return createReplica(ordinal);
    const Object& pod = found->second;
    if (hasEnded(pod)) {
      if (pod.terminating()) return Step::Waits;
      cluster_.remove("replace the ended pod", pod);
      return Step::Writes;
    }
    if (pod["phase"] == "Pending") {
      if (const Step step = createClaims(pod, true); step != Step::Done) return step;
      if (applyRetention(pod) != Step::Done) return Step::Writes;
    }
    if (ordered_ && !isHealthy(pod)) return Step::Waits;
    const auto mounted = [&](const Json& claim) { return contains(pod["claims"], claimName(claim, pod)); };
    if (!std::all_of(claimTemplates().begin(), claimTemplates().end(), mounted)) {
      // The controller goes on to add the volumes to the pod, which the API server refuses.
      createClaims(pod, false);
      return Step::Fails;
    }
    if (applyRetention(pod) != Step::Done) return Step::Writes;
    if (pod.label(podNameLabel) == pod.name()) return Step::Done;
    cluster_.patchMetadata("restore its identity", pod, "labels", withIdentity(pod, ordinal).labels());
    return Step::Writes;
  }

  static Object withIdentity(Object pod, std::int64_t ordinal) {
    const std::string name = pod.name();
    return pod.setLabel(podNameLabel, name).setLabel(podIndexLabel, std::to_string(ordinal));
  }

  Step createReplica(std::int64_t ordinal) {
    const Json& strategy = set_.at("spec.updateStrategy");
    const Json& staysBehind = strategy["rollingUpdate"].isNull() && strategy["type"] != "OnDelete"
                                  ? set_.at("status.currentReplicas")
                                  : strategy.at("rollingUpdate.partition");
    const Object& revision = ordinal < start_ + staysBehind.asInt() ? current_ : update_;
    Object pod = podFrom(templateIn(revision), set_);
    pod.setAt("metadata.name", podName(ordinal)).setAt("spec.hostname", podName(ordinal));
    if (const Json& service = set_.at("spec.serviceName"); !service.asString().empty()) {
      pod.setAt("spec.subdomain", service);
    }
    Json volumes;
    Json names;
    for (const Json& claim : claimTemplates()) {
      // The claim is about to go with the pod that was scaled away.
      if (deletesClaims("whenScaled") && hasStaleOwner(claimOf(claim, pod), pod)) return Step::Waits;
      names.push(claim.at("metadata.name"));
      volumes.push(Json::object({{"name", claim.at("metadata.name")},
                                 {"persistentVolumeClaim", Json::object({{"claimName", claimName(claim, pod)}})}}));
    }
    for (const Json& volume : pod.at("spec.volumes").items()) {
      if (!contains(names, volume["name"])) volumes.push(volume);
    }
    if (!volumes.empty()) pod.setAt("spec.volumes", volumes);
    if (const Step step = createClaims(pod, false); step != Step::Done) return step;
    cluster_.create("create the pod", withIdentity(pod, ordinal).setLabel(revisionLabel, revision.name()));
    return Step::Writes;
  }

  /// A terminating claim is not replaced, and holds up its pod until it has gone.
  Step createClaims(const Object& pod, bool pending) {
    Step step = Step::Done;
    for (const Json& claimTemplate : claimTemplates()) {
      if (const Object& stored = claimOf(claimTemplate, pod)) {
        if (stored.terminating()) step = Step::Fails;
        continue;
      }
      Object claim = claimTemplate;
      claim.erase("status").set("apiVersion", "v1").set("kind", "PersistentVolumeClaim");
      claim.edit("metadata").set("name", claimName(claimTemplate, pod)).set("namespace", set_.ns());
      for (const auto& [key, value] : set_.at("spec.selector.matchLabels").members()) {
        claim.setLabel(key, value.asString());
      }
      Work& work = cluster_.create("create the claim", claim);
      // The controller does not watch claims. It is the scheduler's complaint about the pod that wakes it.
      if (pending) work.wokenBy = {cluster_.keyOf(set_), cluster_.keyOf(pod)};
      step = std::max(step, Step::Writes);
    }
    return step;
  }

  Step applyRetention(const Object& pod) {
    for (const Json& claimTemplate : claimTemplates()) {
      const Object& claim = claimOf(claimTemplate, pod);
      if (!claim || hasStaleOwner(claim, set_) || hasStaleOwner(claim, pod)) continue;
      Object wanted = claim;
      wanted.setAt("metadata.ownerReferences", ownersWithout(wanted, set_.uid()));
      wanted.setAt("metadata.ownerReferences", ownersWithout(wanted, pod.uid()));
      // Neither takes a claim that something else controls.
      if (deletesClaims("whenScaled") && !inRange(ordinalOf(pod))) {
        wanted.setController(pod);
      } else if (deletesClaims("whenDeleted")) {
        wanted.setController(set_);
      }
      const Json& owners = wanted.metadata()["ownerReferences"];
      if (owners.size() == claim.metadata()["ownerReferences"].size() &&
          wanted.controllerRef()["uid"] == claim.controllerRef()["uid"]) {
        continue;
      }
      cluster_.patchMetadata("apply the retention policy", claim, "ownerReferences", owners);
      return Step::Writes;
    }
    return Step::Done;
  }

  Step removeCondemned(const Object& pod) {
    if (pod.terminating()) return Step::Waits;
    if (ordered_ && !isHealthy(pod)) {
      const auto unhealthy =
          std::find_if(pods_.begin(), pods_.end(), [&](const auto& entry) { return !isHealthy(entry.second); });
      if (unhealthy->second.name() != pod.name()) return Step::Waits;
    }
    cluster_.remove("scale down", pod);
    return Step::Writes;
  }

  void rollOut() {
    if (set_.at("spec.updateStrategy.type") == "OnDelete") return;
    const std::int64_t first = start_ + set_.at("spec.updateStrategy.rollingUpdate.partition").asInt();
    for (std::int64_t ordinal = end_ - 1; ordinal >= first; --ordinal) {
      const auto found = pods_.find(ordinal);
      if (found == pods_.end()) return;
      const Object& pod = found->second;
      if (pod.label(revisionLabel) != update_.name() && !pod.terminating()) {
        cluster_.remove("replace the outdated pod", pod);
        status_.set("currentReplicas", unlessZero(std::max<std::int64_t>(status_["currentReplicas"].asInt() - 1, 0)));
        return;
      }
      if (!isHealthy(pod)) return;
    }
  }

  Cluster& cluster_;
  const Object& set_;
  std::map<std::int64_t, Object> pods_;
  std::vector<Object> revisions_;
  Object current_;
  Object update_;
  Json status_;
  std::int64_t start_;
  std::int64_t end_;
  bool ordered_;
};

}  // namespace

void syncStatefulSets(Cluster& cluster) {
  const Objects sets = cluster.list("StatefulSet", setFields);
  if (sets.empty()) return;
  const Dependents dependents(podSummaries(cluster));
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Object>> revisions;
  for (const Object& revision : cluster.list("ControllerRevision", revisionFields)) {
    revisions[{revision.ns(), parentOf(revision)}].push_back(revision);
  }
  for (const Object& set : sets) {
    const auto pods = dependents.claim(
        cluster, set, [&](const Object& pod) { return parentOf(pod) == set.name() && ordinalOf(pod) >= 0; });
    if (pods) SetSync(cluster, set, *pods, revisions[{set.ns(), set.name()}]).run();
  }
}

}  // namespace settle::kubernetes
