// LimitRange and ResourceQuota.
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/core/validation/validation.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/plugin/pkg/admission/limitranger/admission.go
#include "model/api/kinds/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "model/api/kinds/pod.hpp"
#include "model/api/kinds/table.hpp"
#include "model/api/refusal.hpp"

namespace settle::api {
namespace {

constexpr std::string_view limitTypes = R"(
Limit { type Qualified always required; max,min,default,defaultRequest,maxLimitRequestRatio Resources; }
LimitRangeSpec { limits []Limit always unique=type; }
LimitRange { ...Object; spec LimitRangeSpec; }

QuotaScope = string BestEffort|CrossNamespacePodAffinity|NotBestEffort|NotTerminating|PriorityClass|Terminating|VolumeAttributesClass;
ScopeRequirement { scopeName QuotaScope always required; operator always required In|NotIn|Exists|DoesNotExist; values []string; }
ScopeSelector atomic { matchExpressions []ScopeRequirement; }
QuotaSpec { hard Resources; scopes []QuotaScope; scopeSelector *ScopeSelector; }
QuotaStatus { hard,used Resources; }
ResourceQuota { ...Object; spec QuotaSpec; status QuotaStatus; }
)";

/// Gives the map at `path` the members that it lacks, and returns their names.
std::vector<std::string> fillIn(Json& owner, std::string_view path, const Json& defaults) {
  std::vector<std::string> added;
  for (const auto& [name, amount] : defaults.members()) {
    if (owner.at(path).contains(name)) continue;
    owner.editAt(path).set(name, amount);
    added.push_back(name);
  }
  return added;
}

void completeLimit(Json& limit) {
  if (limit["type"] != "Container") return;
  fillIn(limit, "default", Json(limit["max"]));
  for (const char* source : {"default", "min"}) fillIn(limit, "defaultRequest", Json(limit[source]));
}

void checkLimitOrder(const Place& limit) {
  constexpr std::array ascending{"min", "defaultRequest", "default", "max"};
  for (const auto* lower = ascending.begin(); lower != ascending.end(); ++lower) {
    for (const auto& [name, amount] : limit.value()[*lower].members()) {
      for (const auto* upper = lower + 1; upper != ascending.end(); ++upper) {
        const Json& bound = limit.value()[*upper][name];
        limit[*lower].entry(name).invalidIf(!bound.isNull() && quantityOf(amount) > quantityOf(bound),
                                            fmt::format("is greater than the value in `{}`", *upper));
      }
    }
  }
  for (const auto& [name, ratio] : limit.value()["maxLimitRequestRatio"].members()) {
    const auto of = [&, resource = name](const char* bound) { return quantityOf(limit.value()[bound][resource]); };
    const bool bounded = limit.value()["max"].contains(name) && of("min").sign() > 0;
    const bool tooWide = bounded && quantityOf(ratio).approximate() > of("max").approximate() / of("min").approximate();
    limit["maxLimitRequestRatio"].entry(name).invalidIf(quantityOf(ratio) < Quantity(1) || tooWide,
                                                        "must be from 1 to max/min");
  }
}

void checkLimit(const Place& limit) {
  const Json& value = limit.value();
  const std::string& type = value["type"].asString();
  if (type.find('/') == std::string::npos) limit["type"].isOneOf({"Container", "PersistentVolumeClaim", "Pod"});
  for (const char* field : {"default", "defaultRequest"}) {
    limit[field].forbiddenIf(type == "Pod" && limit[field].present(), "may not be specified when `type` is 'Pod'");
  }
  limit["limits"].requiredIf(
      type == "PersistentVolumeClaim" && value.at("min.storage").isNull() && value.at("max.storage").isNull(),
      "a minimum or a maximum of storage");
  for (const auto& member : value.members()) {
    if (type == "Pod" || type == "Container") checkResourceNames(limit[member.first]);
  }
  checkLimitOrder(limit);
}

/// The first thing that a limit has against these requests and limits, if any. A claim's size counts as both.
std::string breachOf(const Json& limit, const Json& resources) {
  for (const std::string_view bound : {"min", "max", "maxLimitRequestRatio"}) {
    for (const auto& [name, enforced] : limit[bound].members()) {
      const Json& asked = resources["requests"][name];
      const Json& capped = resources["limits"][name];
      const Quantity request = quantityOf(asked);
      const Quantity most = quantityOf(capped);
      const Quantity edge = quantityOf(enforced);
      bool kept = false;
      if (bound == "min") {
        kept = !asked.isNull() && request >= edge && (capped.isNull() || most >= edge);
      } else if (bound == "max") {
        kept = !capped.isNull() && most <= edge && request <= edge;
      } else {
        kept =
            request.sign() > 0 && most.sign() > 0 && most.approximate() / request.approximate() <= edge.approximate();
      }
      if (kept) continue;
      return fmt::format("the {} of {} per {} is {}, but the request is {} and the limit {}", bound, name,
                         limit["type"].asString(), enforced.asString(), asked.isNull() ? "unset" : asked.asString(),
                         capped.isNull() ? "unset" : capped.asString());
    }
  }
  return {};
}

void enforceLimits(const Context& context, const Object& object, const std::function<Json(const Json&)>& subjectsOf) {
  for (const Object& range : context.storage.list("LimitRange", context.key.ns)) {
    for (const Json& limit : range.at("spec.limits").items()) {
      const Json subjects = subjectsOf(limit);
      for (const Json& resources : subjects.items()) {
        const std::string breach = breachOf(limit, resources);
        if (!breach.empty())
          throw forbidden(context.kind, object.name(), fmt::format("by the LimitRange {}, {}", range.name(), breach));
      }
    }
  }
}

/// The most that a pod uses at once: with all its containers, or with one init container and the sidecars before it.
Json peakOf(const Json& spec, const char* side) {
  std::map<std::string, Quantity> running;
  std::map<std::string, Quantity> peak;
  for (const std::string_view list : containerLists) {
    for (const Json& container : spec[list].items()) {
      for (const auto& [name, amount] : container["resources"][side].members()) {
        const Quantity total = running[name] + quantityOf(amount);
        if (list == "containers" || container["restartPolicy"] == "Always") running[name] = total;
        peak[name] = std::max(peak[name], total);
      }
    }
  }
  Json amounts;
  for (const auto& [name, amount] : peak) amounts.set(name, amount.canonical());
  return amounts;
}

void defaultResources(Object& pod, const Json& limit) {
  std::vector<std::string> notes;
  for (const auto& [list, noun] :
       {std::pair{"spec.containers", "container"}, {"spec.initContainers", "init container"}}) {
    editItems(pod, list, [&, role = noun](Json& container) {
      for (const auto& [side, source] : {std::pair{"request", "defaultRequest"}, {"limit", "default"}}) {
        const std::vector<std::string> added = fillIn(container, fmt::format("resources.{}s", side), limit[source]);
        if (added.empty()) continue;
        notes.push_back(fmt::format("{} {} for {} {}", join(added, ", "), side, role, container["name"].asString()));
      }
    });
  }
  if (!notes.empty()) pod.setAnnotation("kubernetes.io/limit-ranger", "LimitRanger plugin set: " + join(notes, "; "));
}

}  // namespace

void admitByLimitRanges(const Context& context, Object& pod) {
  for (const Object& range : context.storage.list("LimitRange", context.key.ns)) {
    for (const Json& limit : range.at("spec.limits").items()) {
      if (limit["type"] == "Container") defaultResources(pod, limit);
    }
  }
}

void limitPod(const Context& context, const Object& pod) {
  enforceLimits(context, pod, [&](const Json& limit) {
    const Json& spec = pod["spec"];
    Json subjects;
    if (limit["type"] == "Pod") {
      subjects.push(Json::object({{"requests", peakOf(spec, "requests")}, {"limits", peakOf(spec, "limits")}}));
    } else if (limit["type"] == "Container") {
      for (const char* list : containerLists) {
        for (const Json& container : spec[list].items()) subjects.push(container["resources"]);
      }
    }
    return subjects;
  });
}

void limitClaim(const Context& context, const Object& claim) {
  const Json& size = claim.at("spec.resources.requests");
  enforceLimits(context, claim, [&](const Json& limit) {
    if (limit["type"] != "PersistentVolumeClaim") return Json();
    return Json::array({Json::object({{"requests", size}, {"limits", size}})});
  });
}

Table limitTable() {
  return {limitTypes,
          {{"Limit", checkLimit, completeLimit}},
          {
              {.apiVersion = "v1",
               .kind = "LimitRange",
               .plural = "limitranges",
               .shortNames = "limits",
               .strategy = {.createsOnUpdate = true}},
              {.apiVersion = "v1",
               .kind = "ResourceQuota",
               .plural = "resourcequotas",
               .shortNames = "quota",
               .subresources = "status",
               .strategy = {.immutable = {"spec.scopes"}, .returnsDeleted = true}},
          }};
}

}  // namespace settle::api
