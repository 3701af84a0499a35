#pragma once

#include "model/world/caches.hpp"
#include "model/world/judge.hpp"

namespace settle::world {

/// Carries a request out: the one way in which controllers, actors and users change a store.
class Writes {
 public:
  Writes(Context& context, Stores& stores, Caches& caches, Judge& judge)
      : context_(context), stores_(stores), caches_(caches), judge_(judge) {}

  /// Also for reads, which change nothing.
  const Stores::Handled& perform(Draft& draft, Doc request, const Writer& writer, Stores::UserTurn turn = std::nullopt);
  /// Whether the store that the request goes to is down.
  bool unreachable(Draft& draft, Doc request);
  /// Fills in the story's request and object.
  void tell(Draft& draft, Doc request);

 private:
  void markWrite(Draft& draft, const Change& change, const Writer& writer);

  Context& context_;
  Stores& stores_;
  Caches& caches_;
  Judge& judge_;
};

/// "update status", "apply", ...
std::string actionOf(const api::Request& request);

}  // namespace settle::world
