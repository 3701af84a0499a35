// ConfigMap, Secret, ServiceAccount, Lease and Event.
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/core/validation/validation.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/core/validation/events.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/coordination/validation/validation.go
#include "model/api/kinds/table.hpp"
#include "model/objects/base64.hpp"

namespace settle::api {
namespace {

constexpr std::string_view configTypes = R"(
ConfigMap { ...Object; immutable *bool; data {}string; binaryData {}bytes; }
Secret { ...Object; immutable *bool; data {}bytes; stringData {}string; type =Opaque; }
ServiceAccount {
  ...Object; secrets []ObjectReference key=name; imagePullSecrets []LocalReference; automountServiceAccountToken *bool;
}

LeaseSpec {
  holderIdentity *string; leaseDurationSeconds *int 1..; acquireTime,renewTime *microTime; leaseTransitions *Count;
  strategy,preferredHolder *string gated;
}
Lease { ...Object; spec LeaseSpec; }

EventSource { component,host; }
CoreEventSeries { count int; lastObservedTime microTime; }
Event {
  ...Object; involvedObject ObjectReference; reason,message,type,action; source EventSource; count int;
  firstTimestamp,lastTimestamp time; eventTime microTime; series *CoreEventSeries; related *ObjectReference;
  reportingComponent,reportingInstance always;
}
EventSeries { count int always required 2..; lastObservedTime microTime required; }
GroupedEvent {
  ...Object; eventTime microTime required; series *EventSeries; reportingController Qualified required;
  reportingInstance,action,reason required; regarding ObjectReference; related *ObjectReference; note;
  type required Normal|Warning; deprecatedSource EventSource; deprecatedFirstTimestamp,deprecatedLastTimestamp time;
  deprecatedCount int;
}
)";

constexpr std::size_t dataBytesLimit = std::size_t{1} << 20U;

void checkData(const Place& object) {
  std::size_t bytes = 0;
  for (const char* field : {"data", "binaryData"}) {
    const Place data = object[field];
    const bool encoded = data.schema().element != nullptr && data.schema().element->type == Schema::Type::Bytes;
    for (const auto& [key, value] : data.value().members()) {
      if (!configKeyFault(key).empty()) data.entry(key).conforms(configKeyFault, key);
      const std::size_t size = value.asString().size();
      bytes += encoded ? (value.asString().find_last_not_of('=') + 1) * 3 / 4 : size;
    }
  }
  if (bytes > dataBytesLimit) object["data"].fail(Place::Fault::TooLong, "may not be more than 1048576 bytes");
  if (!object.old()["immutable"].asBool()) return;
  for (const char* field : {"immutable", "data", "binaryData"}) {
    object[field].forbiddenIf(object[field].changed(), "field is immutable when `immutable` is set");
  }
}

void checkConfigMap(const Place& configMap) {
  checkData(configMap);
  for (const auto& member : configMap.value()["binaryData"].members()) {
    configMap["data"].invalidIf(configMap.value()["data"].contains(member.first),
                                "duplicate of key present in binaryData");
  }
}

void checkSecret(const Place& secret) {
  if (!secret.old().isNull()) secret["type"].isImmutable();
  checkData(secret);
  const std::string& type = secret["type"].text();
  const Place data = secret["data"];
  const auto need = [&](std::string_view key) { data.entry(key).requiredIf(!data.value().contains(key)); };
  if (type == "kubernetes.io/tls") {
    need("tls.crt");
    need("tls.key");
  } else if (type == "kubernetes.io/ssh-auth") {
    need("ssh-privatekey");
  } else if (type == "kubernetes.io/basic-auth" && !data.value().contains("password")) {
    need("username");
  } else if (type == "kubernetes.io/service-account-token") {
    const Place account = secret["metadata.annotations"].entry("kubernetes.io/service-account.name");
    account.requiredIf(account.text().empty());
  } else if (type == "kubernetes.io/dockercfg" || type == "kubernetes.io/dockerconfigjson") {
    const std::string key = "." + type.substr(type.find('/') + 1);
    try {
      Json::parse(decodeBase64(data.value()[key].asString()).value_or(""));
    } catch (const JsonError&) {
      data.entry(key).fail(Place::Fault::Required, "must hold JSON");
    }
  }
}

void foldStringData(Json& secret) {
  const Json plain = secret["stringData"];
  std::vector<Json::Member> encoded;
  for (const auto& [key, value] : plain.members()) encoded.emplace_back(key, encodeBase64(value.asString()));
  if (!encoded.empty()) secret.edit("data").setAll(std::move(encoded));
  secret.erase("stringData");
}

void keepSecretNames(const Context& /*context*/, Object& account, const Object& /*old*/) {
  for (std::size_t index = 0; index < account["secrets"].size(); ++index) {
    Json& secret = account.edit("secrets").edit(index);
    secret = Json::object({{"name", secret["name"]}});
  }
}

void checkEventNamespace(const Place& event, const char* subject) {
  const Place about = event[subject]["namespace"];
  const std::string& ns = event["metadata.namespace"].text();
  const bool modern = event["eventTime"].present();
  about.invalidIf(about.present() ? !modern && about.text() != ns : ns != "default" && !(modern && ns == "kube-system"),
                  "does not match event.namespace");
}

void checkEvent(const Place& event) {
  checkEventNamespace(event, "involvedObject");
  if (!event["eventTime"].present()) return;
  for (const char* field : {"reportingComponent", "reportingInstance", "action", "reason"}) {
    event[field].requiredIf(event[field].text().empty());
  }
}

void checkGroupedEvent(const Place& event) {
  checkEventNamespace(event, "regarding");
  for (const char* field :
       {"deprecatedSource", "deprecatedFirstTimestamp", "deprecatedLastTimestamp", "deprecatedCount"}) {
    const Json& value = event.value()[field];
    event[field].invalidIf(!value.isNull() && value != Json::object(), "needs to be unset");
  }
}

}  // namespace

Table configTable() {
  return {
      configTypes,
      {
          {"ConfigMap", checkConfigMap},
          {"Secret", checkSecret, foldStringData},
          {"Event", checkEvent},
          {"GroupedEvent", checkGroupedEvent},
      },
      {
          {.apiVersion = "v1", .kind = "ConfigMap", .plural = "configmaps", .shortNames = "cm"},
          {.apiVersion = "v1", .kind = "Secret", .plural = "secrets", .selectable = "type"},
          {.apiVersion = "v1",
           .kind = "ServiceAccount",
           .plural = "serviceaccounts",
           .shortNames = "sa",
           .strategy = {.returnsDeleted = true, .prepare = keepSecretNames}},
          {.apiVersion = "coordination.k8s.io/v1",
           .kind = "Lease",
           .plural = "leases",
           .strategy = {.createsOnUpdate = true, .needsVersion = true, .anyFinalizer = true}},
          {.apiVersion = "v1",
           .kind = "Event",
           .plural = "events",
           .shortNames = "ev",
           .selectable = "involvedObject.kind involvedObject.namespace involvedObject.name involvedObject.uid "
                         "involvedObject.apiVersion involvedObject.resourceVersion involvedObject.fieldPath reason "
                         "reportingComponent source=source.component type",
           .strategy =
               {.name = pathSegmentFault, .createsOnUpdate = true, .anyFinalizer = true, .ignoresPropagation = true}},
          {.apiVersion = "events.k8s.io/v1",
           .kind = "Event",
           .plural = "events",
           .shortNames = "ev",
           .selectable = "regarding.kind regarding.namespace regarding.name regarding.uid regarding.apiVersion "
                         "regarding.resourceVersion regarding.fieldPath reason reportingController type",
           .type = "GroupedEvent",
           .strategy = {.immutable = {"regarding", "reason", "note", "type", "eventTime", "action", "related",
                                      "reportingController", "reportingInstance"},
                        .createsOnUpdate = true,
                        .ignoresPropagation = true}},
      }};
}

}  // namespace settle::api
