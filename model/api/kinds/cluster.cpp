// Namespace, Node, PriorityClass, webhook configurations and CustomResourceDefinition.
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/core/validation/validation.go
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/apis/scheduling
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/apis/admissionregistration
// https://github.com/kubernetes/apiextensions-apiserver/tree/v0.34.3/pkg/apis/apiextensions
#include <fmt/core.h>

#include <algorithm>

#include "model/api/custom/definition.hpp"
#include "model/api/kinds/table.hpp"
#include "model/api/refusal.hpp"

namespace settle::api {
namespace {

constexpr std::string_view clusterTypes = R"(
Finalizer = Qualified;
NamespaceSpec { finalizers []Finalizer; }
NamespaceStatus { phase =Active; conditions []PlainCondition key=type; }
Namespace { ...Object; spec NamespaceSpec; status NamespaceStatus; }

Taint { key Qualified always required; value LabelValue; effect TaintEffect always required; timeAdded *time; }
NodeSpec {
  podCIDR,providerID,externalID; podCIDRs []Cidr set merge; unschedulable bool; taints []Taint; configSource *any gated;
}
NodeCondition { ...PlainCondition; lastHeartbeatTime time; }
NodeAddress { type,address always; }
DaemonEndpoint { Port int always; }
DaemonEndpoints { kubeletEndpoint DaemonEndpoint; }
NodeInfo {
  machineID,systemUUID,bootID,kernelVersion,osImage,containerRuntimeVersion always;
  kubeletVersion,kubeProxyVersion,operatingSystem,architecture always; swap *any;
}
NodeImage { names []string always; sizeBytes long; }
AttachedVolume { name,devicePath always; }
NodeStatus {
  capacity,allocatable Resources; phase; conditions []NodeCondition key=type; addresses []NodeAddress key=type;
  daemonEndpoints DaemonEndpoints; nodeInfo NodeInfo; images []NodeImage; volumesInUse []string;
  volumesAttached []AttachedVolume; config *any gated; runtimeHandlers []any; features *any;
}
Node { ...Object; spec NodeSpec; status NodeStatus; }

PriorityClass {
  ...Object; value int always; globalDefault bool; description; preemptionPolicy *PreemptionPolicy =PreemptLowerPriority;
}

WebhookService { namespace,name always required; path *string; port *Port =443; }
WebhookClient { url *string; service *WebhookService; caBundle bytes; }
WebhookRule {
  operations []string required *|CONNECT|CREATE|DELETE|UPDATE; apiGroups,apiVersions,resources []string required;
  scope *string *|Cluster|Namespaced =*;
}
MatchCondition { name Qualified always required; expression always required; }
Webhook {
  name Subdomain always required; clientConfig WebhookClient; rules []WebhookRule; failurePolicy *string Fail|Ignore =Fail;
  matchPolicy *string Equivalent|Exact =Equivalent; namespaceSelector,objectSelector *LabelSelector ={};
  sideEffects *string always required None|NoneOnDryRun; timeoutSeconds *int 1..30 =10;
  admissionReviewVersions []DnsLabel always required; matchConditions []MatchCondition key=name unique=name;
}
MutatingWebhook { ...Webhook; reinvocationPolicy *string IfNeeded|Never =Never; }
ValidatingWebhookConfiguration { ...Object; webhooks []Webhook key=name unique=name; }
MutatingWebhookConfiguration { ...Object; webhooks []MutatingWebhook key=name unique=name; }

DefinedNames { plural,kind always; singular,listKind; shortNames,categories []string; }
DefinedSchema { openAPIV3Schema *any; }
DefinedScale { specReplicasPath,statusReplicasPath always; labelSelectorPath *string; }
DefinedSubresources { status *any; scale *DefinedScale; }
PrinterColumn { name,type,jsonPath always required; format,description; priority int; }
SelectableField { jsonPath always required; }
DefinedVersion {
  name always required; served,storage bool always; deprecated bool; deprecationWarning *string; schema *DefinedSchema;
  subresources *DefinedSubresources; additionalPrinterColumns []PrinterColumn; selectableFields []SelectableField;
}
ConversionWebhook { clientConfig *WebhookClient; conversionReviewVersions []string always; }
Conversion { strategy always required None|Webhook; webhook *ConversionWebhook; }
DefinitionSpec {
  group,scope always; names DefinedNames; versions []DefinedVersion always unique=name;
  conversion *Conversion ={"strategy":"None"}; preserveUnknownFields bool;
}
DefinitionStatus { conditions []PlainCondition key=type unmerged always; acceptedNames DefinedNames; storedVersions []string always; }
CustomResourceDefinition { ...Object; spec DefinitionSpec; status DefinitionStatus; }
)";

constexpr std::int64_t highestUserPriority = 1'000'000'000;

void labelNamespace(Json& ns) {
  if (const Json name = ns.at("metadata.name"); !name.isNull())
    ns.editAt("metadata.labels").set("kubernetes.io/metadata.name", name);
}

void checkNamespace(const Place& ns) {
  const Place phase = ns["status.phase"];
  const char* expected = ns["metadata.deletionTimestamp"].present() ? "Terminating" : "Active";
  ns["status.Phase"].invalidIf(phase.text() != expected, fmt::format("must be {}", expected));
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/registry/core/namespace/strategy.go
void prepareNamespace(const Context& context, Object& ns, const Object& old) {
  if (old && context.request.subresource != "finalize") copyField(ns, old, "spec.finalizers");
  if (!old && !has(ns.at("spec.finalizers"), "kubernetes")) ns.editAt("spec.finalizers").push("kubernetes");
}

void completeNodeSpec(Json& spec) {
  if (spec.contains("podCIDR") && spec["podCIDR"] != spec["podCIDRs"][0])
    spec.set("podCIDRs", Json::array({spec["podCIDR"]}));
  if (spec.contains("podCIDRs")) spec.set("podCIDR", spec["podCIDRs"][0]);
}

void checkNodeSpec(const Place& spec) {
  for (const char* field : {"podCIDRs", "providerID"}) {
    spec[field].forbiddenIf(spec.old().contains(field) && spec[field].changed(), "may not change once it is set");
  }
  JsonSet seen;
  for (const Place& taint : spec["taints"].items()) {
    if (!seen.insert(Json::array({taint.value()["key"], taint.value()["effect"]})).second) {
      taint.fail(Place::Fault::Duplicate, "taints must be unique by key and effect pair");
    }
  }
}

// https://github.com/kubernetes/kubernetes/blob/v1.34.3/plugin/pkg/admission/nodetaint/admission.go
void admitNode(const Context& /*context*/, Object& node, const Object& old) {
  const Json taint = Json::object({{"key", "node.kubernetes.io/not-ready"}, {"effect", "NoSchedule"}});
  if (!old && !has(node.at("spec.taints"), taint)) node.editAt("spec.taints").push(taint);
}

void checkPriorityClass(const Place& priority) {
  const Place name = priority["metadata.name"];
  const bool system = name.text() == "system-cluster-critical" || name.text() == "system-node-critical";
  name.forbiddenIf(!system && name.text().starts_with("system-"), "the prefix 'system-' is reserved");
  priority["value"].forbiddenIf(!system && priority["value"].number() > highestUserPriority,
                                "may be at most 1000000000");
}

void permitOneDefault(const Context& context, Object& priority, const Object& /*old*/) {
  if (!priority["globalDefault"].asBool()) return;
  for (const Object& other : context.storage.list(context.kind.id, "")) {
    if (!other["globalDefault"].asBool() || other.name() == priority.name()) continue;
    throw forbidden(context.kind, priority.name(),
                    fmt::format("PriorityClass {} is already marked as default", other.name()));
  }
}

void checkWebhook(const Place& webhook) {
  const Place versions = webhook["admissionReviewVersions"];
  versions.invalidIf(!has(versions.value(), "v1") && !has(versions.value(), "v1beta1"), "must include v1 or v1beta1");
  const Place name = webhook["name"];
  name.invalidIf(std::count(name.text().begin(), name.text().end(), '.') < 2,
                 "should be a domain with at least three segments");
}

void checkWebhookClient(const Place& client) {
  client.hasOneOf({"url", "service"});
  client["url"].invalidIf(client["url"].present() && !client["url"].text().starts_with("https://"),
                          "must be an https URL");
}

void completeDefinitionSpec(Json& spec) {
  const std::string kind = spec.at("names.kind").asString();
  if (kind.empty()) return;
  setDefault(spec, "names.singular", lowerCase(kind));
  setDefault(spec, "names.listKind", kind + "List");
}

// Kubernetes' naming and establishing controllers write this status soon after.
void establish(const Context& context, Object& definition, const Object& old) {
  if (definition["spec"] == old["spec"]) return;
  const std::string now = context.now();
  definition.setAt("status.acceptedNames", definition.at("spec.names"));
  for (const auto& [type, reason, message] :
       {std::tuple{"NamesAccepted", "NoConflicts", "no conflicts found"},
        {"Established", "InitialNamesAccepted", "the initial names have been accepted"}}) {
    setCondition(definition,
                 Json::object({{"type", type}, {"status", "True"}, {"reason", reason}, {"message", message}}), now);
  }
  const Json versions = definition.at("spec.versions");
  for (const Json& version : versions.items()) {
    if (version["storage"].asBool() && !has(definition.at("status.storedVersions"), version["name"])) {
      definition.editAt("status.storedVersions").push(version["name"]);
    }
  }
}

void permitDefinition(const Context& context, Object& definition, const Object& old) {
  if (definition["spec"] == old["spec"]) return;
  try {
    Catalog(context.catalog).define(definition);
  } catch (const DefinitionError& error) {
    if (error.unmodelled()) throw unmodelled(error.what());
    Json causes;
    const Json none;
    Place(causes, Schema::any(), definition, none, error.field()).fail(Place::Fault::Invalid, error.cause());
    refuseIfInvalid(context.kind.group, context.kind.name, definition.name(), causes);
  }
}

}  // namespace

Table clusterTable() {
  const Strategy webhooks{.generation = {"webhooks"}, .needsVersion = true, .anyFinalizer = true};
  return {clusterTypes,
          {
              {"Finalizer",
               [](const Place& finalizer) {
                 finalizer.conforms(qualifiedNameFault);
                 checkFinalizerDomain(finalizer);
               }},
              {"Namespace", checkNamespace, labelNamespace},
              {"NodeSpec", checkNodeSpec, completeNodeSpec},
              {"NodeStatus", nullptr,
               [](Json& status) {
                 if (status.contains("capacity")) setDefault(status, "allocatable", Json(status["capacity"]));
               }},
              {"PriorityClass", checkPriorityClass},
              {"WebhookClient", checkWebhookClient},
              {"Webhook", checkWebhook},
              {"MutatingWebhook", checkWebhook},
              {"DefinitionSpec", nullptr, completeDefinitionSpec},
          },
          {
              {.apiVersion = "v1",
               .kind = "Namespace",
               .plural = "namespaces",
               .shortNames = "ns",
               .subresources = "status finalize",
               .selectable = "status.phase",
               .namespaced = false,
               .strategy = {.name = dnsLabelFault, .returnsDeleted = true, .prepare = prepareNamespace}},
              {.apiVersion = "v1",
               .kind = "Node",
               .plural = "nodes",
               .shortNames = "no",
               .subresources = "status",
               .selectable = "spec.unschedulable",
               .namespaced = false,
               .strategy = {.keepsStatusOnCreate = true, .admit = admitNode}},
              {.apiVersion = "scheduling.k8s.io/v1",
               .kind = "PriorityClass",
               .plural = "priorityclasses",
               .shortNames = "pc",
               .namespaced = false,
               .strategy = {.generation = {"value"},
                            .immutable = {"value", "preemptionPolicy"},
                            .permit = permitOneDefault}},
              {.apiVersion = "admissionregistration.k8s.io/v1",
               .kind = "MutatingWebhookConfiguration",
               .plural = "mutatingwebhookconfigurations",
               .categories = "api-extensions",
               .namespaced = false,
               .strategy = webhooks},
              {.apiVersion = "admissionregistration.k8s.io/v1",
               .kind = "ValidatingWebhookConfiguration",
               .plural = "validatingwebhookconfigurations",
               .categories = "api-extensions",
               .namespaced = false,
               .strategy = webhooks},
              {.apiVersion = "apiextensions.k8s.io/v1",
               .kind = "CustomResourceDefinition",
               .plural = "customresourcedefinitions",
               .shortNames = "crd crds",
               .categories = "api-extensions",
               .subresources = "status",
               .namespaced = false,
               .strategy = {.generation = {"spec"},
                            .immutable = {"spec.group", "spec.scope", "spec.names.plural", "spec.names.kind"},
                            .needsVersion = true,
                            .anyFinalizer = true,
                            .returnsDeleted = true,
                            .prepare = establish,
                            .permit = permitDefinition}},
          }};
}

}  // namespace settle::api
