// The types of scalars, as in resolve.go of go.yaml.in/yaml/v2 and the conversion to JSON in sigs.k8s.io/yaml.
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <unordered_set>

#include "app/load/documents.hpp"
#include "model/objects/text.hpp"

namespace settle::load {
namespace {

constexpr std::array<std::string_view, 5> nullWords{"", "~", "null", "Null", "NULL"};
constexpr std::array<std::string_view, 11> trueWords{"y",    "Y",    "yes", "Yes", "YES", "true",
                                                     "True", "TRUE", "on",  "On",  "ON"};
constexpr std::array<std::string_view, 11> falseWords{"n",     "N",     "no",  "No",  "NO", "false",
                                                      "False", "FALSE", "off", "Off", "OFF"};

/// Go writes a whole float without a point, so it reaches the API server as an integer.
Json number(double value) {
  const bool whole = std::trunc(value) == value && std::abs(value) < std::ldexp(1, 63);
  return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

/// Go's strconv.ParseInt with base 0.
std::optional<Json> integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int base = 10;
  if (text.size() > 1 && text[0] == '0') {
    const std::size_t prefix = std::string_view("bBoOxX").find(text[1]);
    base = prefix == std::string_view::npos ? 8 : std::array{2, 8, 16}.at(prefix / 2);
    text.remove_prefix(prefix == std::string_view::npos ? 1 : 2);
  }
  const auto parsed = parseInteger<std::uint64_t>(text, base);
  if (!parsed) return std::nullopt;
  const std::uint64_t size = *parsed;
  constexpr std::uint64_t largest = std::numeric_limits<std::int64_t>::max();
  if (size <= largest + (negative ? 1 : 0)) return Json(static_cast<std::int64_t>(negative ? 0 - size : size));
  return Json(negative ? -static_cast<double>(size) : static_cast<double>(size));
}

}  // namespace

Json typedScalar(const std::string& text) {
  if (std::ranges::find(nullWords, text) != nullWords.end()) return nullptr;
  if (std::ranges::find(trueWords, text) != trueWords.end()) return true;
  if (std::ranges::find(falseWords, text) != falseWords.end()) return false;
  if (std::string_view("+-.0123456789").find(text[0]) == std::string_view::npos) return text;

  static const RE2 notFinite(R"([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))");
  if (RE2::FullMatch(text, notFinite)) return std::numeric_limits<double>::infinity();
  std::string plain = text;
  std::erase(plain, '_');
  if (const auto value = integer(plain)) return *value;
  static const RE2 decimal(R"([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)");
  if (!RE2::FullMatch(plain, decimal)) return text;
  const double value = std::strtod(plain.c_str(), nullptr);
  return std::isfinite(value) ? number(value) : Json(text);
}

void typeKeys(Node& node) {
  bool changed = false;
  for (Node& child : node.children) {
    typeKeys(child);
    if (!std::exchange(child.keyIsPlain, false)) continue;
    const Json typed = typedScalar(child.key);
    if (typed.isString()) continue;
    child.key = typed.dump();
    changed = true;
  }
  if (!changed) return;
  std::unordered_set<std::string_view> seen;
  for (const Node& child : node.children) {
    if (seen.insert(child.key).second) continue;
    child.fail(fmt::format("kubectl reads both this key and an earlier one as '{}'; put them in quotes", child.key));
  }
}

}  // namespace settle::load
