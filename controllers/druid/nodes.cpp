// How druid-io/druid-operator labels the Service and the StatefulSet of one kind of node.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::druid {
namespace {

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [druid, err] = client.get("Druid", key);
  if (err) return ignoreNotFound(err);
  const Json fixed = Json::object({{"app", key.name}});
  const Json labels = Json(druid.at("spec.podLabels")).set("app", key.name);
  const Json& selector = with["fixedSelectors"].asBool() ? fixed : labels;
  const Json& replicas = druid.at("spec.replicas");

  const auto select = [&](Object& service) {
    service.setAt("spec.selector", selector);
    return Error();
  };
  if (Error failure = createOrUpdate(client, serviceOf(druid, key.name, key.name), select)) return failure;
  const Object blank = statefulSetOf(druid, key.name, 0);
  Error failure = createOrUpdate(client, blank, [&](Object& set) {
    set.setAt("spec.selector.matchLabels", selector).setAt("spec.template.metadata.labels", labels);
    set.setAt("spec.replicas", replicas);
    return Error();
  });
  if (!failure.isInvalid() || !with["recreate"].asBool()) return failure;
  return ignoreNotFound(client.remove(blank, {.propagation = "Orphan"}));
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"druid",
                "druid-io/druid-operator: a Service and a StatefulSet that select on the user's pod labels",
                {{"fixedSelectors", false, "Keep the user's labels out of both selectors"},
                 {"recreate", false, "Delete a StatefulSet that refuses the update, and orphan its pods"}},
                [](const Json& with) {
                  return Builder("druid")
                      .forKind("Druid")
                      .owns("Service")
                      .owns("StatefulSet", generationChanged)
                      .complete(reconcile, with);
                }});
}

}  // namespace settle::druid
