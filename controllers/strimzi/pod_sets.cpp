// The StrimziPodSet controller of strimzi/strimzi-kafka-operator.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::strimzi {
namespace {

Error keepPod(Client& client, const Object& set, const std::string& name, bool confirmOwner) {
  auto [pod, err] = client.get("Pod", {set.ns(), name});
  if (pod.controlledBy(set)) return {};
  if (confirmOwner) {
    const auto [actual, liveErr] = client.live().get("StrimziPodSet", nameOf(set));
    if (liveErr || actual.uid() != set.uid() || actual.terminating()) return ignoreNotFound(liveErr);
  }
  if (err) return client.create(podOf(set, name));
  return pod.setController(set) ? client.update(std::as_const(pod)) : Error("another object controls the pod");
}

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [set, err] = client.get("StrimziPodSet", key);
  if (err) return ignoreNotFound(err);
  if (set.terminating() && with["skipTerminating"].asBool()) return {};
  for (const Json& name : set.at("spec.pods").items()) {
    if (Error failure = client.phase(keepPod, set, name.asString(), with["confirmOwner"].asBool())) return failure;
  }
  return {};
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add(
      {"strimzi",
       "strimzi/strimzi-kafka-operator: creates the pods of a StrimziPodSet, and adopts those it does not own",
       {{"skipTerminating", false, "Leave a terminating set alone"},
        {"confirmOwner", false, "Read the set live, after the pod and before adopting it"}},
       [](const Json& with) {
         return Builder("strimzi").forKind("StrimziPodSet").watches("Pod", byLabel("app")).complete(reconcile, with);
       }});
}

}  // namespace settle::strimzi
