#include "model/world/initial.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace settle {
namespace {

using api::Request;
using api::Verb;
using Send = std::function<api::Response(const Request&)>;

/// An owner that is not among the objects keeps the uid that the manifest gives it, and so is missing.
void fillOwnerUids(Object& manifest, const Key& key, const Scenario& scenario, const Send& send) {
  const api::Catalog& catalog = api::storeNamed(scenario.stores, key.store).catalog;
  for (std::size_t index = 0; index < manifest.metadata()["ownerReferences"].size(); ++index) {
    Json& reference = manifest.editAt("metadata.ownerReferences").edit(index);
    const api::Kind* kind = catalog.find(reference["apiVersion"].asString(), reference["kind"].asString());
    if (kind == nullptr) continue;
    const api::Response owner =
        send({.key = {key.store, kind->id, kind->namespaced ? key.ns : "", reference["name"].asString()}});
    if (owner.ok()) reference.set("uid", owner.body.at("metadata.uid"));
  }
}

}  // namespace

void createInitialObjects(const Scenario& scenario, const Send& send) {
  for (const InitialObject& initial : scenario.objects) {
    const auto mustSend = [&](Request request) {
      request.fieldManager = "kubectl";
      request.strict = true;
      const api::Response response = send(request);
      if (response.ok()) return Object(response.body);
      throw InputError(initial.where, fmt::format("the API server refuses {}: {}", initial.key.text(),
                                                  response.body["message"].asString()));
    };
    Object manifest = initial.manifest;
    fillOwnerUids(manifest, initial.key, scenario, send);
    const Object created = mustSend({.verb = Verb::Create, .key = initial.key, .body = manifest});
    Key key = initial.key;
    key.name = created.name();

    const auto& subresources = api::storeNamed(scenario.stores, key.store).catalog.find(key.kind)->subresources;
    if (!manifest["status"].empty() && std::count(subresources.begin(), subresources.end(), "status") > 0) {
      Json status = manifest["status"];
      // The server numbers generations anew, so one that had been observed must be told again.
      if (status["observedGeneration"].isInt() && status["observedGeneration"].asInt() >= manifest.generation()) {
        status.set("observedGeneration", created.generation());
      }
      mustSend({.verb = Verb::Patch, .key = key, .subresource = "status", .body = Json::object({{"status", status}})});
    }
    if (manifest.terminating()) mustSend({.verb = Verb::Delete, .key = key});
  }
}

}  // namespace settle
