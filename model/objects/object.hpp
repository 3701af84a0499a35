#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "model/objects/json.hpp"

namespace settle {

/// Where an object lives. `kind` is the catalog's id for it; `ns` is empty for a kind without namespaces.
struct Key {
  std::string store;
  std::string kind;
  std::string ns;
  std::string name;

  auto operator<=>(const Key&) const = default;
  /// As scenarios write it: Kind/name in the default namespace, else Kind/namespace/name.
  [[nodiscard]] std::string text() const;
};

/// JSON with the conventions of a Kubernetes object. A null one stands for "no such object".
class Object : public Json {
 public:
  Object() = default;
  Object(Json value) : Json(std::move(value)) {}  // NOLINT(google-explicit-constructor): any JSON may be an object.
  /// The API server's catalog supplies the apiVersion.
  Object(std::string_view kind, std::string_view ns, std::string_view name);

  explicit operator bool() const { return !isNull(); }

  [[nodiscard]] const Json& metadata() const { return (*this)["metadata"]; }
  [[nodiscard]] const std::string& kind() const { return (*this)["kind"].asString(); }
  [[nodiscard]] const std::string& name() const { return metadata()["name"].asString(); }
  [[nodiscard]] const std::string& ns() const { return metadata()["namespace"].asString(); }
  [[nodiscard]] const std::string& uid() const { return metadata()["uid"].asString(); }
  [[nodiscard]] const std::string& resourceVersion() const { return metadata()["resourceVersion"].asString(); }
  [[nodiscard]] std::int64_t generation() const { return metadata()["generation"].asInt(); }
  [[nodiscard]] bool terminating() const { return !metadata()["deletionTimestamp"].isNull(); }

  [[nodiscard]] const Json& labels() const { return metadata()["labels"]; }
  [[nodiscard]] const std::string& label(std::string_view key) const { return labels()[key].asString(); }
  [[nodiscard]] const std::string& annotation(std::string_view key) const;
  Object& setLabel(std::string_view key, std::string_view value);
  Object& setAnnotation(std::string_view key, std::string_view value);

  [[nodiscard]] bool hasFinalizer(std::string_view finalizer) const;
  /// Both say whether they changed anything.
  bool addFinalizer(std::string_view finalizer);
  bool removeFinalizer(std::string_view finalizer);

  /// The owner reference with `controller: true`, or null.
  [[nodiscard]] const Json& controllerRef() const;
  [[nodiscard]] bool controlledBy(const Object& owner) const;
  [[nodiscard]] bool ownedBy(const Object& owner) const;
  /// Makes `owner` the controller. Changes nothing and says false if an object of another kind or name controls it.
  bool setController(const Object& owner);

  /// The entry of status.conditions with this type, or null.
  [[nodiscard]] const Json& condition(std::string_view type) const;
  [[nodiscard]] bool conditionIsTrue(std::string_view type) const { return condition(type)["status"] == "True"; }
};

}  // namespace settle
