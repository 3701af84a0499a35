#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/objects/json.hpp"

namespace settle {

/// What a search puts in place of a counter, a random value or a time. Each looks like the real thing and orders like
/// it, but can be recognised wherever it is copied to, so that the search can renumber it and stay finite.
struct StandIn {
  enum class Type : std::uint8_t {
    Version,
    Generation,
    Uid,
    Time,
    /// These two are never renumbered, so they may be part of a name or a hash.
    FixedUid,
    NameSuffix,
  };
  /// Within a family, a greater ordinal is later. `present` is the latest; what a step has just made lies above it.
  static constexpr std::uint32_t present = 40000;
  static constexpr std::uint32_t ordinalLimit = 86400;
  static constexpr std::uint32_t suffixLimit = 400;
  static constexpr std::uint32_t suffixFamilies = 20;

  Type type = Type::Version;
  /// A hash of the object's key, or of the generateName. Times are all of one family, 0.
  std::uint32_t family = 0;
  std::uint32_t ordinal = present;

  auto operator<=>(const StandIn&) const = default;
  [[nodiscard]] bool fixed() const { return type == Type::FixedUid || type == Type::NameSuffix; }
  [[nodiscard]] bool sameFamily(const StandIn& other) const { return type == other.type && family == other.family; }
  [[nodiscard]] StandIn at(std::uint32_t newOrdinal) const { return {type, family, newOrdinal}; }
  [[nodiscard]] std::string text() const;

  static std::uint32_t familyOf(Type type, std::string_view name);
};

/// The time in server-written fields whose order nobody reads. It is no stand-in.
inline constexpr std::string_view unorderedTime = "2070-01-01T00:00:00Z";

/// Every stand-in in the value's strings, keys and integers: sorted, each once.
std::vector<StandIn> standInsOf(const Json& value);

/// The value with each stand-in replaced by a text. An integer stays one if its new text is a number.
Json rewriteStandIns(const Json& value, const std::function<std::string(const StandIn&)>& rewrite);

/// The value with every time made the same, to tell whether two values differ in more than timestamps.
Json withoutTimes(const Json& value);

/// A hash that renumbering does not change. Values that differ only in stand-ins collide, so compare them too.
std::uint64_t stableHash(const Json& value);

}  // namespace settle
