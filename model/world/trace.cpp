#include "model/world/trace.hpp"

#include <fmt/core.h>

#include "model/objects/standin.hpp"

namespace settle {

namespace {

Json withShortTimes(Json value) {
  if (value.asString() == unorderedTime) return "t0";
  for (std::size_t index = 0; index < value.items().size(); ++index) value.edit(index) = withShortTimes(value[index]);
  for (const Json whole = value; const auto& [key, member] : whole.members()) value.set(key, withShortTimes(member));
  return value;
}

}  // namespace

Json readable(const Json& value) {
  return rewriteStandIns(withShortTimes(value), [](const StandIn& standIn) {
    const std::uint32_t shortFamily = standIn.family % 0x1000;
    switch (standIn.type) {
      case StandIn::Type::Version:
      case StandIn::Type::Generation:
        return std::to_string(standIn.ordinal);
      case StandIn::Type::Uid:
        return fmt::format("uid-{:03x}-{}", shortFamily, standIn.ordinal);
      case StandIn::Type::FixedUid:
        return fmt::format("uid-{:03x}-{}", shortFamily, standIn.ordinal + 1);
      case StandIn::Type::Time:
        return fmt::format("t{}", standIn.ordinal);
      case StandIn::Type::NameSuffix:
        break;
    }
    return standIn.text();
  });
}

}  // namespace settle
