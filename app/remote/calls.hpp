#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/objects/json.hpp"

namespace settle::remote {

/// The lists that an operator has been seen to send in varying order, as it does when it fills one from a map.
///
/// They are sent on sorted: rewriting an object until the order happens to match ends in time, so it is no violation.
/// In a pod template, though, each new order replaces the pods, so there the search tries two.
class LooseLists {
 public:
  /// If two calls differ only in the order of lists, notes those, and says whether any is new.
  bool learn(const Json& call, const Json& other);
  [[nodiscard]] Json sorted(const Json& call) const;
  /// A sorted call with the lists in its templates reversed.
  [[nodiscard]] Json reversedInTemplates(const Json& call) const;
  /// One sentence for each list.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  /// A kind, and a path in the body with "[]" for any position.
  std::set<std::pair<std::string, std::string>> paths_;
};

/// What a call is about, whatever its body: "update status Widget/default/a", or how it ends the reconcile.
std::string shapeOf(const Json& call);

/// How two calls differ, in words that name the request and the field.
std::string describeChange(const Json& before, const Json& after);

}  // namespace settle::remote
