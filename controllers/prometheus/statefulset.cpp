// How prometheus-operator/prometheus-operator replaces a StatefulSet that cannot be updated.
#include "model/objects/standin.hpp"
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::prometheus {
namespace {

/// `spec.operatorVersion` stands for the version of the operator, each of which has a selector of its own.
Object wantedSet(const Object& prometheus) {
  Object set = statefulSetOf(prometheus, prometheus.name(), prometheus.at("spec.replicas").asInt());
  const Json& version = prometheus.at("spec.operatorVersion");
  set.setAt("spec.selector.matchLabels.version", version).setAt("spec.template.metadata.labels.version", version);
  return set.setAnnotation("input-hash", std::to_string(stableHash(prometheus["spec"])));
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [prometheus, err] = client.get("Prometheus", key);
  if (err) return ignoreNotFound(err);
  const Object wanted = wantedSet(prometheus);
  auto [set, setErr] = client.get("StatefulSet", key);
  if (setErr.isNotFound()) return client.create(wanted);
  if (set.terminating() && with["skipTerminating"].asBool()) return {};
  if (set.annotation("input-hash") == wanted.annotation("input-hash")) return {};
  set.setAnnotation("input-hash", wanted.annotation("input-hash")).set("spec", wanted["spec"]);
  if (Error failure = client.update(std::as_const(set)); !failure.isInvalid()) return failure;
  return client.remove(set, {.propagation = "Foreground"});
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"prometheus",
                "prometheus-operator/prometheus-operator: deletes a StatefulSet whose update is invalid",
                {{"skipTerminating", false, "Leave a terminating StatefulSet alone"}},
                [](const Json& with) {
                  return Builder("prometheus").forKind("Prometheus").owns("StatefulSet").complete(reconcile, with);
                }});
}

}  // namespace settle::prometheus
