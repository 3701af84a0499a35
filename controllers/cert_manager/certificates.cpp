// Two parts of cert-manager/cert-manager: who makes requests, and who writes the Secret.
#include <algorithm>
#include <tuple>

#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::cert_manager {
namespace {

std::int64_t nextRevision(const Object& certificate) { return certificate.at("status.revision").asInt() + 1; }

std::string stableName(const Object& certificate) {
  return certificate.name() + "-" + std::to_string(nextRevision(certificate));
}

std::size_t countNextRequests(Client& client, const Object& certificate) {
  return client.list("CertificateRequest", certificate.ns(), "revision=" + stableName(certificate)).value.size();
}

Error completeIssuance(Client& client, Object certificate) {
  certificate.set("status", Json::object({{"revision", nextRevision(certificate)}}));
  return client.updateStatus(std::as_const(certificate));
}

Result manageRequests(Client& client, const ObjectName& key, const Json& with) {
  const auto [certificate, err] = client.get("Certificate", key);
  if (err) return ignoreNotFound(err);
  if (!certificate.conditionIsTrue("Issuing") || client.phase(countNextRequests, certificate) > 0) return {};
  Object request = with["stableNames"].asBool() ? childOf(certificate, "CertificateRequest", stableName(certificate))
                                                : generatedChildOf(certificate, "CertificateRequest", key.name + "-");
  request.setLabel("revision", stableName(certificate));
  if (Error failure = client.create(std::as_const(request))) return failure;
  return client.phase(countNextRequests, certificate) > 0 ? Error()
                                                          : Error("the new request is not in the cache after 5s");
}

Result issue(Client& client, const ObjectName& key) {
  const auto [certificate, err] = client.get("Certificate", key);
  if (err || !certificate.conditionIsTrue("Issuing")) return ignoreNotFound(err);
  const std::size_t requests = client.phase(countNextRequests, certificate);
  if (requests > 1) return Error("there are several requests for the next revision");
  return requests == 0 ? Error() : completeIssuance(client, certificate);
}

/// Of the Certificates that name this Secret, the owner is the one that wrote it last, or else the oldest.
bool ownsSecret(Client& client, const Object& certificate, const Object& secret) {
  const auto rank = [&](const Object& one) {
    return std::tuple(one.name() != secret.annotation("certificate"), one.at("metadata.creationTimestamp").asString(),
                      one.name());
  };
  return std::ranges::none_of(client.list("Certificate", certificate.ns()).value, [&](const Object& other) {
    return other.at("spec.secretName") == certificate.at("spec.secretName") && rank(other) < rank(certificate);
  });
}

Result keepSecret(Client& client, const ObjectName& key, const Json& with) {
  const auto [certificate, err] = client.get("Certificate", key);
  if (err) return ignoreNotFound(err);
  const Object blank("Secret", key.ns, certificate.at("spec.secretName").asString());
  const std::string dnsName = certificate.at("spec.dnsName").asString();
  const Object secret = client.get("Secret", nameOf(blank)).value;
  if (secret.annotation("dns-name") == dnsName) return {};
  if (with["onlyOwnerIssues"].asBool() && !client.phase(ownsSecret, certificate, secret)) return {};
  const auto [request, requestErr] = client.get("CertificateRequest", {key.ns, stableName(certificate)});
  if (requestErr) return client.create(childOf(certificate, "CertificateRequest", stableName(certificate)));
  if (!request.conditionIsTrue("Ready")) return {};
  const auto store = [&](Object& stored) {
    stored.setAnnotation("certificate", key.name).setAnnotation("dns-name", dnsName);
    return Error();
  };
  if (Error failure = createOrUpdate(client, blank, store)) return failure;
  return completeIssuance(client, certificate);
}

Builder certificateController(const char* name) {
  return Builder(name).forKind("Certificate").owns("CertificateRequest");
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"cert-manager-requests",
                "cert-manager/cert-manager: makes a request for a Certificate's next revision",
                {{"stableNames", false, "Name a request after its Certificate and revision"}},
                [](const Json& with) {
                  return together(certificateController("request-manager").complete(manageRequests, with),
                                  certificateController("issuing").complete(issue));
                }});
  registry.add({"cert-manager-secrets",
                "cert-manager/cert-manager: reissues a Certificate that its Secret does not match",
                {{"onlyOwnerIssues", false, "Of the Certificates that name one Secret, let only its owner issue"}},
                [](const Json& with) {
                  return certificateController("cert-manager")
                      .watches("Secret", byReference("Certificate", "spec.secretName"))
                      .complete(keepSecret, with);
                }});
}

}  // namespace settle::cert_manager
