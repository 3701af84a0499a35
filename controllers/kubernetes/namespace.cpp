// Follows pkg/controller/namespace/deletion/namespaced_resources_deleter.go and pkg/controller/serviceaccount.

#include <fmt/core.h>

#include <map>

#include "controllers/kubernetes/controllers.hpp"

namespace settle::kubernetes {
namespace {

Object terminatingNamespace(const Object& ns) { return ns.terminating() ? withoutBookkeeping(ns) : Object(); }

Object presence(const Object& object) { return pick(object, {}); }

Object defaultAccount(const Object& account) { return account.name() == "default" ? presence(account) : Object(); }

Object contentFields(const Object& object) { return pick(object, {"metadata.finalizers"}); }

/// What a namespace still holds, by resource and by finalizer.
struct Remains {
  std::map<std::string, std::size_t> resources;
  std::map<std::string, std::size_t> finalizers;
};

void deleteAll(Cluster& cluster, const Object& ns, const api::Kind& kind, Remains& remains) {
  bool untouched = false;
  for (const Object& object : inNamespace(cluster.list(kind.id, contentFields), ns.name())) {
    untouched = untouched || !object.terminating();
    ++remains.resources[kind.plural + "." + kind.group];
    for (const Json& finalizer : object.metadata()["finalizers"].items()) ++remains.finalizers[finalizer.asString()];
  }
  if (!untouched) return;
  cluster.offer("empty the namespace", {.verb = api::Verb::DeleteCollection,
                                        .key = {.kind = kind.id, .ns = ns.name()},
                                        .body = Json::object({{"propagationPolicy", "Background"}})});
}

std::string listed(const std::map<std::string, std::size_t>& counts, std::string_view verb) {
  std::string text;
  for (const auto& [name, count] : counts) {
    text += fmt::format("{}{} {} {} resource instances", text.empty() ? "" : ", ", name, verb, count);
  }
  return text;
}

bool report(Cluster& cluster, const Object& ns, const Remains& remains) {
  Condition content{"NamespaceContentRemaining", "False", "ContentRemoved", "All content successfully removed"};
  if (!remains.resources.empty()) {
    content = {content.type, "True", "SomeResourcesRemain",
               "Some resources are remaining: " + listed(remains.resources, "has")};
  }
  Condition finalizers{"NamespaceFinalizersRemaining", "False", "ContentHasNoFinalizers",
                       "All content-preserving finalizers finished"};
  if (!remains.finalizers.empty()) {
    finalizers = {finalizers.type, "True", "SomeFinalizersRemain",
                  "Some content in the namespace has finalizers remaining: " + listed(remains.finalizers, "in")};
  }
  Json conditions = ns.at("status.conditions");
  for (const Condition& condition :
       {Condition{"NamespaceDeletionDiscoveryFailure", "False", "ResourcesDiscovered"},
        Condition{"NamespaceDeletionGroupVersionParsingFailure", "False", "ParsedGroupVersions"},
        Condition{"NamespaceDeletionContentFailure", "False", "ContentDeleted"}, content, finalizers}) {
    cluster.setCondition(ns, conditions, condition);
  }
  return cluster.writeStatus("say what remains", ns, Json::object({{"conditions", conditions}}));
}

}  // namespace

void emptyNamespaces(Cluster& cluster) {
  for (const Object& ns : cluster.list("Namespace", terminatingNamespace)) {
    if (!contains(ns.at("spec.finalizers"), "kubernetes")) continue;
    Remains remains;
    // All else goes only once the pods have gone.
    deleteAll(cluster, ns, *cluster.catalog().find("Pod"), remains);
    if (remains.resources.empty()) {
      for (const auto& kind : cluster.catalog().kinds()) {
        if (kind->namespaced) deleteAll(cluster, ns, *kind, remains);
      }
    }
    if ((cluster.settings().fullDetail && report(cluster, ns, remains)) || !remains.resources.empty()) continue;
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
