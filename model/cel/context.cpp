#include "model/cel/context.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "model/cel/compare.hpp"
#include "model/cel/convert.hpp"
#include "model/cel/program.hpp"
#include "model/objects/base64.hpp"
#include "model/objects/formats.hpp"

namespace settle::cel {
namespace {

constexpr int depthLimit = 2 * Json::maxDepth;

/// Bools, then numbers, then strings.
bool keyBefore(const Value& left, const Value& right) {
  const auto order = compare(left, right);
  return order ? std::is_lt(*order) : left.type() < right.type();
}

const Json* schemaOrNull(const Json& schema) { return schema.isObject() ? &schema : nullptr; }

}  // namespace

Context::Level::Level(Context& context) : context_(context) {
  context.charge(1);
  if (context.depth_ >= depthLimit) throw LimitError(fmt::format("a value is nested more than {} deep", depthLimit));
  ++context.depth_;
}

void Context::giveUp() {
  budget_ = 0;
  throw LimitError(fmt::format("the expression costs more than the limit of {} steps", costLimit));
}

Value Context::text(std::string text, Type type) {
  chargeBytes(text.size());
  return Value(*keep(std::move(text)), type);
}

Value Context::list(std::vector<Value> items, const Json* schema) {
  charge(items.size() * valueCost);
  return List{.built = keep(std::move(items)), .schema = schema};
}

Value Context::map(std::vector<Entry> entries) {
  charge(entries.size() * 2 * valueCost);
  for (const auto& [key, value] : entries) {
    if (key.is(Type::String)) {
      chargeBytes(key.text().size());
    } else if (!key.is(Type::Bool) && !key.is(Type::Int) && !key.is(Type::Uint)) {
      return fail("a map's key cannot be of type {}", nameOf(key.type()));
    }
  }
  const auto before = [](const Entry& left, const Entry& right) { return keyBefore(left.first, right.first); };
  std::sort(entries.begin(), entries.end(), before);
  const auto repeated = std::adjacent_find(entries.begin(), entries.end(), std::not_fn(before));
  if (repeated != entries.end()) return fail("repeated key: {}", display(*this, repeated->first));
  return Map{.built = keep(std::move(entries))};
}

// https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/cel/common/valuesunstructured.go
Value Context::wrap(const Json& json, const Json* schema) {
  switch (json.type()) {
    case Json::Type::Null:
      break;
    case Json::Type::Bool:
      return json.asBool();
    case Json::Type::Int:
      if (schema != nullptr && (*schema)["type"].asString() == "number") return json.asDouble();
      return json.asInt();
    case Json::Type::Double:
      if (schema != nullptr && (*schema)["type"].asString() == "integer") {
        if (const auto whole = exactInteger(json.asDouble())) return *whole;
      }
      return json.asDouble();
    case Json::Type::String:
      if (schema != nullptr && (*schema)["type"].asString() == "string") {
        return wrapFormatted(json.asString(), (*schema)["format"].asString());
      }
      return Value(json.asString());
    case Json::Type::Array:
      return List{.json = &json, .schema = schema};
    case Json::Type::Object:
      return Map{.json = &json, .schema = schema};
  }
  return {};
}

Value Context::wrapFormatted(const std::string& text, const std::string& format) {
  if (format == "duration") {
    if (const auto duration = parseSchemaDuration(text)) return *duration;
  } else if (format == "date") {
    if (const auto time = parseSchemaDate(text)) return *time;
  } else if (format == "date-time") {
    if (const auto time = parseSchemaDateTime(text)) return *time;
  } else if (format == "byte") {
    if (auto bytes = decodeBase64(text)) return this->text(std::move(*bytes), Type::Bytes);
  } else {
    return Value(text);
  }
  return fail("'{}' is not of the format {}", text, format);
}

Value Context::wrapMember(const Map& map, std::string_view key, const Json& member) {
  if (map.schema == nullptr) return wrap(member, nullptr);
  const Json& property = (*map.schema)["properties"][key];
  return wrap(member, schemaOrNull(property.isObject() ? property : (*map.schema)["additionalProperties"]));
}

Value Context::item(const List& list, std::size_t index) {
  if (list.json == nullptr) return (*list.built)[index];
  return wrap((*list.json)[index], list.schema == nullptr ? nullptr : schemaOrNull((*list.schema)["items"]));
}

std::vector<Value> Context::items(const List& list) {
  charge(list.size());
  if (list.json == nullptr) return *list.built;
  std::vector<Value> all(list.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = item(list, i);
  return all;
}

Entry Context::entry(const Map& map, std::size_t index) {
  if (map.json == nullptr) return (*map.built)[index];
  const auto& [key, member] = map.json->members()[index];
  return {Value(key), wrapMember(map, key, member)};
}

std::optional<Value> Context::find(const Map& map, const Value& key) {
  if (key.is(Type::String)) chargeBytes(key.text().size());
  if (map.json != nullptr) {
    if (!key.is(Type::String)) return std::nullopt;
    const Json& member = (*map.json)[key.text()];
    if (member.isNull() && !map.json->contains(key.text())) return std::nullopt;
    return wrapMember(map, key.text(), member);
  }
  const auto found = std::partition_point(map.built->begin(), map.built->end(),
                                          [&key](const Entry& entry) { return keyBefore(entry.first, key); });
  if (found == map.built->end() || !equal(*this, found->first, key)) return std::nullopt;
  return found->second;
}

const re2::RE2& Context::pattern(std::string_view text) {
  for (const Context* owner = this; owner != nullptr; owner = owner->constants_) {
    if (const auto found = owner->patterns_.find(text); found != owner->patterns_.end()) return *found->second;
  }
  constexpr std::size_t costPerPattern = 1000;
  constexpr std::size_t costPerInstruction = 10;
  charge(costPerPattern + (text.size() * costPerInstruction));
  auto compiled = std::make_shared<const re2::RE2>(std::string(text), re2::RE2::Quiet);
  // A pattern that is too large has done the most work of all.
  charge(compiled->error_code() == re2::RE2::ErrorPatternTooLarge
             ? costLimit / costPerInstruction
             : static_cast<std::size_t>(std::max(compiled->ProgramSize(), 0)) * costPerInstruction);
  return *patterns_.emplace(text, std::move(compiled)).first->second;
}

}  // namespace settle::cel
