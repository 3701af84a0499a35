// Follows pkg/controller/namespace/deletion/namespaced_resources_deleter.go and pkg/controller/serviceaccount.

#include <algorithm>

#include "controllers/kubernetes/controllers.hpp"

namespace settle::kubernetes {
namespace {

Object terminatingNamespace(const Object& ns) { return ns.terminating() ? withoutBookkeeping(ns) : Object(); }

Object presence(const Object& object) { return pick(object, {}); }

Object defaultAccount(const Object& account) { return account.name() == "default" ? presence(account) : Object(); }

/// Says whether the namespace is empty.
bool deleteContent(Cluster& cluster, const Object& ns) {
  bool empty = true;
  for (const auto& kind : cluster.catalog().kinds()) {
    if (!kind->namespaced) continue;
    const Objects objects = inNamespace(cluster.list(kind->id, presence), ns.name());
    empty = empty && objects.empty();
    if (std::all_of(objects.begin(), objects.end(), [](const Object& object) { return object.terminating(); })) {
      continue;
    }
    cluster.offer("empty the namespace", {.verb = api::Verb::DeleteCollection,
                                          .key = {.kind = kind->id, .ns = ns.name()},
                                          .body = Json::object({{"propagationPolicy", "Background"}})});
  }
  return empty;
}

}  // namespace

void emptyNamespaces(Cluster& cluster) {
  for (const Object& ns : cluster.list("Namespace", terminatingNamespace)) {
    if (!contains(ns.at("spec.finalizers"), "kubernetes")) continue;
    // Pods go first, and all else only once they have gone (OrderedNamespaceDeletion).
    if (const Objects pods = inNamespace(cluster.list("Pod", presence), ns.name()); !pods.empty()) {
      for (const Object& pod : pods) {
        if (!pod.terminating()) cluster.remove("empty the namespace", pod);
      }
      continue;
    }
    if (!deleteContent(cluster, ns)) continue;
    Json kept = Json::array();
    for (const Json& finalizer : ns.at("spec.finalizers").items()) {
      if (finalizer != "kubernetes") kept.push(finalizer);
    }
    cluster.offer("the namespace is empty", {.verb = api::Verb::Update,
                                             .key = cluster.keyOf(ns),
                                             .subresource = "finalize",
                                             .body = Object(ns).setAt("spec.finalizers", kept)});
  }
}

void syncServiceAccounts(Cluster& cluster) {
  for (const Object& ns : cluster.list("Namespace", presence)) {
    if (ns.terminating() || cluster.find("ServiceAccount", defaultAccount, ns.name(), "default")) continue;
    cluster.create("create the default account",
                   Object("ServiceAccount", ns.name(), "default").set("apiVersion", "v1"));
  }
}

}  // namespace settle::kubernetes
