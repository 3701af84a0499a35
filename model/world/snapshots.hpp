#pragma once

#include <utility>
#include <vector>

#include "model/world/cast.hpp"
#include "model/world/stores.hpp"

namespace settle::world {

/// Op::shape of a cache.
enum class Informer : std::uint8_t { Off, InSync, Lagging };

inline Informer informerAt(Draft& draft, Part cache) { return static_cast<Informer>(draft.number(cache, Op::shape())); }
/// The other entries of a cache are marks and waypoints.
inline bool isObject(const Pool& pool, KeyId key) { return !pool[key].store.empty(); }
/// Keeps a change from a cache.
void holdBack(Draft& draft, Part cache, const Change& change);

/// What caches hold. Each is stored as its difference from the store: for each object that has changed since the cache
/// began to lag, what the cache still has. One more entry says that the informer runs.
class Snapshots {
 public:
  Snapshots(Context& context, Stores& stores) : context_(context), stores_(stores), on_(context.pool.field("on")) {}

  Part cacheOf(const Replica& replica, Collection collection);
  /// The key of the entry that a running informer has.
  [[nodiscard]] KeyId on() const { return on_; }
  void turnOn(Draft& draft, const Replica& replica, Collection collection);
  /// The caches that have ever been used, in the order of their first use.
  [[nodiscard]] const std::vector<std::pair<const Replica*, Collection>>& used() const { return used_; }

  Table content(Draft& draft, const Replica& replica, Collection collection);
  /// To a get or a list.
  Doc answer(Draft& draft, const Replica& replica, Doc request);
  /// The same as a step of a reconcile, which starts the kind's informer if this is its first use.
  Doc read(Draft& draft, const Replica& replica, Doc request);
  /// Whether nothing that can happen from here on changes the answer to this read, so that it does not matter when it
  /// is made.
  bool isSettled(Draft& draft, const Replica& replica, Doc request);

  /// The object as the cache shows it.
  Doc viewed(const Replica& replica, Collection collection, Doc object);
  Change asHeld(const Replica& replica, Change change);
  /// Whether all that differs between the two is behind the replica's veils, be they on or lifted.
  bool looksAlike(const Replica& replica, Collection collection, Doc left, Doc right);

 private:
  void tellStaleReads(Draft& draft, const Replica& replica, const Stores::Prepared& prepared);

  Context& context_;
  Stores& stores_;
  KeyId on_;
  Cache<2, Part> caches_;
  std::vector<std::pair<const Replica*, Collection>> used_;
  Cache<2, Doc> viewed_;
  Cache<3, Doc> answers_;
};

}  // namespace settle::world
