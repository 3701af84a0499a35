// Two parts of Crossplane's managed resources: deleting one with its credentials, and creating one in the cloud.
#include <chrono>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::crossplane {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view managedFinalizer = "finalizer.managedresource.crossplane.io";
constexpr std::string_view inUseFinalizer = "crossplane.io/in-use";

Answer<Object> credentialsOf(Client& client, const Object& config) {
  return client.get("Secret", {config.ns(), config.at("spec.secretName").asString()});
}

Error connect(Client& client, const Object& bucket) {
  const auto [config, err] = client.get("ProviderConfig", {bucket.ns(), bucket.at("spec.providerConfig").asString()});
  return err ? err : credentialsOf(client, config).error;
}

Result reconcileBucket(Client& client, const ObjectName& key) {
  const auto [bucket, err] = client.get("Bucket", key);
  if (err) return ignoreNotFound(err);
  if (Error failure = client.phase(connect, bucket)) return failure;
  const Object external("CloudBucket", "", key.name);
  if (bucket.terminating()) {
    if (Error failure = ignoreNotFound(client.remove(external))) return failure;
    return releaseFinalizer(client, bucket, managedFinalizer);
  }
  if (Error failure = ensureFinalizer(client, bucket, managedFinalizer)) return failure;
  return createIfMissing(client, external);
}

Result reconcileConfig(Client& client, const ObjectName& key, const Json& with) {
  const auto [config, err] = client.get("ProviderConfig", key);
  if (err) return ignoreNotFound(err);
  if (config.terminating() && !client.list("Bucket", key.ns).value.empty()) return {};
  const auto hold = config.terminating() ? releaseFinalizer : ensureFinalizer;
  const Object secret = with["protectSecret"].asBool() ? credentialsOf(client, config).value : Object();
  if (Error failure = secret ? hold(client, secret, inUseFinalizer, Client::Here::current()) : Error()) return failure;
  return hold(client, config, inUseFinalizer, Client::Here::current());
}

Result reconcileInstance(Client& client, const ObjectName& key, const Json& with) {
  auto [managed, err] = client.get("Instance", key);
  if (err) return ignoreNotFound(err);
  const bool careful = with["markPending"].asBool();
  if (!managed.annotation("create-pending").empty()) return terminalError(Error("a create has no recorded outcome"));
  if (const std::string& name = managed.annotation("external-name"); !name.empty()) {
    const auto [found, lookupErr] = client.get("CloudInstance", {"", name});
    if (ignoreNotFound(lookupErr)) return lookupErr;
    if (found && (found["indexed"].asBool() || !with["eventualLookup"].asBool())) return {};
    if (careful && !client.elapsed(managed.annotation("create-succeeded"), 30s)) return requeue();
  }
  if (Error failure = careful ? client.update(managed.setAnnotation("create-pending", "true")) : Error())
    return failure;
  Object external = Object().set("kind", "CloudInstance").setAt("metadata.generateName", "i-");
  if (Error failure = client.create(external)) return failure;
  Json outcome = Json::object({{"external-name", external.name()}});
  if (careful) outcome.set("create-succeeded", client.now()).set("create-pending", nullptr);
  if (Error failure = client.patch(std::as_const(managed), Json().setAt("metadata.annotations", outcome)))
    return failure;
  return requeue();
}

std::vector<ObjectName> configOf(const Object& bucket, EventContext& /*context*/) {
  return {{bucket.ns(), bucket.at("spec.providerConfig").asString()}};
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add(
      {"crossplane-credentials",
       "crossplane/crossplane: keeps a cloud bucket, with credentials from a Secret",
       {{"protectSecret", false, "Hold the Secret with a finalizer for as long as its ProviderConfig"}},
       [](const Json& with) {
         return together(
             Builder("managed").forKind("Bucket").complete(reconcileBucket),
             Builder("config").forKind("ProviderConfig").watches("Bucket", configOf).complete(reconcileConfig, with));
       }});
  registry.add(
      {"crossplane-create",
       "crossplane/crossplane-runtime: creates a resource whose name the cloud chooses",
       {{"markPending", false, "Mark the object before a create, and distrust a failed lookup for 30s after it"},
        {"eventualLookup", false, "The provider finds a resource only once the cloud has indexed it"}},
       [](const Json& with) { return Builder("crossplane").forKind("Instance").complete(reconcileInstance, with); }});
}

}  // namespace settle::crossplane
