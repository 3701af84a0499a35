// The Tailnet controller of tailscale/tailscale's operator.
#include <chrono>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::tailscale {
namespace {

using namespace std::chrono_literals;

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  auto [tailnet, err] = client.get("Tailnet", key);
  if (err) return ignoreNotFound(err);
  const bool missing = client.get("Secret", {key.ns, tailnet.at("spec.secretName").asString()}).error.isNotFound();
  if (setCondition(tailnet, "Ready", !missing, missing ? "InvalidSecret" : "TailnetValid")) {
    if (Error failure = client.updateStatus(std::as_const(tailnet))) return failure;
  }
  return missing && with["requeue"].asBool() ? requeueAfter(30s) : Result();
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"tailscale",
                "tailscale/tailscale: marks a Tailnet Ready if its credentials exist",
                {{"watchSecret", false, "Reconcile a Tailnet when the Secret that it names changes"},
                 {"requeue", false, "Look again while the Secret is missing"}},
                [](const Json& with) {
                  Builder builder("tailscale");
                  builder.forKind("Tailnet");
                  if (with["watchSecret"].asBool())
                    builder.watches("Secret", byReference("Tailnet", "spec.secretName"));
                  return builder.complete(reconcile, with);
                }});
}

}  // namespace settle::tailscale
