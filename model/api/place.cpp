#include "model/api/place.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "model/objects/quantity.hpp"

namespace settle::api {
namespace {

struct Wording {
  std::string_view reason;
  std::string_view text;
  bool showsValue;
};

// In the order of Place::Fault.
// https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/util/validation/field/errors.go
constexpr std::array wordings{
    Wording{"FieldValueInvalid", "Invalid value", true},
    Wording{"FieldValueRequired", "Required value", false},
    Wording{"FieldValueForbidden", "Forbidden", false},
    Wording{"FieldValueDuplicate", "Duplicate value", true},
    Wording{"FieldValueNotSupported", "Unsupported value", true},
    Wording{"FieldValueNotFound", "Not found", true},
    Wording{"FieldValueTooLong", "Too long", false},
    Wording{"FieldValueTooMany", "Too many", false},
    Wording{"FieldValueTypeInvalid", "Invalid value", true},
};

const Schema& orAny(const Schema* schema) { return schema != nullptr ? *schema : Schema::any(); }

}  // namespace

Place::Place(Json& causes, const Schema& schema, const Json& value, const Json& old, std::string path)
    : causes_(&causes), schema_(&schema), value_(&value), old_(&old), path_(std::move(path)) {}

Place Place::child(std::string_view name, std::string path) const {
  return {*causes_, orAny(schema_->member(name)), value()[name], old()[name], std::move(path)};
}

Place Place::member(std::string_view name) const {
  return child(name, std::string(path_).append(path_.empty() ? "" : ".").append(name));
}

Place Place::entry(std::string_view key) const { return child(key, fmt::format("{}[{}]", path_, key)); }

Place Place::operator[](std::string_view path) const {
  const std::size_t dot = path.find('.');
  return dot == std::string_view::npos ? member(path) : member(path.substr(0, dot))[path.substr(dot + 1)];
}

std::vector<Place> Place::items() const {
  std::unordered_map<Json, std::size_t, JsonHash> earlier;
  for (std::size_t index = 0; !schema_->keys.empty() && index < old().items().size(); ++index) {
    earlier.emplace(schema_->identityOf(old()[index]), index);
  }
  std::vector<Place> places;
  places.reserve(value().items().size());
  for (const Json& item : value().items()) {
    const auto found = earlier.empty() ? earlier.end() : earlier.find(schema_->identityOf(item));
    places.emplace_back(*causes_, orAny(schema_->element), item,
                        old()[found == earlier.end() ? old().size() : found->second],
                        fmt::format("{}[{}]", path_, places.size()));
  }
  return places;
}

bool Place::changed() const { return !equivalent(*schema_, value(), old()); }

bool Place::changedBesides(const std::vector<std::string>& paths) const {
  Json rest = value();
  for (const std::string& path : paths) copyField(rest, old(), path);
  return !equivalent(*schema_, rest, old());
}

void Place::fail(Fault fault, std::string_view detail) const {
  const Wording& wording = wordings.at(static_cast<std::size_t>(fault));
  std::string message(wording.text);
  const bool plain = !value().isObject() && !value().isArray();
  if (wording.showsValue && plain) message.append(": ").append(value().dump());
  if (!detail.empty()) message.append(": ").append(detail);
  causes_->push(
      Json::object({{"reason", wording.reason}, {"message", message}, {"field", path_.empty() ? "<nil>" : path_}}));
}

void Place::invalidIf(bool condition, std::string_view detail) const {
  if (condition) fail(Fault::Invalid, detail);
}

void Place::forbiddenIf(bool condition, std::string_view detail) const {
  if (condition) fail(Fault::Forbidden, detail);
}

void Place::requiredIf(bool condition, std::string_view detail) const {
  if (condition) fail(Fault::Required, detail);
}

void Place::conforms(NameRule rule) const { conforms(rule, text()); }

void Place::conforms(NameRule rule, std::string_view text) const {
  const std::string_view fault = rule(text);
  if (fault.empty()) return;
  const Json shown = text;
  holding(shown).fail(Fault::Invalid, fault);
}

void Place::isOneOf(const std::vector<std::string>& choices) const {
  if (std::find(choices.begin(), choices.end(), text()) != choices.end()) return;
  fail(Fault::NotSupported, fmt::format("supported values: \"{}\"", join(choices, "\", \"")));
}

void Place::isImmutable() const { invalidIf(changed(), "field is immutable"); }

void Place::hasOneOf(const std::vector<std::string>& names) const {
  std::size_t count = 0;
  for (const std::string& name : names) {
    if (!value()[name].isNull() && ++count > 1) member(name).fail(Fault::Forbidden, "only one of its kind may be set");
  }
  if (count == 0) fail(Fault::Required, "must have one of " + join(names, ", "));
}

bool equivalent(const Schema& schema, const Json& left, const Json& right) {
  if (left == right) return true;
  if (left.type() != right.type() || left.size() != right.size()) return false;
  if (schema.type == Schema::Type::Quantity)
    return Quantity::parse(left.asString()) == Quantity::parse(right.asString());
  for (std::size_t index = 0; index < left.items().size(); ++index) {
    if (!equivalent(orAny(schema.element), left[index], right[index])) return false;
  }
  for (const auto& [name, value] : left.members()) {
    if (!right.contains(name) || !equivalent(orAny(schema.member(name)), value, right[name])) return false;
  }
  return !left.empty();
}

void copyField(Json& target, const Json& source, std::string_view path) {
  if (const Json& value = source.at(path); !value.isNull()) {
    target.setAt(path, value);
  } else {
    target.eraseAt(path);
  }
}

JsonSet setOf(const Json& list) { return {list.items().begin(), list.items().end()}; }

bool has(const Json& list, const Json& item) {
  return std::find(list.items().begin(), list.items().end(), item) != list.items().end();
}

}  // namespace settle::api
