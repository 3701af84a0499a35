#pragma once

#include <string>
#include <vector>

#include "model/objects/json.hpp"

namespace settle::report {

struct FieldChange {
  /// As in CEL, but a list's entry goes by its name or type if it has one: `status.conditions[Ready].status`.
  std::string path;
  /// Null where the field is absent.
  Json before;
  Json after;
};

/// How two versions of an object differ, apart from what the API server changes at every write. The spec comes first,
/// then the status, then metadata; times come last.
std::vector<FieldChange> fieldChanges(const Json& before, const Json& after);

/// A value on one line, in YAML's flow style. Fields that are null, or hold a time that means nothing, are left out.
std::string inlineText(const Json& value);

}  // namespace settle::report
