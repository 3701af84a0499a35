// The steps of the StretchCluster reconciler (0ab80199c) that concern brokers: the stale-disk wipe, and the
// decommission before a scale-down. Each pool's StatefulSet is taken as given. Its client for the member clusters has
// no cache.
#include <algorithm>

#include "controllers/redpanda/redpanda.hpp"
#include "model/runtime/builder.hpp"

namespace settle::redpanda {
namespace {

using namespace std::chrono_literals;

struct Options {
  bool wipeStaleDisks = false;
  bool membersFromUuidMap = false;
  bool wipeLast = false;
  bool guardWipe = false;
};

bool endsPass(const Result& result) { return result.error || result.requeueAfter; }

/// The uids of the pool's pods, by name, that have not been Ready for five minutes.
Json longUnreadyPods(Client& client, const std::string& ns, const Json& pool) {
  Json uids = Json::object();
  const auto [pods, err] = client.list("Pod", ns, "app=" + pool["name"].asString());
  for (const Object& pod : pods) {
    if (pod.conditionIsTrue("Ready") || pod.terminating()) continue;
    const Json& ready = pod.condition("Ready");
    const Json& since = ready.isNull() ? pod.at("metadata.creationTimestamp") : ready["lastTransitionTime"];
    if (client.elapsed(since.asString(), 5min)) uids.set(pod.name(), pod.uid());
  }
  return uids;
}

bool noneDown(const std::vector<Object>& members) {
  return std::none_of(members.begin(), members.end(), [](const Object& member) { return member["state"] == "Down"; });
}

bool isHealthy(Client& client) {
  const auto [members, err] = brokers(client);
  return !err && noneDown(members);
}

/// The pod's own id and uuid if a healthy cluster confirms that they are retired, else null.
Json retiredIdentity(Client& client, const Object& pod, const Options& options) {
  const auto [members, leaderErr] = options.membersFromUuidMap ? client.list("Member") : brokers(client);
  if (leaderErr || members.empty() || !noneDown(members)) return {};
  const auto [self, selfErr] = client.get("Broker", nameOf(pod));
  if (selfErr || self["pod"] != pod.uid()) return {};
  const bool current = std::any_of(members.begin(), members.end(), [&self = self](const Object& member) {
    return self["id"] == member.name() && self["uuid"] == member["uuid"];
  });
  return current ? Json() : Json::array({self["id"], self["uuid"]});
}

Result wipe(Client& client, const Object& pod, const Options& options) {
  Object claim("PersistentVolumeClaim", pod.ns(), claimNameOf(pod.name()));
  if (options.guardWipe) {
    // Read before the pod: if that turns out to be the same one still, then this is its claim.
    const auto [liveClaim, claimErr] = client.get(claim.kind(), nameOf(claim));
    if (claimErr) return {};
    claim = liveClaim;
  }
  const auto [live, liveErr] = client.get("Pod", nameOf(pod));
  if (liveErr || live.uid() != pod.uid()) return {};
  if (Error err = ignoreNotFound(client.remove(claim, {.sameUid = options.guardWipe}))) return err;
  if (Error err = client.remove(pod)) return err;
  return requeueAfter(requeueTimeout);
}

bool claimIsGoing(Client& client, const Object& pod) {
  return client.get("PersistentVolumeClaim", {pod.ns(), claimNameOf(pod.name())}).value.terminating();
}

Result wipeStaleDisk(Client& client, const std::string& ns, const Json& pool, const Options& options) {
  const Json candidates = client.phase(longUnreadyPods, ns, pool);
  for (const auto& [name, uid] : candidates.members()) {
    const Object pod = Object("Pod", ns, name).setAt("metadata.uid", uid);
    // A pod cannot start on a claim that is being deleted, and so has no identity to give, yet it holds on to the
    // claim.
    if (options.guardWipe && client.phase(claimIsGoing, pod)) {
      if (Error err = client.remove(pod, {.sameUid = true})) return err;
      return requeueAfter(requeueTimeout);
    }
    const Json identity = client.in("").phase(retiredIdentity, pod, options);
    if (identity.isNull()) continue;
    if (!client.phase(seenBefore, name, identity)) return requeueAfter(30s);
    if (!client.in("").phase(isHealthy)) continue;
    const Result result = client.phase(wipe, pod, options);
    if (!result.error) client.remember(name, {});
    return result;
  }
  return {};
}

/// Takes a pool down by one broker, which first leaves the cluster. It waits while any pod is not Ready.
Result decommissionAndScale(Client& client, const std::string& ns, const Json& pool, const Options& /*options*/) {
  auto [set, setErr] = client.get("StatefulSet", {ns, pool["name"].asString()});
  if (setErr) return setErr;
  const std::int64_t replicas = set.at("spec.replicas").asInt();
  if (replicas <= pool["replicas"].asInt()) {
    return set.at("status.readyReplicas").asInt() < replicas ? requeueAfter(requeueTimeout) : Result();
  }
  Client admin = client.in("");
  const auto [members, adminErr] = brokers(admin);
  if (adminErr) return adminErr;
  for (const Object& member : members) {
    if (member["pod"] != set.name() + "-" + std::to_string(replicas - 1)) continue;
    if (Error err = member["state"] == "Draining" ? Error() : decommission(admin, member)) return err;
    return requeueAfter(requeueTimeout);
  }
  set.setAt("spec.replicas", replicas - 1);
  if (Error err = client.update(std::as_const(set))) return err;
  return requeueAfter(requeueTimeout);
}

Result reconcile(Client& client, const ObjectName& key, const Options& options) {
  const auto [cluster, err] = client.get("StretchCluster", key);
  if (err) return ignoreNotFound(err);
  std::vector steps{decommissionAndScale};
  if (options.wipeStaleDisks) steps.insert(options.wipeLast ? steps.end() : steps.begin(), wipeStaleDisk);
  for (const auto step : steps) {
    for (const Json& pool : cluster.at("spec.pools").items()) {
      Result result = client.in(pool["cluster"].asString()).live().phase(step, key.ns, pool, options);
      if (endsPass(result)) return result;
    }
  }
  return requeueAfter(3min);
}

}  // namespace

OperatorType clusterReconciler() {
  return {"redpanda",
          "redpanda-operator's StretchCluster reconciler: decommissions brokers, and wipes the disks of retired ones",
          {{"wipeStaleDisks", false, "Delete the claim and pod of a broker whose identity is retired"},
           {"membersFromUuidMap", false, "Take the members from the uuid map, which keeps decommissioned brokers"},
           {"wipeLast", false, "Run the wipe after the decommission step"},
           {"guardWipe", false, "Delete the claim by uid, not by name, and finish a wipe that was interrupted"}},
          [](const Json& with) {
            const Options options{with["wipeStaleDisks"].asBool(), with["membersFromUuidMap"].asBool(),
                                  with["wipeLast"].asBool(), with["guardWipe"].asBool()};
            Builder builder("redpanda");
            if (options.wipeStaleDisks) builder.readsTimesOf("Pod");
            return builder.forKind("StretchCluster").complete(reconcile, options);
          }};
}

}  // namespace settle::redpanda
