#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/objects/text.hpp"

/// Small tools for putting users' text before a reader.
namespace settle::report {

inline constexpr std::size_t screenWidth = 120;

/// The text on one line, with whatever could steer a terminal or break a document spelled out as an escape: control
/// characters, marks that reverse the direction of writing, and bytes that are not UTF-8.
std::string printable(std::string_view text);
/// The same, but line breaks and tabs stay.
std::string printableLines(std::string_view text);
/// For the text and the attributes of XML and HTML.
std::string markupEscaped(std::string_view text);

/// Each run of white space as one space.
std::string squeezed(std::string_view text);
/// In code points.
std::size_t widthOf(std::string_view text);
/// At most so wide, ending in an ellipsis if something is left out.
std::string clipped(std::string_view text, std::size_t width);
/// Broken at spaces into lines of at most that width. A longer word has a line to itself.
std::vector<std::string> wrapped(std::string_view text, std::size_t width);
/// The label, then the text as wide as the screen, with its further lines under its first.
std::string paragraph(const std::string& label, std::string_view text);

/// "a, b and c", or "a, b and 3 more" past the limit.
std::string listed(std::vector<std::string> items, std::size_t limit = SIZE_MAX);
/// "1,234,567".
std::string grouped(std::uint64_t number);
/// "1 step", "2 steps", "no steps".
std::string counted(std::uint64_t number, std::string_view noun);
/// Appends the item unless it is there already.
void addOnce(std::vector<std::string>& items, std::string item);

enum class Ink : std::uint8_t { Plain, Bold, Faint, Red, Green, Yellow, Blue };

struct Style {
  bool colour = false;
  /// Nothing is folded or clipped.
  bool verbose = false;

  [[nodiscard]] std::string paint(Ink ink, std::string_view text) const;
};

}  // namespace settle::report
