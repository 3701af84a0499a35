// Services, in a cluster with the IPv4 range 10.96.0.0/16 and no IPv6.
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/core/validation/validation.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/registry/core/service/strategy.go
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/registry/core/service/storage
#include <fmt/core.h>

#include <map>
#include <optional>
#include <set>

#include "model/api/formats.hpp"
#include "model/api/kinds/pod.hpp"
#include "model/api/kinds/table.hpp"
#include "model/api/refusal.hpp"

namespace settle::api {
namespace {

constexpr std::string_view serviceTypes = R"(
ServicePort {
  name DnsLabel; protocol Protocol =TCP; appProtocol *Qualified; port Port always required; targetPort PortOrName;
  nodePort int;
}
ClientIpAffinity { timeoutSeconds *int 1..86400; }
AffinityConfig { clientIP *ClientIpAffinity; }
ServiceSpec {
  ports []ServicePort key=port,protocol unique=name; selector Labels atomic; clusterIP,loadBalancerIP,externalName;
  clusterIPs,loadBalancerSourceRanges []string; externalIPs []RoutableIp;
  type ClusterIP|ExternalName|LoadBalancer|NodePort =ClusterIP; sessionAffinity ClientIP|None =None;
  externalTrafficPolicy Cluster|Local; healthCheckNodePort Port; publishNotReadyAddresses bool;
  sessionAffinityConfig *AffinityConfig; ipFamilies []string IPv4|IPv6;
  ipFamilyPolicy *string PreferDualStack|RequireDualStack|SingleStack; allocateLoadBalancerNodePorts *bool;
  loadBalancerClass *Qualified; internalTrafficPolicy *string Cluster|Local;
  trafficDistribution *string PreferClose|PreferSameZone|PreferSameNode;
}
PortStatus { port int always; protocol always; error *string; }
BalancerAddress { ip Ip; hostname Subdomain; ports []PortStatus; }
ServiceAddress { ...BalancerAddress; ipMode *string Proxy|VIP; }
ServiceBalancer { ingress []ServiceAddress; }
ServiceStatus { loadBalancer ServiceBalancer; conditions []Condition key=type; }
Service { ...Object; spec ServiceSpec; status ServiceStatus; }
)";

constexpr std::int64_t firstNodePort = 30000;
constexpr std::int64_t nodePortCount = 2768;
// Kubernetes leaves the lowest ports and addresses to those who choose their own.
constexpr std::int64_t reservedNodePorts = 86;
constexpr std::uint64_t firstAddress = 257;
constexpr std::uint64_t addressCount = 65535 - firstAddress;

bool isBalancer(const Json& spec) { return spec["type"] == "LoadBalancer"; }
bool isHeadless(const Json& spec) { return spec["clusterIP"] == "None"; }
bool needsAddress(const Json& spec) { return spec.isObject() && spec["type"] != "ExternalName"; }
bool needsNodePorts(const Json& spec) { return spec["type"] == "NodePort" || isBalancer(spec); }
bool needsHealthCheck(const Json& spec) { return isBalancer(spec) && spec["externalTrafficPolicy"] == "Local"; }
bool isExternal(const Json& spec) {
  return needsNodePorts(spec) || (spec["type"] == "ClusterIP" && spec.contains("externalIPs"));
}

std::set<std::int64_t> nodePortsOf(const Json& spec) {
  std::set<std::int64_t> ports;
  for (const Json& port : spec["ports"].items()) ports.insert(port["nodePort"].asInt());
  ports.erase(0);
  return ports;
}

void completeSpec(Json& spec) {
  if (spec["sessionAffinity"] == "None") spec.erase("sessionAffinityConfig");
  if (spec["sessionAffinity"] == "ClientIP") setDefault(spec, "sessionAffinityConfig.clientIP.timeoutSeconds", 10800);
  if (isExternal(spec)) setDefault(spec, "externalTrafficPolicy", "Cluster");
  if (spec["type"] == "ClusterIP" || needsNodePorts(spec)) setDefault(spec, "internalTrafficPolicy", "Cluster");
  if (isBalancer(spec)) setDefault(spec, "allocateLoadBalancerNodePorts", true);
}

void checkPorts(const Place& spec) {
  const Place ports = spec["ports"];
  ports.requiredIf(!ports.present() && !isHeadless(spec.value()) && needsAddress(spec.value()));
  JsonSet seen;
  for (const Place& port : ports.items()) {
    const Json& value = port.value();
    port["name"].requiredIf(ports.value().size() > 1 && !value.contains("name"));
    if (!seen.insert(Json::array({"port", value["port"], value["protocol"]})).second)
      port.fail(Place::Fault::Duplicate);
    if (!value.contains("nodePort")) continue;
    port["nodePort"].forbiddenIf(spec.value()["type"] == "ClusterIP", "may not be used when `type` is 'ClusterIP'");
    if (!seen.insert(Json::array({"node", value["nodePort"], value["protocol"]})).second) {
      port["nodePort"].fail(Place::Fault::Duplicate);
    }
  }
}

void checkSpec(const Place& spec) {
  const Json& value = spec.value();
  const Json& old = spec.old();
  const Place addresses = spec["clusterIPs"];
  if (needsAddress(value) && needsAddress(old)) {
    addresses.entry("0").invalidIf(addresses.changed() || value["clusterIP"] != old["clusterIP"],
                                   "may not change once set");
  }
  if (isBalancer(value) && isBalancer(old)) spec["loadBalancerClass"].isImmutable();
  if (needsHealthCheck(value) && needsHealthCheck(old)) spec["healthCheckNodePort"].isImmutable();
  checkPorts(spec);
  addresses.entry("0").invalidIf(isHeadless(value) && needsNodePorts(value),
                                 "may not be 'None' for this type of service");
  if (!needsAddress(value)) {
    for (const char* field : {"clusterIPs", "ipFamilies", "ipFamilyPolicy"}) {
      spec[field].forbiddenIf(value.contains(field), "may not be set for ExternalName services");
    }
    const std::string_view name = value["externalName"].asString();
    spec["externalName"].conforms(dnsSubdomainFault, name.substr(0, name.size() - (name.ends_with('.') ? 1 : 0)));
  }
  spec["LoadBalancerSourceRanges"].forbiddenIf(value.contains("loadBalancerSourceRanges") && !isBalancer(value),
                                               "may only be used when `type` is 'LoadBalancer'");
  for (const char* field : {"allocateLoadBalancerNodePorts", "loadBalancerClass"}) {
    spec[field].forbiddenIf(value.contains(field) && !isBalancer(value),
                            "may only be used when `type` is 'LoadBalancer'");
  }
  for (const Place& range : spec["loadBalancerSourceRanges"].items()) {
    std::string text = range.text();
    std::erase(text, ' ');
    range.conforms(cidrFault, text);
  }
  spec["externalTrafficPolicy"].invalidIf(value.contains("externalTrafficPolicy") && !isExternal(value),
                                          "may only be set for externally-accessible services");
  spec["healthCheckNodePort"].invalidIf(value.contains("healthCheckNodePort") && !needsHealthCheck(value),
                                        "may only be set for a LoadBalancer with the external traffic policy Local");
}

/// A client need not repeat what the server allocated.
void keepAllocations(Json& spec, const Json& old) {
  const auto keep = [&](const char* field) {
    if (!spec.contains(field)) copyField(spec, old, field);
  };
  if (needsAddress(spec) && needsAddress(old)) {
    for (const char* field : {"clusterIP", "clusterIPs", "ipFamilyPolicy"}) keep(field);
  }
  if (needsHealthCheck(spec) && needsHealthCheck(old)) keep("healthCheckNodePort");
  if (!needsNodePorts(spec) || !needsNodePorts(old)) return;
  const std::set<std::int64_t> named = nodePortsOf(spec);
  for (std::size_t index = 0; index < spec["ports"].size(); ++index) {
    for (const Json& earlier : old["ports"].items()) {
      const Json& port = spec["ports"][index];
      if (port.contains("nodePort") || port["name"] != earlier["name"] || named.contains(earlier["nodePort"].asInt()))
        continue;
      copyField(spec.edit("ports").edit(index), earlier, "nodePort");
    }
  }
}

/// What a new type has no use for goes, unless the client has changed it.
void dropLeftovers(Json& spec, const Json& old) {
  const auto drop = [&](bool (*needs)(const Json&), std::initializer_list<const char*> fields) {
    for (const char* field : fields) {
      if (needs(old) && !needs(spec) && spec[field] == old[field]) spec.erase(field);
    }
  };
  drop(needsAddress, {"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"});
  drop(needsHealthCheck, {"healthCheckNodePort"});
  drop(isBalancer, {"allocateLoadBalancerNodePorts", "loadBalancerClass"});
  drop(isExternal, {"externalTrafficPolicy"});
  std::set<std::int64_t> both = nodePortsOf(old);
  const std::size_t before = both.size();
  both.merge(nodePortsOf(spec));
  if (!needsNodePorts(old) || needsNodePorts(spec) || both.size() > before) return;
  for (std::size_t index = 0; index < spec["ports"].size(); ++index) spec.edit("ports").edit(index).erase("nodePort");
}

void chooseFamilies(Json& spec, const Place& place) {
  const bool manual = isHeadless(spec) && !spec.contains("selector");
  setDefault(spec, "ipFamilyPolicy", manual ? "RequireDualStack" : "SingleStack");
  setDefault(spec, "ipFamilies", Json::array({"IPv4"}));
  const bool single = spec["ipFamilyPolicy"] == "SingleStack";
  const Json families = spec["ipFamilies"];
  if (single && families == place.old()["ipFamilies"]) spec.edit("ipFamilies").erase(std::size_t{1});
  if (manual && !single && families.size() == 1) spec.edit("ipFamilies").push(families[0] == "IPv4" ? "IPv6" : "IPv4");
  place["ipFamilyPolicy"].invalidIf(single && spec["ipFamilies"].size() > 1, "must be dual-stack for two IP families");
  if (manual) return;
  place["ipFamilyPolicy"].invalidIf(spec["ipFamilyPolicy"] == "RequireDualStack",
                                    "this cluster is not configured for dual-stack services");
  place["ipFamilies"].invalidIf(spec["ipFamilies"] != Json::array({"IPv4"}), "only IPv4 is configured on this cluster");
}

/// Hands out what no other service has. It starts from a hash of the key, so the order of creation seldom matters.
class Allocator {
 public:
  explicit Allocator(const Context& context) : context_(context) {}

  std::string nextAddress() {
    const std::uint64_t start = hashOf(context_.key, "address") % addressCount;
    for (std::uint64_t step = 0; step < addressCount; ++step) {
      const std::uint64_t number = firstAddress + ((start + step) % addressCount);
      std::string address = fmt::format("10.96.{}.{}", number / 256, number % 256);
      if (take(address)) return address;
    }
    throw unclassified("failed to allocate a serviceIP: range is full");
  }

  std::int64_t nextPort(std::int64_t servicePort) {
    constexpr std::int64_t count = nodePortCount - reservedNodePorts;
    const auto start = static_cast<std::int64_t>(hashOf(context_.key, std::to_string(servicePort)) % count);
    for (std::int64_t step = 0; step < count; ++step) {
      const std::int64_t port = firstNodePort + reservedNodePorts + ((start + step) % count);
      if (take(port)) return port;
    }
    throw unclassified("failed to allocate a nodePort: range is full");
  }

  void claimPort(const Place& place, std::int64_t port) {
    place.invalidIf(port < firstNodePort || port >= firstNodePort + nodePortCount, "is not in the range 30000-32767");
    place.invalidIf(!take(port), "provided port is already allocated");
  }

  bool take(const Json& value) {
    if (!allocated_) allocated_ = context_.storage.allocated();
    return value != "10.96.0.0" && value != "10.96.255.255" && !allocated_(value) && taken_.insert(value).second;
  }

 private:
  const Context& context_;
  std::function<bool(const Json&)> allocated_;
  /// By this request.
  JsonSet taken_;
};

void allocateAddress(Allocator& allocator, Json& spec, const Place& place) {
  const Place addresses = place["clusterIPs"];
  if (!spec.contains("clusterIP") && !spec.contains("clusterIPs")) {
    const std::string address = allocator.nextAddress();
    spec.set("clusterIP", address).set("clusterIPs", Json::array({address}));
    return;
  }
  addresses.invalidIf(spec["clusterIPs"] != Json::array({spec["clusterIP"]}), "must hold just the clusterIP");
  if (isHeadless(spec)) return;
  const std::string& address = spec["clusterIP"].asString();
  addresses.invalidIf(!address.starts_with("10.96.") || !ipFault(address).empty(), "is not in the range 10.96.0.0/16");
  addresses.invalidIf(!allocator.take(address), "provided IP is already allocated");
}

void allocatePorts(Allocator& allocator, Json& spec, const Place& place) {
  std::set<std::int64_t> own = nodePortsOf(place.old());
  // In a new service, the protocols of one port share a node port.
  std::map<std::int64_t, std::int64_t> shared;
  for (const Place& port : place["ports"].items()) {
    const std::int64_t wanted = port.value()["nodePort"].asInt();
    if (wanted != 0 && own.insert(wanted).second) allocator.claimPort(port["nodePort"], wanted);
    if (wanted != 0) shared.emplace(port.value()["port"].asInt(), wanted);
  }
  for (std::size_t index = 0; index < spec["ports"].size(); ++index) {
    if (spec["ports"][index].contains("nodePort") ||
        (isBalancer(spec) && spec["allocateLoadBalancerNodePorts"] == false))
      continue;
    const std::int64_t number = spec["ports"][index]["port"].asInt();
    std::int64_t& nodePort = shared[number];
    if (nodePort == 0 || !place.old().isNull()) nodePort = allocator.nextPort(number);
    spec.edit("ports").edit(index).set("nodePort", nodePort);
  }
  if (!needsHealthCheck(spec) || needsHealthCheck(place.old())) return;
  if (const Place health = place["healthCheckNodePort"]; health.present()) {
    allocator.claimPort(health, health.number());
  } else {
    spec.set("healthCheckNodePort", allocator.nextPort(0));
  }
}

void prepareService(const Context& context, Object& service, const Object& old) {
  const Json& before = old["spec"];
  Json spec = service["spec"];
  if (spec == before) return;
  keepAllocations(spec, before);
  const bool follows = !spec.contains("clusterIPs") ||
                       (spec["clusterIP"] != before["clusterIP"] && spec["clusterIPs"] == before["clusterIPs"]);
  if (follows)
    spec.contains("clusterIP") ? spec.set("clusterIPs", Json::array({spec["clusterIP"]})) : spec.erase("clusterIPs");

  Json causes;
  const Json sent = spec;
  const Place place(causes, builtInType("ServiceSpec"), sent, before, "spec");
  Allocator allocator(context);
  if (needsAddress(spec)) chooseFamilies(spec, place);
  if (needsAddress(spec) && !needsAddress(before)) allocateAddress(allocator, spec, place);
  if (needsNodePorts(spec)) allocatePorts(allocator, spec, place);
  refuseIfInvalid("", "Service", service.name(), causes);

  dropLeftovers(spec, before);
  if (!needsAddress(spec)) spec.erase("internalTrafficPolicy");
  if (!isBalancer(spec)) service.eraseAt("status.loadBalancer.ingress");
  service.set("spec", spec);
}

void checkService(const Place& service) {
  const Place addresses = service["status.loadBalancer.ingress"];
  addresses.forbiddenIf(addresses.present() && !isBalancer(service.value()["spec"]),
                        "may only be used when `spec.type` is 'LoadBalancer'");
}

constexpr std::string_view balancerAddresses = "status.loadBalancer.ingress";

void completeService(Json& service) {
  if (service.at("spec.type") != "LoadBalancer") return;
  editItems(service, balancerAddresses, [](Json& address) {
    if (address.contains("ip")) setDefault(address, "ipMode", "VIP");
  });
}

/// The default goes by the spec that was sent, although a write to the status keeps the stored one.
void requireIpModes(const Context& context, Object& service, const Object& old) {
  if (service.at("spec.type") != "LoadBalancer") return;
  Json causes;
  for (const Place& address : Place(causes, *context.version.schema, service, old)[balancerAddresses].items()) {
    address["ipMode"].requiredIf(address["ip"].present() && !address["ipMode"].present(),
                                 "must be specified when `ip` is set");
  }
  refuseIfInvalid(context.kind.group, context.kind.name, service.name(), causes);
}

}  // namespace

std::vector<Json> allocationsOf(const Object& service) {
  const Json& spec = service["spec"];
  std::vector<Json> held{spec["clusterIP"], spec["healthCheckNodePort"]};
  for (const std::int64_t port : nodePortsOf(spec)) held.emplace_back(port);
  std::erase_if(held, [](const Json& one) { return one.isNull() || one == "None"; });
  return held;
}

std::function<bool(const Json&)> Storage::allocated() {
  JsonSet all;
  for (const Object& service : list("Service", "")) {
    for (Json& held : allocationsOf(service)) all.insert(std::move(held));
  }
  return [all = std::move(all)](const Json& value) { return all.contains(value); };
}

Table serviceTable() {
  return {serviceTypes,
          {
              {"ServicePort", nullptr,
               [](Json& port) {
                 if (port["targetPort"] == 0 || port["targetPort"] == Json("")) port.set("targetPort", port["port"]);
               }},
              {"ServiceSpec", checkSpec, completeSpec},
              {"Service", checkService, completeService},
          },
          {{.apiVersion = "v1",
            .kind = "Service",
            .plural = "services",
            .shortNames = "svc",
            .categories = "all",
            .subresources = "status",
            .selectable = "spec.clusterIP spec.type",
            .strategy = {.name = letterLabelFault,
                         .createsOnUpdate = true,
                         .returnsDeleted = true,
                         .prepare = prepareService,
                         .prepareStatus = requireIpModes}}}};
}

}  // namespace settle::api
