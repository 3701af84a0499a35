#include "website.hpp"

#include "model/runtime/builder.hpp"
#include "model/runtime/client.hpp"
#include "model/runtime/helpers.hpp"

namespace {

using namespace settle;

Error publish(Client& client, const Object& site) {
  return createOrUpdate(client, childOf(site, "ConfigMap", site.name()), [&](Object& config) {
    config.setAt("data.greeting", site.at("spec.greeting"));
    return Error();
  });
}

// It reads like a controller-runtime Reconcile. settle tries a crash, an API error, a stale cache and a user's edit
// between any two calls, so the function must depend on nothing but its arguments and the answers that it gets.
Result reconcile(Client& client, const ObjectName& key, bool publishFirst) {
  auto [site, err] = client.get("Website", key);
  if (err) return ignoreNotFound(err);

  if (publishFirst) {
    // The fix: do the work whatever the status says, and record it only afterwards.
    if (auto failed = publish(client, site)) return failed;
  }
  if (site.at("status.published") == site.at("spec.greeting")) return {};

  site.setAt("status.published", site.at("spec.greeting"));
  if (auto failed = client.updateStatus(site)) return failed;

  // The bug: if this fails or never runs, the next reconcile believes the status and skips it.
  if (!publishFirst) return publish(client, site);
  return {};
}

}  // namespace

settle::OperatorType websiteOperator() {
  return {.name = "website",
          .description = "Publishes each Website's greeting in a ConfigMap.",
          .options = {{"publishFirst", false, "Write the ConfigMap before the status that says so.", {}}},
          .make = [](const Json& options) {
            const bool publishFirst = options["publishFirst"].asBool();
            return Builder("website")
                .forKind("Website")
                .owns("ConfigMap")
                .complete([publishFirst](Client& client, const ObjectName& key) {
                  return reconcile(client, key, publishFirst);
                });
          }};
}
