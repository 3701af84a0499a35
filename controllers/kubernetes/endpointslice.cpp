// Follows pkg/controller/endpointslice and staging/src/k8s.io/endpointslice/reconciler.go, for IPv4. A Service has one
// slice for each set of ports, however many pods there are.

#include <algorithm>
#include <map>

#include "controllers/kubernetes/controllers.hpp"
#include "model/objects/patch.hpp"
#include "model/objects/selector.hpp"

namespace settle::kubernetes {
namespace {

constexpr std::string_view managerLabel = "endpointslice.kubernetes.io/managed-by";
constexpr std::string_view manager = "endpointslice-controller.k8s.io";
constexpr std::string_view serviceLabel = "kubernetes.io/service-name";

Object selectingService(const Object& service) {
  if (service.at("spec.selector").empty() || service.at("spec.type") == "ExternalName") return {};
  return pick(service, {"metadata.uid", "metadata.labels", "spec"});
}

Object managedSlice(const Object& slice) {
  if (slice.label(managerLabel) != manager) return {};
  return pick(slice, {"metadata.labels", "metadata.ownerReferences", "endpoints", "ports"});
}

Object addressedPod(const Object& pod) {
  const Json& phase = pod.at("status.phase");
  if (pod.at("status.podIP").asString().empty() || phase == "Succeeded" || phase == "Failed") return {};
  Object part = pick(
      pod, {"metadata.uid", "metadata.labels", "spec.nodeName", "spec.hostname", "spec.subdomain", "status.podIP"});
  for (const Json& container : pod.at("spec.containers").items()) {
    for (const Json& port : container["ports"].items()) {
      if (port["name"].isString()) part.edit("ports").set(port["name"].asString(), port["containerPort"]);
    }
  }
  return part.set("ready", pod.conditionIsTrue("Ready"));
}

Json portsOf(const Object& service, const Object& pod) {
  Json ports;
  for (const Json& port : service.at("spec.ports").items()) {
    const Json& target = port["targetPort"];
    const Json& number = target.isString() ? pod["ports"][target.asString()] : target;
    if (!number.isInt()) continue;
    Json entry = Json::object({{"name", port["name"].asString()}, {"port", number}, {"protocol", port["protocol"]}});
    if (port.contains("appProtocol")) entry.set("appProtocol", port["appProtocol"]);
    ports.push(entry);
  }
  return ports;
}

Json endpointOf(const Object& service, const Object& pod) {
  const bool serving = pod["ready"].asBool();
  const bool ready = service.at("spec.publishNotReadyAddresses").asBool() || (serving && !pod.terminating());
  Json endpoint = Json::object({
      {"addresses", Json::array({pod.at("status.podIP")})},
      {"conditions", Json::object({{"ready", ready}, {"serving", serving}, {"terminating", pod.terminating()}})},
      {"targetRef", Json::object({{"kind", "Pod"}, {"namespace", pod.ns()}, {"name", pod.name()}, {"uid", pod.uid()}})},
  });
  if (pod.at("spec.nodeName").isString()) endpoint.set("nodeName", pod.at("spec.nodeName"));
  if (pod.at("spec.hostname").isString() && pod.at("spec.subdomain").asString() == service.name()) {
    endpoint.set("hostname", pod.at("spec.hostname"));
  }
  return endpoint;
}

std::vector<Object> wantedSlices(const Object& service, Objects pods) {
  Object blank("EndpointSlice", service.ns(), {});
  blank.set("apiVersion", "discovery.k8s.io/v1").set("addressType", "IPv4");
  blank.edit("metadata").set("generateName", service.name() + "-").set("labels", service.labels());
  blank.setLabel(managerLabel, manager).setLabel(serviceLabel, service.name()).setController(service);
  if (service.at("spec.clusterIP") == "None") blank.setLabel("service.kubernetes.io/headless", "");

  const Selector selector = Selector::fromJson(Json::object({{"matchLabels", service.at("spec.selector")}}));
  std::vector<Object> slices;
  for (const Object& pod : inNamespace(pods, service.ns())) {
    if (!selector.matches(pod.labels())) continue;
    const Json ports = portsOf(service, pod);
    auto slice = std::find_if(slices.begin(), slices.end(), [&](const Object& one) { return one["ports"] == ports; });
    if (slice == slices.end()) slice = slices.insert(slice, Object(blank).set("ports", ports));
    slice->edit("endpoints").push(endpointOf(service, pod));
  }
  if (slices.empty()) slices.push_back(blank);
  return slices;
}

void syncSlices(Cluster& cluster, const Object& service, Objects pods, const std::vector<Object>& stored) {
  const std::vector<Object> wanted = wantedSlices(service, pods);
  const auto same = [](const Json& left, const Json& right) {
    return left == right || (left.empty() && right.empty());
  };
  for (std::size_t index = 0; index < std::min(wanted.size(), stored.size()); ++index) {
    const Object& slice = wanted[index];
    const Object& old = stored[index];
    if (same(slice["endpoints"], old["endpoints"]) && same(slice["ports"], old["ports"]) &&
        slice.labels() == old.labels()) {
      continue;
    }
    Json patch = Json::object({{"endpoints", slice["endpoints"]}, {"ports", slice["ports"]}});
    cluster.patch("update the endpoints", old,
                  patch.setAt("metadata.labels", mergePatchBetween(old.labels(), slice.labels())));
  }
  if (wanted.size() > stored.size()) cluster.create("list the endpoints of " + service.name(), wanted[stored.size()]);
  if (wanted.size() < stored.size()) cluster.remove("it has no endpoints left", stored.back());
}

}  // namespace

void syncEndpointSlices(Cluster& cluster) {
  const Objects services = cluster.list("Service", selectingService);
  if (services.empty()) return;
  const std::vector<Object> pods = cluster.listInOrder("Pod", addressedPod);
  std::map<std::string_view, std::vector<Object>> slices;
  for (const Object& slice : cluster.list("EndpointSlice", managedSlice)) {
    if (!slice.terminating()) slices[slice.controllerRef()["uid"].asString()].push_back(slice);
  }
  for (const Object& service : services) {
    if (!service.terminating()) syncSlices(cluster, service, pods, slices[service.uid()]);
  }
}

}  // namespace settle::kubernetes
