#include "model/world/trace.hpp"

#include <fmt/core.h>

#include "model/objects/standin.hpp"

namespace settle {

Json readable(const Json& value) {
  return rewriteStandIns(value, [](const StandIn& standIn) {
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
