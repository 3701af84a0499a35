// Follows https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/api/errors/errors.go
#include "model/api/refusal.hpp"

#include <fmt/core.h>

#include "model/api/schema.hpp"
#include "model/api/server.hpp"

namespace settle::api {
namespace {

std::string qualified(std::string_view name, std::string_view group) {
  return fmt::format("{}{}{}", name, group.empty() ? "" : ".", group);
}

Json details(std::string_view group, std::string_view kind, std::string_view name) {
  Json result = Json::object({{"kind", kind}});
  if (!name.empty()) result.set("name", name);
  if (!group.empty()) result.set("group", group);
  return result;
}

}  // namespace

Refusal::Refusal(int code, std::string_view reason, std::string_view message, const Json& details)
    : response_(Response::failure(code, reason, message)) {
  if (reason.empty()) response_.body.erase("reason");
  if (!details.isNull()) response_.body.set("details", details);
}

std::string resourceOf(const Kind& kind) { return qualified(kind.plural, kind.group); }

Json detailsOf(const Kind& kind, std::string_view name) { return details(kind.group, kind.plural, name); }

Response notFound(const Kind& kind, std::string_view name) {
  return Refusal(404, "NotFound", fmt::format("{} \"{}\" not found", resourceOf(kind), name), detailsOf(kind, name))
      .response();
}

Refusal badRequest(std::string_view message) { return {400, "BadRequest", message}; }

Refusal unclassified(std::string_view message) { return {500, "", message}; }

Refusal conflict(const Kind& kind, std::string_view name, std::string_view why) {
  return {409, "Conflict", fmt::format("Operation cannot be fulfilled on {} \"{}\": {}", resourceOf(kind), name, why),
          detailsOf(kind, name)};
}

Refusal forbidden(const Kind& kind, std::string_view name, std::string_view why) {
  return {403, "Forbidden", fmt::format("{} \"{}\" is forbidden: {}", resourceOf(kind), name, why),
          detailsOf(kind, name)};
}

Refusal unmodelled(std::string_view what) {
  return {501, "NotImplemented", fmt::format("settle does not model {}", what)};
}

void refuseIfInvalid(std::string_view group, std::string_view kind, std::string_view name, const Json& causes) {
  if (causes.empty()) return;
  std::vector<std::string> lines;
  for (const Json& cause : causes.items())
    lines.push_back(cause["field"].asString() + ": " + cause["message"].asString());
  const std::string all = lines.size() == 1 ? lines.front() : "[" + join(lines, ", ") + "]";
  throw Refusal(422, "Invalid", fmt::format("{} \"{}\" is invalid: {}", qualified(kind, group), name, all),
                details(group, kind, name).set("causes", causes));
}

Response success(int code, const Json& details) {
  Json status =
      Json::object({{"apiVersion", "v1"}, {"kind", "Status"}, {"metadata", Json::object()}, {"status", "Success"}});
  return {code, details.isNull() ? status.set("code", code) : status.set("details", details)};
}

}  // namespace settle::api
