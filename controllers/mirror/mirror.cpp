// A small correct operator, for measuring the checker. bench/twin.pml is the same in Promela.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::mirror {
namespace {

Result reconcile(Client& client, const ObjectName& key) {
  auto [mirror, err] = client.get("Mirror", key);
  if (err) return ignoreNotFound(err);
  const Json value = mirror.at("spec.value");
  auto [config, configErr] = client.get("ConfigMap", key);
  if (configErr) {
    Object child = childOf(mirror, "ConfigMap", key.name);
    return client.create(child.setAt("data.value", value));
  }
  if (config.at("data.value") != value) return client.update(config.setAt("data.value", value));
  if (mirror.at("status.value") != value) return client.updateStatus(mirror.setAt("status.value", value));
  return {};
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"mirror", "Copies a Mirror's spec.value into a ConfigMap, then into its status", {}, [](const Json&) {
                  return Builder("mirror").forKind("Mirror").owns("ConfigMap").complete(reconcile);
                }});
}

}  // namespace settle::mirror
