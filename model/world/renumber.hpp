#pragma once

#include "model/world/draft.hpp"

/// Keeps counters and clocks finite. A step makes a new version, generation, uid or time just above the present one.
/// Afterwards the new one becomes the present, and those that the state still holds close up below it, in order.
namespace settle::world {

/// The version of a copy that only heartbeats have made stale. If their order is kept, the latest of those.
inline constexpr std::uint32_t behindByHeartbeats = StandIn::present - 1;
/// Unless their order is kept, all other stale versions are this one.
inline constexpr std::uint32_t staleVersion = StandIn::present - 1000;
/// Above the times that a controller's request brings along.
inline constexpr StandIn serverTime{StandIn::Type::Time, 0, StandIn::present + 1000};

void renumber(Draft& draft);
/// A reduction: where a step has dropped a stand-in, those below it close up at once, not at the next new one.
void closeGaps(Draft& draft);

/// The least ordinal from `least` on that nothing in the state refers to.
std::uint32_t unusedOrdinal(Draft& draft, const StandIn& family, std::uint32_t least);

/// Call these on what is about to be stored, so that renumbering cannot change its meaning. `own` is the object's own
/// resourceVersion, if it has one.
void guardContent(Context& context, Doc content, std::optional<StandIn> own = std::nullopt);
void guardName(Context& context, KeyId key);

}  // namespace settle::world
