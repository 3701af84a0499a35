#include "app/report/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <utility>

namespace settle::report {
namespace {

bool isUnsafe(std::uint32_t point) {
  const auto within = [&](std::uint32_t first, std::uint32_t last) { return point >= first && point <= last; };
  return point < 0x20 || within(0x7F, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069) ||
         within(0xFFFE, 0xFFFF);
}

std::string escaped(std::string_view text, bool keepLines) {
  namespace utf = boost::locale::utf;
  std::string result;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    const char* const start = next;
    const std::uint32_t point = utf::utf_traits<char>::decode(next, end);
    if (point == utf::illegal || point == utf::incomplete) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      next = start + 1;
    } else if (!isUnsafe(point) || (keepLines && (point == '\n' || point == '\t'))) {
      result.append(start, next);
    } else if (point == '\n' || point == '\t') {
      result += point == '\n' ? "\\n" : "\\t";
    } else {
      result += fmt::format("\\u{:04x}", point);
    }
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, false); }

std::string printableLines(std::string_view text) { return escaped(text, true); }

std::string markupEscaped(std::string_view text) {
  constexpr std::string_view special = "&<>\"'";
  constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string result;
  for (const char character : printableLines(text)) {
    const std::size_t index = special.find(character);
    if (index == std::string_view::npos) {
      result += character;
    } else {
      result += entities.at(index);
    }
  }
  return result;
}

std::string squeezed(std::string_view text) {
  std::string result;
  bool gap = false;
  for (const char character : text) {
    if (std::string_view(" \t\r\n").find(character) != std::string_view::npos) {
      gap = !result.empty();
      continue;
    }
    if (std::exchange(gap, false)) result += ' ';
    result += character;
  }
  return result;
}

std::size_t widthOf(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), startsCodePoint));
}

std::string clipped(std::string_view text, std::size_t width) {
  if (widthOf(text) <= width) return std::string(text);
  std::size_t end = 0;
  for (std::size_t points = 0; !startsCodePoint(text[end]) || ++points < width;) ++end;
  return std::string(text.substr(0, end)) + "…";
}

std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' ', text.find_first_not_of(' ')));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    // GitHub Actions would take a line that starts with two colons for a command.
    const bool mayBreak = !lines.back().empty() && !word.starts_with("::");
    if (mayBreak && widthOf(lines.back()) + 1 + widthOf(word) > width) lines.emplace_back();
    lines.back().append(lines.back().empty() ? "" : " ").append(word);
  }
  return lines;
}

std::string paragraph(const std::string& label, std::string_view text) {
  const std::size_t indent = widthOf(label);
  return label + joined(wrapped(text, screenWidth - indent), "\n" + std::string(indent, ' ')) + "\n";
}

std::string listed(std::vector<std::string> items, std::size_t limit) {
  if (items.size() < 2) return joined(items, "");
  const std::string last = items.size() > limit ? fmt::format("{} more", items.size() - limit) : items.back();
  items.resize(std::min(limit, items.size() - 1));
  return joined(items, ", ") + " and " + last;
}

std::string grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number == 0 ? "no" : grouped(number), noun, number == 1 ? "" : "s");
}

void addOnce(std::vector<std::string>& items, std::string item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(std::move(item));
}

std::string Style::paint(Ink ink, std::string_view text) const {
  if (!colour || ink == Ink::Plain || text.empty()) return std::string(text);
  constexpr std::array codes{"0", "1", "2", "1;31", "1;32", "33", "36"};
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(ink)), text);
}

}  // namespace settle::report
