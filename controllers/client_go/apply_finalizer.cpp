// A controller that keeps its finalizer by server-side apply, as kubernetes/client-go's Extract functions suggest.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::client_go {
namespace {

constexpr std::string_view finalizer = "example.com/cleanup";

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  const auto [widget, err] = client.get("Widget", key);
  if (err) return ignoreNotFound(err);
  if (widget.terminating() != widget.hasFinalizer(finalizer)) return {};
  Object owned("Widget", key.ns, key.name);
  if (!widget.terminating()) owned.addFinalizer(finalizer);
  if (with["applyUid"].asBool()) owned.setAt("metadata.uid", widget.uid());
  return client.apply(owned);
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add(
      {"apply-finalizer",
       "kubernetes/client-go: adds and removes a finalizer by server-side apply",
       {{"applyUid", false, "Put the object's uid into each apply"}},
       [](const Json& with) { return Builder("apply-finalizer").forKind("Widget").complete(reconcile, with); }});
}

}  // namespace settle::client_go
