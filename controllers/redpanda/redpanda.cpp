#include "controllers/redpanda/redpanda.hpp"

namespace settle::redpanda {

using namespace std::chrono_literals;

Answer<std::vector<Object>> brokers(Client& client) {
  auto answer = client.list("Member");
  std::erase_if(answer.value, [](const Object& member) { return !isMember(member); });
  return answer;
}

Error decommission(Client& client, const Object& member) {
  // The test makes this one step, as it is in Redpanda: a broker that has left meanwhile does not drain again.
  const Json test = Json::object({{"op", "test"}, {"path", "/state"}, {"value", member["state"]}});
  const Json drain = Json::object({{"op", "replace"}, {"path", "/state"}, {"value", "Draining"}});
  return Error::of(client.send({.verb = api::Verb::Patch,
                                .key = {"", "Member", "", member.name()},
                                .body = Json::array({test, drain}),
                                .patchType = api::PatchType::Json}));
}

Error retain(Client& client, const Object& volume) {
  if (volume.at("spec.persistentVolumeReclaimPolicy") == "Retain") return {};
  return client.patch(volume, Json().setAt("spec.persistentVolumeReclaimPolicy", "Retain"));
}

bool seenBefore(Client& client, const std::string& name, const Json& observation) {
  const Json earlier = client.recall(name);
  if (earlier["seen"] == observation) return !observation.isNull() && client.elapsed(earlier["at"].asString(), 30s);
  client.remember(name, observation.isNull() ? Json() : Json::object({{"seen", observation}, {"at", client.now()}}));
  return false;
}

void registerIn(Registry& registry) {
  registry.add(clusterReconciler());
  registry.add(decommissioner());
  registry.add(pvcUnbinder());
}

}  // namespace settle::redpanda
