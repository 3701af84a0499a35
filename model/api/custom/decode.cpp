// Follows pruning/, defaulting/ and objectmeta/ in
// https://github.com/kubernetes/apiextensions-apiserver/tree/v0.34.3/pkg/apiserver/schema
#include <fmt/core.h>

#include <cmath>

#include "model/api/custom/schema.hpp"
#include "model/api/typed.hpp"

namespace settle::api {
namespace {

Json decodePart(const Schema* schema, const Json& value, const Json& known, Coercion coercion) {
  if (schema == nullptr) return value;
  const Constraints* constraints = schema->constraints.get();
  const bool replaced = value.isNull() && constraints != nullptr && !constraints->nullable && coercion.defaults;
  return decodeCustom(*schema, replaced ? constraints->fallback : value, known, coercion);
}

Json decodeMembers(const Schema& schema, const Json& value, const Json& known, Coercion coercion) {
  std::vector<Json::Member> members;
  members.reserve(value.size());
  const bool resource = schema.constraints && schema.constraints->resource;
  for (const Json::Member& member : value.members()) {
    const std::string& name = member.first;
    const Schema* part = schema.member(name);
    if (part == nullptr) {
      if (coercion.strict) throw DecodeError(fmt::format("unknown field \"{}\"", name));
      continue;
    }
    Json decoded = within(name, [&] {
      return resource && name == "metadata" ? decodeTyped(*part, member.second, known[name], coercion.strict)
                                            : decodePart(part, member.second, known[name], coercion);
    });
    if (!decoded.isNull() || coercion.keepsNulls || !part->constraints || part->constraints->nullable)
      members.emplace_back(name, std::move(decoded));
  }
  for (const Schema::Field& field : schema.fields) {
    if (!coercion.defaults || field.fallback.isNull() || value.contains(field.name)) continue;
    members.emplace_back(field.name, decodeCustom(*field.schema, field.fallback, known[field.name], {}));
  }
  return Json::objectOf(std::move(members));
}

}  // namespace

Json decodeCustom(const Schema& schema, const Json& value, const Json& known, Coercion coercion) {
  if (value == known) return known;
  // Go writes 2.0 as 2, which it then reads as an integer.
  if (const double number = value.asDouble(); value.isNumber() && !value.isInt()) {
    return std::trunc(number) == number && std::abs(number) < 0x1p63 ? Json(static_cast<std::int64_t>(number)) : value;
  }
  Json result = value;
  if (value.isObject() && schema.type != Schema::Type::List) result = decodeMembers(schema, value, known, coercion);
  const Schema* items = schema.type == Schema::Type::List ? schema.element : &Schema::any();
  for (std::size_t index = 0; index < value.items().size(); ++index) {
    result.edit(index) =
        within(fmt::format("[{}]", index), [&] { return decodePart(items, value[index], known[index], coercion); });
  }
  return result == known ? known : result;
}

}  // namespace settle::api
