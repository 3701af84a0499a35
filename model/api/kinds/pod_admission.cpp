// What the server adds to a pod.
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/registry/core/pod/strategy.go
#include <fmt/core.h>

#include "model/api/kinds/limits.hpp"
#include "model/api/kinds/pod.hpp"
#include "model/api/kinds/table.hpp"
#include "model/api/refusal.hpp"

namespace settle::api {
namespace {

constexpr std::string_view tokenPrefix = "kube-api-access-";
constexpr std::string_view tokenPath = "/var/run/secrets/kubernetes.io/serviceaccount";

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/plugin/pkg/admission/serviceaccount/admission.go
void mountToken(const Context& context, Object& pod) {
  std::string name;
  for (const Json& volume : pod.at("spec.volumes").items()) {
    if (name.empty() && volume["name"].asString().starts_with(tokenPrefix)) name = volume["name"].asString();
  }
  const bool hasVolume = !name.empty();
  if (!hasVolume) {
    constexpr std::string_view letters = "bcdfghjklmnpqrstvwxz";
    name = tokenPrefix;
    std::uint64_t hash = hashOf({context.key.store, {}, pod.ns(), pod.name()}, "token");
    for (int count = 0; count < 5; ++count, hash /= letters.size()) name += letters[hash % letters.size()];
  }
  bool mounted = false;
  editContainers(pod, [&](Json& container) {
    if (hasItemWith(container["volumeMounts"], "mountPath", tokenPath)) return;
    container.edit("volumeMounts").push(Json::object({{"name", name}, {"readOnly", true}, {"mountPath", tokenPath}}));
    mounted = true;
  });
  static const Json projection = Json::parse(R"({"defaultMode": 420, "sources": [
      {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
      {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
      {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}}]})");
  if (mounted && !hasVolume) pod.editAt("spec.volumes").push(Json::object({{"name", name}, {"projected", projection}}));
}

void admitServiceAccount(const Context& context, Object& pod) {
  setDefault(pod, "spec.serviceAccountName", "default");
  const std::string name = pod.at("spec.serviceAccountName").asString();
  const Object account = context.find("ServiceAccount", pod.ns(), name);
  if (!account && name != "default") {
    throw forbidden(context.kind, pod.name(), fmt::format("serviceaccount \"{}\" not found in {}", name, pod.ns()));
  }
  if (pod.at("spec.automountServiceAccountToken").asBool(account["automountServiceAccountToken"].asBool(true))) {
    mountToken(context, pod);
  }
  if (account.contains("imagePullSecrets")) setDefault(pod, "spec.imagePullSecrets", account["imagePullSecrets"]);
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/plugin/pkg/admission/priority/admission.go
void admitPriority(const Context& context, Object& pod) {
  const std::string name = pod.at("spec.priorityClassName").asString();
  Object priority;
  if (name == "system-cluster-critical" || name == "system-node-critical") {
    priority.set("value", name == "system-node-critical" ? 2'000'001'000 : 2'000'000'000);
  } else if (!name.empty()) {
    priority = context.find("PriorityClass", "", name);
    if (!priority)
      throw forbidden(context.kind, pod.name(), fmt::format("no PriorityClass with name {} was found", name));
  } else {
    for (const Object& each : context.storage.list("PriorityClass", "")) {
      if (each["globalDefault"].asBool()) priority = each;
    }
    if (priority) pod.setAt("spec.priorityClassName", priority.name());
  }
  setDefault(priority, "value", 0);
  setDefault(priority, "preemptionPolicy", "PreemptLowerPriority");
  for (const auto& [path, field] :
       {std::pair{"spec.priority", "value"}, {"spec.preemptionPolicy", "preemptionPolicy"}}) {
    setDefault(pod, path, priority[field]);
    if (pod.at(path) == priority[field]) continue;
    throw forbidden(context.kind, pod.name(),
                    fmt::format("{} must be that of its class, {}", path, priority[field].dump()));
  }
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/plugin/pkg/admission/defaulttolerationseconds/admission.go
void admitTolerations(Object& pod) {
  for (const char* taint : {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    const auto all = pod.at("spec.tolerations").items();
    const bool tolerated = std::any_of(all.begin(), all.end(), [&](const Json& each) {
      return (each["key"].isNull() || each["key"] == taint) &&
             (each["effect"].isNull() || each["effect"] == "NoExecute");
    });
    if (tolerated) continue;
    pod.editAt("spec.tolerations")
        .push(Json::object(
            {{"key", taint}, {"operator", "Exists"}, {"effect", "NoExecute"}, {"tolerationSeconds", 300}}));
  }
}

/// Whether `wider` tolerates all that `other` does. See pkg/util/tolerations.
bool coversToleration(const Json& wider, const Json& other) {
  const bool exists = wider["operator"] == "Exists";
  const Json& seconds = wider["tolerationSeconds"];
  return (wider["key"] == other["key"] || (wider["key"].isNull() && exists)) &&
         (wider["effect"] == other["effect"] || wider["effect"].isNull()) &&
         (seconds.isNull() ||
          (other.contains("tolerationSeconds") && other["tolerationSeconds"].asInt() <= seconds.asInt())) &&
         (exists || (other["operator"] == "Equal" && other["value"] == wider["value"]));
}

Json withoutCoveredTolerations(const Json& all) {
  Json kept = Json::array();
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto covers = [&](const Json& other) { return other != all[index] && coversToleration(other, all[index]); };
    if (has(kept, all[index]) || std::ranges::any_of(kept.items(), covers)) continue;
    if (std::ranges::none_of(all.items().subspan(index + 1), covers)) kept.push(all[index]);
  }
  return kept;
}

/// Null if the pod names none.
Object runtimeClassOf(const Context& context, const Object& pod) {
  const Json& name = pod.at("spec.runtimeClassName");
  if (name.isNull()) return {};
  Object runtime = context.find("RuntimeClass", "", name.asString());
  if (!runtime) throw forbidden(context.kind, pod.name(), fmt::format("RuntimeClass {} not found", name.dump()));
  return runtime;
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/plugin/pkg/admission/runtimeclass/admission.go
void admitRuntimeClass(const Context& context, Object& pod) {
  const Object runtime = runtimeClassOf(context, pod);
  if (const Json& overhead = runtime.at("overhead.podFixed"); !overhead.isNull())
    setDefault(pod, "spec.overhead", overhead);
  if (runtime["scheduling"].isNull()) return;
  for (const auto& [key, value] : runtime.at("scheduling.nodeSelector").members()) {
    if (const Json& own = pod.at("spec.nodeSelector")[key]; !own.isNull() && own != value) {
      throw forbidden(context.kind, pod.name(),
                      fmt::format("its RuntimeClass needs another spec.nodeSelector[{}]", key));
    }
    pod.editAt("spec.nodeSelector").set(key, value);
  }
  Json tolerations = pod.at("spec.tolerations");
  for (const Json& toleration : runtime.at("scheduling.tolerations").items()) tolerations.push(toleration);
  pod.setAt("spec.tolerations", withoutCoveredTolerations(tolerations));
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/core/helper/qos/qos.go
std::string_view qosOf(const Json& spec) {
  bool any = false;
  bool guaranteed = true;
  for (const char* list : containerLists) {
    for (const Json& container : spec[list].items()) {
      for (const char* resource : {"cpu", "memory"}) {
        const Quantity request = quantityOf(container.at("resources.requests")[resource]);
        const Quantity limit = quantityOf(container.at("resources.limits")[resource]);
        any = any || request.sign() > 0 || limit.sign() > 0;
        guaranteed = guaranteed && limit.sign() > 0 && request == limit;
      }
    }
  }
  return !any ? "BestEffort" : guaranteed ? "Guaranteed" : "Burstable";
}

void bindLabelKeys(Json& term, const Json& labels) {
  if (term["labelSelector"].isNull()) return;
  for (const auto& [field, test] : {std::pair{"matchLabelKeys", "In"}, {"mismatchLabelKeys", "NotIn"}}) {
    const Json keys = term[field];
    for (const Json& key : keys.items()) {
      if (!labels.contains(key.asString())) continue;
      term.editAt("labelSelector.matchExpressions")
          .push(Json::object({{"key", key}, {"operator", test}, {"values", Json::array({labels[key.asString()]})}}));
    }
  }
}

}  // namespace

void admitPod(const Context& context, Object& pod, const Object& old) {
  if (old) {
    for (const char* path : {"spec.priority", "spec.preemptionPolicy"}) {
      if (pod.at(path).isNull()) copyField(pod, old, path);
    }
  } else {
    if (!pod.at("spec.resources").isNull()) throw unmodelled("a pod's spec.resources");
    admitByLimitRanges(context, pod);
    admitServiceAccount(context, pod);
    admitPriority(context, pod);
  }
  admitTolerations(pod);
  if (!old) admitRuntimeClass(context, pod);
}

void permitPod(const Context& context, Object& pod, const Object& old) {
  if (old) return;
  limitPod(context, pod);
  if (!equivalent(builtInType("Resources"), pod.at("spec.overhead"),
                  runtimeClassOf(context, pod).at("overhead.podFixed"))) {
    throw forbidden(context.kind, pod.name(), "spec.overhead must be that of the pod's RuntimeClass");
  }
}

void preparePod(const Context& context, Object& pod, const Object& old) {
  if (old) return;
  pod.set("status", Json::object({{"phase", "Pending"}, {"qosClass", qosOf(pod["spec"])}}));
  if (!pod.at("spec.schedulingGates").empty()) {
    setCondition(pod,
                 Json::object({{"type", "PodScheduled"},
                               {"status", "False"},
                               {"reason", "SchedulingGated"},
                               {"message", "Scheduling is blocked due to non-empty scheduling gates"}}),
                 context.now());
  }
  const Json labels = pod.labels();
  const auto bind = [&](Json& term) {
    bindLabelKeys(term.contains("weight") ? term.edit("podAffinityTerm") : term, labels);
  };
  editItems(pod, "spec.topologySpreadConstraints", bind);
  for (const char* affinity : {"podAffinity", "podAntiAffinity"}) {
    for (const char* need : {"required", "preferred"}) {
      editItems(pod, fmt::format("spec.affinity.{}.{}DuringSchedulingIgnoredDuringExecution", affinity, need), bind);
    }
  }
}

void preparePodStatus(const Context& /*context*/, Object& pod, const Object& old) {
  for (const char* path : {"status.qosClass", "status.observedGeneration"}) {
    if (pod.at(path).isNull()) copyField(pod, old, path);
  }
  editItems(pod, "status.conditions", [&](Json& condition) {
    if (!condition.contains("observedGeneration")) {
      copyField(condition, old.condition(condition["type"].asString()), "observedGeneration");
    }
  });
}

}  // namespace settle::api
