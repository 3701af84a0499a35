// Endpoints, EndpointSlice, Ingress, IngressClass and NetworkPolicy.
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/discovery/validation/validation.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/networking/validation/validation.go
#include <unordered_set>

#include "model/api/formats.hpp"
#include "model/api/kinds/table.hpp"

namespace settle::api {
namespace {

constexpr std::string_view networkTypes = R"(
EndpointAddress atomic { ip RoutableIp always required; hostname DnsLabel; nodeName *Subdomain; targetRef *ObjectReference; }
EndpointPort atomic { name DnsLabel; port Port always required; protocol Protocol =TCP; appProtocol *Qualified; }
EndpointSubset { addresses,notReadyAddresses []EndpointAddress; ports []EndpointPort; }
Endpoints { ...Object; subsets []EndpointSubset; }

EndpointConditions { ready,serving,terminating *bool; }
Hint { name always required; }
Hints { forZones,forNodes []Hint unique=name; }
Endpoint {
  addresses []string set always required; conditions EndpointConditions; hostname *DnsLabel; nodeName *Subdomain;
  targetRef *ObjectReference; deprecatedTopology {}string gated; zone *string; hints *Hints;
}
SlicePort atomic { name *string =; protocol *Protocol =TCP; port *int; appProtocol *Qualified; }
EndpointSlice { ...Object; addressType always required FQDN|IPv4|IPv6; endpoints []Endpoint always; ports []SlicePort always; }

Host = string;
BackendPort atomic { name PortName; number Port; }
ServiceBackend { name always required; port BackendPort; }
Backend { service *ServiceBackend; resource *TypedLocalReference; }
IngressPath { path; pathType *string always required Exact|ImplementationSpecific|Prefix; backend Backend; }
IngressHttp { paths []IngressPath always required; }
IngressRule { host Host; http *IngressHttp; }
IngressTls { hosts []Host; secretName Subdomain; }
IngressSpec { ingressClassName *Subdomain; defaultBackend *Backend; tls []IngressTls; rules []IngressRule; }
IngressBalancer { ingress []BalancerAddress; }
IngressStatus { loadBalancer IngressBalancer; }
Ingress { ...Object; spec IngressSpec; status IngressStatus; }
ClassParameters {
  apiGroup *Subdomain; kind,name PathSegment always required; scope *string always Cluster|Namespace =Cluster;
  namespace *DnsLabel;
}
IngressClassSpec { controller required; parameters *ClassParameters; }
IngressClass { ...Object; spec IngressClassSpec; }

PolicyPort { protocol *Protocol =TCP; port *PortOrName; endPort *Port; }
IpBlock { cidr Cidr always required; except []Cidr; }
Peer { podSelector,namespaceSelector *LabelSelector; ipBlock *IpBlock; }
InboundRule { ports []PolicyPort; from []Peer; }
OutboundRule { ports []PolicyPort; to []Peer; }
NetworkPolicySpec { podSelector LabelSelector; ingress []InboundRule; egress []OutboundRule; policyTypes []string Ingress|Egress; }
NetworkPolicy { ...Object; spec NetworkPolicySpec; }
)";

void checkSubset(const Place& subset) {
  subset.requiredIf(!subset["addresses"].present() && !subset["notReadyAddresses"].present(),
                    "must specify `addresses` or `notReadyAddresses`");
  const std::vector<Place> ports = subset["ports"].items();
  for (const Place& port : ports) port["name"].requiredIf(ports.size() > 1 && !port["name"].present());
}

void checkSlice(const Place& slice) {
  const std::string& type = slice["addressType"].text();
  const NameRule rule = type == "IPv4" ? ipv4Fault : type == "IPv6" ? ipv6Fault : dnsSubdomainFault;
  for (const Place& endpoint : slice["endpoints"].items()) {
    if (!slice["endpoints"].changed()) break;
    const Place addresses = endpoint["addresses"];
    for (const Json& address : addresses.value().items()) {
      addresses.conforms(rule, address.asString());
      if (ipFault(address.asString()).empty()) addresses.conforms(routableFault, address.asString());
    }
  }
  std::unordered_set<std::string> names;
  for (const Place& port : slice["ports"].items()) {
    const Place name = port["name"];
    if (!name.text().empty()) name.conforms(dnsLabelFault);
    if (!names.insert(name.text()).second) name.fail(Place::Fault::Duplicate);
  }
}

void checkHost(const Place& host) {
  host.invalidIf(ipFault(host.text()).empty(), "must be a DNS name, not an IP address");
  host.conforms(dnsSubdomainFault, std::string_view(host.text()).substr(host.text().starts_with("*.") ? 2 : 0));
}

void checkBackend(const Place& backend) {
  backend.invalidIf(backend.value().size() != 1, "must have either a resource or a service");
  const Place service = backend["service"];
  if (!service.present()) return;
  service["name"].conforms(letterLabelFault);
  backend.invalidIf(service["port"].value().size() != 1, "must have either a port name or a port number");
}

void checkIngressPath(const Place& rule) {
  const Place path = rule["path"];
  const bool free = rule["pathType"].text() == "ImplementationSpecific";
  path.invalidIf(!path.text().starts_with('/') && !(free && path.text().empty()), "must be an absolute path");
  if (free) return;
  for (const char* sequence : {"//", "/./", "/../", "%2f", "%2F"}) {
    path.invalidIf((path.text() + (path.text().ends_with('.') ? "/" : "")).find(sequence) != std::string::npos,
                   std::string("must not contain ") + sequence);
  }
}

void checkIngressSpec(const Place& spec) {
  spec.invalidIf(!spec["rules"].present() && !spec["defaultBackend"].present(),
                 "either `defaultBackend` or `rules` must be specified");
}

// https://github.com/kubernetes/kubernetes/tree/v1.34.3/plugin/pkg/admission/network/defaultingressclass
void admitIngress(const Context& context, Object& ingress, const Object& old) {
  const bool annotated = ingress.metadata()["annotations"].contains("kubernetes.io/ingress.class");
  if (old || annotated || !ingress.at("spec.ingressClassName").isNull()) return;
  const Object chosen = defaultClass(context, "IngressClass", {"ingressclass.kubernetes.io/is-default-class"});
  if (chosen) ingress.setAt("spec.ingressClassName", chosen.name());
}

void checkIngressClass(const Place& spec) {
  const Place controller = spec["controller"];
  const std::size_t slash = controller.text().find('/');
  controller.invalidIf(slash == std::string::npos || slash + 1 == controller.text().size(),
                       "must be a domain and a path, such as example.com/ingress");
  controller.conforms(dnsSubdomainFault, std::string_view(controller.text()).substr(0, slash));
  const Place ns = spec["parameters.namespace"];
  ns.invalidIf(ns.present() != (spec["parameters.scope"].text() == "Namespace"), "goes with the scope 'Namespace'");
}

void checkPolicyPort(const Place& port) {
  const Place end = port["endPort"];
  end.invalidIf(end.present() && (!port["port"].value().isInt() || end.number() < port["port"].number()),
                "needs a numeric `port` that is no greater");
}

void checkPeer(const Place& peer) {
  peer.requiredIf(peer.value().empty(), "must specify a peer");
  peer.forbiddenIf(peer["ipBlock"].present() && peer.value().size() > 1,
                   "may not specify both ipBlock and another peer");
}

void completePolicy(Json& spec) {
  setDefault(spec, "policyTypes",
             spec.contains("egress") ? Json::array({"Ingress", "Egress"}) : Json::array({"Ingress"}));
}

}  // namespace

Table networkTable() {
  return {networkTypes,
          {
              {"EndpointSubset", checkSubset},
              {"EndpointSlice", checkSlice},
              {"Host", checkHost},
              {"Backend", checkBackend},
              {"IngressPath", checkIngressPath},
              {"IngressSpec", checkIngressSpec},
              {"IngressClassSpec", checkIngressClass},
              {"PolicyPort", checkPolicyPort},
              {"Peer", checkPeer},
              {"NetworkPolicySpec", nullptr, completePolicy},
          },
          {
              {.apiVersion = "v1",
               .kind = "Endpoints",
               .plural = "endpoints",
               .shortNames = "ep",
               .strategy = {.createsOnUpdate = true}},
              {.apiVersion = "discovery.k8s.io/v1",
               .kind = "EndpointSlice",
               .plural = "endpointslices",
               .strategy = {.generation = {"endpoints", "ports", "metadata.labels"}, .immutable = {"addressType"}}},
              {.apiVersion = "networking.k8s.io/v1",
               .kind = "Ingress",
               .plural = "ingresses",
               .shortNames = "ing",
               .subresources = "status",
               .strategy = {.generation = {"spec"}, .admit = admitIngress}},
              {.apiVersion = "networking.k8s.io/v1",
               .kind = "IngressClass",
               .plural = "ingressclasses",
               .namespaced = false,
               .strategy = {.generation = {"spec"}, .immutable = {"spec.controller"}}},
              {.apiVersion = "networking.k8s.io/v1",
               .kind = "NetworkPolicy",
               .plural = "networkpolicies",
               .shortNames = "netpol",
               .strategy = {.generation = {"spec"}}},
          }};
}

}  // namespace settle::api
