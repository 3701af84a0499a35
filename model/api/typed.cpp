#include "model/api/typed.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "model/objects/base64.hpp"
#include "model/objects/quantity.hpp"
#include "model/objects/time.hpp"

namespace settle::api {
namespace {

using Type = Schema::Type;

bool isZero(const Json& value) {
  if (value.isString()) return value.asString().empty();
  return value.empty() && value.asDouble() == 0 && !value.asBool();
}

/// Go leaves out no struct, and these types are structs to it.
bool isGoStruct(Type type) {
  return type == Type::Struct || type == Type::IntOrString || type == Type::Quantity || type == Type::Time ||
         type == Type::MicroTime || type == Type::Any;
}

bool alwaysWritten(const Schema::Field& field) {
  return field.always || (!field.pointer && isGoStruct(field.schema->type));
}

void expect(bool fits, const Json& value, std::string_view what) {
  if (fits) return;
  const std::string shown = value.isObject() ? "a map" : value.isArray() ? "a list" : value.dump();
  throw DecodeError(fmt::format("{} is not {}", shown, what));
}

Json decodeInteger(const Json& value, bool wide) {
  const double number = value.asDouble();
  const bool whole = value.isInt() || (value.isNumber() && std::trunc(number) == number && std::abs(number) < 0x1p63);
  expect(whole && (wide || (number >= -0x1p31 && number < 0x1p31)), value, wide ? "an int64" : "an int32");
  return value.isInt() ? value : Json(static_cast<std::int64_t>(number));
}

Json decodeQuantity(const Json& value) {
  const auto quantity = Quantity::parse(value.isNumber() ? value.dump() : value.asString());
  expect(quantity.has_value(), value, "a quantity");
  return quantity.value_or(Quantity()).canonical();
}

/// Go also takes a list of numbers.
Json decodeBytes(const Json& value) {
  std::optional<std::string> bytes = decodeBase64(value.asString());
  if (!bytes || !(value.isString() || value.isArray())) throw DecodeError("the value is not base64");
  for (const Json& item : value.items()) {
    expect(item.isInt() && std::in_range<std::uint8_t>(item.asInt()), item, "a byte");
    bytes->push_back(static_cast<char>(item.asInt()));
  }
  return encodeBase64(*bytes);
}

Json decodeTime(const Json& value, bool micro) {
  const std::string& text = value.asString();
  const auto time = parseTimestamp(text);
  constexpr std::size_t fraction = std::string_view("2006-01-02T15:04:05.").size();
  const bool fits = time && (!micro || text.find_first_not_of("0123456789", fraction) == fraction + 6);
  expect(fits, value, micro ? "a time in RFC 3339 with six decimals" : "a time in RFC 3339");
  const Timestamp moment = time.value_or(Timestamp{});
  const std::string seconds = formatTimestamp({moment.seconds, 0});
  if (seconds == "0001-01-01T00:00:00Z") return nullptr;
  return micro ? fmt::format("{}.{:06}Z", seconds.substr(0, fraction - 1), moment.nanos / 1000) : seconds;
}

Json decodeField(const Schema::Field& field, const Json& value, const Json& known, bool strict) {
  if (field.unmodelled && !value.isNull()) throw DecodeError("this field is not modelled", true);
  Json result = field.pointer && value.isNull() ? Json() : decodeTyped(*field.schema, value, known, strict);
  const bool missing = field.pointer ? result.isNull() : isZero(result);
  if (missing && !field.fallback.isNull()) return decodeTyped(*field.schema, field.fallback, known);
  // Storage keeps no difference between an empty list or map and none.
  return missing && (field.schema->type == Type::List || field.schema->type == Type::Map) ? Json() : result;
}

Json decodeStruct(const Schema& schema, const Json& value, const Json& known, bool strict) {
  expect(value.isObject() || value.isNull(), value, "a map");
  std::vector<Json::Member> members;
  const auto given = value.members();
  auto next = given.begin();
  const auto skipUnknown = [&](const Schema::Field* upTo) {
    for (; next != given.end() && (upTo == nullptr || next->first < upTo->name); ++next) {
      if (strict) throw DecodeError(fmt::format("unknown field \"{}\"", next->first));
    }
  };
  const Json none;
  for (const Schema::Field& field : schema.fields) {
    skipUnknown(&field);
    const Json& sent = next != given.end() && next->first == field.name ? (next++)->second : none;
    if (field.gated || (sent.isNull() && field.fallback.isNull() && !alwaysWritten(field))) continue;
    Json result = within(field.name, [&] { return decodeField(field, sent, known[field.name], strict); });
    if (alwaysWritten(field) || !(field.pointer ? result.isNull() : isZero(result))) {
      members.emplace_back(field.name, std::move(result));
    }
  }
  skipUnknown(nullptr);
  return Json::objectOf(std::move(members));
}

Json decodeCollection(const Schema& schema, const Json& value, const Json& known, bool strict) {
  if (schema.type == Type::List) {
    expect(value.isArray(), value, "a list");
    std::vector<Json> items;
    items.reserve(value.size());
    for (const Json& item : value.items()) {
      items.push_back(within(fmt::format("[{}]", items.size()),
                             [&] { return decodeTyped(*schema.element, item, known[items.size()], strict); }));
    }
    return Json::arrayOf(std::move(items));
  }
  expect(value.isObject(), value, "a map");
  std::vector<Json::Member> members(value.members().begin(), value.members().end());
  for (Json::Member& member : members) {
    member.second =
        within(member.first, [&] { return decodeTyped(*schema.element, member.second, known[member.first], strict); });
  }
  return Json::objectOf(std::move(members));
}

Json decodeShape(const Schema& schema, const Json& value, const Json& known, bool strict) {
  if (value.isNull() && schema.type != Type::Struct) return zeroOf(schema);
  switch (schema.type) {
    case Type::Struct:
      return decodeStruct(schema, value, known, strict);
    case Type::Map:
    case Type::List:
      return decodeCollection(schema, value, known, strict);
    case Type::Int32:
    case Type::Int64:
      return decodeInteger(value, schema.type == Type::Int64);
    case Type::IntOrString:
      return value.isString() ? value : decodeInteger(value, false);
    case Type::Quantity:
      return decodeQuantity(value);
    case Type::Time:
    case Type::MicroTime:
      return decodeTime(value, schema.type == Type::MicroTime);
    case Type::Bytes:
      return decodeBytes(value);
    case Type::String:
      expect(value.isString(), value, "a string");
      break;
    case Type::Bool:
      expect(value.isBool(), value, "a bool");
      break;
    case Type::Number:
    case Type::Any:
      break;
  }
  return value;
}

void validateFields(const Place& place) {
  for (const Schema::Field& field : place.schema().fields) {
    const Json& value = place.value()[field.name];
    const bool missing = value.isNull() || (!field.pointer && field.schema->type != Type::Struct && isZero(value));
    if (missing && field.required) place.member(field.name).fail(Place::Fault::Required);
    if (!missing && value != place.old()[field.name]) validateTyped(place.member(field.name));
  }
}

void validateItems(const Place& place) {
  const std::string& unique = place.schema().unique;
  JsonSet seen;
  for (const Place& item : place.items()) {
    validateTyped(item);
    if (unique.empty() || isZero(item.value()[unique]) || seen.insert(item.value()[unique]).second) continue;
    item[unique].fail(Place::Fault::Duplicate);
  }
}

}  // namespace

void DecodeError::within(std::string_view step) {
  path_ = fmt::format("{}{}{}", step, path_.empty() || path_.front() == '[' ? "" : ".", path_);
}

Json decodeTyped(const Schema& schema, const Json& value, const Json& known, bool strict) {
  if (!known.isNull() && value == known) return known;
  Json result = decodeShape(schema, value, known, strict);
  if (schema.complete != nullptr && !result.isNull()) schema.complete(result);
  return result == known ? known : result;
}

Json zeroOf(const Schema& schema) {
  switch (schema.type) {
    case Type::Struct: {
      Json result = Json::object();
      for (const Schema::Field& field : schema.fields) {
        if (alwaysWritten(field) && !field.gated)
          result.set(field.name, field.pointer ? Json() : zeroOf(*field.schema));
      }
      return result;
    }
    case Type::String:
    case Type::Bytes:
      return "";
    case Type::Int32:
    case Type::Int64:
    case Type::IntOrString:
      return 0;
    case Type::Bool:
      return false;
    case Type::Quantity:
      return "0";
    default:
      return nullptr;
  }
}

void validateTyped(const Place& place) {
  const Schema& schema = place.schema();
  if (place.value() == place.old()) return;
  if (schema.type == Type::Struct) validateFields(place);
  if (schema.type == Type::List) validateItems(place);
  if (schema.type == Type::Map && (schema.element->check != nullptr || schema.element->type == Type::Struct)) {
    for (const auto& member : place.value().members()) validateTyped(place.entry(member.first));
  }
  if (!schema.choices.empty()) place.isOneOf(schema.choices);
  if (place.value().isInt() && place.number() < schema.least) {
    place.fail(Place::Fault::Invalid, fmt::format("must be greater than or equal to {}", schema.least));
  }
  if (place.value().isInt() && place.number() > schema.most) {
    place.fail(Place::Fault::Invalid, fmt::format("must be less than or equal to {}", schema.most));
  }
  if (schema.check != nullptr) schema.check(place);
}

}  // namespace settle::api
