#include "model/api/catalog.hpp"

#include <algorithm>

#include "model/api/custom/definition.hpp"
#include "model/api/kinds/table.hpp"

namespace settle::api {
namespace {

using Kinds = std::vector<std::shared_ptr<const Kind>>;

template <class Test>
const Kind* findIf(const Kinds& kinds, Test test) {
  const auto found = std::find_if(kinds.begin(), kinds.end(), [&](const auto& kind) { return test(*kind); });
  return found == kinds.end() ? nullptr : found->get();
}

std::string idFor(const Catalog& catalog, const Kind& kind) {
  return catalog.find(kind.name) != nullptr ? kind.name + "." + kind.group : kind.name;
}

Kind kindOf(const BuiltIn& row) {
  const std::size_t slash = row.apiVersion.find('/');
  Kind kind{.name = std::string(row.kind),
            .group = std::string(slash == std::string_view::npos ? "" : row.apiVersion.substr(0, slash)),
            .versions = {std::string(row.apiVersion.substr(slash + 1))},
            .plural = std::string(row.plural),
            .singular = lowerCase(std::string(row.kind)),
            .shortNames = split(row.shortNames, ' '),
            .categories = split(row.categories, ' '),
            .subresources = split(row.subresources, ' '),
            .namespaced = row.namespaced};
  Version version{.name = kind.versions.front(),
                  .apiVersion = std::string(row.apiVersion),
                  .schema = &builtInType(row.type.empty() ? row.kind : row.type),
                  .hasStatus = row.subresources.starts_with("status")};
  if (row.subresources.ends_with("scale")) version.scaling = Scaling{};
  for (const std::string& word : split(row.selectable, ' ')) {
    version.selectable.push_back({word.substr(0, word.find('=')), word.substr(word.find('=') + 1)});
  }
  kind.rules = std::make_shared<const KindRules>(KindRules{.versions = {version}, .strategy = row.strategy});
  return kind;
}

}  // namespace

Catalog Catalog::cluster() {
  static const Catalog builtIn = [] {
    Catalog catalog;
    catalog.cluster_ = true;
    for (const BuiltIn& row : builtInKinds()) {
      Kind kind = kindOf(row);
      kind.id = idFor(catalog, kind);
      catalog.put(std::move(kind));
    }
    return catalog;
  }();
  return builtIn;
}

Catalog Catalog::outside(const std::vector<std::string>& kinds, bool identicalWriteChangesVersion) {
  const auto rules = std::make_shared<const KindRules>(
      KindRules{.versions = {{.name = "v1", .apiVersion = "outside.settle.dev/v1", .schema = &schemaless()}},
                .strategy = {.name = nullptr},
                .identicalWriteChangesVersion = identicalWriteChangesVersion});
  Catalog catalog;
  for (const std::string& name : kinds) {
    catalog.put({.id = name,
                 .name = name,
                 .group = "outside.settle.dev",
                 .versions = {"v1"},
                 .plural = lowerCase(name) + "s",
                 .singular = lowerCase(name),
                 .namespaced = false,
                 .rules = rules});
  }
  return catalog;
}

void Catalog::define(const Object& definition) {
  const Kind* earlier =
      findResource(definition.at("spec.group").asString(), definition.at("spec.names.plural").asString());
  if (earlier != nullptr && !earlier->custom) throw DefinitionError("spec.names.plural", "names a built-in resource");
  Kind kind = compileDefinition(definition, earlier != nullptr);
  const Kind* namesake =
      findIf(kinds_, [&](const Kind& each) { return each.group == kind.group && each.name == kind.name; });
  if (namesake != nullptr && namesake != earlier)
    throw DefinitionError("spec.names.kind", "is already in use in this group");
  kind.id = earlier != nullptr ? earlier->id : idFor(*this, kind);
  put(std::move(kind));
}

/// In place of the one with its id, if there is one.
void Catalog::put(Kind kind) {
  const Kind*& indexed = byId_[kind.id];
  const auto place =
      indexed != nullptr ? std::ranges::find(kinds_, indexed, &Kinds::value_type::get) : kinds_.emplace(kinds_.end());
  *place = std::make_shared<const Kind>(std::move(kind));
  indexed = place->get();
}

void Catalog::undefine(const Object& definition) {
  const Kind* kind =
      findResource(definition.at("spec.group").asString(), definition.at("spec.names.plural").asString());
  if (kind == nullptr || !kind->custom) return;
  byId_.erase(kind->id);
  std::erase_if(kinds_, [&](const auto& each) { return each.get() == kind; });
}

const Kind* Catalog::find(std::string_view id) const {
  if (const auto found = byId_.find(id); found != byId_.end()) return found->second;
  const std::size_t dot = id.find('.');
  if (dot == std::string_view::npos) return nullptr;
  return findIf(kinds_,
                [&](const Kind& each) { return each.name == id.substr(0, dot) && each.group == id.substr(dot + 1); });
}

const Kind* Catalog::find(std::string_view apiVersion, std::string_view name) const {
  return findIf(kinds_, [&](const Kind& kind) {
    const auto& versions = kind.rules->versions;
    return kind.name == name && std::any_of(versions.begin(), versions.end(),
                                            [&](const Version& version) { return version.apiVersion == apiVersion; });
  });
}

const Kind* Catalog::findResource(std::string_view group, std::string_view plural) const {
  return findIf(kinds_, [&](const Kind& kind) { return kind.plural == plural && kind.group == group; });
}

}  // namespace settle::api
