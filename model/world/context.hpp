#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "model/world/growth.hpp"
#include "model/world/layout.hpp"
#include "model/world/maps.hpp"
#include "model/world/scenario.hpp"

namespace settle::world {

/// Thrown when a step needs a detail that the states so far have left out. The run starts over, keeping that detail.
struct Refined {};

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
    /// Of a controller, a type of stand-in and a collection: how what a reconcile saw relates to the present.
    Bindings,
    /// Of a controller: whether a timer started its reconcile.
    TimerStarts,
    /// Of a process and a collection: that the process caches it, for lagging API servers.
    CachedKinds,
    /// Of an object: that a run creates it. Until then, a read that misses it needs no step of its own.
    Appears,
    /// Of an object: that a run changes or removes it. Until then, nor does a read that finds it.
    Changes,
    /// Of a collection: that runs write too many of its objects to start over for each, as when a counter names them.
    ManyWritten,
  };

  template <class... Id>
  [[nodiscard]] bool keeps(Detail detail, Id... about) const {
    return kept_.contains({indexOf(detail), indexOf(about)...});
  }

  template <class... Id>
  void require(Detail detail, Id... about) {
    if (kept_.insert({indexOf(detail), indexOf(about)...}).second) throw Refined{};
  }

  /// The same as keeps(), but a later noteWrite() of this detail starts the run over.
  bool relyOn(Detail detail, KeyId about) {
    if (keeps(detail, about)) return true;
    reliedOn_.insert(ids(detail, about));
    return false;
  }

  void noteWrite(Detail detail, KeyId about, Collection collection);

 private:
  std::map<Collection, unsigned> written_;
  std::set<Ids<2>> reliedOn_;
  std::set<Ids<4>> kept_;
};
using Detail = Details::Detail;

/// The meanings of the checker's marks.
namespace mark {
/// Caches, processes or built-in actors have work to do: long timers wait.
inline constexpr checker::Marks busy = 1U << 0U;
/// A reconcile or an actor of the scenario is at work: with `busy`, the bring-up is not over.
inline constexpr checker::Marks working = 1U << 1U;
/// A write that is no heartbeat.
inline constexpr checker::Marks wrote = 1U << 2U;
/// The same, to an object that `settles` judges.
inline constexpr checker::Marks unsettled = 1U << 3U;
inline constexpr checker::Marks succeeded = 1U << 4U;
inline constexpr checker::Marks failed = 1U << 5U;
/// A reconcile ended in a Conflict.
inline constexpr checker::Marks raced = 1U << 6U;
/// A Conflict that only heartbeats caused, which does not happen for ever.
inline constexpr checker::Marks unlucky = 1U << 7U;
inline constexpr checker::Marks panicked = 1U << 8U;
/// The step throws an InputError.
inline constexpr checker::Marks broken = 1U << 9U;
/// Something gets larger, and perhaps passes the bound that keeps the search finite.
inline constexpr checker::Marks grows = 1U << 10U;
inline constexpr checker::Marks overgrown = 1U << 11U;
/// The bits from here on are those of transition properties.
inline constexpr unsigned firstFree = 12;
}  // namespace mark

/// What every part of the world shares. It outlives a refinement.
struct Context {
  Context(const Scenario& played, bool reducing) : scenario(played), reduce(reducing) {}

  /// Duties are numbered by what they are owed to: a part or an actor, and something within it.
  template <class Owner, class... Id>
  checker::Duty duty(Owner owner, Id... within) {
    return duties.intern({std::is_same_v<Owner, Part> ? 0U : 1U, indexOf(owner), indexOf(within)...});
  }
  [[nodiscard]] const BuiltinProperty* builtin(std::string_view name) const;
  /// Whether a built-in property is on, and does not except the object.
  [[nodiscard]] bool judges(std::string_view builtinName, const Key& key) const;

  const Scenario& scenario;
  bool reduce;
  /// So many objects from one generateName can exist at once. A search sets it lower.
  static constexpr std::uint32_t walkGrowthBound = 96;
  std::uint32_t growthBound = walkGrowthBound;
  Pool pool;
  Maps maps{pool};
  Layout layout{scenario.stores, pool};
  Details details;
  GrowthMeter growth{pool};
  Interner<Ids<5>, checker::Duty, IdsHash> duties;
};

/// As StepName::object has it.
std::string textOf(const Key& key);

}  // namespace settle::world
