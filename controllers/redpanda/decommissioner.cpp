// The decommissioning controller (bf91db310), which deletes claims that no pod uses, and removes brokers that are down
// for good.
#include <algorithm>

#include "controllers/redpanda/redpanda.hpp"
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"

namespace settle::redpanda {
namespace {

using namespace std::chrono_literals;

struct DecommissionerOptions {
  std::string cluster;
  bool onlyPastReplicas = false;
  bool retainVolumes = true;
};

/// The names of the data claims that no listed pod refers to.
std::vector<std::string> unusedClaims(Client& client, const Object& set, const DecommissionerOptions& options) {
  const auto claimsInUse = [](Client& inner, const Object& owner) {
    std::vector<std::string> names;
    for (const Object& pod : inner.list("Pod", owner.ns(), "app=" + owner.name()).value) {
      names.push_back(claimNameOf(pod.name()));
    }
    return names;
  };
  const std::vector<std::string> used = client.phase(claimsInUse, set);
  std::vector<std::string> unused;
  for (const Object& claim : client.list("PersistentVolumeClaim", set.ns(), "app=" + set.name()).value) {
    if (claim.terminating() || std::count(used.begin(), used.end(), claim.name()) > 0) continue;
    if (!options.onlyPastReplicas || ordinalOf(claim) >= set.at("spec.replicas").asInt())
      unused.push_back(claim.name());
  }
  return unused;
}

Error deleteClaim(Client& client, const ObjectName& name, const DecommissionerOptions& options) {
  const auto [claim, claimErr] = client.get("PersistentVolumeClaim", name);
  if (claimErr) return ignoreNotFound(claimErr);
  if (const Json& volumeName = claim.at("spec.volumeName"); options.retainVolumes && !volumeName.isNull()) {
    if (Error err = retain(client, Object("PersistentVolume", "", volumeName.asString()))) return err;
  }
  return ignoreNotFound(client.remove(claim));
}

/// Says whether work is pending.
Answer<bool> cleanUpClaims(Client& client, const Object& set, const DecommissionerOptions& options) {
  const std::vector<std::string> unused = client.phase(unusedClaims, set, options);
  const Json first = unused.empty() ? Json() : Json(unused.front());
  const std::string memo = "claim of " + set.name();
  if (!client.phase(seenBefore, memo, first)) return {!unused.empty(), {}};
  const Error err = client.phase(deleteClaim, ObjectName{set.ns(), unused.front()}, options);
  if (!err) client.remember(memo, {});
  return {true, err};
}

/// Says whether work is pending.
Answer<bool> removeLostBroker(Client& client, const Object& set) {
  auto [members, err] = brokers(client);
  if (err) return {false, err};
  std::erase_if(members, [&](const Object& member) { return !member["pod"].asString().starts_with(set.name() + "-"); });
  const std::int64_t replicas = set.at("spec.replicas").asInt();
  if (std::ssize(members) <= replicas) return {};
  const auto any = [&members = members](const auto& test) { return std::any_of(members.begin(), members.end(), test); };
  const auto lost = std::find_if(members.begin(), members.end(), [&](const Object& member) {
    const auto replacesIt = [&](const Object& other) {
      return other["pod"] == member["pod"] && other["state"] == "Active";
    };
    return member["state"] == "Down" &&
           (ordinalOf(Object("Pod", "", member["pod"].asString())) >= replicas || any(replacesIt));
  });
  const bool ripe =
      client.phase(seenBefore, "broker of " + set.name(), lost == members.end() ? Json() : Json(lost->name()));
  if (!ripe || any([](const Object& member) { return member["state"] == "Draining"; })) return {true, {}};
  return {true, decommission(client, *lost)};
}

Result reconcileBrokers(Client& client, const ObjectName& key, const DecommissionerOptions& options) {
  const Client kube = client.in(options.cluster);
  // Its status does not matter here.
  const Object set = kube.phase(
      [](Client& inner, const ObjectName& name) -> Object {
        const Object found = inner.get("StatefulSet", name).value;
        if (!found || found.terminating()) return {};
        return Object("StatefulSet", name.ns, name.name).setAt("spec.replicas", found.at("spec.replicas"));
      },
      key);
  if (!set) return {};
  const auto [claimsPending, claimErr] = kube.phase(cleanUpClaims, set, options);
  if (claimErr) return claimErr;
  const auto [brokersPending, brokerErr] = client.phase(removeLostBroker, set);
  if (brokerErr) return brokerErr;
  return requeueAfter(claimsPending || brokersPending ? requeueTimeout : 1min);
}

}  // namespace

OperatorType decommissioner() {
  return {"redpanda-decommissioner",
          "redpanda-operator's decommissioning controller: deletes unused claims, and removes brokers that are lost",
          {{"cluster", "main", "The cluster that it looks after"},
           {"onlyPastReplicas", false, "Delete only claims past the replica count, as its forerunner does"},
           {"retainVolumes", true, "Set a volume's reclaim policy to Retain before deleting its claim"}},
          [](const Json& with) {
            const DecommissionerOptions options{with["cluster"].asString(), with["onlyPastReplicas"].asBool(),
                                                with["retainVolumes"].asBool()};
            return Builder("decommissioner")
                .forKind(kindIn(options.cluster, "StatefulSet"))
                .owns(kindIn(options.cluster, "Pod"))
                .watches(kindIn(options.cluster, "PersistentVolumeClaim"), byLabel("app"))
                .complete(reconcileBrokers, options);
          }};
}

}  // namespace settle::redpanda
