#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace settle {

/// As Go's time.ParseDuration: "300ms", "-1.5h", "2h45m". Nothing for bad text or more than 292 years.
std::optional<std::chrono::nanoseconds> parseDuration(std::string_view text);

/// As Go writes it, but without the parts that are zero: "1m30s", "5m", "1.5s", "250ms", "0s".
std::string formatDuration(std::chrono::nanoseconds duration);

/// A moment. It is no std::chrono time point, since those span too few years at this precision.
struct Timestamp {
  /// Since 1970-01-01T00:00:00Z.
  std::int64_t seconds = 0;
  std::int32_t nanos = 0;

  auto operator<=>(const Timestamp&) const = default;
};

/// RFC 3339: "2024-02-29T12:00:00Z", with an optional fraction of a second, and an offset in place of the Z.
std::optional<Timestamp> parseTimestamp(std::string_view text);

/// RFC 3339 in UTC, with as many digits after the second as it takes.
std::string formatTimestamp(Timestamp time);

}  // namespace settle
