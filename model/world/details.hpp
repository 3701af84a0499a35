#pragma once

#include <cstdint>
#include <set>

#include "model/world/layout.hpp"

namespace settle::world {

/// Thrown when a step needs a detail that the states so far have left out. The run starts over, keeping that detail.
struct Refined {
  /// The API server answers in another way from now on.
  bool changesServer = false;
};

/// The details that states keep. Each is left out until a step depends on it, so leaving it out changes no verdict.
class Details {
 public:
  enum class Detail : std::uint8_t {
    /// Of a collection: the order of its stale resourceVersions, not only which are stale.
    VersionOrder,
    /// Of a collection: generations as stand-ins, since something other than users' few edits raises them.
    EndlessGenerations,
    /// Of a collection: uids that are never renumbered, since they are part of some name.
    FixedUids,
    /// Of a collection: managedFields.
    FieldOwners,
    // The API server knows nothing of the details below.
    /// Of a controller, a type of stand-in and a collection: how what a reconcile saw relates to the present.
    Bindings,
    /// Of a controller: whether a timer started its reconcile.
    TimerStarts,
    /// Of a process and a collection: that the process caches it, for lagging API servers.
    CachedKinds,
    /// Of a controller: that a reconcile which has had an answer can end without a requeue that comes soon.
    Rests,
    /// Of a type of stand-in and a collection: that a state holds several of one family, between which gaps can open.
    Gaps,
    /// Of a controller: the order in which its cache lists.
    ListOrder,
    /// Of a controller: that either error can stand for a call that took effect, and for one that did not.
    ErrorKinds,
    /// Of a worker's number: that it can take a key although an earlier worker is idle, as in a trace.
    LateWorkers,
  };

  template <class... Id>
  [[nodiscard]] bool keeps(Detail detail, Id... about) const {
    return kept_.contains({indexOf(detail), indexOf(about)...});
  }

  template <class... Id>
  void require(Detail detail, Id... about) {
    if (kept_.insert({indexOf(detail), indexOf(about)...}).second) throw Refined{detail <= Detail::FieldOwners};
  }

 private:
  std::set<Ids<4>> kept_;
};
using Detail = Details::Detail;

}  // namespace settle::world
