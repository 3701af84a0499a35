// The leader-only controller of kyverno/kyverno that derives a webhook configuration from the policies.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::kyverno {
namespace {

constexpr std::string_view configurationKind = "ValidatingWebhookConfiguration";

Result reconcile(Client& client, const ObjectName& key) {
  Json rule = Json::parse(R"({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "scope": "*"})");
  for (const Object& policy : client.list("Policy").value) rule.edit("resources").push(policy.at("spec.resource"));
  Object blank(configurationKind, "", key.name);
  blank.edit("webhooks").push(Json::parse(R"({"name": "validate.kyverno.svc", "sideEffects": "None",
      "admissionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "kyverno", "name": "kyverno"}}})"));
  return createOrUpdate(client, blank, [&](Object& configuration) {
    configuration.edit("webhooks").edit(0).set("rules", rule.contains("resources") ? Json::array({rule}) : Json());
    return Error();
  });
}

std::vector<ObjectName> theConfiguration(const Object& /*object*/, EventContext& /*context*/) {
  return {{"", "kyverno"}};
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"kyverno",
                "kyverno/kyverno: the leader writes the webhook configuration that the policies call for",
                {{"stopWithTerm", false, "Stop the leader's controllers when the lease is lost"}},
                [](const Json& with) {
                  using enum Controller::Leadership;
                  return Builder("kyverno")
                      .forKind(std::string(configurationKind))
                      .watches("Policy", theConfiguration)
                      .leadership(with["stopWithTerm"].asBool() ? WhileLeading : OnceElected)
                      .complete(reconcile);
                }});
}

}  // namespace settle::kyverno
