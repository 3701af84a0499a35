#include "model/api/request.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace settle::api {
namespace {

constexpr std::array<std::string_view, 7> verbNames{"get",   "list",   "create",          "update",
                                                    "patch", "delete", "deletecollection"};
constexpr std::array<std::string_view, 4> patchNames{"merge", "json", "strategic", "apply"};

template <class Enum>
Enum parseName(std::span<const std::string_view> names, const Json& name) {
  const auto found = std::find(names.begin(), names.end(), name.asString());
  if (found == names.end()) throw JsonError("unknown verb or patch type " + name.dump());
  return static_cast<Enum>(found - names.begin());
}

template <class AnyRequest, class Visit>
void forEachText(AnyRequest& request, Visit visit) {
  visit("store", request.key.store);
  visit("kind", request.key.kind);
  visit("namespace", request.key.ns);
  visit("name", request.key.name);
  visit("subresource", request.subresource);
  visit("version", request.version);
  visit("labelSelector", request.labelSelector);
  visit("fieldSelector", request.fieldSelector);
  visit("fieldManager", request.fieldManager);
}

}  // namespace

std::string_view nameOf(Verb verb) { return verbNames.at(static_cast<std::size_t>(verb)); }

Json Request::toJson() const {
  Json json = Json::object({{"verb", nameOf(verb)}});
  forEachText(*this, [&](std::string_view field, const std::string& text) {
    if (!text.empty()) json.set(field, text);
  });
  if (!body.isNull()) json.set("body", body);
  if (verb == Verb::Patch) json.set("patchType", patchNames.at(static_cast<std::size_t>(patchType)));
  if (force) json.set("force", true);
  if (dryRun) json.set("dryRun", true);
  if (strict) json.set("strict", true);
  return json;
}

Request Request::fromJson(const Json& json) {
  Request request{.verb = parseName<Verb>(verbNames, json["verb"]),
                  .body = json["body"],
                  .force = json["force"].asBool(),
                  .dryRun = json["dryRun"].asBool(),
                  .strict = json["strict"].asBool()};
  forEachText(request, [&](std::string_view field, std::string& text) { text = json[field].asString(); });
  if (json.contains("patchType")) request.patchType = parseName<PatchType>(patchNames, json["patchType"]);
  return request;
}

Response Response::failure(int code, std::string_view reason, std::string_view message) {
  return {code, Json::object({{"apiVersion", "v1"},
                              {"kind", "Status"},
                              {"metadata", Json::object()},
                              {"status", "Failure"},
                              {"code", code},
                              {"reason", reason},
                              {"message", message}})};
}

}  // namespace settle::api
