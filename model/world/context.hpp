#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "model/world/details.hpp"
#include "model/world/growth.hpp"
#include "model/world/layout.hpp"
#include "model/world/lookalikes.hpp"
#include "model/world/maps.hpp"
#include "model/world/outlook.hpp"
#include "model/world/scenario.hpp"
#include "model/world/sights.hpp"

namespace settle::world {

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

/// Whether the copies that controllers hold are cut down to their Sights.
enum class Veils : std::uint8_t {
  Off,
  On,
  /// Copies are whole, but each rule has the outcomes that it has with veils on: for telling a run that was found so.
  Lifted,
};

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
  Veils veils = Veils::Off;
  /// While a new start costs little, it is worth one to learn a key for the Roster.
  bool scouting = true;
  /// So many objects from one generateName can exist at once. A search sets it lower.
  static constexpr std::uint32_t walkGrowthBound = 96;
  std::uint32_t growthBound = walkGrowthBound;
  Pool pool;
  Maps maps{pool};
  Layout layout{scenario.stores, pool};
  Details details;
  Outlook outlook;
  Sights sights{pool};
  Lookalikes lookalikes{*this};
  GrowthMeter growth{pool};
  /// Not 0 once the bring-up has come to rest.
  Part settled = layout.part("end of the bring-up");
  Part editsMade = layout.part("edits.budget");
  Interner<Ids<5>, checker::Duty, IdsHash> duties;
};

/// As StepName::object has it.
std::string textOf(const Key& key);

}  // namespace settle::world
