#include "model/objects/formats.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace settle {
namespace {

/// 0 if the word is no unit.
std::chrono::nanoseconds unitCalled(const std::string& word) {
  namespace chrono = std::chrono;
  static const std::array<std::pair<re2::RE2, chrono::nanoseconds>, 8> units{{
      {"(?i)ns|nano.*", chrono::nanoseconds(1)},
      {"(?i)us|\u00b5s|micro.*", chrono::microseconds(1)},
      {"(?i)ms|milli.*", chrono::milliseconds(1)},
      {"(?i)s|sec.*", chrono::seconds(1)},
      {"(?i)m|min.*", chrono::minutes(1)},
      {"(?i)h|hr|hour.*", chrono::hours(1)},
      {"(?i)d|day.*", chrono::days(1)},
      {"(?i)w|wk|week.*", chrono::weeks(1)},
  }};
  for (const auto& [names, length] : units) {
    if (re2::RE2::FullMatch(word, names)) return length;
  }
  return {};
}

}  // namespace

std::optional<std::chrono::nanoseconds> parseSchemaDuration(std::string_view text) {
  if (const auto duration = parseDuration(text)) return duration;
  static const re2::RE2 part("(\\d+)\\s*([A-Za-z\u00b5]+)");
  std::optional<std::chrono::nanoseconds> total;
  re2::StringPiece rest(text.data(), text.size());
  std::int64_t count = 0;
  for (std::string word; re2::RE2::FindAndConsume(&rest, part, &count, &word);) {
    const std::chrono::nanoseconds unit = unitCalled(word);
    if (unit.count() == 0) continue;
    const std::chrono::nanoseconds before = total.value_or(std::chrono::nanoseconds(0));
    if (count > (std::chrono::nanoseconds::max() - before) / unit) return std::nullopt;
    total = before + count * unit;
  }
  return total;
}

std::optional<Timestamp> parseSchemaDate(std::string_view text) {
  return parseTimestamp(std::string(text) + "T00:00:00Z");
}

std::optional<Timestamp> parseSchemaDateTime(std::string_view text) {
  std::string upper(text);
  std::transform(upper.begin(), upper.end(), upper.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return parseTimestamp(upper);
}

}  // namespace settle
