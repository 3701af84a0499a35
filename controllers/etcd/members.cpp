// How coreos/etcd-operator grows a cluster. It polls, and has no cache of pods.
#include <algorithm>
#include <chrono>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::etcd {
namespace {

using namespace std::chrono_literals;

using Names = std::vector<std::string>;

/// The names of the pods, or none while one is Pending.
Answer<std::optional<Names>> runningPods(Client& client, const Object& cluster) {
  const auto [pods, err] = client.live().list("Pod", cluster.ns(), "app=" + cluster.name());
  Names names;
  for (const Object& pod : pods) {
    if (pod.at("status.phase") == "Pending") return {};
    names.push_back(pod.name());
  }
  return {names, err};
}

Answer<Json> knownMembers(Client& client) {
  if (Json known = client.recall("members"); !known.isNull()) return {known};
  const auto [members, err] = client.list("Member");
  Json known;
  for (const Object& member : members) known.set(member.name(), member["started"].asBool());
  return {known, err};
}

/// `members` says of each member whether it is known to have started.
Error resize(Client& client, const Object& cluster, const Names& pods, Json& members, bool resumeAdd) {
  for (const auto& [name, started] : members.members()) {
    if (std::ranges::count(pods, name) > 0) continue;
    if (resumeAdd && !started.asBool()) return client.create(podOf(cluster, name));
    if (pods.size() <= members.size() / 2) return Error("lost quorum");
    const Object dead("Member", "", name);
    members.erase(dead.name());
    return client.remove(dead);
  }
  if (std::ssize(pods) >= cluster.at("spec.size").asInt()) return {};
  const std::string name = cluster.name() + "-" + std::to_string(members.size());
  if (Error err = client.create(Object("Member", "", name))) return err;
  members.set(name, false);
  return client.create(podOf(cluster, name));
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [cluster, clusterErr] = client.get("EtcdCluster", key);
  if (clusterErr) return ignoreNotFound(clusterErr);
  const auto [pods, podsErr] = client.phase(runningPods, cluster);
  if (podsErr) return podsErr;
  if (!pods) return requeueAfter(8s);
  auto [members, err] = client.phase(knownMembers);
  if (!err) err = resize(client, cluster, *pods, members, with["resumeAdd"].asBool());
  client.remember("members", err ? Json() : members);
  return err ? Result(err) : requeueAfter(8s);
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"etcd",
                "coreos/etcd-operator: adds a member to etcd, then starts its pod",
                {{"resumeAdd", false, "Start a pod for a member that was added and never started"}},
                [](const Json& with) { return Builder("etcd").forKind("EtcdCluster").complete(reconcile, with); }});
}

}  // namespace settle::etcd
