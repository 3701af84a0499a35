#include "model/objects/formats.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <boost/beast/core/detail/base64.hpp>
#include <cctype>

namespace settle {
namespace {

namespace base64 = boost::beast::detail::base64;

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

std::string encodeBase64(std::string_view bytes) {
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::optional<std::string> decodeBase64(std::string_view text) {
  std::string letters(text);
  std::erase_if(letters, [](char letter) { return letter == '\r' || letter == '\n'; });
  if (letters.size() % 4 != 0) return std::nullopt;
  std::string bytes(base64::decoded_size(letters.size()), '\0');
  const auto [written, read] = base64::decode(bytes.data(), letters.data(), letters.size());
  if (!std::string_view("==").starts_with(std::string_view(letters).substr(read))) return std::nullopt;
  bytes.resize(written);
  return bytes;
}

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
