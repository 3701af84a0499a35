#include "model/cel/convert.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <cmath>
#include <utility>

#include "model/cel/program.hpp"
#include "model/objects/base64.hpp"
#include "model/objects/text.hpp"

namespace settle::cel {
namespace {

std::string displayDouble(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  std::array<char, 400> digits{};
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), number, std::chars_format::fixed).ptr};
}

std::string displayDuration(std::int64_t nanos) {
  constexpr std::int64_t second = 1'000'000'000;
  std::string text =
      fmt::format("{}{}.{:09}", nanos < 0 ? "-" : "", std::abs(nanos / second), std::abs(nanos % second));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + "s";
}

std::string displayList(Context& context, const List& list) {
  std::vector<std::string> parts;
  for (const Value& item : context.items(list)) parts.push_back(display(context, item));
  return fmt::format("[{}]", joined(parts));
}

std::string displayMap(Context& context, const Map& map) {
  std::vector<std::pair<std::string, std::string>> entries;
  for (std::size_t i = 0; i < map.size(); ++i) {
    const auto [key, value] = context.entry(map, i);
    entries.emplace_back(display(context, key), display(context, value));
  }
  std::sort(entries.begin(), entries.end());
  std::vector<std::string> parts;
  parts.reserve(entries.size());
  for (const auto& [key, value] : entries) parts.push_back(fmt::format("{}: {}", key, value));
  return fmt::format("{{{}}}", joined(parts));
}

std::string displayUncharged(Context& context, const Value& value) {
  switch (value.type()) {
    case Type::Null:
      return "null";
    case Type::Bool:
      return value.boolean() ? "true" : "false";
    case Type::Int:
      return std::to_string(value.integer());
    case Type::Uint:
      return std::to_string(value.natural());
    case Type::Double:
      return displayDouble(value.real());
    case Type::Duration:
      return displayDuration(value.integer());
    case Type::Timestamp:
      return formatTimestamp(value.timestamp());
    case Type::List:
      return displayList(context, value.list());
    case Type::Map:
      return displayMap(context, value.map());
    case Type::Optional:
      if (value.content() == nullptr) return "optional.none()";
      return fmt::format("optional.of({})", display(context, *value.content()));
    case Type::Quantity:
      return value.quantity().canonical();
    case Type::Failure:
      return std::string(value.failure().message);
    default:
      return std::string(value.text());
  }
}

Json listToJson(Context& context, const List& list) {
  if (list.json != nullptr) return *list.json;
  std::vector<Json> items;
  items.reserve(list.size());
  for (const Value& item : *list.built) items.push_back(toJson(context, item));
  return Json::arrayOf(std::move(items));
}

Json mapToJson(Context& context, const Map& map) {
  if (map.json != nullptr) return *map.json;
  std::vector<Json::Member> members;
  members.reserve(map.size());
  for (const auto& [key, value] : *map.built) {
    if (!key.is(Type::String)) {
      throw Error(fmt::format("a map with the key {} has no JSON form: keys must be strings", display(context, key)));
    }
    members.emplace_back(display(context, key), toJson(context, value));
  }
  return Json::objectOf(std::move(members));
}

}  // namespace

std::string_view nameOf(Type type) {
  static constexpr std::array names{"null_type",
                                    "bool",
                                    "int",
                                    "uint",
                                    "double",
                                    "google.protobuf.Duration",
                                    "google.protobuf.Timestamp",
                                    "list",
                                    "map",
                                    "optional_type",
                                    "kubernetes.Quantity",
                                    "string",
                                    "bytes",
                                    "type",
                                    "kubernetes.URL",
                                    "net.IP",
                                    "net.CIDR",
                                    "kubernetes.Semver",
                                    "kubernetes.NamedFormat",
                                    "error"};
  static_assert(names.size() == static_cast<std::size_t>(Type::Failure) + 1);
  return names[static_cast<std::size_t>(type)];
}

Json toJson(Context& context, const Value& value) {
  const Context::Level level(context);
  context.charge(Context::valueCost);
  switch (value.type()) {
    case Type::Null:
      return {};
    case Type::Bool:
      return value.boolean();
    case Type::Int:
      return value.integer();
    case Type::Uint:
      if (std::in_range<std::int64_t>(value.natural())) return value.natural();
      break;
    case Type::Double:
      if (std::isfinite(value.real())) return value.real();
      break;
    case Type::Bytes:
      return encodeBase64(display(context, value));
    case Type::List:
      return listToJson(context, value.list());
    case Type::Map:
      return mapToJson(context, value.map());
    case Type::Optional:
      return value.content() == nullptr ? Json() : toJson(context, *value.content());
    case Type::Failure:
      throw Error(display(context, value));
    default:
      break;
  }
  return display(context, value);
}

std::string display(Context& context, const Value& value) {
  const Context::Level level(context);
  std::string text = displayUncharged(context, value);
  context.chargeBytes(sizeof(std::string) + text.size());
  return text;
}

std::optional<std::int64_t> exactInteger(double number) {
  if (number != std::trunc(number) || std::abs(number) >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

bool isUtf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (auto next = text.begin(); next != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) return false;
  }
  return true;
}

std::size_t countCodePoints(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), startsCodePoint));
}

}  // namespace settle::cel
