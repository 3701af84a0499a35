#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "model/runtime/client.hpp"
#include "model/runtime/registry.hpp"

/// The controllers of redpanda-data/redpanda-operator. Redpanda itself is an outside system with two kinds.
///
/// A Member, named by its node id, is what the cluster's leader knows of a broker: its `pod`, the `uuid` on its disk,
/// and a `state` that is Active, Down, Draining or Removed. A Broker, named after its pod, is the process: the `id` and
/// `uuid` that it read from its disk when it started.
namespace settle::redpanda {

inline constexpr std::chrono::seconds requeueTimeout{10};

inline bool isMember(const Object& member) { return member["state"] != "Removed"; }

/// The current members, as the admin API gives them.
Answer<std::vector<Object>> brokers(Client& client);
Error decommission(Client& client, const Object& member);

inline std::string claimNameOf(const std::string& pod) { return "datadir-" + pod; }
/// Keeps the disk when its claim goes.
Error retain(Client& client, const Object& volume);

/// Whether the same thing was seen under this name more than 30 seconds ago, with nothing else since. Null forgets.
bool seenBefore(Client& client, const std::string& name, const Json& observation);

/// A kind as a watch names it in that cluster.
inline std::string kindIn(const std::string& cluster, const std::string& kind) { return cluster + ":" + kind; }

OperatorType clusterReconciler();
OperatorType decommissioner();
OperatorType pvcUnbinder();

}  // namespace settle::redpanda
