// Follows staging/src/k8s.io/apiserver/pkg/endpoints in https://github.com/kubernetes/kubernetes/tree/v1.34.3.

#include "app/serve/rest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "app/load/yaml.hpp"
#include "app/serve/discovery.hpp"
#include "app/serve/protobuf.hpp"
#include "app/serve/reading.hpp"
#include "model/api/schema.hpp"
#include "model/objects/selector.hpp"
#include "model/objects/text.hpp"

namespace settle::live {
namespace {

using api::Verb;
using Segments = std::span<const std::string>;

constexpr std::string_view storesPrefix = "stores";

Rejection unsupportedType(std::string_view type, std::string_view accepted) {
  return {415, "UnsupportedMediaType", fmt::format("the body's type is '{}'; accepted here: {}", type, accepted)};
}

std::string mediaTypeOf(const HttpRequest& http) {
  return http.contentType.substr(0, http.contentType.find_first_of("; "));
}

Json parseJsonBody(const std::string& text) {
  try {
    return Json::parse(text);
  } catch (const JsonError& error) {
    throw badRequest(fmt::format("the body is not JSON: {}", error.what()));
  }
}

Json parseYamlBody(const std::string& text) {
  try {
    // Clients send JSON under this type too, and that is read much faster.
    if (text.starts_with("{\"")) return Json::parse(text);
  } catch (const JsonError&) {  // NOLINT(bugprone-empty-catch): it may still be YAML.
  }
  try {
    const std::vector<Json> documents = parseYaml(text, "body");
    if (documents.empty()) throw badRequest("the body is empty");
    return documents.front();
  } catch (const InputError& error) {
    throw badRequest(error.what());
  }
}

Json objectIn(const HttpRequest& http) {
  const std::string type = mediaTypeOf(http);
  if (type.empty() || type == "application/json") return parseJsonBody(http.body);
  if (type == "application/yaml") return parseYamlBody(http.body);
  if (type == "application/vnd.kubernetes.protobuf") return parseProtobuf(http.body);
  throw unsupportedType(type, "application/json, application/yaml");
}

void readPatch(const HttpRequest& http, api::Request& request) {
  const std::string type = mediaTypeOf(http);
  if (type == "application/apply-patch+yaml") {
    if (request.fieldManager.empty()) throw invalidOptions("fieldManager: Required value: is required for apply patch");
    request.patchType = api::PatchType::Apply;
    request.force = http.flag("force");
    request.body = parseYamlBody(http.body);
    return;
  }
  if (type == "application/json-patch+json") {
    request.patchType = api::PatchType::Json;
  } else if (type == "application/strategic-merge-patch+json") {
    request.patchType = api::PatchType::Strategic;
  } else if (type != "application/merge-patch+json") {
    throw unsupportedType(type,
                          "application/json-patch+json, application/merge-patch+json, "
                          "application/strategic-merge-patch+json, application/apply-patch+yaml");
  }
  if (http.query.contains("force")) throw invalidOptions("force: Forbidden: may not be specified for non-apply patch");
  request.body = parseJsonBody(http.body);
}

/// The query counts only if there is no body.
void readDeleteOptions(const HttpRequest& http, api::Request& request) {
  if (!http.body.empty()) {
    request.body = objectIn(http);
    request.dryRun = !request.body["dryRun"].empty();
    return;
  }
  if (const auto seconds = http.number("gracePeriodSeconds")) request.body.set("gracePeriodSeconds", *seconds);
  if (http.query.contains("orphanDependents")) request.body.set("orphanDependents", http.flag("orphanDependents"));
  if (http.query.contains("propagationPolicy")) {
    request.body.set("propagationPolicy", http.parameter("propagationPolicy"));
  }
}

void readWrite(const HttpRequest& http, api::Request& request) {
  request.dryRun = http.query.contains("dryRun");
  if (request.dryRun && http.parameter("dryRun") != "All") throw invalidOptions("dryRun: supported values: \"All\"");
  const std::string validation = http.parameter("fieldValidation");
  request.strict = validation == "Strict";
  if (!request.strict && !validation.empty() && validation != "Warn" && validation != "Ignore") {
    throw invalidOptions(R"(fieldValidation: supported values: "Ignore", "Strict", "Warn")");
  }
  constexpr std::size_t longestManager = 128;
  request.fieldManager = http.parameter("fieldManager");
  if (request.fieldManager.size() > longestManager) throw invalidOptions("fieldManager: Too long");
  if (request.verb == Verb::Patch) {
    readPatch(http, request);
  } else if (request.verb == Verb::Create || request.verb == Verb::Update) {
    request.body = objectIn(http);
  } else {
    readDeleteOptions(http, request);
  }
  if (request.fieldManager.empty()) {
    request.fieldManager = http.userAgent.substr(0, std::min(http.userAgent.find('/'), longestManager));
  }
}

Verb verbOf(const HttpRequest& http, const api::Kind& kind, const api::Request& request) {
  const bool named = !request.key.name.empty();
  if (http.method == "GET") return named ? Verb::Get : Verb::List;
  if (!kind.namespaced || !request.key.ns.empty()) {
    if (http.method == "POST" && named != request.subresource.empty()) return Verb::Create;
    if (http.method == "PUT" && named) return Verb::Update;
    if (http.method == "PATCH" && named) return Verb::Patch;
    if (http.method == "DELETE") return named ? Verb::Delete : Verb::DeleteCollection;
  }
  throw Rejection(405, "MethodNotAllowed", "the server does not allow this method on the requested resource");
}

/// From [namespaces/NAMESPACE/]PLURAL[/NAME[/SUBRESOURCE]].
Target locate(Stores& stores, const std::string& store, const std::string& group, const std::string& version,
              Segments path) {
  Target target{.request = {.key = {.store = store}, .version = version}};
  const bool ofNamespace = path.size() == 3 && (path[2] == "status" || path[2] == "finalize");
  const bool scoped = path.size() > 2 && path[0] == "namespaces" && !ofNamespace;
  if (scoped) {
    target.request.key.ns = path[1];
    path = path.subspan(2);
  }
  const auto lock = stores.lock();
  const api::Catalog& catalog = stores.catalog(store);
  const api::Kind* kind = catalog.findResource(group, path[0]);
  if (kind == nullptr || std::count(kind->versions.begin(), kind->versions.end(), version) == 0 || path.size() > 3 ||
      (scoped && !kind->namespaced) || (!scoped && kind->namespaced && path.size() > 1)) {
    throw noSuchResource();
  }
  target.kind =
      *std::find_if(catalog.kinds().begin(), catalog.kinds().end(), [&](const auto& one) { return one.get() == kind; });
  target.request.key.kind = kind->id;
  if (path.size() > 1) target.request.key.name = path[1];
  if (path.size() > 2) target.request.subresource = path[2];
  if (kind->custom) {
    target.definition = stores[store].get({store, "CustomResourceDefinition", "", kind->plural + "." + kind->group});
  }
  return target;
}

/// Only a body that is read into a Go type may leave them to the path.
bool needsTypeNames(const api::Kind& kind, const api::Request& request) {
  if (request.verb == Verb::Patch) return request.patchType == api::PatchType::Apply;
  return kind.custom && request.subresource != "scale" &&
         (request.verb == Verb::Create || request.verb == Verb::Update);
}

HttpReply answerResource(Stores& stores, Target target, const HttpRequest& http) {
  api::Request& request = target.request;
  request.verb = verbOf(http, *target.kind, request);
  if (request.key.name.empty()) {
    request.labelSelector = http.parameter("labelSelector");
    request.fieldSelector = http.parameter("fieldSelector");
  }
  const Presenter presenter(target, http);
  if (request.verb == Verb::List) {
    return http.flag("watch") ? watch(stores, target, http, presenter) : list(stores, target, http, presenter);
  }
  if (request.writes()) readWrite(http, request);
  if (needsTypeNames(*target.kind, request) &&
      !(request.body.contains("apiVersion") && request.body.contains("kind"))) {
    throw badRequest("the body must have an apiVersion and a kind");
  }
  auto lock = stores.lock();
  const api::Response response = stores.send(request);
  lock.unlock();
  if (!response.ok() || response.body["kind"] == "Status") return {response.code, response.body.dump()};
  const bool many = request.verb == Verb::DeleteCollection;
  return {response.code, (many ? presenter.list(response.body) : presenter.one(response.body)).dump()};
}

HttpReply route(Stores& stores, const HttpRequest& http) {
  std::vector<std::string> segments = api::split(http.path, '/');
  std::erase(segments, "");
  Segments path = segments;
  std::string store = api::mainStore;
  if (path.size() >= 2 && path[0] == storesPrefix) {
    store = path[1];
    path = path.subspan(2);
    const auto& all = stores.catalogs();
    if (std::none_of(all.begin(), all.end(), [&](const api::Store& one) { return one.name == store; })) {
      throw noSuchResource();
    }
  }
  if (path.size() > 2 && path[0] == "api") {
    return answerResource(stores, locate(stores, store, "", path[1], path.subspan(2)), http);
  }
  if (path.size() > 3 && path[0] == "apis") {
    return answerResource(stores, locate(stores, store, path[1], path[2], path.subspan(3)), http);
  }
  if (http.method != "GET") throw Rejection(405, "MethodNotAllowed", "this path can only be read");
  const auto lock = stores.lock();
  return describe(stores.catalog(store), path, http, pathOfStore(store));
}

}  // namespace

std::string HttpRequest::parameter(const std::string& name) const {
  const auto found = query.lower_bound(name);
  return found != query.end() && found->first == name ? found->second : std::string();
}

bool HttpRequest::flag(const std::string& name) const {
  const std::string value = parameter(name);
  return query.contains(name) && value != "0" && value != "false" && value != "False";
}

std::optional<std::int64_t> HttpRequest::number(const std::string& name) const {
  const std::string text = parameter(name);
  if (text.empty()) return std::nullopt;
  const auto value = parseInteger<std::int64_t>(text);
  if (!value) throw badRequest(fmt::format("{} must be a whole number, not '{}'", name, text));
  return value;
}

HttpReply answer(Stores& stores, const HttpRequest& http) {
  try {
    return route(stores, http);
  } catch (const Rejection& rejection) {
    return rejection.reply();
  } catch (const SelectorError& error) {
    return badRequest(error.what()).reply();
  } catch (const std::exception& error) {
    return Rejection(500, "InternalError", error.what()).reply();
  }
}

std::string pathOfStore(const std::string& store) {
  return store == api::mainStore ? std::string() : fmt::format("/{}/{}", storesPrefix, store);
}

}  // namespace settle::live
