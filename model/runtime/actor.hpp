#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/api/request.hpp"
#include "model/api/view.hpp"
#include "model/objects/input_error.hpp"

namespace settle {

/// One write that an actor is ready to make.
struct Work {
  /// What it is for, in a few words ("start the pod"). With the request's key it identifies the work, both for fairness
  /// and in traces, so it holds no uid, version or time.
  std::string what;
  /// Its key is complete (api::resolve). A get stands for a write that is owed once the actor's other work is done.
  api::Request request;
  /// If not empty, the real controller notices this work only when one of these objects changes. A live run waits for
  /// that; a search takes it that it happens in the end.
  std::vector<Key> wokenBy;
};

/// A part of Kubernetes or of an outside system. It reads fresh state and makes one write a step, atomically with
/// those reads. It may wait as long as it likes, but each piece of work that stays on offer is done in the end.
/// Work that is refused, or that changes nothing, does not count as work.
struct Actor {
  std::string name;
  /// It does nothing while this store is down.
  std::string store;
  /// A pure function of what it reads. Throws InputError if an expression of the scenario fails.
  std::function<std::vector<Work>(api::View&)> plan;
  /// Where the scenario defines it, if it does.
  Location where;
  /// A live run may do all the work of one plan, one piece for each object, before it plans again.
  bool batches = false;
  /// Optional: the share of `plan` that starts from the objects of one kind of `store`. A search takes the shares one
  /// by one, and so need not plan anew for each combination of kinds.
  std::function<std::vector<Work>(api::View&, const api::Kind&)> planFor;
};

}  // namespace settle
