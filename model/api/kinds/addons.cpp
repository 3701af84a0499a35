// What an add-on registers with the cluster, and the server here only stores: aggregated APIs, flow control, admission
// policies and classes of devices.
// https://github.com/kubernetes/kube-aggregator/tree/v0.34.3/pkg/apis/apiregistration
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/apis/flowcontrol
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/apis/admissionregistration
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/apis/resource
#include "model/api/kinds/table.hpp"

namespace settle::api {
namespace {

constexpr std::string_view addOnTypes = R"(
AggregatedService { namespace,name required; port *Port =443; }
ApiServiceSpec {
  service *AggregatedService; group Subdomain; version DnsLabel required; insecureSkipTLSVerify bool; caBundle bytes;
  groupPriorityMinimum int always required 1..20000; versionPriority int always required 1..1000;
}
ConditionsAlone { conditions []PlainCondition key=type; }
APIService { ...Object; spec ApiServiceSpec; status ConditionsAlone; }

FlowName { name always required; }
FlowAccount { namespace,name always required; }
FlowSubject { kind always required Group|ServiceAccount|User; user,group *FlowName; serviceAccount *FlowAccount; }
FlowResources { verbs,apiGroups,resources []string set always required; clusterScope bool; namespaces []string set always; }
FlowUrls { verbs,nonResourceURLs []string set always required; }
FlowRule { subjects []FlowSubject always required; resourceRules []FlowResources; nonResourceRules []FlowUrls; }
FlowDistinguisher { type always required ByNamespace|ByUser; }
FlowSpec {
  priorityLevelConfiguration FlowName; matchingPrecedence int always 1..10000 =1000;
  distinguisherMethod *FlowDistinguisher; rules []FlowRule;
}
FlowSchema { ...Object; spec FlowSpec; status ConditionsAlone; }

Queuing { queues int always 1.. =64; handSize int always 1.. =8; queueLengthLimit int always 1.. =50; }
LimitResponse { type always required Queue|Reject; queuing *Queuing; }
LimitedLevel {
  nominalConcurrencyShares *Count always =30; limitResponse LimitResponse; lendablePercent *int 0..100 =0;
  borrowingLimitPercent *Count;
}
ExemptLevel { nominalConcurrencyShares *Count =0; lendablePercent *int 0..100 =0; }
LevelSpec { type always required Exempt|Limited; limited *LimitedLevel; exempt *ExemptLevel; }
PriorityLevelConfiguration { ...Object; spec LevelSpec; status ConditionsAlone; }

NamedRule atomic { ...WebhookRule; resourceNames []PathSegment; }
MatchedResources atomic {
  namespaceSelector,objectSelector *LabelSelector ={}; resourceRules,excludeResourceRules []NamedRule;
  matchPolicy *string Equivalent|Exact =Equivalent;
}
ParamKind atomic { apiVersion,kind required; }
PolicyCheck { expression always required; message,messageExpression; reason *string; }
PolicyVariable atomic { name,expression always required; }
AuditAnnotation { key,valueExpression always required; }
AdmissionPolicySpec {
  paramKind *ParamKind; matchConstraints *MatchedResources required; validations []PolicyCheck;
  failurePolicy *string Fail|Ignore =Fail; auditAnnotations []AuditAnnotation unique=key;
  matchConditions []MatchCondition key=name unique=name; variables []PolicyVariable key=name;
}
AdmissionPolicyStatus { observedGeneration long; typeChecking *any; conditions []Condition key=type unmerged; }
ValidatingAdmissionPolicy { ...Object; spec AdmissionPolicySpec; status AdmissionPolicyStatus; }
ParamReference atomic { name,namespace; selector *LabelSelector; parameterNotFoundAction *string required Allow|Deny; }
PolicyBindingSpec {
  policyName Subdomain required; paramRef *ParamReference; matchResources *MatchedResources;
  validationActions []string set required Audit|Deny|Warn;
}
ValidatingAdmissionPolicyBinding { ...Object; spec PolicyBindingSpec; }

DeviceExpression { expression always required; }
DeviceSelector { cel *DeviceExpression required; }
DriverParameters { driver Driver always required; parameters *any required; }
DeviceConfiguration { opaque *DriverParameters required; }
DeviceClassSpec { selectors []DeviceSelector; config []DeviceConfiguration; extendedResourceName *string gated; }
DeviceClass { ...Object; spec DeviceClassSpec; }
)";

void checkApiService(const Place& api) {
  const Place spec = api["spec"];
  api["metadata.name"].invalidIf(api["metadata.name"].text() != spec["version"].text() + "." + spec["group"].text(),
                                 "must be spec.version, a dot and spec.group");
  const Place insecure = spec["insecureSkipTLSVerify"];
  const Place bundle = spec["caBundle"];
  insecure.invalidIf(insecure.present() && bundle.present(), "may not be true if caBundle is present");
  spec["service"].requiredIf(!spec["service"].present() && (insecure.present() || bundle.present()),
                             "a local APIService has no settings for TLS");
}

void checkActions(const Place& binding) {
  const Place actions = binding["validationActions"];
  actions.invalidIf(has(actions.value(), "Deny") && has(actions.value(), "Warn"), "cannot have both Deny and Warn");
}

void markLocalApi(const Context& context, Object& api, const Object& old) {
  if (old || !api.at("spec.service").isNull()) return;
  setCondition(api,
               Json::object({{"type", "Available"},
                             {"status", "True"},
                             {"reason", "Local"},
                             {"message", "Local APIServices are always available"}}),
               context.now());
}

}  // namespace

Table addOnTable() {
  constexpr std::string_view flowControl = "flowcontrol.apiserver.k8s.io/v1";
  constexpr std::string_view admission = "admissionregistration.k8s.io/v1";
  const std::vector<std::string> kept{"spec", "metadata.labels", "metadata.annotations", "metadata.finalizers",
                                      "metadata.ownerReferences"};
  const Strategy flow{.generation = {"spec"}, .statusKeeps = kept};
  const Strategy policy{.generation = {"spec"}, .statusKeeps = kept, .needsVersion = true, .anyFinalizer = true};
  return {addOnTypes,
          {{"APIService", checkApiService}, {"PolicyBindingSpec", checkActions}},
          {
              {.apiVersion = "apiregistration.k8s.io/v1",
               .kind = "APIService",
               .plural = "apiservices",
               .categories = "api-extensions",
               .subresources = "status",
               .namespaced = false,
               .strategy = {.name = pathSegmentFault,
                            .statusKeeps = kept,
                            .needsVersion = true,
                            .anyFinalizer = true,
                            .prepare = markLocalApi}},
              {.apiVersion = flowControl,
               .kind = "FlowSchema",
               .plural = "flowschemas",
               .subresources = "status",
               .namespaced = false,
               .strategy = flow},
              {.apiVersion = flowControl,
               .kind = "PriorityLevelConfiguration",
               .plural = "prioritylevelconfigurations",
               .subresources = "status",
               .namespaced = false,
               .strategy = flow},
              {.apiVersion = admission,
               .kind = "ValidatingAdmissionPolicy",
               .plural = "validatingadmissionpolicies",
               .categories = "api-extensions",
               .subresources = "status",
               .namespaced = false,
               .strategy = policy},
              {.apiVersion = admission,
               .kind = "ValidatingAdmissionPolicyBinding",
               .plural = "validatingadmissionpolicybindings",
               .categories = "api-extensions",
               .namespaced = false,
               .strategy = policy},
              {.apiVersion = "resource.k8s.io/v1",
               .kind = "DeviceClass",
               .plural = "deviceclasses",
               .namespaced = false,
               .strategy = {.generation = {"spec"}, .returnsDeleted = true}},
          }};
}

}  // namespace settle::api
