#pragma once

#include "model/objects/json.hpp"

namespace settle {

/// Changes to different members of a map, to be made at once.
class MemberChanges {
 public:
  /// Null erases the member. The key must outlive this.
  void add(std::string_view key, Json value);
  Json appliedTo(Json map) &&;

 private:
  std::vector<Json::Member> written_;
  std::vector<std::string_view> erased_;
};

/// Applies a JSON merge patch (RFC 7386). As in Kubernetes, null members of maps inside a list are dropped too.
Json mergePatch(const Json& target, const Json& patch);

/// The merge patch that turns `from` into `to`: {} if two maps are equal.
Json mergePatchBetween(const Json& from, const Json& to);

/// Applies a JSON patch (RFC 6902) as the API server does: a missing member reads as null, so `replace` adds it, and a
/// negative position counts from the end. Throws JsonError if an operation does not apply.
Json jsonPatch(const Json& target, const Json& operations);

}  // namespace settle
