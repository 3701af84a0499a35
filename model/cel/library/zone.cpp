// GCC 12 has no std::chrono::tzdb, and the C library knows only one zone for the whole process. So this reads the
// database's files itself: https://www.rfc-editor.org/rfc/rfc8536
#include "model/cel/library/zone.hpp"

#include <re2/re2.h>

#include <array>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace settle::cel {
namespace {

namespace chrono = std::chrono;

/// [+-]h[:m[:s]]
chrono::seconds parseClock(const std::string& text) {
  std::istringstream parts(text.substr(text.find_first_not_of("+-")));
  chrono::seconds total(0);
  std::string part;
  for (chrono::seconds unit = chrono::hours(1); std::getline(parts, part, ':'); unit /= 60)
    total += unit * std::stoi(part);
  return text.starts_with('-') ? -total : total;
}

/// The local time in a year at which a rule such as "M3.2.0/2" (March, second Sunday, two o'clock) applies.
chrono::sys_seconds changeIn(chrono::year year, const std::string& rule) {
  static const re2::RE2 shape(R"(M(\d+)\.(\d)\.(\d)(?:/(.+))?)");
  unsigned month = 0;
  unsigned week = 0;
  unsigned day = 0;
  std::string clock;
  if (!re2::RE2::FullMatch(rule, shape, &month, &week, &day, &clock)) throw std::out_of_range(rule);
  const chrono::year_month when = year / chrono::month(month);
  const chrono::sys_days date = week == 5 ? chrono::sys_days(when / chrono::weekday(day)[chrono::last])
                                          : chrono::sys_days(when / chrono::weekday(day)[week]);
  return date + parseClock(clock.empty() ? "2" : clock);
}

/// By a POSIX rule such as "CET-1CEST,M3.5.0,M10.5.0/3", whose offsets count westwards.
chrono::seconds offsetByRule(const std::string& rule, chrono::sys_seconds time) {
  static const re2::RE2 shape(R"((?:\pL+|<.*?>)([-+]?\d[\d:]*)(?:(?:\pL+|<.*?>)([-+]?\d[\d:]*)?,(.+),(.+))?\n)");
  std::string standardText;
  std::string summerText;
  std::string start;
  std::string end;
  if (!re2::RE2::FullMatch(rule, shape, &standardText, &summerText, &start, &end)) throw std::out_of_range(rule);
  const chrono::seconds standard = -parseClock(standardText);
  if (start.empty()) return standard;
  const chrono::seconds summer = summerText.empty() ? standard + chrono::hours(1) : -parseClock(summerText);
  const chrono::year year = chrono::year_month_day(chrono::floor<chrono::days>(time + standard)).year();
  const chrono::sys_seconds from = changeIn(year, start) - standard;
  const chrono::sys_seconds to = changeIn(year, end) - summer;
  return (from < to ? time >= from && time < to : time >= from || time < to) ? summer : standard;
}

/// Throws std::out_of_range if the file is no zone.
chrono::seconds offsetByFile(const std::string& file, chrono::sys_seconds time) {
  const auto number = [&file](std::size_t offset, std::size_t size) {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < size; ++i) bits = (bits << 8U) | static_cast<unsigned char>(file.at(offset + i));
    return bits;
  };
  // A header ends in six counts, of records with these sizes. The data comes with 32-bit times, then with 64-bit ones.
  constexpr std::size_t headerSize = 44;
  constexpr std::size_t typeSize = 6;
  const auto count = [&](std::size_t header, std::size_t which) { return number(header + 20 + (4 * which), 4); };
  const auto endOfBlock = [&](std::size_t header, std::size_t timeSize) {
    const std::array<std::size_t, 6> sizes{1, 1, timeSize + 4, timeSize + 1, typeSize, 1};
    std::size_t end = header + headerSize;
    for (std::size_t which = 0; which < sizes.size(); ++which) end += count(header, which) * sizes[which];
    return end;
  };
  if (!file.starts_with("TZif")) throw std::out_of_range("no zone");
  const std::size_t header = endOfBlock(0, 4);
  const std::size_t changes = count(header, 3);
  const std::size_t times = header + headerSize;
  std::size_t passed = 0;
  while (passed < changes &&
         static_cast<std::int64_t>(number(times + (8 * passed), 8)) <= time.time_since_epoch().count()) {
    ++passed;
  }
  const std::string rule = file.substr(endOfBlock(header, 8) + 1);
  if (passed == changes && rule != "\n") return offsetByRule(rule, time);
  const std::size_t type = passed == 0 ? 0 : number(times + (8 * changes) + passed - 1, 1);
  return chrono::seconds(static_cast<std::int32_t>(number(times + (9 * changes) + (typeSize * type), 4)));
}

}  // namespace

std::optional<chrono::seconds> offsetFromUtc(std::string_view zone, chrono::sys_seconds time) {
  static const re2::RE2 offset(R"([-+]?\d\d?:\d\d)");
  static const re2::RE2 name(R"([A-Z][-+\w]*(?:/[-+\w]+)*)");
  const std::string text(zone);
  if (text.empty() || text == "UTC") return chrono::seconds(0);
  if (re2::RE2::FullMatch(text, offset)) return parseClock(text);
  if (!re2::RE2::FullMatch(text, name)) return std::nullopt;
  std::ostringstream file;
  file << std::ifstream("/usr/share/zoneinfo/" + text, std::ios::binary).rdbuf();
  try {
    return offsetByFile(file.str(), time);
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

}  // namespace settle::cel
