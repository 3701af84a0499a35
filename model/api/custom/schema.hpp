#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/api/place.hpp"
#include "model/api/rules.hpp"
#include "model/cel/program.hpp"

namespace re2 {
class RE2;
}

namespace settle::api {

/// An entry of x-kubernetes-validations.
struct CelRule {
  Json source;
  cel::Program rule;
  std::optional<cel::Program> message;
  bool transition = false;
};

struct Constraints {
  /// The OpenAPI schema, from which the plain bounds are read.
  Json source;
  Json fallback;
  bool nullable = false;
  /// The root, or x-kubernetes-embedded-resource: it has apiVersion, kind and metadata.
  bool resource = false;
  /// Whether a rule here or further down uses oldSelf, and so runs even where nothing has changed.
  bool hasTransitionRules = false;
  bool hasRules = false;
  std::shared_ptr<const re2::RE2> pattern;
  NameRule format = nullptr;
  std::vector<CelRule> rules;
  std::vector<const Schema*> allOf;
  std::vector<const Schema*> anyOf;
  std::vector<const Schema*> oneOf;
  const Schema* negated = nullptr;
  /// What the schema of a resource asks of metadata.name and metadata.generateName.
  const Schema* metadata = nullptr;
};

struct Coercion {
  bool defaults = true;
  bool strict = false;
  /// Server-side apply keeps the nulls that the schema does not allow, and validation then refuses them.
  bool keepsNulls = false;
};

/// A custom object, pruned and with its defaults. See decodeTyped for `known`. Throws DecodeError.
Json decodeCustom(const Schema& schema, const Json& value, const Json& known, Coercion coercion);

/// Checks a value against an OpenAPI schema and its CEL rules. What has not changed since the old value passes, even if
/// it would not today.
void validateCustom(const Place& place);
/// The same for a whole object, with the fields that its scale subresource reads.
void validateCustom(const Place& object, const Version& version);

}  // namespace settle::api
