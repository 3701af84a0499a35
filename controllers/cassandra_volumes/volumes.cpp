// How instaclustr/cassandra-operator deletes the claims of the pods that it scales away.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::cassandra_volumes {
namespace {

constexpr std::string_view finalizer = "cassandraoperator.instaclustr.com/claim";

Error deleteClaim(Client& client, const Object& pod, const Json& with) {
  const auto [claim, err] = client.get("PersistentVolumeClaim", {pod.ns(), "data-" + pod.name()});
  if (err) return ignoreNotFound(err);
  if (!with["checkPodUid"].asBool()) return ignoreNotFound(client.remove(claim));
  const auto [actual, podErr] = client.live().get("Pod", nameOf(pod));
  if (podErr || actual.uid() != pod.uid()) return ignoreNotFound(podErr);
  return ignoreNotFound(client.remove(claim, {.sameUid = true}));
}

Error cleanUpPods(Client& client, const ObjectName& key, const Json& with) {
  for (const Object& pod : client.list("Pod", key.ns, "app=" + key.name).value) {
    if (!pod.terminating()) continue;
    if (Error err = client.phase(deleteClaim, pod, with)) return err;
    if (Error err = releaseFinalizer(client, pod, finalizer)) return err;
  }
  return {};
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [dc, dcErr] = client.get("CassandraDataCenter", key);
  if (dcErr) return with["releaseOnDelete"].asBool() ? client.phase(cleanUpPods, key, with) : ignoreNotFound(dcErr);
  if (Error err = client.phase(cleanUpPods, key, with)) return err;
  Object blank = statefulSetOf(dc, key.name, 0, "data");
  if (with["podFinalizer"].asBool()) blank.editAt("spec.template.metadata.finalizers").push(finalizer);
  return createOrUpdate(client, blank, [nodes = dc.at("spec.nodes")](Object& set) {
    set.setAt("spec.replicas", nodes);
    return Error();
  });
}

bool isTerminating(const Event& event) { return event.object.terminating(); }

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"cassandra-volumes",
                "instaclustr/cassandra-operator: deletes the claim of each pod that it sees terminating",
                {{"podFinalizer", false, "Hold each pod with a finalizer until its claim is deleted"},
                 {"releaseOnDelete", false, "Also release the pods of a datacenter that is gone"},
                 {"checkPodUid", false, "Delete a claim only if a live read still shows that very pod"}},
                [](const Json& with) {
                  return Builder("cassandra")
                      .forKind("CassandraDataCenter")
                      .owns("StatefulSet", generationChanged)
                      .watches("Pod", byLabel("app"), isTerminating)
                      .complete(reconcile, with);
                }});
}

}  // namespace settle::cassandra_volumes
