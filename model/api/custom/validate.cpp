// Follows https://github.com/kubernetes/apiextensions-apiserver/tree/v0.34.3/pkg/apiserver/validation
// and https://github.com/kubernetes/apiextensions-apiserver/blob/v0.34.3/pkg/apiserver/schema/cel/validation.go
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "model/api/custom/schema.hpp"
#include "model/api/kinds/table.hpp"
#include "model/objects/standin.hpp"

namespace settle::api {
namespace {

using Fault = Place::Fault;

bool hasType(const Json& source, const Json& value) {
  if (source["x-kubernetes-int-or-string"].asBool()) return value.isInt() || value.isString();
  const std::string& type = source["type"].asString();
  if (type.empty()) return true;
  return (type == "object" && value.isObject()) || (type == "array" && value.isArray()) ||
         (type == "string" && value.isString()) || (type == "integer" && value.isInt()) ||
         (type == "number" && value.isNumber()) || (type == "boolean" && value.isBool());
}

void checkSize(const Place& place, const Json& source, std::size_t size, const std::string& what, Fault excess) {
  const Json& least = source["min" + what];
  const Json& most = source["max" + what];
  if (std::cmp_less(size, least.asInt())) place.fail(Fault::Invalid, fmt::format("min{} is {}", what, least.asInt()));
  if (most.isInt() && std::cmp_greater(size, most.asInt()))
    place.fail(excess, fmt::format("max{} is {}", what, most.asInt()));
}

void checkNumber(const Place& place, const Json& source) {
  const double number = place.value().asDouble();
  if (const Json& least = source["minimum"]; least.isNumber()) {
    const bool open = source["exclusiveMinimum"].asBool();
    if (number < least.asDouble() || (open && number == least.asDouble())) {
      place.fail(Fault::Invalid, fmt::format("should be greater than {}{}", open ? "" : "or equal to ", least.dump()));
    }
  }
  if (const Json& most = source["maximum"]; most.isNumber()) {
    const bool open = source["exclusiveMaximum"].asBool();
    // A generation's stand-in is huge, where the real one is small.
    if ((number > most.asDouble() || (open && number == most.asDouble())) && standInsOf(place.value()).empty()) {
      place.fail(Fault::Invalid, fmt::format("should be less than {}{}", open ? "" : "or equal to ", most.dump()));
    }
  }
  if (double factor = source["multipleOf"].asDouble(); factor > 0) {
    // Kubernetes compares an integer with the factor's whole part.
    if (place.value().isInt()) factor = std::trunc(factor);
    place.invalidIf(factor == 0 || std::abs((number / factor) - std::round(number / factor)) > 1e-9,
                    fmt::format("should be a multiple of {}", factor));
  }
}

void checkString(const Place& place, const Constraints& constraints) {
  const std::string& text = place.text();
  const auto characters =
      std::count_if(text.begin(), text.end(), [](unsigned char each) { return (each & 0xC0U) != 0x80U; });
  checkSize(place, constraints.source, static_cast<std::size_t>(characters), "Length", Fault::TooLong);
  if (constraints.pattern && !RE2::PartialMatch(text, *constraints.pattern)) {
    place.fail(Fault::Invalid, fmt::format("should match '{}'", constraints.pattern->pattern()));
  }
  if (constraints.format != nullptr && !constraints.format(text).empty()) {
    place.fail(Fault::TypeInvalid, "must be of type " + constraints.source["format"].asString());
  }
}

void checkValue(const Place& place);

void checkList(const Place& place, const Json& source) {
  checkSize(place, source, place.value().size(), "Items", Fault::TooMany);
  JsonSet seen;
  for (const Place& item : place.items()) {
    checkValue(item);
    const Schema& list = place.schema();
    if (!list.atomic && !seen.insert(list.identityOf(item.value())).second) item.fail(Fault::Duplicate);
  }
}

void checkObject(const Place& place, const Constraints& constraints) {
  const Json& value = place.value();
  checkSize(place, constraints.source, value.size(), "Properties", Fault::TooMany);
  for (const auto& [name, member] : value.members()) {
    if (member.isNull() || member != place.old()[name]) checkValue(place.member(name));
  }
  for (const Json& name : constraints.source["required"].items()) {
    if (!value.contains(name.asString())) place.member(name.asString()).fail(Fault::Required);
  }
  if (!constraints.resource) return;
  for (const char* field : {"apiVersion", "kind"})
    place[field].requiredIf(value[field].asString().empty(), "must not be empty");
  if (constraints.source["x-kubernetes-embedded-resource"].asBool()) {
    place["kind"].conforms(letterLabelFault, lowerCase(value["kind"].asString()));
    checkLabels(place["metadata.labels"]);
    checkAnnotations(place["metadata.annotations"]);
  }
  if (constraints.metadata != nullptr) checkValue(place["metadata"].as(*constraints.metadata));
}

void checkAlternatives(const Place& place, const Constraints& constraints) {
  const auto passes = [&](const Schema* schema) {
    Json causes;
    const Json none;
    checkValue(Place(causes, *schema, place.value(), none));
    return causes.empty();
  };
  for (const Schema* schema : constraints.allOf) checkValue(place.as(*schema));
  const auto& any = constraints.anyOf;
  const auto& one = constraints.oneOf;
  place.invalidIf(!any.empty() && std::none_of(any.begin(), any.end(), passes),
                  "must validate at least one schema (anyOf)");
  place.invalidIf(!one.empty() && std::count_if(one.begin(), one.end(), passes) != 1,
                  "must validate one and only one schema (oneOf)");
  place.invalidIf(constraints.negated != nullptr && passes(constraints.negated), "must not validate the schema (not)");
}

void checkValue(const Place& place) {
  const Constraints* constraints = place.schema().constraints.get();
  const Json& value = place.value();
  if (constraints == nullptr || (value.isNull() ? constraints->nullable : value == place.old())) return;
  const Json& source = constraints->source;
  if (!hasType(source, value)) {
    const std::string& type = source["type"].asString();
    place.fail(Fault::TypeInvalid, "must be of type " + (type.empty() ? "integer or string" : type));
    return;
  }
  if (const Json& choices = source["enum"]; !choices.empty() && !has(choices, value)) {
    place.fail(Fault::NotSupported, "supported values: " + choices.dump());
  }
  if (value.isNumber()) checkNumber(place, source);
  if (value.isString()) checkString(place, *constraints);
  if (value.isArray()) checkList(place, source);
  if (value.isObject()) checkObject(place, *constraints);
  checkAlternatives(place, *constraints);
}

/// Follows a fieldPath such as `.spec.labels['a.b']`.
Place follow(Place place, std::string_view path) {
  while (!path.empty()) {
    const bool quoted = path.starts_with("['");
    path.remove_prefix(quoted ? 2 : 1);
    const std::size_t end = std::min(quoted ? path.find("']") : path.find_first_of(".["), path.size());
    const std::string_view name = path.substr(0, end);
    place = place.schema().field(name) != nullptr ? place.member(name) : place.entry(name);
    path.remove_prefix(std::min(end + (quoted ? 2 : 0), path.size()));
  }
  return place;
}

std::string messageOf(const CelRule& rule, const cel::Bindings& bindings) {
  std::string message;
  try {
    if (rule.message) message = rule.message->evaluate(bindings).asString();
  } catch (const cel::Error&) {
    message.clear();  // Kubernetes falls back on the fixed message.
  }
  if (message.empty() || message.find('\n') != std::string::npos) message = rule.source["message"].asString();
  return message.empty() ? "failed rule: " + rule.rule.source() : message;
}

void runRule(const Place& place, const CelRule& rule) {
  const bool optional = rule.source["optionalOldSelf"].asBool();
  if (rule.transition ? place.old().isNull() && !optional : place.value() == place.old()) return;
  const Json& schema = place.schema().constraints->source;
  cel::Bindings bindings{.variables = Json::object({{"self", place.value()}, {"oldSelf", place.old()}}),
                         .schemas = Json::object({{"self", schema}, {"oldSelf", schema}})};
  if (optional) bindings.optionals = {"oldSelf"};
  try {
    if (rule.rule.evaluate(bindings) == true) return;
  } catch (const cel::Error& error) {
    place.fail(Fault::Invalid, fmt::format("{} evaluating rule: {}", error.what(), rule.rule.source()));
    return;
  }
  const Json& reason = rule.source["reason"];
  const Fault fault = reason == "FieldValueForbidden"   ? Fault::Forbidden
                      : reason == "FieldValueRequired"  ? Fault::Required
                      : reason == "FieldValueDuplicate" ? Fault::Duplicate
                                                        : Fault::Invalid;
  follow(place, rule.source["fieldPath"].asString()).fail(fault, messageOf(rule, bindings));
}

/// `unchanged` is true within a value that is as it was, where list items without keys have no old value to show it.
void runRules(const Place& place, bool unchanged) {
  const Constraints* constraints = place.schema().constraints.get();
  if (constraints == nullptr || !constraints->hasRules || !place.present()) return;
  unchanged = unchanged || place.value() == place.old();
  if (unchanged && !constraints->hasTransitionRules) return;
  for (const CelRule& rule : constraints->rules) {
    if (rule.transition || !unchanged) runRule(place, rule);
  }
  for (const Schema* schema : constraints->allOf) runRules(place.as(*schema), unchanged);
  for (const Place& item : place.items()) runRules(item, unchanged);
  for (const auto& member : place.value().members()) {
    const bool declared = place.schema().field(member.first) != nullptr;
    runRules(declared ? place.member(member.first) : place.entry(member.first), unchanged);
  }
}

}  // namespace

void validateCustom(const Place& place) {
  checkValue(place);
  // Rules may assume the types and the required fields.
  const auto causes = place.causes().items();
  const bool blocked = std::any_of(causes.begin(), causes.end(), [](const Json& cause) {
    return cause["reason"] != "FieldValueInvalid" && cause["reason"] != "FieldValueDuplicate" &&
           cause["reason"] != "FieldValueForbidden";
  });
  if (!blocked) runRules(place, false);
}

void validateCustom(const Place& object, const Version& version) {
  validateCustom(object);
  if (!version.scaling) return;
  for (const std::string& path : {version.scaling->wanted, version.scaling->observed}) {
    const Place replicas = object[path];
    const bool fits = replicas.value().isInt() && replicas.number() >= 0 &&
                      replicas.number() <= std::numeric_limits<std::int32_t>::max();
    replicas.invalidIf(replicas.present() && !fits, "should be a non-negative 32-bit integer");
  }
}

}  // namespace settle::api
