// `kinds`, `objects` and `stores`.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <stdexcept>

#include "app/load/manifests.hpp"
#include "app/load/references.hpp"
#include "app/load/sections.hpp"
#include "model/objects/names.hpp"

namespace settle::load {
namespace {

constexpr std::size_t mostKinds = 5000;

std::string tooManyKinds() { return fmt::format("a scenario can have at most {} custom kinds", mostKinds); }

struct Manifest {
  /// Empty for one at the top level.
  std::string store;
  Node node;
};

bool isDefinition(const Manifest& manifest) { return manifest.node["kind"].text() == "CustomResourceDefinition"; }

/// As meta.UnsafeGuessKindToResource.
std::string pluralOf(std::string kind) {
  for (char& letter : kind) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (kind.ends_with('s')) return kind + "es";
  return kind.ends_with('y') ? kind.substr(0, kind.size() - 1) + "ies" : kind + "s";
}

/// By kind and group.
using UsedVersions = std::map<std::pair<std::string, std::string>, std::set<std::string>>;

/// The versions in which the scenario's manifests have each kind, in edits too.
void collectVersions(const Node& node, UsedVersions& found) {
  const std::string& apiVersion = node["apiVersion"].text();
  if (const std::size_t slash = apiVersion.rfind('/'); slash != std::string::npos) {
    const std::string version = apiVersion.substr(slash + 1);
    if (letterLabelFault(version).empty()) found[{node["kind"].text(), apiVersion.substr(0, slash)}].insert(version);
  }
  for (const Node& child : node.children) collectVersions(child, found);
}

/// The CRD that an item of `kinds` stands for.
Node schemalessDefinition(const Node& item, UsedVersions& usedVersions) {
  const std::size_t dot = item.text().find('.');
  const std::string kind = item.text().substr(0, dot);
  const std::string group = dot == std::string::npos ? "example.com" : item.text().substr(dot + 1);
  Json version = Json::object({{"name", "v1"}, {"served", true}, {"storage", true}});
  version.setAt("subresources.status", Json::object());
  version.setAt("schema.openAPIV3Schema",
                Json::object({{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}}));
  Json versions = Json::array({version});
  std::set<std::string>& used = usedVersions[{kind, group}];
  used.erase("v1");
  for (const std::string& name : used) versions.push(version.set("name", name).set("storage", false));
  Object definition("CustomResourceDefinition", "", pluralOf(kind) + "." + group);
  definition.set("apiVersion", "apiextensions.k8s.io/v1");
  definition.set("spec", Json::object({{"group", group}, {"scope", "Namespaced"}, {"versions", versions}}));
  definition.setAt("spec.names", Json::object({{"kind", kind}, {"plural", pluralOf(kind)}}));
  return Node::of(definition, item.place);
}

std::vector<Manifest> collect(const Node& file) {
  std::vector<Manifest> manifests;
  if (file["kinds"].children.size() > mostKinds) file["kinds"].fail(tooManyKinds());
  UsedVersions used;
  if (file["kinds"]) collectVersions(file, used);
  for (const Node& item : file["kinds"].children) manifests.push_back({"", schemalessDefinition(item, used)});
  for (Node& node : flatten(file["objects"])) manifests.push_back({"", std::move(node)});
  for (const Node& store : file["stores"].children) {
    for (Node& node : flatten(store["objects"])) manifests.push_back({store.key, std::move(node)});
  }
  return manifests;
}

void defineKinds(const std::vector<Manifest>& manifests, ClusterKinds& kinds) {
  std::vector<Object> definitions;
  std::vector<Location> places;
  std::map<std::string, std::size_t> indexes;
  for (const Manifest& manifest : manifests) {
    if (!isDefinition(manifest)) continue;
    Object definition = withoutServerFields(manifest.node.json());
    definition.erase("status");
    const auto [first, isNew] = indexes.try_emplace(definition.name(), definitions.size());
    if (isNew) {
      if (definitions.size() == mostKinds) manifest.node.fail(tooManyKinds());
      definitions.push_back(definition);
      places.push_back(manifest.node.where());
    } else if (definitions[first->second]["spec"] != definition["spec"]) {
      manifest.node.fail(
          fmt::format("the CRD {} is defined differently at {}", definition.name(), places[first->second].text()));
    }
  }
  for (const Node& node : kinds.offered) {
    Object definition = withoutServerFields(node.json()).erase("status");
    if (!isDefinition({"", node}) || !indexes.try_emplace(definition.name(), definitions.size()).second) continue;
    definitions.push_back(std::move(definition));
    places.push_back(node.where());
  }
  if (definitions == kinds.definitions) return;
  kinds = {.definitions = definitions, .offered = std::move(kinds.offered)};
  for (std::size_t i = 0; i < definitions.size(); ++i) {
    try {
      kinds.catalog.define(definitions[i]);
    } catch (const std::invalid_argument& error) {
      throw InputError(places[i], fmt::format("the CRD {} cannot be served: {}", definitions[i].name(), error.what()));
    }
  }
}

bool isPlainName(const std::string& name) { return !name.empty() && name.find_first_of(":/") == std::string::npos; }

api::Store readStore(const Node& store, const api::Catalog& cluster) {
  if (store.key == api::mainStore) store.fail("'main' is the cluster that every scenario has; choose another name");
  if (!isPlainName(store.key)) store.fail("a store's name cannot be empty, or hold ':' or '/'");
  if (store["cluster"].scalar.asBool()) {
    for (const char* key : {"kinds", "identicalWrites"}) {
      if (store[key]) store[key].fail(fmt::format("'{}' is for an outside system, not for a cluster", key));
    }
    return {store.key, cluster};
  }
  if (store["kinds"].children.empty()) store.fail("a store needs 'kinds', or 'cluster: true'");
  std::set<std::string> seen;
  for (const Node& kind : store["kinds"].children) {
    if (!isPlainName(kind.text())) kind.fail("a kind's name cannot be empty, or hold ':' or '/'");
    if (!seen.insert(kind.text()).second) kind.fail(fmt::format("duplicate kind '{}'", kind.text()));
  }
  return {store.key, api::Catalog::outside(store["kinds"].texts(), store["identicalWrites"].text() == "changeVersion")};
}

void checkMetadata(const Node& manifest) {
  const Node& metadata = manifest["metadata"];
  if (!metadata["name"]) manifest.fail("a manifest needs 'metadata.name'");
  const auto requireText = [](const Node& node, const std::string& what) {
    if (!node || node.scalar.isString()) return;
    node.fail(fmt::format("{} must be text, but is {}{}", what, node.describe(),
                          node.isScalar() ? "; put it in quotes" : ""));
  };
  requireText(metadata["name"], "metadata.name");
  requireText(metadata["namespace"], "metadata.namespace");
  for (const Node& label : metadata["labels"].children) requireText(label, "the label " + label.key);
  for (const Node& annotation : metadata["annotations"].children)
    requireText(annotation, "the annotation " + annotation.key);
  if (metadata["name"].text().empty()) metadata["name"].fail("metadata.name is empty");
  if (metadata["deletionTimestamp"]) {
    metadata["deletionTimestamp"].fail(
        "an object cannot start out half deleted: remove this, and delete it in an edit");
  }
}

InitialObject readObject(const Manifest& manifest, const std::vector<api::Store>& stores) {
  const Location where = manifest.node.where();
  Object object = withoutServerFields(manifest.node.json());
  const Key key = findManifest(stores, manifest.store.empty() ? api::mainStore : manifest.store, object, where);
  if (!manifest.store.empty() && key.store != manifest.store) {
    throw InputError(where, fmt::format("the store '{}' has no kind '{}'", manifest.store, key.kind));
  }
  checkMetadata(manifest.node);
  if (key.ns.empty()) {
    object.eraseAt("metadata.namespace");
  } else {
    object.setAt("metadata.namespace", key.ns);
  }
  if (api::storeNamed(stores, key.store).catalog.isCluster() && object["apiVersion"].isNull()) {
    object.set("apiVersion", kindOf(stores, key).apiVersion());
  }
  return {key, object, where};
}

Key accountOf(const InitialObject& pod) {
  const Json& spec = pod.manifest["spec"];
  const Json& name = spec[spec.contains("serviceAccountName") ? "serviceAccountName" : "serviceAccount"];
  // A pod is admitted without the default account.
  return {pod.key.store, "ServiceAccount", pod.key.ns, name == "default" ? "" : name.asString()};
}

/// The objects without which the API server refuses a pod.
std::vector<Key> needsOf(const InitialObject& pod) {
  if (pod.key.kind != "Pod" || pod.key.ns.empty()) return {};
  return {accountOf(pod),
          {pod.key.store, "PriorityClass", "", pod.manifest.at("spec.priorityClassName").asString()},
          {pod.key.store, "RuntimeClass", "", pod.manifest.at("spec.runtimeClassName").asString()}};
}

/// A pod that was read from a cluster had its account there, and `kubectl get all` leaves accounts out.
void addAccounts(const std::vector<InitialObject>& readPods, std::vector<InitialObject>& objects) {
  std::set<Key> present;
  for (const InitialObject& object : objects) present.insert(object.key);
  for (const InitialObject& pod : readPods) {
    const Key key = accountOf(pod);
    if (key.ns.empty() || key.name.empty() || !present.insert(key).second) continue;
    objects.push_back({key, Object(key.kind, key.ns, key.name).set("apiVersion", "v1"), pod.where});
  }
}

/// Puts namespaces first, owners before what they own and a pod after what it needs, and otherwise keeps the order.
class CreationOrder {
 public:
  CreationOrder(std::vector<InitialObject> objects, const std::vector<api::Store>& stores)
      : objects_(std::move(objects)), stores_(stores), states_(objects_.size(), State::Waiting) {
    std::ranges::stable_partition(objects_, [](const InitialObject& object) { return object.key.kind == "Namespace"; });
    for (std::size_t i = 0; i < objects_.size(); ++i) {
      const auto [first, fresh] = indexes_.emplace(objects_[i].key, i);
      if (fresh) continue;
      throw InputError(objects_[i].where, fmt::format("duplicate object {}; the first is at {}",
                                                      referenceTo(first->first), objects_[first->second].where.text()));
    }
  }

  std::vector<InitialObject> take() {
    for (std::size_t i = 0; i < objects_.size(); ++i) place(i, 0);
    return std::move(ordered_);
  }

 private:
  enum class State : std::uint8_t { Waiting, Placing, Placed };

  void place(std::size_t index, int depth) {
    constexpr int longestChain = 1000;
    if (states_[index] == State::Placed) return;
    InitialObject& object = objects_[index];
    if (states_[index] == State::Placing || depth > longestChain) {
      throw InputError(object.where, fmt::format("the owners of {} form a circle, or a chain of more than {}",
                                                 referenceTo(object.key), longestChain));
    }
    states_[index] = State::Placing;
    for (std::size_t i = 0; i < object.manifest.metadata()["ownerReferences"].items().size(); ++i) {
      Json& reference = object.manifest.editAt("metadata.ownerReferences").edit(i);
      const Key owner = findOwner(stores_, object.key, reference, object.where);
      const auto found = indexes_.find(owner);
      if (found == indexes_.end()) {
        throw InputError(object.where,
                         fmt::format("the owner {} of {} is not among the objects: add it, or remove the reference",
                                     referenceTo(owner), referenceTo(object.key)));
      }
      if (reference["apiVersion"].isNull()) reference.set("apiVersion", kindOf(stores_, owner).apiVersion());
      place(found->second, depth + 1);
    }
    for (const Key& need : needsOf(object)) {
      const auto found = indexes_.find(need);
      if (found != indexes_.end() && states_[found->second] == State::Waiting) place(found->second, depth + 1);
    }
    states_[index] = State::Placed;
    ordered_.push_back(object);
  }

  std::vector<InitialObject> objects_;
  const std::vector<api::Store>& stores_;
  std::vector<State> states_;
  std::map<Key, std::size_t> indexes_;
  std::vector<InitialObject> ordered_;
};

}  // namespace

void addNamespaces(const std::vector<Key>& keys, Scenario& scenario) {
  std::set<Key> missing;
  for (const Key& key : keys) {
    if (!key.ns.empty()) missing.insert({key.store, "Namespace", "", key.ns});
  }
  for (const Key& key : keys) missing.erase(key);
  for (const InitialObject& object : scenario.objects) missing.erase(object.key);
  std::vector<InitialObject> added;
  added.reserve(missing.size());
  for (const Key& key : missing) {
    added.push_back({key, Object(key.kind, "", key.name).set("apiVersion", "v1"), scenario.where});
  }
  scenario.objects.insert(scenario.objects.begin(), added.begin(), added.end());
}

void readObjects(const Node& file, ClusterKinds& kinds, Scenario& scenario) {
  const std::vector<Manifest> manifests = collect(file);
  defineKinds(manifests, kinds);
  scenario.stores = {{api::mainStore, kinds.catalog}};
  for (const Node& store : file["stores"].children) scenario.stores.push_back(readStore(store, kinds.catalog));

  std::vector<InitialObject> objects;
  std::vector<InitialObject> readPods;
  std::vector<Key> keys;
  for (const Manifest& manifest : manifests) {
    if (isDefinition(manifest)) continue;
    keys.push_back(objects.emplace_back(readObject(manifest, scenario.stores)).key);
    if (keys.back().kind == "Pod" && manifest.node["metadata"]["uid"]) readPods.push_back(objects.back());
  }
  addAccounts(readPods, objects);
  scenario.objects = CreationOrder(std::move(objects), scenario.stores).take();
  for (const api::Store& store : scenario.stores) {
    if (store.catalog.isCluster()) keys.push_back({.store = store.name, .ns = "default"});
  }
  addNamespaces(keys, scenario);
}

}  // namespace settle::load
