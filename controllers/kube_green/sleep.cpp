// How kube-green/kube-green puts Deployments to sleep.
#include <chrono>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::kube_green {
namespace {

using namespace std::chrono_literals;

Error putToSleep(Client& client, const std::string& ns, bool onlyChanges) {
  for (const Object& deployment : client.list("Deployment", ns).value) {
    Object applied("Deployment", ns, deployment.name());
    if (!onlyChanges) applied.set("spec", deployment["spec"]);
    if (Error err = client.apply(applied.setAt("spec.replicas", 0), {.force = true})) return err;
  }
  return {};
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [info, err] = client.get("SleepInfo", key);
  if (err) return ignoreNotFound(err);
  if (info.at("status.operation") == "SLEEP" || !info.at("spec.suspendDeployments").asBool(true)) return {};
  if (!client.elapsed(info.at("metadata.creationTimestamp").asString(), 8h)) return requeueAfter(8h);
  if (Error failure = client.phase(putToSleep, key.ns, with["applyOnlyChanges"].asBool())) return failure;
  return client.patchStatus(info, Json().setAt("status.operation", "SLEEP"));
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"kube-green",
                "kube-green/kube-green: scales Deployments to zero with a server-side apply, on a schedule",
                {{"applyOnlyChanges", false, "Apply only the object's identity and the replicas"}},
                [](const Json& with) {
                  return Builder("kube-green").forKind("SleepInfo").readsTimesOf("SleepInfo").complete(reconcile, with);
                }});
}

}  // namespace settle::kube_green
