#include "model/world/renumber.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace settle::world {
namespace {

using Type = StandIn::Type;
constexpr std::uint32_t present = StandIn::present;

/// Gives the held ordinals of the family, from `lowest` to `highest`, the numbers from `top` down.
Renaming closeUp(Draft& draft, const StandIn& family, std::uint32_t lowest, std::uint32_t highest, std::uint32_t top) {
  Renaming renaming;
  const Table& held = draft.table(Draft::everywhere, Op::ordinals(family));
  for (auto entry = held.rbegin(); entry != held.rend(); ++entry) {
    const std::uint32_t ordinal = indexOf(entry->key);
    if (ordinal >= lowest && ordinal <= highest) renaming.emplace_back(family.at(ordinal), top--);
  }
  std::reverse(renaming.begin(), renaming.end());
  return renaming;
}

// Most versions are only ever compared with the present one. Then a write need not even look at who holds them.
Renaming versionRenaming(Draft& draft, const StandIn& family) {
  const Context& context = draft.context;
  Renaming renaming;
  if (context.details.keeps(Detail::VersionOrder, context.layout.homeOf(family))) {
    renaming = draft.heartbeat ? closeUp(draft, family, staleVersion + 1, present, behindByHeartbeats)
                               : closeUp(draft, family, 0, present, staleVersion);
  } else if (draft.heartbeat) {
    renaming = {{family, behindByHeartbeats}};
  } else {
    renaming = {{family.at(behindByHeartbeats), staleVersion}, {family, staleVersion}};
  }
  renaming.emplace_back(family.at(present + 1), present);
  return renaming;
}

void applyRenaming(Draft& draft, const StandIn& family, const Renaming& renaming) {
  const Op rename = draft.context.maps.rename(renaming);
  for (const Part part : draft.holders(family)) draft.change(part, rename);
  if (draft.story != nullptr) draft.story->renamings.push_back(renaming);
}

}  // namespace

void renumber(Draft& draft) {
  std::vector<StandIn> families = std::exchange(draft.minted, {});
  std::sort(families.begin(), families.end());
  families.erase(std::unique(families.begin(), families.end()), families.end());
  for (const StandIn& family : families) {
    const Renaming renaming = family.type == Type::Version ? versionRenaming(draft, family)
                                                           : closeUp(draft, family, 0, StandIn::ordinalLimit, present);
    Context& context = draft.context;
    if (context.veils == Veils::On && family.type != Type::Version && renaming.size() > 1) {
      context.details.require(Detail::Gaps, family.type, context.layout.homeOf(family));
    }
    applyRenaming(draft, family, renaming);
  }
  draft.heartbeat = false;
}

void closeGaps(Draft& draft) {
  std::set<StandIn> families;
  for (const StandIn& one : std::exchange(draft.released, {})) {
    const Context& context = draft.context;
    if (context.layout.isKnown(one) && context.details.keeps(Detail::Gaps, one.type, context.layout.homeOf(one)))
      families.insert(one.at(present));
  }
  for (const StandIn& family : families) {
    Renaming renaming = closeUp(draft, family, 0, StandIn::ordinalLimit, present);
    std::erase_if(renaming, [](const auto& pair) { return pair.first.ordinal == pair.second; });
    if (!renaming.empty()) applyRenaming(draft, family, renaming);
  }
}

std::uint32_t unusedOrdinal(Draft& draft, const StandIn& family, std::uint32_t least) {
  const Table& held = draft.table(Draft::everywhere, Op::ordinals(family));
  while (find(held, KeyId{least}) != nullptr) ++least;
  return least;
}

void guardContent(Context& context, Doc content, std::optional<StandIn> own) {
  for (const StandIn& standIn : context.pool.standIns(content)) {
    if (standIn.type != Type::Version || standIn == own) continue;
    if (const auto collection = context.layout.collectionOf(standIn)) {
      context.details.require(Detail::VersionOrder, *collection);
    }
  }
}

void guardName(Context& context, KeyId key) {
  for (const StandIn& standIn : context.pool.standIns(key)) {
    if (standIn.fixed() || !context.layout.isKnown(standIn)) continue;
    if (const auto collection = context.layout.collectionOf(standIn); collection && standIn.type == Type::Uid) {
      context.details.require(Detail::FixedUids, *collection);
    }
    throw InputError({}, fmt::format("the name '{}' is made from a resourceVersion, a time, or a generation that "
                                     "controllers raise; such names are not modelled",
                                     context.pool[key].name));
  }
}

}  // namespace settle::world
