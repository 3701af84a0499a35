#include "app/serve/discovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "model/api/rules.hpp"

namespace settle::live {
namespace {

constexpr std::string_view aggregatedType = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

struct GroupVersion {
  std::string group;
  std::string version;
  std::vector<const api::Kind*> kinds;

  [[nodiscard]] std::string name() const { return group.empty() ? version : group + "/" + version; }
  [[nodiscard]] std::string path() const { return (group.empty() ? "api/" : "apis/") + name(); }
  [[nodiscard]] Json typeOf(const api::Kind& kind) const {
    return Json::object({{"group", group}, {"version", version}, {"kind", kind.name}});
  }
};
/// Its versions, the preferred one first.
using Group = std::vector<GroupVersion>;

/// Stable before beta before alpha, then the higher numbers first.
auto rankOf(const std::string& version) {
  const bool alpha = version.find("alpha") != std::string::npos;
  const bool beta = version.find("beta") != std::string::npos;
  const auto numberAt = [&](std::size_t offset) { return -std::strtoll(version.c_str() + offset, nullptr, 10); };
  return std::tuple(numberAt(1) == 0, alpha, beta, numberAt(1), numberAt(version.find_last_not_of("0123456789") + 1));
}

std::vector<Group> groupsOf(const api::Catalog& catalog) {
  std::vector<Group> groups;
  for (const auto& kind : catalog.kinds()) {
    for (const std::string& version : kind->versions) {
      auto group =
          std::find_if(groups.begin(), groups.end(), [&](const Group& one) { return one[0].group == kind->group; });
      if (group == groups.end()) group = groups.emplace(group);
      auto entry =
          std::find_if(group->begin(), group->end(), [&](const GroupVersion& one) { return one.version == version; });
      if (entry == group->end()) entry = group->insert(entry, {kind->group, version});
      entry->kinds.push_back(kind.get());
    }
  }
  for (Group& group : groups) {
    std::stable_sort(group.begin(), group.end(), [](const GroupVersion& left, const GroupVersion& right) {
      return rankOf(left.version) < rankOf(right.version);
    });
  }
  return groups;
}

Json verbsOf(const api::Kind& kind) {
  Json verbs = Json::array({"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"});
  if (kind.custom)
    return Json::array({"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"});
  return kind.id == "Namespace" ? verbs.erase(std::size_t{2}) : verbs;
}

/// In the form of aggregated discovery.
Json subresourcesOf(const GroupVersion& at, const api::Kind& kind) {
  const auto typed = [](const char* group, const char* name) {
    return Json::object({{"group", group}, {"version", "v1"}, {"kind", name}});
  };
  const api::Version& served = *std::find_if(kind.rules->versions.begin(), kind.rules->versions.end(),
                                             [&](const api::Version& one) { return one.name == at.version; });
  Json all = Json::array();
  const auto add = [&](const std::string& name, const Json& type, const Json& verbs) {
    all.push(Json::object({{"subresource", name}, {"responseKind", type}, {"verbs", verbs}}));
  };
  if (served.hasStatus) add("status", at.typeOf(kind), Json::array({"get", "patch", "update"}));
  if (served.scaling) add("scale", typed("autoscaling", "Scale"), Json::array({"get", "patch", "update"}));
  for (const std::string& name : kind.subresources) {
    if (name == "eviction") add(name, typed("policy", "Eviction"), Json::array({"create"}));
    if (name == "binding") add(name, typed("", "Binding"), Json::array({"create"}));
    if (name == "finalize") add(name, at.typeOf(kind), Json::array({"update"}));
  }
  return all;
}

Json withAliases(Json resource, const api::Kind& kind) {
  for (const std::string& name : kind.shortNames) resource.edit("shortNames").push(name);
  for (const std::string& name : kind.categories) resource.edit("categories").push(name);
  return resource.set("verbs", verbsOf(kind));
}

Json resourceList(const GroupVersion& at) {
  Json resources = Json::array();
  for (const api::Kind* kind : at.kinds) {
    const Json common = Json::object({{"namespaced", kind->namespaced}, {"kind", kind->name}});
    resources.push(withAliases(common, *kind).set("name", kind->plural).set("singularName", kind->singular));
    const Json subresources = subresourcesOf(at, *kind);
    for (const Json& one : subresources.items()) {
      const Json& type = one["responseKind"];
      Json resource = common;
      resource.set("name", kind->plural + "/" + one["subresource"].asString()).set("singularName", "");
      if (type["group"].asString() != at.group) resource.set("group", type["group"]).set("version", type["version"]);
      resources.push(resource.set("kind", type["kind"]).set("verbs", one["verbs"]));
    }
  }
  return Json::object(
      {{"kind", "APIResourceList"}, {"apiVersion", "v1"}, {"groupVersion", at.name()}, {"resources", resources}});
}

Json groupSummary(const Group& group) {
  Json versions;
  for (const GroupVersion& at : group)
    versions.push(Json::object({{"groupVersion", at.name()}, {"version", at.version}}));
  return Json::object({{"name", group[0].group}, {"versions", versions}, {"preferredVersion", versions.at("0")}});
}

Json aggregated(const Group& group) {
  Json versions;
  for (const GroupVersion& at : group) {
    Json resources;
    for (const api::Kind* kind : at.kinds) {
      resources.push(withAliases(Json::object({{"resource", kind->plural},
                                               {"singularResource", kind->singular},
                                               {"responseKind", at.typeOf(*kind)},
                                               {"scope", kind->namespaced ? "Namespaced" : "Cluster"},
                                               {"subresources", subresourcesOf(at, *kind)}}),
                                 *kind));
    }
    versions.push(Json::object({{"version", at.version}, {"resources", resources}, {"freshness", "Current"}}));
  }
  return Json::object({{"metadata", Json::object({{"name", group[0].group}})}, {"versions", versions}});
}

HttpReply rootOf(const std::vector<Group>& groups, bool core, const HttpRequest& http) {
  const bool inOne = http.accept.find(aggregatedType) != std::string::npos;
  Json items = Json::array();
  for (const Group& group : groups) {
    if (group[0].group.empty() == core) items.push(inOne ? aggregated(group) : groupSummary(group));
  }
  if (inOne) {
    const Json list = Json::object({{"kind", "APIGroupDiscoveryList"},
                                    {"apiVersion", "apidiscovery.k8s.io/v2"},
                                    {"metadata", Json::object()},
                                    {"items", items}});
    return {200, list.dump(), std::string(aggregatedType)};
  }
  if (core) return {200, R"({"kind":"APIVersions","versions":["v1"],"serverAddressByClientCIDRs":[]})"};
  return {200, Json::object({{"kind", "APIGroupList"}, {"apiVersion", "v1"}, {"groups", items}}).dump()};
}

/// It says only that the server validates fields. kubectl then leaves that to the server, and works out patches from
/// the types that it was built with.
Json openApi(const GroupVersion& at) {
  const Json parameter = Json::parse(R"({"name": "fieldValidation", "in": "query", "schema": {"type": "string"}})");
  Json paths;
  for (const api::Kind* kind : at.kinds) {
    const std::string path =
        fmt::format("/{}/{}{}/{{name}}", at.path(), kind->namespaced ? "namespaces/{namespace}/" : "", kind->plural);
    paths.edit(path).set("patch", Json::object({{"x-kubernetes-group-version-kind", at.typeOf(*kind)},
                                                {"parameters", Json::array({parameter})},
                                                {"requestBody", Json::object({{"content", Json::object()}})}}));
  }
  return Json::parse(R"({"openapi": "3.0.0", "info": {"title": "settle", "version": "v1.34.3"},
                         "components": {"schemas": {}}})")
      .set("paths", paths);
}

}  // namespace

HttpReply describe(const api::Catalog& catalog, std::span<const std::string> path, const HttpRequest& http,
                   const std::string& base) {
  const std::string whole = api::join({path.begin(), path.end()}, "/");
  if (whole == "healthz" || whole == "livez" || whole == "readyz") return {200, "ok", "text/plain"};
  if (whole == "version") return {200, R"({"major":"1","minor":"34","gitVersion":"v1.34.3+settle"})"};
  // The empty protobuf message is a document without schemas.
  if (whole == "openapi/v2") return {200, "", "application/octet-stream"};
  const std::vector<Group> groups = groupsOf(catalog);
  if (whole == "api" || whole == "apis") return rootOf(groups, whole == "api", http);
  Json documents = Json::object();
  for (const Group& group : groups) {
    if (whole == "apis/" + group[0].group) {
      return {200, groupSummary(group).set("kind", "APIGroup").set("apiVersion", "v1").dump()};
    }
    for (const GroupVersion& at : group) {
      if (whole == at.path()) return {200, resourceList(at).dump()};
      if (whole == "openapi/v3/" + at.path()) return {200, openApi(at).dump()};
      documents.edit(at.path()).set("serverRelativeURL", fmt::format("{}/openapi/v3/{}", base, at.path()));
    }
  }
  if (whole == "openapi/v3") return {200, Json::object({{"paths", documents}}).dump()};
  throw noSuchResource();
}

}  // namespace settle::live
