// RBAC objects, PodDisruptionBudget and HorizontalPodAutoscaler.
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/apis/rbac
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/policy/validation/validation.go
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/apis/autoscaling
#include "model/api/kinds/table.hpp"

namespace settle::api {
namespace {

constexpr std::string_view policyTypes = R"(
PolicyRule { verbs []string always required; apiGroups,resources,resourceNames,nonResourceURLs []string; }
Aggregation { clusterRoleSelectors []LabelSelector required; }
Role { ...Object; rules []PolicyRule always; }
ClusterRole { ...Role; aggregationRule *Aggregation; }
Subject atomic { kind always required ServiceAccount|User|Group; name always required; apiGroup,namespace; }
RoleRef atomic { apiGroup always =rbac.authorization.k8s.io; kind always required Role|ClusterRole; name PathSegment always required; }
RoleBinding { ...Object; subjects []Subject; roleRef RoleRef; }
ClusterRoleBinding { ...RoleBinding; }

BudgetSpec {
  minAvailable,maxUnavailable *CountOrPercent; selector *LabelSelector replace;
  unhealthyPodEvictionPolicy *string AlwaysAllow|IfHealthyBudget;
}
BudgetCondition {
  type Qualified always required; status always required True|False|Unknown; reason always required; message always;
  observedGeneration long 0..; lastTransitionTime time required;
}
BudgetStatus {
  observedGeneration long; disruptedPods {}time; disruptionsAllowed,currentHealthy,desiredHealthy,expectedPods Count always;
  conditions []BudgetCondition key=type unique=type;
}
PodDisruptionBudget { ...Object; spec BudgetSpec; status BudgetStatus; }

ScaleTarget { kind,name PathSegment always required; apiVersion; }
MetricName { name always required; selector *LabelSelector; }
MetricValue { value,averageValue *quantity; averageUtilization *int; }
MetricTarget { ...MetricValue; type always required Utilization|Value|AverageValue; }
ResourceMetric { name always required; target MetricTarget; }
ContainerMetric { ...ResourceMetric; container DnsLabel always required; }
NamedMetric { metric MetricName; target MetricTarget; }
ObjectMetric { ...NamedMetric; describedObject ScaleTarget; }
Metric {
  type always required ContainerResource|External|Object|Pods|Resource; object *ObjectMetric; pods,external *NamedMetric;
  resource *ResourceMetric; containerResource *ContainerMetric;
}
ScalingPolicy { type always required Percent|Pods; value int always required 1..; periodSeconds int always required 1..1800; }
ScaleUp {
  stabilizationWindowSeconds *int 0..3600 =0; selectPolicy *string Disabled|Max|Min =Max; tolerance *quantity gated;
  policies []ScalingPolicy =[{"type":"Pods","value":4,"periodSeconds":15},{"type":"Percent","value":100,"periodSeconds":15}];
}
ScaleDown {
  stabilizationWindowSeconds *int 0..3600; selectPolicy *string Disabled|Max|Min =Max; tolerance *quantity gated;
  policies []ScalingPolicy =[{"type":"Percent","value":100,"periodSeconds":15}];
}
ScalingBehavior { scaleUp *ScaleUp ={}; scaleDown *ScaleDown ={}; }
AutoscalerSpec {
  scaleTargetRef ScaleTarget; minReplicas *int 1.. =1; maxReplicas int always required 1..; behavior *ScalingBehavior;
  metrics []Metric =[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":80}}}];
}
AutoscalerStatus {
  observedGeneration *long; lastScaleTime *time; currentReplicas Count; desiredReplicas Count always;
  currentMetrics []any always; conditions []PlainCondition key=type;
}
HorizontalPodAutoscaler { ...Object; spec AutoscalerSpec; status AutoscalerStatus; }
)";

constexpr std::string_view rbacGroup = "rbac.authorization.k8s.io";

void checkRule(const Place& rule) {
  const Place urls = rule["nonResourceURLs"];
  for (const char* field : {"apiGroups", "resources"}) {
    rule[field].requiredIf(!urls.present() && !rule[field].present(), "resource rules must supply at least one");
    urls.invalidIf(urls.present() && rule[field].present(),
                   "rules cannot apply to both resources and non-resource URLs");
  }
}

void checkRole(const Place& role) {
  for (const Place& rule : role["rules"].items()) {
    rule["nonResourceURLs"].invalidIf(rule["nonResourceURLs"].present(),
                                      "namespaced rules cannot apply to non-resource URLs");
  }
}

void completeSubject(Json& subject) {
  if (subject["kind"] == "User" || subject["kind"] == "Group") setDefault(subject, "apiGroup", rbacGroup);
}

void checkSubject(const Place& subject) {
  const bool account = subject["kind"].text() == "ServiceAccount";
  subject["apiGroup"].isOneOf({std::string(account ? "" : rbacGroup)});
  if (account) subject["name"].conforms(dnsSubdomainFault);
}

void checkClusterBinding(const Place& binding) {
  binding["roleRef.kind"].isOneOf({"ClusterRole"});
  for (const Place& subject : binding["subjects"].items()) {
    subject["namespace"].requiredIf(subject["kind"].text() == "ServiceAccount" && !subject["namespace"].present());
  }
}

void checkBudget(const Place& spec) {
  spec.invalidIf(spec["minAvailable"].present() && spec["maxUnavailable"].present(),
                 "minAvailable and maxUnavailable cannot be both set");
  for (const char* field : {"minAvailable", "maxUnavailable"}) checkAtMostAll(spec[field]);
}

void checkMetric(const Place& metric) {
  std::string field = metric["type"].text();
  if (field.empty()) return;
  field.replace(0, 1, lowerCase(field.substr(0, 1)));
  metric.member(field).requiredIf(!metric.value().contains(field), "must be set for this type of metric");
  metric.forbiddenIf(metric.value().size() > 2, "must have just the source of its type");
}

void checkMetricTarget(const Place& target) {
  target.requiredIf(target.value().size() < 2, "must set a value, an average value or a utilization");
  const Place utilization = target["averageUtilization"];
  utilization.invalidIf(utilization.present() && utilization.number() < 1, "must be greater than 0");
}

void checkAutoscaler(const Place& spec) {
  const Place target = spec["scaleTargetRef"];
  const bool grouped =
      target["apiVersion"].text().find('/') != std::string::npos || target["kind"].text() == "ReplicationController";
  target["apiVersion"].invalidIf(target.changed() && !grouped, "must specify an API group");
  spec["maxReplicas"].invalidIf(spec["maxReplicas"].number() < spec["minReplicas"].number(),
                                "must be greater than or equal to `minReplicas`");
}

}  // namespace

Table policyTable() {
  const Strategy role{.name = pathSegmentFault, .createsOnUpdate = true};
  const Strategy binding{.name = pathSegmentFault, .immutable = {"roleRef"}, .createsOnUpdate = true};
  constexpr std::string_view rbac = "rbac.authorization.k8s.io/v1";
  return {
      policyTypes,
      {
          {"PolicyRule", checkRule},
          {"Role", checkRole},
          {"Subject", checkSubject, completeSubject},
          {"RoleRef", [](const Place& reference) { reference["apiGroup"].isOneOf({std::string(rbacGroup)}); }},
          {"ClusterRoleBinding", checkClusterBinding},
          {"BudgetSpec", checkBudget},
          {"Metric", checkMetric},
          {"MetricTarget", checkMetricTarget},
          {"AutoscalerSpec", checkAutoscaler},
      },
      {
          {.apiVersion = rbac, .kind = "Role", .plural = "roles", .strategy = role},
          {.apiVersion = rbac, .kind = "ClusterRole", .plural = "clusterroles", .namespaced = false, .strategy = role},
          {.apiVersion = rbac, .kind = "RoleBinding", .plural = "rolebindings", .strategy = binding},
          {.apiVersion = rbac,
           .kind = "ClusterRoleBinding",
           .plural = "clusterrolebindings",
           .namespaced = false,
           .strategy = binding},
          {.apiVersion = "policy/v1",
           .kind = "PodDisruptionBudget",
           .plural = "poddisruptionbudgets",
           .shortNames = "pdb",
           .subresources = "status",
           .strategy = {.name = pathSegmentFault, .generation = {"spec"}, .needsVersion = true, .anyFinalizer = true}},
          {.apiVersion = "autoscaling/v2",
           .kind = "HorizontalPodAutoscaler",
           .plural = "horizontalpodautoscalers",
           .shortNames = "hpa",
           .categories = "all",
           .subresources = "status"},
      }};
}

}  // namespace settle::api
