#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/api/schema.hpp"
#include "model/api/server.hpp"
#include "model/objects/names.hpp"

namespace settle::api {

struct Context;

/// A stage of a write. `old` is null in a create. It throws Refusal to end the request.
using Stage = void (*)(const Context& context, Object& object, const Object& old);

/// How a kind is written and deleted: what Kubernetes calls its strategy.
struct Strategy {
  /// Null allows any name.
  NameRule name = dnsSubdomainFault;
  /// The fields whose change is a new generation. With none, the kind has no generations.
  std::vector<std::string> generation;
  /// Whether a new object has one already.
  bool firstGeneration = true;
  std::vector<std::string> immutable;
  /// What a write to the status subresource leaves alone.
  std::vector<std::string> statusKeeps = {"spec"};
  bool keepsStatusOnCreate = false;
  bool createsOnUpdate = false;
  /// Whether an update must name a resourceVersion.
  bool needsVersion = false;
  /// Whether a finalizer may lack a domain.
  bool anyFinalizer = false;
  /// A delete answers with the object, and not with a Status.
  bool returnsDeleted = false;
  bool orphansByDefault = false;
  bool ignoresPropagation = false;
  /// The mutating admission plugins, before webhooks. Subresources have none.
  Stage admit = nullptr;
  /// What the server fills in before it validates, in writes to the object and to its status.
  Stage prepare = nullptr;
  Stage prepareStatus = nullptr;
  /// The validating admission plugins, after validation.
  Stage permit = nullptr;
};

/// The paths that the scale subresource reads and writes.
struct Scaling {
  std::string wanted = "spec.replicas";
  std::string observed = "status.replicas";
  std::string selector = "spec.selector";
};

/// A label of field selectors, and the path that it reads.
struct Selectable {
  std::string label;
  std::string path;
};

struct Version {
  std::string name;
  std::string apiVersion;
  const Schema* schema = nullptr;
  bool hasStatus = false;
  std::optional<Scaling> scaling;
  std::vector<Selectable> selectable;
};

struct KindRules {
  /// In the order of Kind::versions.
  std::vector<Version> versions;
  Strategy strategy;
  /// Owns the schemas of a custom kind.
  std::shared_ptr<const SchemaPool> schemas;
  bool convertsByWebhook = false;
  /// Stored objects may have been written under an earlier definition.
  bool redefined = false;
  bool identicalWriteChangesVersion = false;
};

/// One request on its way through the server.
struct Context {
  const Catalog& catalog;
  Storage& storage;
  const Request& request;
  const Kind& kind;
  const Version& version;
  Key key;

  [[nodiscard]] const Strategy& strategy() const { return kind.rules->strategy; }
  /// Whether the kind is a built-in one, and not a custom or an outside one.
  [[nodiscard]] bool typed() const { return catalog.isCluster() && !kind.custom; }
  [[nodiscard]] bool is(std::string_view builtIn) const { return typed() && kind.id == builtIn; }
  [[nodiscard]] std::string now() const { return storage.timestamp(kind.id, 0); }
  /// Another object of the same store.
  [[nodiscard]] Object find(const std::string& kindId, const std::string& ns, const std::string& name) const {
    return storage.get({key.store, kindId, ns, name});
  }

  /// The object of the request, in the request's version. Null if there is none.
  [[nodiscard]] Object read() const;
  /// The same, but throws Refusal if there is none.
  [[nodiscard]] Object existing() const;
  /// A stored object in the request's version.
  [[nodiscard]] Object served(Object stored) const;
  /// Stores the object, unless this is a dry run or nothing differs from `old`, and gives it as it is now served.
  [[nodiscard]] Object write(const Object& object, const Object& old) const;
  Object erase(const Object& last) const;  // NOLINT(modernize-use-nodiscard): some answers do not show it.
  /// The value as an object of the request's kind and version. Throws DecodeError. See decodeTyped for `known`.
  [[nodiscard]] Object decode(const Json& value, const Json& known, bool strict = false) const;
};

}  // namespace settle::api
