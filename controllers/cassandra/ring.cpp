#include "controllers/cassandra/ring.hpp"

namespace settle::cassandra {
namespace {

Key nodeKey(const api::View& view, const std::string& name) {
  return api::resolve(view.stores(), api::mainStore, {.kind = "CassandraNode", .name = name});
}

std::vector<Work> plan(api::View& view) {
  std::vector<Work> all;
  for (const Object& pod : view.list(api::mainStore, "Pod", nullptr)) {
    if (pod.at("status.phase") != "Running") continue;
    const Key key = nodeKey(view, pod.name());
    Object node = view.get(key);
    const api::Verb verb = node ? api::Verb::Update : api::Verb::Create;
    if (node.at("spec.pod") != pod.uid()) {
      // The mode is on the disk: a node that starts on a decommissioned one stays decommissioned.
      const Object claim = view.get({api::mainStore, "PersistentVolumeClaim", pod.ns(), "data-" + pod.name()});
      if (node.at("spec.disk") != claim.uid()) node.setAt("status.mode", "NORMAL");
      node.setAt("metadata.name", pod.name()).setAt("spec.pod", pod.uid()).setAt("spec.disk", claim.uid());
      all.push_back({"the node starts", {.verb = verb, .key = key, .body = node}});
    } else if (node.at("status.mode") == "LEAVING") {
      node.setAt("status.mode", "DECOMMISSIONED");
      all.push_back({"the node has left", {.verb = verb, .key = key, .body = node}});
    }
  }
  return all;
}

}  // namespace

std::vector<Actor> ring() { return {{.name = "ring", .plan = plan, .where = {__FILE__, __LINE__}}}; }

}  // namespace settle::cassandra
