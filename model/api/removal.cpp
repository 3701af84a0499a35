// Delete. Follows Store.Delete in
// https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/registry/generic/registry/store.go
// and https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/registry/rest/delete.go
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "model/api/kinds/table.hpp"
#include "model/api/refusal.hpp"
#include "model/api/typed.hpp"
#include "model/api/verbs.hpp"

namespace settle::api {
namespace {

constexpr std::string_view orphan = "orphan";
constexpr std::string_view foreground = "foregroundDeletion";

/// The finalizer that asks the garbage collector for the wanted propagation; none for the background.
std::string_view propagationFinalizer(const Strategy& strategy, const Object& object, const Json& options) {
  if (strategy.ignoresPropagation) return {};
  if (const Json& legacy = options["orphanDependents"]; !legacy.isNull()) return legacy.asBool() ? orphan : "";
  if (const std::string& policy = options["propagationPolicy"].asString(); !policy.empty()) {
    return policy == "Orphan" ? orphan : policy == "Foreground" ? foreground : "";
  }
  if (object.hasFinalizer(foreground)) return foreground;
  return object.hasFinalizer(orphan) || strategy.orphansByDefault ? orphan : "";
}

void setPropagation(const Strategy& strategy, Object& object, const Json& options) {
  const std::string_view wanted = propagationFinalizer(strategy, object, options);
  for (const std::string_view finalizer : {orphan, foreground}) {
    if (finalizer != wanted) object.removeFinalizer(finalizer);
  }
  if (!wanted.empty()) object.addFinalizer(wanted);
  if (object.metadata()["finalizers"].empty()) object.eraseAt("metadata.finalizers");
}

void markDeleted(const Context& context, Object& object, std::int64_t graceSeconds) {
  if (!object.terminating() && object.generation() > 0) {
    object.setAt("metadata.generation", context.storage.nextGeneration(context.key, object.generation()));
  }
  const Json& earlier = object.metadata()["deletionGracePeriodSeconds"];
  if (!object.terminating() || earlier.asInt() > graceSeconds) {
    object.setAt("metadata.deletionTimestamp", context.storage.timestamp(context.kind.id, graceSeconds));
  }
  object.setAt("metadata.deletionGracePeriodSeconds", graceSeconds);
}

/// The pod's grace period after this request; nothing if it is already terminating and the request does not hurry it.
/// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/registry/core/pod/strategy.go (CheckGracefulDelete)
std::optional<std::int64_t> gracePeriodOf(const Object& pod, const Json& options) {
  const Json& asked = options["gracePeriodSeconds"];
  std::int64_t seconds = asked.asInt(pod.at("spec.terminationGracePeriodSeconds").asInt());
  if (seconds < 0) seconds = 1;
  if (pod.terminating()) {
    const std::int64_t running = pod.metadata()["deletionGracePeriodSeconds"].asInt();
    return !asked.isNull() && seconds < running ? std::optional(seconds) : std::nullopt;
  }
  const Json& phase = pod.at("status.phase");
  return pod.at("spec.nodeName").isNull() || phase == "Failed" || phase == "Succeeded" ? 0 : seconds;
}

Response stillThere(const Object& object, const Json& options) {
  return {options["orphanDependents"] == false ? 202 : 200, object};
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/registry/core/namespace/storage/storage.go
Response beginNamespaceDeletion(const Context& context, const Object& old, const Json& options) {
  Object ns = old;
  if (!ns.terminating()) {
    ns.setAt("metadata.deletionTimestamp", context.now()).setAt("status.phase", "Terminating");
    const bool waits = options["orphanDependents"] == false;
    setPropagation(context.strategy(), ns, waits ? Json::object({{"propagationPolicy", "Foreground"}}) : options);
  }
  return stillThere(context.write(ns, old), options);
}

/// Kubernetes deletes a definition's objects in the background, and keeps the definition until they are gone.
void removeInstances(const Context& context, const Object& definition) {
  const Kind* kind = context.catalog.findResource(definition.at("spec.group").asString(),
                                                  definition.at("spec.names.plural").asString());
  if (kind == nullptr || !kind->custom) return;
  const std::vector<Object> instances = context.storage.list(kind->id, "");
  for (const Object& instance : instances) {
    if (instance.metadata()["finalizers"].empty()) continue;
    throw unmodelled(fmt::format("deleting a CRD while its object \"{}\" has finalizers", instance.name()));
  }
  if (context.request.dryRun) return;
  for (const Object& instance : instances) {
    context.storage.erase({context.key.store, kind->id, instance.ns(), instance.name()}, instance);
  }
}

}  // namespace

void validateDeleteOptions(const Json& options) {
  if (options.isNull()) return;
  const Schema& schema = builtInType("DeleteOptions");
  const Json decoded = decodeTyped(schema, options, nullptr);
  const Json none;
  Json causes;
  validateTyped(Place(causes, schema, decoded, none));
  refuseIfInvalid("meta.k8s.io", "DeleteOptions", "", causes);
}

void checkPreconditions(const Context& context, const Json& wanted, const Object& object) {
  for (const char* field : {"uid", "resourceVersion"}) {
    const std::string& actual = object.metadata()[field].asString();
    if (wanted[field].isNull() || wanted[field].asString() == actual) continue;
    throw conflict(context.kind, context.key.name,
                   fmt::format("Precondition failed: the {} is \"{}\", not {}", field, actual, wanted[field].dump()));
  }
}

Response remove(const Context& context, const Object& object, const Json& options) {
  if (context.is("Namespace") && isPermanentNamespace(object.name())) {
    throw forbidden(context.kind, object.name(), "this namespace may not be deleted");
  }
  Object none;
  if (auto refusal = context.storage.mutate(context.request, none, object)) throw Refusal(*refusal);
  checkPreconditions(context, options["preconditions"], object);
  if (auto refusal = context.storage.validate(context.request, {}, object)) throw Refusal(*refusal);
  return removeAdmitted(context, object, options);
}

Response removeAdmitted(const Context& context, const Object& object, const Json& options) {
  if (context.is("Namespace") && (!object.terminating() || !object.at("spec.finalizers").empty())) {
    return beginNamespaceDeletion(context, object, options);
  }

  const bool graceful = context.is("Pod") && object.metadata()["deletionGracePeriodSeconds"] != 0;
  const std::optional<std::int64_t> grace = graceful ? gracePeriodOf(object, options) : 0;
  if (!grace) return stillThere(object, options);
  Object marked = object;
  setPropagation(context.strategy(), marked, options);
  const bool stays = *grace > 0 || !marked.metadata()["finalizers"].empty();
  if (stays || graceful) markDeleted(context, marked, *grace);
  if (stays) return stillThere(context.write(marked, object), options);

  // Kubernetes loses track of the version where the delete itself drops the last finalizer.
  if (!graceful && marked != object && !options.at("preconditions.resourceVersion").isNull()) {
    throw conflict(context.kind, object.name(), "Precondition failed: the delete changes the object's finalizers");
  }
  if (context.is("CustomResourceDefinition")) removeInstances(context, object);
  // Watches see a pod turn Terminating, even if it goes at once.
  const Object last = context.erase(graceful ? context.write(marked, object) : object);
  if (context.strategy().returnsDeleted) return {200, last};
  return success(200, detailsOf(context.kind, object.name()).set("uid", object.uid()));
}

}  // namespace settle::api
