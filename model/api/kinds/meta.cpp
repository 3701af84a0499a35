// What all kinds share: https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/apis/meta/v1/types.go
#include <algorithm>
#include <charconv>
#include <cmath>

#include "model/api/formats.hpp"
#include "model/api/kinds/table.hpp"
#include "model/objects/selector.hpp"

namespace settle::api {
namespace {

constexpr std::string_view metaTypes = R"(
DnsLabel = string;  Subdomain = string;  Qualified = string;  LabelValue = string;  PathSegment = string;
ConfigKey = string;  PortName = string;  Ip = string;  RoutableIp = string;  Cidr = string;
Count = int 0..;  Port = int 1..65535;  PortOrName = intOrString;  CountOrPercent = intOrString;
Protocol = string SCTP|TCP|UDP;
Labels = {}string;
Amount = quantity;
Resources = {}Amount;

OwnerReference atomic { apiVersion,kind,name,uid always; controller,blockOwnerDeletion *bool; }
ManagedFieldsEntry { manager,operation,apiVersion,fieldsType,subresource; time *time; fieldsV1 *any; }
ObjectMeta {
  name,generateName,namespace,selfLink,uid,resourceVersion; generation long;
  creationTimestamp,deletionTimestamp *time; deletionGracePeriodSeconds *long; labels,annotations {}string;
  ownerReferences []OwnerReference key=uid; finalizers []string set merge; managedFields []ManagedFieldsEntry;
}
Object { apiVersion,kind; metadata ObjectMeta; }

LabelRequirement { key Qualified always required; operator always required In|NotIn|Exists|DoesNotExist; values []LabelValue; }
LabelSelector atomic { matchLabels Labels; matchExpressions []LabelRequirement; }
NodeRequirement { key Qualified always required; operator always required In|NotIn|Exists|DoesNotExist|Gt|Lt; values []string; }
NodeSelectorTerm atomic { matchExpressions,matchFields []NodeRequirement; }
NodeSelector atomic { nodeSelectorTerms []NodeSelectorTerm always required; }

Condition { type,status,reason,message always; observedGeneration long; lastTransitionTime time; }
PlainCondition { type,status always; lastTransitionTime time; reason,message; }
ProbedCondition { ...PlainCondition; lastProbeTime time; }

LocalReference atomic { name =; }
ApiGroup = string;
TypedLocalReference atomic { apiGroup *ApiGroup always; kind,name always required; }
ObjectReference atomic { kind,namespace,name,uid,apiVersion,resourceVersion,fieldPath; }

Preconditions { uid,resourceVersion *string; }
DeleteOptions {
  apiVersion,kind; gracePeriodSeconds *long; preconditions *Preconditions; orphanDependents *bool;
  propagationPolicy *string Foreground|Background|Orphan; dryRun []string;
}
ScaleSpec { replicas int; }
ScaleStatus { replicas int always; selector; }
Scale { ...Object; spec ScaleSpec; status ScaleStatus; }
Eviction { ...Object; deleteOptions *DeleteOptions; }
Binding { ...Object; target ObjectReference; }
)";

constexpr std::size_t annotationBytesLimit = std::size_t{256} << 10U;

void checkRequirement(const Place& requirement) {
  const std::string& test = requirement["operator"].text();
  const Place values = requirement["values"];
  if (test == "In" || test == "NotIn") values.requiredIf(!values.present(), "must be specified for In and NotIn");
  if (test == "Gt" || test == "Lt") values.requiredIf(values.value().size() != 1, "must be one value for Gt and Lt");
  values.forbiddenIf(values.present() && (test == "Exists" || test == "DoesNotExist"), "the operator takes no values");
}

void checkNodeSelector(const Place& selector) {
  for (const Place& term : selector["nodeSelectorTerms"].items()) {
    for (const Place& requirement : term["matchExpressions"].items()) {
      for (const Place& value : requirement["values"].items()) value.conforms(labelValueFault);
    }
    for (const Place& requirement : term["matchFields"].items()) requirement["key"].isOneOf({"metadata.name"});
  }
}

void checkPortOrName(const Place& port) {
  constexpr std::int64_t lastPort = 65535;
  if (port.value().isString()) port.conforms(portNameFault);
  port.invalidIf(port.value().isInt() && (port.number() < 1 || port.number() > lastPort), "must be from 1 to 65535");
}

void checkCountOrPercent(const Place& amount) {
  const std::string& text = amount.text();
  const bool percent = text.size() > 1 && text.back() == '%' && text.find_first_not_of("0123456789") == text.size() - 1;
  amount.invalidIf(amount.value().isString() ? !percent : amount.number() < 0, "must be a count or a percentage");
}

void roundUpToMillis(Json& amount) {
  const std::string& text = amount.asString();
  if (!text.ends_with('u') && !text.ends_with('n')) return;
  const double millis = quantityOf(amount).approximate() * 1000;
  const auto whole = static_cast<std::int64_t>(millis < 0 ? std::floor(millis) : std::ceil(millis));
  amount = quantityOf(std::to_string(whole) + "m").canonical();
}

void checkDeleteOptions(const Place& options) {
  options["propagationPolicy"].invalidIf(
      options["propagationPolicy"].present() && options["orphanDependents"].present(),
      "orphanDependents and propagationPolicy cannot both be set");
}

}  // namespace

Table metaTable() {
  return {metaTypes,
          {
              {"DnsLabel", checkName<dnsLabelFault>},
              {"Subdomain", checkName<dnsSubdomainFault>},
              {"Qualified", checkName<qualifiedNameFault>},
              {"LabelValue", checkName<labelValueFault>},
              {"PathSegment", checkName<pathSegmentFault>},
              {"ConfigKey", checkName<configKeyFault>},
              {"PortName", checkName<portNameFault>},
              {"Ip", checkName<ipFault>},
              {"RoutableIp", checkName<routableFault>},
              {"NodeSelector", checkNodeSelector},
              {"Cidr", checkName<cidrFault>},
              {"ApiGroup",
               [](const Place& group) {
                 if (!group.text().empty()) group.conforms(dnsSubdomainFault);
               }},
              {"PortOrName", checkPortOrName},
              {"CountOrPercent", checkCountOrPercent},
              {"Labels", checkLabels},
              {"Amount", [](const Place& amount) { amount.invalidIf(amount.text().starts_with('-'), "is negative"); },
               roundUpToMillis},
              {"LabelRequirement", checkRequirement},
              {"NodeRequirement", checkRequirement},
              {"DeleteOptions", checkDeleteOptions},
          }};
}

void checkLabels(const Place& labels) {
  for (const auto& [key, value] : labels.value().members()) {
    labels.conforms(qualifiedNameFault, key);
    labels.conforms(labelValueFault, value.asString());
  }
}

void checkAnnotations(const Place& annotations) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : annotations.value().members()) {
    annotations.conforms(qualifiedNameFault, lowerCase(key));
    bytes += key.size() + value.asString().size();
  }
  if (bytes > annotationBytesLimit) annotations.fail(Place::Fault::TooLong, "may not be more than 262144 bytes");
}

void checkFinalizerDomain(const Place& finalizer) {
  const std::string& name = finalizer.text();
  const bool standard = name == "kubernetes" || name == "orphan" || name == "foregroundDeletion";
  finalizer.invalidIf(!standard && name.find('/') == std::string::npos,
                      "name is neither a standard finalizer name nor is it fully qualified");
}

void checkSelectsTemplate(const Place& spec) {
  const Place labels = spec["template.metadata.labels"];
  try {
    labels.invalidIf(!Selector::fromJson(spec.value()["selector"]).matches(labels.value()),
                     "`selector` does not match template `labels`");
  } catch (const SelectorError& error) {
    spec["selector"].fail(Place::Fault::Invalid, error.what());
  }
}

void checkAtMostAll(const Place& amount) {
  amount.invalidIf(amount.value().isString() && amountOf(amount.value()) > 100, "must not be greater than 100%");
}

std::int64_t amountOf(const Json& value) {
  std::int64_t number = value.asInt();
  const std::string& text = value.asString();
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

Object defaultClass(const Context& context, const std::string& kind, const std::vector<std::string_view>& annotations) {
  const auto born = [](const Object& object) { return object.metadata()["creationTimestamp"].asString(); };
  Object chosen;
  for (const Object& each : context.storage.list(kind, "")) {
    const bool isDefault = std::ranges::any_of(annotations, [&](auto key) { return each.annotation(key) == "true"; });
    if (isDefault && (!chosen || born(each) > born(chosen))) chosen = each;
  }
  return chosen;
}

void setDefault(Json& value, std::string_view path, const Json& fallback) {
  if (value.at(path).isNull()) value.setAt(path, fallback);
}

void setCondition(Object& object, Json condition, const std::string& now) {
  const Json earlier = object.condition(condition["type"].asString());
  condition.set("lastTransitionTime", earlier["status"] == condition["status"] ? earlier["lastTransitionTime"] : now);
  Json& conditions = object.editAt("status.conditions");
  const auto index = static_cast<std::size_t>(std::find(conditions.items().begin(), conditions.items().end(), earlier) -
                                              conditions.items().begin());
  if (index == conditions.size()) conditions.push(nullptr);
  conditions.edit(index) = std::move(condition);
}

Quantity quantityOf(const Json& value) { return Quantity::parse(value.asString()).value_or(Quantity()); }

std::uint64_t hashOf(const Key& key, std::string_view purpose) {
  return Json::array({key.store, key.ns, key.name, purpose}).hash();
}

}  // namespace settle::api
