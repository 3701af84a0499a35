// Follows
// https://github.com/kubernetes/apiextensions-apiserver/blob/v0.34.3/pkg/apis/apiextensions/validation/validation.go
#include "model/api/custom/definition.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "model/api/custom/schema.hpp"
#include "model/api/formats.hpp"
#include "model/api/kinds/table.hpp"
#include "model/api/typed.hpp"

namespace settle::api {
namespace {

using Type = Schema::Type;

void require(bool condition, const std::string& field, std::string_view cause) {
  if (!condition) throw DefinitionError(field, std::string(cause));
}

void requireName(NameRule rule, const std::string& name, const std::string& field) {
  require(rule(name).empty(), field, rule(name));
}

std::vector<std::string> textsOf(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& item : list.items()) texts.push_back(item.asString());
  return texts;
}

/// Turns OpenAPI schemas into Schemas. Large CRDs repeat their patterns and rules, so each is compiled once.
class Compiler {
 public:
  explicit Compiler(SchemaPool& pool) : pool_(pool) {}

  const Schema& compileRoot(const Json& source, std::string path) {
    path_ = std::move(path);
    need(source["type"] == "object", "type", "must be object at the root");
    return compile(source, {.root = true});
  }

 private:
  struct Position {
    bool root = false;
    /// Within allOf, anyOf, oneOf or not, where a schema only validates.
    bool validating = false;
    /// Within a list without keys, whose items have no old values.
    bool uncorrelated = false;
  };

  void need(bool condition, std::string_view field, std::string_view cause) const {
    if (!condition) throw DefinitionError(fmt::format("{}.{}", path_, field), std::string(cause));
  }

  const Schema& descend(std::string_view step, const Json& source, Position position, Constraints& parent) {
    const std::size_t length = path_.size();
    path_.append(".").append(step);
    position.root = false;
    const Schema& schema = compile(source, position);
    path_.resize(length);
    parent.hasRules = parent.hasRules || schema.constraints->hasRules;
    parent.hasTransitionRules = parent.hasTransitionRules || schema.constraints->hasTransitionRules;
    return schema;
  }

  const Schema& compile(const Json& source, Position position) {
    need(!source.contains("$ref"), "$ref", "is not supported");
    need(!source["uniqueItems"].asBool(), "uniqueItems", "cannot be true; use x-kubernetes-list-type");
    const auto constraints = std::make_shared<Constraints>(
        Constraints{.source = source,
                    .fallback = source["default"],
                    .nullable = source["nullable"].asBool(),
                    .resource = position.root || source["x-kubernetes-embedded-resource"].asBool()});
    Schema& schema = pool_.emplace_back(Schema{.type = typeOf(source, position), .constraints = constraints});
    if (schema.type == Type::List) {
      compileList(schema, *constraints, position);
    } else {
      compileMembers(schema, *constraints, position);
    }
    compileBounds(*constraints, position);
    compileRules(*constraints, position);
    if (!constraints->fallback.isNull()) checkDefault(schema);
    return schema;
  }

  [[nodiscard]] Type typeOf(const Json& source, Position position) const {
    const std::string& name = source["type"].asString();
    if (name == "array" || (position.validating && source.contains("items"))) return Type::List;
    if (name == "object") return source["additionalProperties"].isObject() ? Type::Map : Type::Struct;
    if (name == "string") return Type::String;
    if (name == "integer") return Type::Int64;
    if (name == "number") return Type::Number;
    if (name == "boolean") return Type::Bool;
    need(name.empty(), "type", "must be one of array, boolean, integer, number, object and string");
    if (source["x-kubernetes-int-or-string"].asBool()) return Type::IntOrString;
    need(position.validating || source["x-kubernetes-preserve-unknown-fields"].asBool(), "type", "must not be empty");
    return Type::Any;
  }

  void compileList(Schema& schema, Constraints& constraints, Position position) {
    const Json& source = constraints.source;
    const Json& items = source["items"];
    const std::string& type = source["x-kubernetes-list-type"].asString();
    need(items.isObject(), "items", "must be a schema");
    need(type.empty() || type == "atomic" || type == "set" || type == "map", "x-kubernetes-list-type",
         "must be atomic, set or map");
    schema.atomic = type != "set" && type != "map";
    schema.keys = textsOf(source["x-kubernetes-list-map-keys"]);
    need(schema.keys.empty() == (type != "map"), "x-kubernetes-list-map-keys",
         "must be given just for lists of type map");
    for (const std::string& key : schema.keys) {
      need(has(items["required"], key) || items["properties"][key].contains("default"), "x-kubernetes-list-map-keys",
           fmt::format("the key {} must be required or have a default", key));
    }
    position.uncorrelated = position.uncorrelated || schema.keys.empty();
    schema.element = &descend("items", items, position, constraints);
  }

  void compileMembers(Schema& schema, Constraints& constraints, Position position) {
    const Json& source = constraints.source;
    schema.atomic = source["x-kubernetes-map-type"] == "atomic";
    for (const auto& [name, property] : source["properties"].members()) {
      const Schema& part = descend(fmt::format("properties[{}]", name), property, position, constraints);
      if (constraints.resource && name == "metadata") {
        constraints.metadata = &part;
      } else {
        schema.fields.push_back({.name = name, .schema = &part, .fallback = property["default"]});
      }
    }
    if (const Json& others = source["additionalProperties"]; others.isObject()) {
      need(source["properties"].empty(), "additionalProperties", "and properties are mutually exclusive");
      schema.element = &descend("additionalProperties", others, position, constraints);
    } else if (others.asBool() || source["x-kubernetes-preserve-unknown-fields"].asBool()) {
      schema.element = &Schema::any();
    }
    if (!constraints.resource) return;
    for (const Schema::Field& field : builtInType("Object").fields) {
      const auto place = std::partition_point(schema.fields.begin(), schema.fields.end(),
                                              [&](const Schema::Field& each) { return each.name < field.name; });
      if (place == schema.fields.end() || place->name != field.name) schema.fields.insert(place, field);
    }
  }

  void compileBounds(Constraints& constraints, Position position) {
    const Json& source = constraints.source;
    if (const std::string& text = source["pattern"].asString(); !text.empty()) {
      std::shared_ptr<const RE2>& pattern = patterns_[text];
      if (!pattern) pattern = std::make_shared<const RE2>(text, RE2::Quiet);
      need(pattern->ok(), "pattern", pattern->error());
      constraints.pattern = pattern;
    }
    if (const std::string& format = source["format"].asString(); !format.empty()) {
      if (isUnmodelledFormat(format))
        throw DefinitionError(path_ + ".format", "the format " + format + " is not modelled", true);
      constraints.format = ruleOfFormat(format);
    }
    position.validating = true;
    for (const auto& [word, schemas] :
         {std::pair{"allOf", &constraints.allOf}, {"anyOf", &constraints.anyOf}, {"oneOf", &constraints.oneOf}}) {
      for (const Json& each : source[word].items()) {
        schemas->push_back(&descend(fmt::format("{}[{}]", word, schemas->size()), each, position, constraints));
      }
    }
    if (source.contains("not")) constraints.negated = &descend("not", source["not"], position, constraints);
  }

  const cel::Program& program(const std::string& text, const std::string& field) {
    if (const auto known = programs_.find(text); known != programs_.end()) return known->second;
    try {
      return programs_.emplace(text, cel::Program::compile(text, {.variables = {"self", "oldSelf"}})).first->second;
    } catch (const cel::Error& error) {
      throw DefinitionError(path_ + "." + field, error.pointAt(text));
    }
  }

  void compileRules(Constraints& constraints, Position position) {
    for (const Json& source : constraints.source["x-kubernetes-validations"].items()) {
      const std::string field = fmt::format("x-kubernetes-validations[{}].", constraints.rules.size());
      CelRule rule{source, program(source["rule"].asString(), field + "rule")};
      rule.transition = rule.rule.uses("oldSelf");
      need(!rule.transition || !position.uncorrelated, field + "rule",
           "oldSelf cannot be used within a list without keys");
      if (const std::string& text = source["messageExpression"].asString(); !text.empty()) {
        rule.message = program(text, field + "messageExpression");
      }
      constraints.hasRules = true;
      constraints.hasTransitionRules = constraints.hasTransitionRules || rule.transition;
      constraints.rules.push_back(std::move(rule));
    }
  }

  void checkDefault(const Schema& schema) const {
    Json causes;
    const Json none;
    try {
      const Json value = decodeCustom(schema, schema.constraints->fallback, none, {.strict = true});
      validateCustom(Place(causes, schema, value, none));
    } catch (const DecodeError& error) {
      need(false, "default", error.text());
    }
    need(causes.empty(), "default", causes[0]["message"].asString());
  }

  SchemaPool& pool_;
  std::string path_;
  std::map<std::string, std::shared_ptr<const RE2>> patterns_;
  std::map<std::string, cel::Program> programs_;
};

std::string dottedPath(const Json& path, std::string_view prefix, const std::string& field) {
  const std::string& text = path.asString();
  require(text.starts_with(prefix) && text.find('[') == std::string::npos, field,
          fmt::format("must be a dotted path under {}", prefix));
  return text.substr(1);
}

Version compileVersion(Compiler& compiler, const Json& source, const std::string& group, const std::string& path) {
  const std::string& name = source["name"].asString();
  requireName(letterLabelFault, name, path + ".name");
  const Json& schema = source.at("schema.openAPIV3Schema");
  require(schema.isObject(), path + ".schema.openAPIV3Schema", "is required");
  Version version{.name = name,
                  .apiVersion = group + "/" + name,
                  .schema = &compiler.compileRoot(schema, path + ".schema.openAPIV3Schema"),
                  .hasStatus = source.at("subresources.status").isObject()};
  if (const Json& scale = source.at("subresources.scale"); scale.isObject()) {
    const std::string field = path + ".subresources.scale.";
    const Json& selector = scale["labelSelectorPath"];
    version.scaling =
        Scaling{dottedPath(scale["specReplicasPath"], ".spec.", field + "specReplicasPath"),
                dottedPath(scale["statusReplicasPath"], ".status.", field + "statusReplicasPath"),
                selector.asString().empty() ? "" : dottedPath(selector, ".", field + "labelSelectorPath")};
  }
  for (const Json& selectable : source["selectableFields"].items()) {
    const std::string field = fmt::format("{}.selectableFields[{}].jsonPath", path, version.selectable.size());
    const std::string label = dottedPath(selectable["jsonPath"], ".", field);
    const Schema* part = version.schema;
    for (const std::string& step : split(label, '.')) {
      require(part->field(step) != nullptr, field, "names no field of the schema");
      part = part->member(step);
    }
    version.selectable.push_back({label, label});
  }
  return version;
}

Kind namesOf(const Object& definition) {
  const Json& spec = definition["spec"];
  const Json& names = spec["names"];
  Kind kind{.name = names["kind"].asString(),
            .group = spec["group"].asString(),
            .plural = names["plural"].asString(),
            .singular = names["singular"].asString(),
            .shortNames = textsOf(names["shortNames"]),
            .categories = textsOf(names["categories"]),
            .namespaced = spec["scope"] == "Namespaced",
            .custom = true};
  if (kind.singular.empty()) kind.singular = lowerCase(kind.name);
  requireName(dnsSubdomainFault, kind.group, "spec.group");
  require(kind.group.find('.') != std::string::npos, "spec.group", "should be a domain with at least one dot");
  requireName(letterLabelFault, kind.plural, "spec.names.plural");
  requireName(letterLabelFault, lowerCase(kind.name), "spec.names.kind");
  require(definition.name() == kind.plural + "." + kind.group, "metadata.name",
          "must be spec.names.plural+\".\"+spec.group");
  require(kind.namespaced || spec["scope"] == "Cluster", "spec.scope", "must be Cluster or Namespaced");
  require(!spec["preserveUnknownFields"].asBool(), "spec.preserveUnknownFields",
          "cannot be true; use x-kubernetes-preserve-unknown-fields");
  return kind;
}

}  // namespace

Kind compileDefinition(const Object& definition, bool redefined) {
  const Json& apiVersion = definition["apiVersion"];
  require(apiVersion.isNull() || apiVersion == "apiextensions.k8s.io/v1", "apiVersion",
          "must be apiextensions.k8s.io/v1");
  Kind kind = namesOf(definition);
  const auto pool = std::make_shared<SchemaPool>();
  KindRules rules{.strategy = {.needsVersion = true, .anyFinalizer = true},
                  .schemas = pool,
                  .convertsByWebhook = definition.at("spec.conversion.strategy") == "Webhook",
                  .redefined = redefined};
  Compiler compiler(*pool);
  const Json& versions = definition.at("spec.versions");
  std::size_t stored = 0;
  for (std::size_t index = 0; index < versions.items().size(); ++index) {
    Version version = compileVersion(compiler, versions[index], kind.group, fmt::format("spec.versions[{}]", index));
    const bool storage = versions[index]["storage"].asBool();
    stored += storage ? 1 : 0;
    if (versions[index]["served"].asBool()) {
      rules.versions.insert(storage ? rules.versions.begin() : rules.versions.end(), std::move(version));
    }
  }
  require(stored == 1, "spec.versions", "must have exactly one version marked as storage version");
  if (rules.versions.empty())
    throw DefinitionError("spec.versions", "a CRD that serves no version is not modelled", true);
  const auto any = [&](auto test) { return std::any_of(rules.versions.begin(), rules.versions.end(), test); };
  if (any([](const Version& version) { return version.hasStatus; })) kind.subresources.emplace_back("status");
  if (any([](const Version& version) { return version.scaling.has_value(); })) kind.subresources.emplace_back("scale");
  for (const Version& version : rules.versions) kind.versions.push_back(version.name);
  kind.rules = std::make_shared<const KindRules>(std::move(rules));
  return kind;
}

const Schema& schemaless() {
  static const Schema schema{.type = Type::Struct,
                             .fields = builtInType("Object").fields,
                             .element = &Schema::any(),
                             .constraints = std::make_shared<const Constraints>(Constraints{.resource = true})};
  return schema;
}

}  // namespace settle::api
