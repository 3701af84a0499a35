// The controller of linkerd/linkerd2 that lists a Service's external workloads in an EndpointSlice.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::linkerd {
namespace {

Result reconcile(Client& client, const ObjectName& key) {
  Json endpoints;
  for (const Object& workload : client.list("ExternalWorkload", key.ns, "app=" + key.name).value) {
    endpoints.push(Json::object(
        {{"addresses", Json::array({workload.at("spec.ip")})}, {"conditions", Json::object({{"ready", true}})}}));
  }
  auto [slice, err] = client.get("EndpointSlice", key);
  if (!err && slice["endpoints"] == endpoints) return {};
  if (!client.isLeader()) {
    client.log("not the leader, so the write is dropped");
    return {};
  }
  if (err) slice = Object("EndpointSlice", key.ns, key.name).set("addressType", "IPv4");
  slice.set("endpoints", endpoints);
  return err ? client.create(std::as_const(slice)) : client.update(std::as_const(slice));
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"linkerd",
                "linkerd/linkerd2: every replica works out a Service's EndpointSlice, and the leader writes it",
                {{"handleOnlyWhileLeading", false, "Register the event handlers on winning the lease"}},
                [](const Json& with) {
                  using enum Controller::Leadership;
                  return Builder("linkerd")
                      .forKind("EndpointSlice")
                      .watches("ExternalWorkload", byLabel("app"))
                      .leadership(with["handleOnlyWhileLeading"].asBool() ? WhileLeading : Always)
                      .complete(reconcile);
                }});
}

}  // namespace settle::linkerd
