#include "model/objects/time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace settle {
namespace {

constexpr std::uint64_t microsecond = 1000;
constexpr std::uint64_t millisecond = 1000 * microsecond;
constexpr std::uint64_t second = 1000 * millisecond;
constexpr std::uint64_t minute = 60 * second;
constexpr std::uint64_t hour = 60 * minute;
constexpr std::string_view digits = "0123456789";

std::string_view take(std::string_view& text, std::size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

/// The digits after a decimal point, if one comes next.
std::string_view takeFraction(std::string_view& text) {
  if (!text.starts_with('.')) return {};
  text.remove_prefix(1);
  return take(text, text.find_first_not_of(digits));
}

/// 0.`fraction` of a unit, rounded down.
std::uint64_t partOf(std::uint64_t unit, std::string_view fraction) {
  std::uint64_t part = 0;
  for (std::size_t i = fraction.size(); i-- > 0;) part = (part + (unit * (fraction[i] - '0'))) / 10;
  return part;
}

/// 0 if there is no such unit.
std::uint64_t unitNamed(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, std::uint64_t>, 8> units{{{"ns", 1},
                                                                                    {"us", microsecond},
                                                                                    {"\u00b5s", microsecond},
                                                                                    {"\u03bcs", microsecond},
                                                                                    {"ms", millisecond},
                                                                                    {"s", second},
                                                                                    {"m", minute},
                                                                                    {"h", hour}}};
  for (const auto& [unit, nanos] : units) {
    if (unit == name) return nanos;
  }
  return 0;
}

/// ".25" for a quarter of a unit that is a power of ten, and "" for none.
std::string fractionText(std::uint64_t part, std::uint64_t unit) {
  std::string text = std::to_string(unit + part);
  text.front() = '.';
  text.erase(part == 0 ? 0 : text.find_last_not_of('0') + 1);
  return text;
}

/// Whether the text has a digit for each 0 of the shape, and the shape's other characters as they are.
bool hasShape(std::string_view text, std::string_view shape) {
  return std::equal(text.begin(), text.end(), shape.begin(), shape.end(),
                    [](char got, char want) { return want == '0' ? got >= '0' && got <= '9' : got == want; });
}

int numberAt(std::string_view text, std::size_t offset, std::size_t length = 2) {
  int number = 0;
  std::from_chars(text.data() + offset, text.data() + offset + length, number);
  return number;
}

}  // namespace

std::optional<std::chrono::nanoseconds> parseDuration(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty()) return std::nullopt;
  if (text == "0") return std::chrono::nanoseconds(0);
  const std::uint64_t limit = (std::uint64_t{1} << 63U) - (negative ? 0 : 1);
  std::uint64_t total = 0;
  while (!text.empty()) {
    const std::string_view whole = take(text, text.find_first_not_of(digits));
    const std::string_view fraction = takeFraction(text);
    const std::uint64_t unit = unitNamed(take(text, text.find_first_of(".0123456789")));
    if (unit == 0 || (whole.empty() && fraction.empty())) return std::nullopt;
    std::uint64_t count = 0;
    const auto parsed = std::from_chars(whole.data(), whole.data() + whole.size(), count);
    if (parsed.ec == std::errc::result_out_of_range || count > (limit - total) / unit) return std::nullopt;
    total += (count * unit) + partOf(unit, fraction);
    if (total > limit) return std::nullopt;
  }
  return std::chrono::nanoseconds(static_cast<std::int64_t>(negative ? 0 - total : total));
}

std::string formatDuration(std::chrono::nanoseconds duration) {
  if (duration.count() == 0) return "0s";
  const bool negative = duration.count() < 0;
  const auto bits = static_cast<std::uint64_t>(duration.count());
  const std::uint64_t nanos = negative ? 0 - bits : bits;
  std::string text = negative ? "-" : "";
  const auto write = [&text](std::uint64_t amount, std::uint64_t unit, std::string_view name) {
    if (amount != 0) text += fmt::format("{}{}{}", amount / unit, fractionText(amount % unit, unit), name);
  };
  if (nanos < microsecond) {
    write(nanos, 1, "ns");
  } else if (nanos < millisecond) {
    write(nanos, microsecond, "\u00b5s");
  } else if (nanos < second) {
    write(nanos, millisecond, "ms");
  } else {
    write(nanos / hour, 1, "h");
    write(nanos % hour / minute, 1, "m");
    write(nanos % minute, second, "s");
  }
  return text;
}

std::optional<Timestamp> parseTimestamp(std::string_view text) {
  namespace chrono = std::chrono;
  constexpr std::string_view shape = "0000-00-00T00:00:00";
  const std::string_view head = take(text, shape.size());
  const bool point = text.starts_with('.');
  const std::string_view fraction = takeFraction(text);
  if (!hasShape(head, shape) || (point && fraction.empty())) return std::nullopt;
  const chrono::year_month_day date = chrono::year(numberAt(head, 0, 4)) / numberAt(head, 5) / numberAt(head, 8);
  if (!date.ok() || numberAt(head, 11) > 23 || numberAt(head, 14) > 59 || numberAt(head, 17) > 59) return std::nullopt;
  chrono::sys_seconds time = chrono::sys_days(date) + chrono::hours(numberAt(head, 11)) +
                             chrono::minutes(numberAt(head, 14)) + chrono::seconds(numberAt(head, 17));
  if (text != "Z") {
    if (!hasShape(text, "+00:00") && !hasShape(text, "-00:00")) return std::nullopt;
    if (numberAt(text, 1) > 24 || numberAt(text, 4) > 60) return std::nullopt;
    time -= (chrono::hours(numberAt(text, 1)) + chrono::minutes(numberAt(text, 4))) * (text.front() == '-' ? -1 : 1);
  }
  return Timestamp{time.time_since_epoch().count(), static_cast<std::int32_t>(partOf(second, fraction))};
}

std::string formatTimestamp(Timestamp time) {
  namespace chrono = std::chrono;
  const chrono::sys_seconds moment{chrono::seconds(time.seconds)};
  const auto day = chrono::floor<chrono::days>(moment);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(moment - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), fractionText(time.nanos, second));
}

}  // namespace settle
