#pragma once

#include "controllers/kubernetes/cluster.hpp"

namespace settle::kubernetes {

/// Whether the ConfigMaps and Secrets that the pod's containers cannot start without are there, with the keys they
/// name.
bool hasItsConfiguration(Cluster& cluster, const Object& pod);

}  // namespace settle::kubernetes
