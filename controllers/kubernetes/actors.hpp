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
  /// Single parts of that, from detailNames().
  std::set<std::string> details;
  /// The cluster has Nodes, so the loss of the last one does not bring in the imaginary node.
  bool hasNodes = false;
  /// For a run against the clock: in full detail, actors make their own choices, batch their work, and wait out delays.
  bool live = false;
};

std::vector<std::string> actorNames();
/// Those of them that stand for nodes and their disks, which a control plane alone does not have.
std::vector<std::string> nodeActorNames();
std::vector<std::string> detailNames();

/// The built-in controllers, scheduler and kubelets of one cluster.
std::vector<Actor> actors(const std::string& store, const Settings& settings);

}  // namespace settle::kubernetes
