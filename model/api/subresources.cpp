#include <fmt/core.h>

#include "model/api/field_set.hpp"
#include "model/api/kinds/table.hpp"
#include "model/api/refusal.hpp"
#include "model/api/typed.hpp"
#include "model/api/verbs.hpp"
#include "model/objects/selector.hpp"

namespace settle::api {
namespace {

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/registry/apps/statefulset/storage/storage.go
// https://github.com/kubernetes/apiextensions-apiserver/blob/v0.34.3/pkg/registry/customresource/etcd.go
Object scaleOf(const Context& context, const Scaling& scaling, const Object& parent) {
  Object result = Json::object({{"apiVersion", "autoscaling/v1"}, {"kind", "Scale"}, {"spec", Json::object()}});
  for (const char* field : {"name", "namespace", "uid", "resourceVersion", "creationTimestamp"}) {
    copyField(result.edit("metadata"), parent.metadata(), field);
  }
  if (const std::int64_t wanted = parent.at(scaling.wanted).asInt(); wanted != 0) result.setAt("spec.replicas", wanted);
  result.setAt("status.replicas", parent.at(scaling.observed).asInt());
  if (scaling.selector.empty()) return result;
  const Json& selector = parent.at(scaling.selector);
  const std::string text = context.kind.custom ? selector.asString() : Selector::fromJson(selector).text();
  if (!text.empty()) result.setAt("status.selector", text);
  return result;
}

/// The managers that own the field `from`, as owners of just the field `to` of another version.
/// https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/util/managedfields/scalehandler.go
std::vector<Json> ownersOf(const Object& object, const std::string& from, const std::string& to,
                           const std::string& apiVersion) {
  std::vector<Json> owners;
  for (Json& entry : distinctManagers(object.metadata()["managedFields"])) {
    if (intersection(entry["fieldsV1"], fieldAt(from)).isNull()) continue;
    owners.push_back(entry.set("fieldsV1", fieldAt(to)).set("apiVersion", apiVersion));
  }
  return owners;
}

// An updater's entry on the Scale has another apiVersion than its own, so it comes back as a second entry, without a
// time, which the next write drops.
Json managersOfParent(const Context& context, const std::string& path, const Object& parent, const Object& scaled) {
  std::vector<Json> gained = ownersOf(scaled, "spec.replicas", path, context.version.apiVersion);
  std::vector<Json> kept;
  for (Json& entry : distinctManagers(parent.metadata()["managedFields"])) {
    const auto stays = [&](const Json& owner) { return owner["operation"] == "Apply" && sameManager(owner, entry); };
    if (std::erase_if(gained, stays) == 0) entry.set("fieldsV1", difference(entry["fieldsV1"], fieldAt(path)));
    if (!entry["fieldsV1"].isNull()) kept.push_back(entry);
  }
  for (Json& entry : gained) entry.erase("time");
  gained.insert(gained.end(), kept.begin(), kept.end());
  return sortedManagers(std::move(gained), parent.metadata()["managedFields"]);
}

Object decodeBody(const Context& context, std::string_view type) {
  Object body = decodeTyped(builtInType(type), context.request.body, nullptr, context.request.strict);
  if (!body.name().empty() && body.name() != context.key.name) {
    throw badRequest(fmt::format(R"(the {} names "{}", and the request "{}")", type, body.name(), context.key.name));
  }
  return body;
}

/// Counts the eviction against the pod's budget. Gives the budget as it must be stored, or null if none is touched.
Object spendBudget(const Context& context, const Object& pod) {
  const Json& phase = pod.at("status.phase");
  if (phase == "Succeeded" || phase == "Failed" || phase == "Pending" || pod.terminating()) return {};
  Object budget;
  for (const Object& each : context.storage.list("PodDisruptionBudget", pod.ns())) {
    if (!Selector::fromJson(each.at("spec.selector")).matches(pod.labels())) continue;
    if (budget) throw unclassified("a pod with more than one PodDisruptionBudget cannot be evicted");
    budget = each;
  }
  if (!budget) return {};
  const Json status = budget["status"];
  const std::int64_t desired = status["desiredHealthy"].asInt();
  const bool undisturbed = desired > 0 && status["currentHealthy"].asInt() >= desired;
  const bool lenient = undisturbed || budget.at("spec.unhealthyPodEvictionPolicy") == "AlwaysAllow";
  if (!pod.conditionIsTrue("Ready") && lenient) return {};
  const bool current = status["observedGeneration"].asInt() == budget.generation();
  const std::int64_t allowed = status["disruptionsAllowed"].asInt();
  if (!current || allowed == 0) {
    const std::string why = fmt::format("the disruption budget {} {}", budget.name(),
                                        current ? "allows no disruption" : "has no status for its generation");
    throw Refusal(
        429, "TooManyRequests", "Cannot evict pod as it would violate the pod's disruption budget.",
        Json::object().set("causes", Json::array({Json::object({{"reason", "DisruptionBudget"}, {"message", why}})})));
  }
  const std::string now = context.storage.timestamp("PodDisruptionBudget", 0);
  budget.setAt("status.disruptionsAllowed", allowed - 1).editAt("status.disruptedPods").set(pod.name(), now);
  if (allowed == 1) {
    setCondition(budget,
                 Json::object({{"type", "DisruptionAllowed"},
                               {"status", "False"},
                               {"reason", "InsufficientPods"},
                               {"message", ""},
                               {"observedGeneration", budget.generation()}}),
                 now);
  }
  return budget;
}

}  // namespace

Response scale(const Context& context) {
  const Request& request = context.request;
  const Scaling scaling = context.version.scaling.value_or(Scaling{});
  const Subject subject{"autoscaling/v1", "Scale", builtInType("Scale")};
  if (request.writes()) validateWriteOptions(context);
  const Object parent = context.existing();
  Object live = scaleOf(context, scaling, parent);
  const bool unset = parent.at(scaling.wanted).isNull();
  const std::string missing = fmt::format("the object has no {} to scale", scaling.wanted);
  if (request.verb == Verb::Get) return unset ? Response::failure(500, "InternalError", missing) : Response{200, live};

  constexpr std::int64_t noReplicas = std::numeric_limits<std::int32_t>::min();
  if (unset) live.setAt("spec.replicas", noReplicas);
  const Json owners = Json::arrayOf(ownersOf(parent, scaling.wanted, "spec.replicas", subject.apiVersion));
  if (!owners.empty()) live.setAt("metadata.managedFields", owners);
  const bool fragile = context.kind.custom && request.verb == Verb::Patch && request.patchType == PatchType::Apply;
  constexpr std::string_view defect = "Kubernetes 1.34 cannot apply a change to the scale subresource of a custom kind";
  if (fragile && owners.empty()) throw unclassified(defect);
  Object scaled =
      request.verb == Verb::Patch ? patchedObject(context, subject, live) : sentObject(context, subject, live);
  if (request.verb == Verb::Update) recordUpdate(context, subject, request.body, scaled, live);
  if (fragile && request.body.at("spec.replicas") != live.at("spec.replicas")) throw unclassified(defect);
  const std::int64_t replicas = scaled.at("spec.replicas").asInt();
  if (unset && replicas == noReplicas) throw badRequest(missing);
  if (!context.kind.custom) {
    Json causes;
    Place(causes, subject.schema, scaled, live)["spec.replicas"].invalidIf(replicas < 0, "must not be negative");
    refuseIfInvalid("autoscaling", "Scale", parent.name(), causes);
  }
  checkPreconditions(context, Json::object({{"uid", scaled.metadata()["uid"]}}), parent);

  Object object = parent;
  object.setAt(scaling.wanted, replicas);
  if (!scaled.resourceVersion().empty()) copyField(object, scaled, "metadata.resourceVersion");
  const Json managers = managersOfParent(context, scaling.wanted, parent, scaled);
  managers.empty() ? object.eraseAt("metadata.managedFields") : object.setAt("metadata.managedFields", managers);
  return {200, scaleOf(context, scaling, replace(context, object, parent).body)};
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/registry/core/pod/storage/eviction.go
Response evict(const Context& context) {
  const Object eviction = context.request.body.isNull() ? Object() : decodeBody(context, "Eviction");
  const Json& options = eviction["deleteOptions"];
  validateDeleteOptions(options);
  Object pod = context.existing();
  const Object budget = spendBudget(context, pod);
  checkPreconditions(context, options["preconditions"], pod);
  if (auto refusal = context.storage.validate(context.request, eviction, {})) throw Refusal(*refusal);
  if (context.request.dryRun || !options["dryRun"].empty()) return success(201);

  const Object before = pod;
  setCondition(pod,
               Json::object({{"type", "DisruptionTarget"},
                             {"status", "True"},
                             {"reason", "EvictionByEvictionAPI"},
                             {"message", "Eviction API: evicting"},
                             {"lastProbeTime", nullptr}}),
               context.now());
  if (budget) context.storage.put({context.key.store, "PodDisruptionBudget", budget.ns(), budget.name()}, budget);
  removeAdmitted(context, context.write(pod, before), options);
  return success(201);
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/registry/core/pod/storage/storage.go (BindingREST)
Response bind(const Context& context) {
  const Object binding = decodeBody(context, "Binding");
  const Json& target = binding["target"];
  if (target["name"].isNull() || (!target["kind"].isNull() && target["kind"] != "Node")) {
    throw unclassified("the target of a Binding must be a Node with a name");
  }
  const Object old = context.existing();
  checkPreconditions(context, binding.metadata(), old);
  const auto refuseIf = [&](bool condition, std::string_view why) {
    if (condition) throw conflict(context.kind, old.name(), why);
  };
  refuseIf(old.terminating(), "the pod is being deleted");
  refuseIf(!old.at("spec.nodeName").isNull(), "the pod is already assigned to a node");
  refuseIf(!old.at("spec.schedulingGates").empty(), "the pod has scheduling gates");
  Object pod = old;
  pod.setAt("spec.nodeName", target["name"]);
  for (const auto& [key, value] : binding.metadata()["annotations"].members()) pod.setAnnotation(key, value.asString());
  setCondition(pod, Json::object({{"type", "PodScheduled"}, {"status", "True"}, {"lastProbeTime", nullptr}}),
               context.now());
  static_cast<void>(context.write(pod, old));
  return success(201);
}

}  // namespace settle::api
