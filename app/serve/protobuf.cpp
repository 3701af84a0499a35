// The envelope is that of https://kubernetes.io/docs/reference/using-api/api-concepts/#protobuf-encoding, and the
// numbers are those of the generated.proto files in https://github.com/kubernetes/api/tree/v0.34.3.

#include "app/serve/protobuf.hpp"

#include <fmt/core.h>

#include <map>
#include <sstream>

#include "app/serve/rest.hpp"
#include "model/objects/base64.hpp"

namespace settle::live {
namespace {

/// Each field is "number name type". A type is string, bytes, int, bool, a message, or "-" for a field that the server
/// fills in anyway. "[]" before it makes a list, and "{}" a map.
const std::map<std::string_view, std::string_view>& messages() {
  static const std::map<std::string_view, std::string_view> all{
      {"Envelope", "1 type TypeMeta  2 raw string  3 encoding -  4 contentType -"},
      {"TypeMeta", "1 apiVersion string  2 kind string"},
      {"IntOrString", "1 type int  2 intVal int  3 strVal string"},
      {"{}string", "1 key string  2 value string"},
      {"{}bytes", "1 key string  2 value bytes"},
      {"Meta",
       "1 name string  2 generateName string  3 namespace string  4 selfLink -  5 uid string  6 resourceVersion string "
       "7 generation -  8 creationTimestamp -  11 labels {}string  12 annotations {}string "
       "13 ownerReferences []Owner  14 finalizers []string  17 managedFields -"},
      {"Owner",
       "1 kind string  3 name string  4 uid string  5 apiVersion string  6 controller bool  7 blockOwnerDeletion bool"},
      {"DeleteOptions",
       "1 gracePeriodSeconds int  2 preconditions Preconditions  3 orphanDependents bool  4 propagationPolicy string "
       "5 dryRun []string"},
      {"Preconditions", "1 uid string  2 resourceVersion string"},
      {"Eviction", "1 metadata Meta  2 deleteOptions DeleteOptions"},
      {"Namespace", "1 metadata Meta  2 spec NamespaceSpec  3 status -"},
      {"NamespaceSpec", "1 finalizers []string"},
      {"ConfigMap", "1 metadata Meta  2 data {}string  3 binaryData {}bytes  4 immutable bool"},
      {"Secret", "1 metadata Meta  2 data {}bytes  3 type string  4 stringData {}string  5 immutable bool"},
      {"ServiceAccount", "1 metadata Meta  4 automountServiceAccountToken bool"},
      {"Role", "1 metadata Meta  2 rules []Rule"},
      {"ClusterRole", "1 metadata Meta  2 rules []Rule"},
      {"Rule",
       "1 verbs []string  2 apiGroups []string  3 resources []string  4 resourceNames []string  5 nonResourceURLs "
       "[]string"},
      {"RoleBinding", "1 metadata Meta  2 subjects []Subject  3 roleRef RoleRef"},
      {"ClusterRoleBinding", "1 metadata Meta  2 subjects []Subject  3 roleRef RoleRef"},
      {"Subject", "1 kind string  2 apiGroup string  3 name string  4 namespace string"},
      {"RoleRef", "1 apiGroup string  2 kind string  3 name string"},
      {"Service", "1 metadata Meta  2 spec ServiceSpec  3 status -"},
      {"ServiceSpec",
       "1 ports []ServicePort  2 selector {}string  3 clusterIP string  4 type string  7 sessionAffinity string "
       "8 loadBalancerIP string  10 externalName string  11 externalTrafficPolicy string  12 healthCheckNodePort int "
       "13 publishNotReadyAddresses bool"},
      {"ServicePort", "1 name string  2 protocol string  3 port int  4 targetPort IntOrString  5 nodePort int"},
      {"Deployment", "1 metadata Meta  2 spec DeploymentSpec  3 status -"},
      {"DeploymentSpec",
       "1 replicas int  2 selector Selector  3 template Template  4 strategy Strategy  5 minReadySeconds int "
       "7 paused bool"},
      {"Selector", "1 matchLabels {}string"},
      {"Strategy", "1 type string"},
      {"Job", "1 metadata Meta  2 spec JobSpec  3 status -"},
      {"JobSpec", "6 template Template"},
      {"Pod", "1 metadata Meta  2 spec PodSpec  3 status -"},
      {"Template", "1 metadata Meta  2 spec PodSpec"},
      {"PodSpec",
       "2 containers []Container  3 restartPolicy string  6 dnsPolicy string  8 serviceAccountName string "
       "9 serviceAccount string  10 nodeName string  11 hostNetwork bool  12 hostPID bool  13 hostIPC bool "
       "16 hostname string  17 subdomain string  19 schedulerName string  24 priorityClassName string"},
      {"Container",
       "1 name string  2 image string  3 command []string  4 args []string  5 workingDir string  6 ports []Port "
       "7 env []Variable  8 resources Resources  13 terminationMessagePath string  14 imagePullPolicy string "
       "16 stdin bool  17 stdinOnce bool  18 tty bool  20 terminationMessagePolicy string"},
      {"Port", "1 name string  2 hostPort int  3 containerPort int  4 protocol string  5 hostIP string"},
      {"Variable", "1 name string  2 value string"},
      {"Resources", ""},
  };
  return all;
}

Rejection notRead(const std::string& what) {
  return {
      415, "UnsupportedMediaType",
      fmt::format("settle does not read {} as protobuf. Send JSON: in Go, set ContentType to \"application/json\" in "
                  "the rest.Config; with kubectl, add --dry-run=client -o yaml | kubectl apply -f -",
                  what)};
}

std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw badRequest("the protobuf body is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::uint64_t takeVarint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(take(bytes, 1).front());
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80U) return value;
  }
  throw badRequest("the protobuf body has a number that is too long");
}

/// Its name and its type.
std::pair<std::string, std::string> fieldOf(std::string_view message, std::uint64_t wanted) {
  std::istringstream fields{std::string(messages().at(message))};
  std::uint64_t number = 0;
  std::pair<std::string, std::string> field;
  while (fields >> number >> field.first >> field.second) {
    if (number == wanted) return field;
  }
  throw notRead(fmt::format("field {} of {}", wanted, message));
}

Json decode(std::string_view message, std::string_view bytes) {
  Json result = Json::object();
  while (!bytes.empty()) {
    const std::uint64_t tag = takeVarint(bytes);
    auto [name, type] = fieldOf(message, tag >> 3U);
    const std::uint64_t number = takeVarint(bytes);
    const std::string_view content = (tag & 7U) == 2 ? take(bytes, number) : std::string_view();
    const bool repeated = type.starts_with("[]");
    if (repeated) type.erase(0, 2);
    Json value;
    if (type == "int" || type == "bool") {
      value = type == "int" ? Json(number) : Json(number != 0);
    } else if (type == "string" || type == "bytes") {
      value = type == "string" ? std::string(content) : encodeBase64(content);
    } else if (type != "-") {
      value = decode(type, content);
    }
    if (type == "IntOrString") value = value[value["type"] == 0 ? "intVal" : "strVal"];
    if (type.starts_with("{}")) {
      result.edit(name).set(value["key"].asString(), value["value"].asString());
    } else if (repeated) {
      result.edit(name).push(std::move(value));
    } else if (!value.isNull() && !(value.isString() && content.empty())) {
      result.set(name, std::move(value));
    }
  }
  return result;
}

}  // namespace

Json parseProtobuf(std::string_view body) {
  if (take(body, 4) != std::string_view("k8s\0", 4)) throw badRequest("the protobuf body lacks Kubernetes' prefix");
  const Json envelope = decode("Envelope", body);
  const std::string& kind = envelope.at("type.kind").asString();
  if (!messages().contains(kind)) throw notRead("the kind " + kind);
  return decode(kind, envelope["raw"].asString()).set("apiVersion", envelope.at("type.apiVersion")).set("kind", kind);
}

}  // namespace settle::live
