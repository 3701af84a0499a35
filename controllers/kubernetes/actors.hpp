#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/api/query.hpp"
#include "model/runtime/actor.hpp"

namespace settle::kubernetes {

struct Settings {
  /// Names from actorNames().
  std::set<std::string> disabled;
  /// Each is about the pod `self`. Without them a started pod is Ready, a pod that does not restart succeeds, none
  /// fails, and every pod fits.
  std::optional<api::Query> ready;
  std::optional<api::Query> finished;
  std::optional<api::Query> failed;
  /// About `self` and `node`.
  std::optional<api::Query> fits;
  /// Make what a real control plane shows but operators seldom need, at the price of states: see docs/kubernetes.md.
  bool fullDetail = false;
};

std::vector<std::string> actorNames();

/// The built-in controllers, scheduler and kubelets of one cluster.
std::vector<Actor> actors(const std::string& store, const Settings& settings);

}  // namespace settle::kubernetes
