// The ZooKeeper controller of anvil-verifier/anvil, before and after its pull requests 217 and 282. Anvil's
// controllers have no cache, watch only their custom resource, and come back a minute after each pass.
#include <chrono>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::zookeeper {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view parentPath = "/zookeeper-operator";

struct Options {
  bool allowExistingParent = false;
  bool checkZnodeError = false;
  bool checkZnodeVersion = false;
  bool fenceStatefulSet = false;
  bool keepImmutableFields = false;
};

void createServicesAndConfig(Client& client, const Object& zk) {
  const auto create = [](Client& inner, const Object& child) { inner.create(child); };
  Object headless = serviceOf(zk, zk.name() + "-headless", zk.name(), 2888);
  headless.setAt("spec.clusterIP", "None");
  client.phase(create, headless);
  client.phase(create, serviceOf(zk, zk.name() + "-client", zk.name(), 2181));
  client.phase(create, serviceOf(zk, zk.name() + "-admin-server", zk.name(), 8080));
  client.phase(create, childOf(zk, "ConfigMap", zk.name() + "-configmap"));
}

Object desiredStatefulSet(const Object& zk, const Options& options) {
  Object set = statefulSetOf(zk, zk.name(), zk.at("spec.replicas").asInt(), "data");
  const auto decorate = [&](Json& metadata) {
    for (const char* field : {"labels", "annotations"}) {
      for (const auto& [key, value] : zk["spec"][field].members()) metadata.edit(field).set(key, value);
    }
  };
  decorate(set.edit("metadata"));
  decorate(set.editAt("spec.template.metadata"));
  if (options.keepImmutableFields) return set;
  const Json labels = set.at("spec.template.metadata.labels");
  set.setAt("spec.selector.matchLabels", labels);
  decorate(set.editAt("spec.volumeClaimTemplates.0.metadata"));
  return set;
}

Error updateStatefulSet(Client& client, Object found, const Object& desired, const Options& options) {
  if (!options.keepImmutableFields) return client.update(Object(found.set("spec", desired["spec"])));
  for (const char* field : {"spec.replicas", "spec.template", "metadata.labels"}) found.setAt(field, desired.at(field));
  for (const auto& [key, value] : desired.at("metadata.annotations").members()) {
    found.setAnnotation(key, value.asString());
  }
  return client.update(std::as_const(found));
}

/// Tells the servers the size of the ensemble. One that is shut down leaves the membership if its id is above that.
Error syncZnode(Client& client, const Object& zk, const Options& options) {
  Object znode("Znode", "", std::string(parentPath) + "/" + zk.name());
  znode.set("data", "CLUSTER_SIZE=" + std::to_string(zk.at("spec.replicas").asInt()));
  const auto [found, existsErr] = client.get("Znode", nameOf(znode));
  if (ignoreNotFound(existsErr)) return existsErr;
  if (found) {
    Json change = Json::object({{"data", znode["data"]}});
    if (options.checkZnodeVersion) change.setAt("metadata.resourceVersion", found.resourceVersion());
    return client.patch(std::as_const(znode), change);
  }
  Error parentErr = client.create(Object("Znode", "", parentPath));
  if (options.allowExistingParent ? ignoreAlreadyExists(parentErr) : parentErr) return parentErr;
  return client.create(std::as_const(znode));
}

/// Gives the StatefulSet a new version whenever another size is wanted, so that an update which is still on its way
/// from before a crash is refused.
Error fence(Client& client, Object& set, const Object& zk) {
  const std::string size = std::to_string(zk.at("spec.replicas").asInt());
  if (set.annotation("anvil.dev/next-size") == size) return {};
  return client.update(set.setAnnotation("anvil.dev/next-size", size));
}

/// The original: of all its writes, only the last decides how the pass ends.
Error syncUnchecked(Client& client, const Object& zk, const Options& options) {
  const auto writeStatefulSet = [](Client& inner, const Object& cr, const Options& with) {
    const auto [found, err] = inner.live().get("StatefulSet", nameOf(cr));
    if (err.isNotFound()) inner.create(desiredStatefulSet(cr, with));
    if (err) return ignoreNotFound(err);
    inner.phase(syncZnode, cr, with);
    updateStatefulSet(inner, found, desiredStatefulSet(cr, with), with);
    return Error();
  };
  if (Error err = client.phase(writeStatefulSet, zk, options)) return err;
  return syncZnode(client, zk, options);
}

Error syncChecked(Client& client, const Object& zk, const Options& options) {
  const Object desired = desiredStatefulSet(zk, options);
  auto [found, getErr] = client.live().get("StatefulSet", nameOf(zk));
  if (getErr.isNotFound()) return client.create(desired);
  if (getErr) return getErr;
  if (Error err = options.fenceStatefulSet ? fence(client, found, zk) : Error()) return err;
  if (Error err = client.phase(syncZnode, zk, options)) return err;
  return updateStatefulSet(client, found, desired, options);
}

Result reconcile(Client& client, const ObjectName& key, const Options& options) {
  const auto [zk, getErr] = client.live().get("ZookeeperCluster", key);
  if (getErr) return ignoreNotFound(getErr);
  createServicesAndConfig(client, zk);
  if (Error err = (options.checkZnodeError ? syncChecked : syncUnchecked)(client, zk, options)) return err;
  return requeueAfter(1min);
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add(
      {"zookeeper",
       "Anvil's ZooKeeper controller: keeps a StatefulSet, and the ensemble's size in a znode",
       {{"allowExistingParent", false, "Go on to the child znode if its parent exists already"},
        {"checkZnodeError", false, "Update the StatefulSet only after the znode has been written"},
        {"checkZnodeVersion", false, "Write the znode only if it has the version that was just read"},
        {"fenceStatefulSet", false, "With checkZnodeError: note a new size on the StatefulSet before the znode"},
        {"keepImmutableFields", false, "Keep labels and annotations out of the selector and the claim templates"}},
       [](const Json& with) {
         const Options options{with["allowExistingParent"].asBool(), with["checkZnodeError"].asBool(),
                               with["checkZnodeVersion"].asBool(), with["fenceStatefulSet"].asBool(),
                               with["keepImmutableFields"].asBool()};
         return Builder("zookeeper").forKind("ZookeeperCluster").complete(reconcile, options);
       }});
}

}  // namespace settle::zookeeper
