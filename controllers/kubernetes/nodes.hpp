#pragma once

#include <string_view>

#include "controllers/kubernetes/cluster.hpp"

namespace settle::kubernetes {

/// Where pods run in a cluster without Nodes. It is always up, and meets every constraint.
inline constexpr std::string_view imaginaryNode = "imaginary-node";
inline constexpr std::string_view hostnameLabel = "kubernetes.io/hostname";

/// The Node objects, each with the hostname label that its kubelet would give it.
Objects realNodes(Cluster& cluster);
/// Whether the cluster does without Nodes. Every node name then means an imaginary node.
bool isNodeless(Cluster& cluster);
/// Null if that node does not exist.
Object nodeNamed(Cluster& cluster, std::string_view name);

inline bool isImaginary(const Object& node) { return node["imaginary"].asBool(); }
/// A Node without a Ready condition is up.
inline bool isDown(const Object& node) { return !node.condition("Ready").isNull() && !node.conditionIsTrue("Ready"); }

/// Whether the node meets a NodeSelector. Every node meets null.
bool nodeMatches(const Object& node, const Json& selector);
/// The pod's toleration of the taint, or null.
Json tolerationOf(const Object& pod, const Json& taint);

}  // namespace settle::kubernetes
