#include "model/objects/standin.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <optional>

#include "model/objects/text.hpp"

namespace settle {
namespace {

using Type = StandIn::Type;

// The characters that Kubernetes draws generated names from, without the digits.
constexpr std::string_view letters = "bcdfghjklmnpqrstvwxz";
constexpr std::uint32_t letterCount = letters.size();
static_assert(letterCount == StandIn::suffixFamilies);
constexpr std::uint32_t familyLimit = 1'000'000'000;
constexpr std::int64_t leastInteger = 7'700'000'000'000'000;
constexpr std::int64_t integerLimit = 7'900'000'000'000'000;

/// '#' is a digit and '@' one of the letters. The numbers stay below 2^53, so a double holds them.
struct Shape {
  Type type;
  std::string_view pattern;
};
constexpr std::array shapes{
    Shape{Type::Version, "77##############"},
    Shape{Type::Generation, "78##############"},
    Shape{Type::Uid, "5e771e00-0000-4###-8###-0000########"},
    Shape{Type::Time, "2071-01-01T##:##:##"},
    Shape{Type::FixedUid, "5e771ef0-0000-4###-8###-0000########"},
    Shape{Type::NameSuffix, "9q@@@"},
};

bool isDigit(char character) { return character >= '0' && character <= '9'; }

std::optional<StandIn> match(const Shape& shape, std::string_view text) {
  if (text.size() < shape.pattern.size()) return std::nullopt;
  std::uint64_t number = 0;
  for (std::size_t index = 0; index < shape.pattern.size(); ++index) {
    const char wanted = shape.pattern[index];
    const char found = text[index];
    if (wanted == '#' && isDigit(found)) {
      number = (number * 10) + static_cast<std::uint64_t>(found - '0');
    } else if (wanted == '@' && letters.find(found) != std::string_view::npos) {
      number = (number * letterCount) + letters.find(found);
    } else if (wanted != found || wanted == '#' || wanted == '@') {
      return std::nullopt;
    }
  }
  if (shape.type == Type::Time) {
    return StandIn{Type::Time, 0,
                   static_cast<std::uint32_t>((number / 10000 * 3600) + (number / 100 % 100 * 60) + (number % 100))};
  }
  const std::uint64_t ordinals = shape.type == Type::NameSuffix ? StandIn::suffixLimit : 100000;
  return StandIn{shape.type, static_cast<std::uint32_t>(number / ordinals),
                 static_cast<std::uint32_t>(number % ordinals)};
}

/// Calls visit(standIn, offset, length) for each one in the text.
template <class Visit>
void scan(std::string_view text, Visit visit) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (!isDigit(text[offset])) continue;
    for (const Shape& shape : shapes) {
      if (text[offset] != shape.pattern.front()) continue;
      const auto found = match(shape, text.substr(offset));
      if (!found) continue;
      visit(*found, offset, shape.pattern.size());
      offset += shape.pattern.size() - 1;
      break;
    }
  }
}

bool mayBeStandIn(const Json& value) { return value.asInt() >= leastInteger && value.asInt() < integerLimit; }

void collect(const Json& value, std::vector<StandIn>& found) {
  const auto add = [&](const StandIn& standIn, std::size_t, std::size_t) { found.push_back(standIn); };
  scan(value.asString(), add);
  if (mayBeStandIn(value)) scan(std::to_string(value.asInt()), add);
  for (const Json& item : value.items()) collect(item, found);
  for (const auto& [key, member] : value.members()) {
    scan(key, add);
    collect(member, found);
  }
}

using Rewrite = std::function<std::string(const StandIn&)>;

std::optional<std::string> rewriteText(std::string_view text, const Rewrite& rewrite) {
  std::string result;
  std::size_t copied = 0;
  scan(text, [&](const StandIn& standIn, std::size_t offset, std::size_t length) {
    result.append(text.substr(copied, offset - copied)).append(rewrite(standIn));
    copied = offset + length;
    if (standIn.type != Type::Time) return;
    // A time's zone follows at once or, in a MicroTime, after the fraction.
    if (text.substr(copied).starts_with('Z')) {
      ++copied;
    } else if (result.ends_with('Z')) {
      result.pop_back();
    }
  });
  if (copied == 0) return std::nullopt;
  result.append(text.substr(copied));
  return result == text ? std::nullopt : std::optional(std::move(result));
}

/// None if nothing changes, so that unchanged parts stay shared.
std::optional<Json> rewritten(const Json& value, const Rewrite& rewrite) {
  if (value.isString()) return rewriteText(value.asString(), rewrite);
  if (mayBeStandIn(value)) {
    const auto text = rewriteText(std::to_string(value.asInt()), rewrite);
    if (!text) return std::nullopt;
    const auto number = parseInteger<std::int64_t>(*text);
    return number ? Json(*number) : Json(*text);
  }
  std::optional<Json> result;
  for (std::size_t index = 0; index < value.items().size(); ++index) {
    auto item = rewritten(value[index], rewrite);
    if (!item) continue;
    if (!result) result = value;
    result->edit(index) = std::move(*item);
  }
  std::vector<Json::Member> members;
  for (std::size_t index = 0; index < value.members().size(); ++index) {
    auto key = rewriteText(value.members()[index].first, rewrite);
    auto member = rewritten(value.members()[index].second, rewrite);
    if (!key && !member) continue;
    if (members.empty()) members.assign(value.members().begin(), value.members().end());
    if (key) members[index].first = std::move(*key);
    if (member) members[index].second = std::move(*member);
  }
  if (!members.empty()) result = Json::objectOf(std::move(members));
  return result;
}

}  // namespace

std::string StandIn::text() const {
  switch (type) {
    case Type::Version:
      return fmt::format("77{:09}{:05}", family, ordinal);
    case Type::Generation:
      return fmt::format("78{:09}{:05}", family, ordinal);
    case Type::Uid:
    case Type::FixedUid:
      return fmt::format("5e771e{}0-0000-4{:03}-8{:03}-0000{:03}{:05}", type == Type::Uid ? '0' : 'f', family / 1000000,
                         family / 1000 % 1000, family % 1000, ordinal);
    case Type::Time:
      return fmt::format("2071-01-01T{:02}:{:02}:{:02}Z", ordinal / 3600, ordinal / 60 % 60, ordinal % 60);
    case Type::NameSuffix:
      break;
  }
  return {'9', 'q', letters[family], letters[ordinal / letterCount], letters[ordinal % letterCount]};
}

std::uint32_t StandIn::familyOf(Type type, std::string_view name) {
  return static_cast<std::uint32_t>(XXH3_64bits(name.data(), name.size()) %
                                    (type == Type::NameSuffix ? letterCount : familyLimit));
}

std::vector<StandIn> standInsOf(const Json& value) {
  std::vector<StandIn> found;
  collect(value, found);
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

Json rewriteStandIns(const Json& value, const Rewrite& rewrite) { return rewritten(value, rewrite).value_or(value); }

Json withoutTimes(const Json& value) {
  return rewriteStandIns(value, [](const StandIn& standIn) {
    return standIn.type == Type::Time ? std::string(unorderedTime) : standIn.text();
  });
}

std::uint64_t stableHash(const Json& value) {
  return rewriteStandIns(value, [](const StandIn& standIn) { return standIn.fixed() ? standIn.text() : "0"; }).hash();
}

}  // namespace settle
