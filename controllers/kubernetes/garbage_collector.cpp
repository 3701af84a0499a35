// Follows pkg/controller/garbagecollector/garbagecollector.go.

#include <algorithm>
#include <map>
#include <optional>

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/workloads.hpp"

namespace settle::kubernetes {
namespace {

constexpr std::string_view orphanFinalizer = "orphan";
constexpr std::string_view foregroundFinalizer = "foregroundDeletion";

bool deletesDependents(const Object& object) {
  return object.terminating() && object.hasFinalizer(foregroundFinalizer);
}
bool orphansDependents(const Object& object) { return object.terminating() && object.hasFinalizer(orphanFinalizer); }

/// Keeps only the objects that the collector may have to write to.
Object graphNode(const Object& object) {
  const bool owned = !object.metadata()["ownerReferences"].empty();
  const bool waits = deletesDependents(object) || orphansDependents(object);
  if (!owned && !waits) return {};
  if (waits || object.hasFinalizer(orphanFinalizer) || object.hasFinalizer(foregroundFinalizer)) {
    return pick(object, {"metadata.uid", "metadata.ownerReferences", "metadata.finalizers"});
  }
  return pick(object, {"metadata.uid", "metadata.ownerReferences"});
}

Object ownerIdentity(const Object& object) {
  Object identity = pick(object, {"metadata.uid"});
  identity.eraseAt("metadata.deletionTimestamp");
  if (deletesDependents(object)) identity.set("waits", true);
  return identity;
}

class Collector {
 public:
  explicit Collector(Cluster& cluster) : cluster_(cluster) {}

  void run(const api::Kind& kind) {
    for (const Object& node : nodesOf(kind)) {
      if (orphansDependents(node)) orphanDependents(node);
      if (deletesDependents(node)) finishForeground(node);
      if (!node.terminating()) judgeByOwners(node);
    }
  }

 private:
  struct Dependent {
    const Object* object;
    bool blocks;
  };

  /// The collector does not watch Events.
  Objects nodesOf(const api::Kind& kind) {
    return kind.name == "Event" && !kind.custom ? Objects() : cluster_.list(kind.id, graphNode);
  }

  /// This reads every kind, which most decisions do not need.
  const std::vector<Dependent>& dependentsOf(const Object& owner) {
    if (!dependents_) {
      dependents_.emplace();
      for (const auto& kind : cluster_.catalog().kinds()) {
        for (const Object& object : nodesOf(*kind)) {
          for (const Json& reference : object.metadata()["ownerReferences"].items())
            (*dependents_)[reference["uid"].asString()].push_back({&object, reference["blockOwnerDeletion"].asBool()});
        }
      }
    }
    return (*dependents_)[owner.uid()];
  }

  void orphanDependents(const Object& owner) {
    const auto& dependents = dependentsOf(owner);
    for (const Dependent& dependent : dependents) {
      cluster_.patchMetadata("orphan it from " + cluster_.keyOf(owner).text(), *dependent.object, "ownerReferences",
                             ownersWithout(*dependent.object, owner.uid()));
    }
    constexpr const char* lastStep = "its dependents are orphaned";
    if (dependents.empty()) {
      cluster_.removeFinalizer(lastStep, owner, orphanFinalizer);
    } else if (!cluster_.live()) {
      // The real collector strips each dependent once. Whoever adopts them again cannot hold it up for ever.
      cluster_.offer(lastStep, {.verb = api::Verb::Get, .key = cluster_.keyOf(owner)});
    }
  }

  void finishForeground(const Object& owner) {
    const auto& dependents = dependentsOf(owner);
    if (std::none_of(dependents.begin(), dependents.end(), [](const Dependent& one) { return one.blocks; })) {
      cluster_.removeFinalizer("no dependent blocks it", owner, foregroundFinalizer);
    }
  }

  void judgeByOwners(const Object& object) {
    const Json& references = object.metadata()["ownerReferences"];
    Json solid;
    bool awaited = false;
    for (const Json& reference : references.items()) {
      const api::Kind* kind = cluster_.catalog().find(reference["apiVersion"].asString(), reference["kind"].asString());
      // The collector cannot look such an owner up, so it never decides.
      if (kind == nullptr || (kind->namespaced && object.ns().empty())) return;
      const std::string_view ns = kind->namespaced ? object.ns() : std::string_view();
      const Object& owner = cluster_.find(kind->id, ownerIdentity, ns, reference["name"].asString());
      if (!owner || owner.uid() != reference["uid"].asString()) continue;
      if (owner["waits"].asBool()) {
        awaited = true;
      } else {
        solid.push(reference);
      }
    }
    if (solid.empty()) {
      collect(object, awaited);
    } else if (solid.size() < references.size()) {
      cluster_.patchMetadata("drop the owners that are going or gone", object, "ownerReferences", solid);
    }
  }

  void collect(const Object& object, bool awaited) {
    std::string_view policy = "Background";
    if (awaited && !dependentsOf(object).empty()) {
      const auto& dependents = dependentsOf(object);
      const bool cycle = std::any_of(dependents.begin(), dependents.end(),
                                     [](const Dependent& one) { return deletesDependents(*one.object); });
      if (cycle && unblock(object)) return;
      policy = "Foreground";
    } else if (object.hasFinalizer(orphanFinalizer)) {
      policy = "Orphan";
    } else if (object.hasFinalizer(foregroundFinalizer)) {
      policy = "Foreground";
    }
    cluster_.remove(awaited ? "its owner waits for it to go" : "its owner is gone", object,
                    Json::object({{"propagationPolicy", policy}}));
  }

  bool unblock(const Object& object) {
    const Json& references = object.metadata()["ownerReferences"];
    Json unblocked = references;
    for (std::size_t index = 0; index < references.size(); ++index) {
      if (references[index]["blockOwnerDeletion"].asBool()) unblocked.edit(index).set("blockOwnerDeletion", false);
    }
    if (unblocked == references) return false;
    cluster_.patchMetadata("break a cycle of owners", object, "ownerReferences", unblocked);
    return true;
  }

  Cluster& cluster_;

  /// By the owner's uid.
  std::optional<std::map<std::string_view, std::vector<Dependent>>> dependents_;
};

}  // namespace

void collectGarbage(Cluster& cluster) {
  Collector collector(cluster);
  for (const auto& kind : cluster.catalog().kinds()) collector.run(*kind);
}

void collectGarbageOf(Cluster& cluster, const api::Kind& kind) { Collector(cluster).run(kind); }

}  // namespace settle::kubernetes
