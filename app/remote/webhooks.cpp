// Which writes reach which webhook, as in k8s.io/apiserver/pkg/admission/plugin/webhook.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "app/load/yaml.hpp"
#include "app/remote/tasks.hpp"
#include "model/objects/selector.hpp"

namespace settle::remote {
namespace {

bool has(const Json& list, std::string_view wanted) {
  return std::ranges::any_of(list.items(), [&](const Json& item) { return item == "*" || item.asString() == wanted; });
}

bool coversResource(const Json& resources, const std::string& plural, const std::string& subresource) {
  return std::ranges::any_of(resources.items(), [&](const Json& item) {
    const std::string& pattern = item.asString();
    const std::size_t slash = pattern.find('/');
    const std::string resource = pattern.substr(0, slash);
    const std::string below = slash == std::string::npos ? "" : pattern.substr(slash + 1);
    return (resource == "*" || resource == plural) && (below == "*" || below == subresource);
  });
}

bool mayCoverPods(const Json& webhook) {
  return std::ranges::any_of(webhook["rules"].items(), [](const Json& rule) {
    return has(rule["apiGroups"], "") && std::ranges::any_of(rule["resources"].items(), [](const Json& resource) {
             return resource.asString().starts_with("pods") || resource.asString().starts_with('*');
           });
  });
}

/// One write, as a webhook sees it.
struct Write {
  const api::Kind& kind;
  const api::Request& request;
  const Object& object;
  const Object& old;
  const Admission::Read& read;

  [[nodiscard]] const char* operation() const {
    if (!object) return "DELETE";
    return old ? "UPDATE" : "CREATE";
  }

  /// The version in which the webhook wants it; none if its rules leave this write out.
  [[nodiscard]] std::optional<std::string> versionFor(const Json& webhook) const {
    std::vector<std::string> versions{request.version.empty() ? kind.versions.front() : request.version};
    if (webhook["matchPolicy"] != "Exact") versions.insert(versions.end(), kind.versions.begin(), kind.versions.end());
    for (const std::string& version : versions) {
      for (const Json& rule : webhook["rules"].items()) {
        const bool inScope = rule["scope"] != (kind.namespaced ? "Cluster" : "Namespaced");
        if (inScope && has(rule["operations"], operation()) && has(rule["apiGroups"], kind.group) &&
            has(rule["apiVersions"], version) && coversResource(rule["resources"], kind.plural, request.subresource)) {
          return version;
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool selectedBy(const Json& webhook) const {
    if (const Json& wanted = webhook["objectSelector"]; !wanted.empty()) {
      const Selector selector = Selector::fromJson(wanted);
      if (!(object && selector.matches(object.labels())) && !(old && selector.matches(old.labels()))) return false;
    }
    const Json& wanted = webhook["namespaceSelector"];
    if (wanted.empty() || (!kind.namespaced && kind.id != "Namespace")) return true;
    const Object& subject = object ? object : old;
    const Object space = kind.namespaced ? Object(read({.key = {"", "Namespace", "", request.key.ns}}).body) : subject;
    return Selector::fromJson(wanted).matches(space.labels());
  }

  [[nodiscard]] Json review(const std::string& version) const {
    const auto inVersion = [&](Json one) {
      if (one["kind"] == kind.name) one.set("apiVersion", kind.group.empty() ? version : kind.group + "/" + version);
      return one;
    };
    const Json type = Json::object({{"group", kind.group}, {"version", version}});
    const Json asked = Json::object({{"uid", "review"},
                                     {"kind", Json(type).set("kind", kind.name)},
                                     {"resource", Json(type).set("resource", kind.plural)},
                                     {"subResource", request.subresource},
                                     {"namespace", request.key.ns},
                                     {"name", (object ? object : old).name()},
                                     {"operation", operation()},
                                     {"userInfo", Json::object({{"username", request.fieldManager}})},
                                     {"dryRun", request.dryRun},
                                     {"object", inVersion(object)},
                                     {"oldObject", inVersion(old)}});
    return Json::object({{"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"request", asked}});
  }
};

api::Response denial(const Json& webhook, const Json& status) {
  constexpr std::int64_t badRequest = 400;
  const std::string& why = status[status["message"].asString().empty() ? "reason" : "message"].asString();
  return api::Response::failure(static_cast<int>(std::max(status["code"].asInt(), badRequest)),
                                status["reason"].asString(),
                                fmt::format("admission webhook \"{}\" denied the request{}", webhook["name"].asString(),
                                            why.empty() ? " without explanation" : ": " + why));
}

/// The webhooks of one type, in the order in which they are called.
struct Chain {
  Prober* prober = nullptr;
  Json task;
  api::Catalog catalog;
  std::vector<Json> webhooks;

  std::optional<api::Response> operator()(const api::Request& request, Object& object, const Object& old,
                                          const Admission::Read& read) const {
    const Admission::Read readHere = [&](api::Request query) {
      query.key.store = request.key.store;
      if (!catalog.find(query.key.kind)->namespaced) query.key.ns.clear();
      return read(query);
    };
    const Write write{*catalog.find(request.key.kind), request, object, old, readHere};
    for (const Json& webhook : webhooks) {
      const auto version = write.versionFor(webhook);
      if (!version || !write.selectedBy(webhook)) continue;
      const Json end = runAtOnce(*prober, Json(task).set("path", webhook.at("clientConfig.service.path")),
                                 write.review(*version), "webhook " + webhook["name"].asString(), true, readHere);
      const Json& verdict = end["review"];
      if (!verdict["allowed"].asBool()) return denial(webhook, verdict["status"]);
      if (verdict.contains("object")) object = Json(verdict["object"]).set("apiVersion", object["apiVersion"]);
    }
    return std::nullopt;
  }
};

/// By name, which is the order in which the API server calls them.
std::vector<Object> readConfigurations(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  const std::vector<Json> documents = parseYaml(text.str(), file.string());
  std::vector<Object> configurations(documents.begin(), documents.end());
  std::ranges::stable_sort(configurations, {}, &Object::name);
  return configurations;
}

}  // namespace

Admission admissionOf(Prober& prober, const Json& served, const api::Store& store) {
  std::set<std::string> unclaimed;
  for (const Json& path : served["webhooks"].items()) unclaimed.insert(path.asString());
  unclaimed.erase("/convert");
  if (unclaimed.empty()) return {};

  const std::string& config = served["config"].asString();
  const auto file = std::filesystem::path(config.empty() ? "config" : config) / "webhook" / "manifests.yaml";
  Chain mutating{&prober, Json::object({{"type", "admit"}, {"operator", served["operator"]}}), store.catalog};
  Chain validating = mutating;
  bool seesPods = false;
  for (const Object& configuration : readConfigurations(file)) {
    for (const Json& webhook : configuration["webhooks"].items()) {
      const Json& path = webhook.at("clientConfig.service.path");
      if (std::ranges::count(served["webhooks"].items(), path) == 0) continue;
      if (!webhook["matchConditions"].empty() || webhook["reinvocationPolicy"] == "IfNeeded") {
        throw InputError({file.string()}, fmt::format("webhook {}: matchConditions and reinvocation are not modelled",
                                                      webhook["name"].asString()));
      }
      unclaimed.erase(path.asString());
      seesPods = seesPods || mayCoverPods(webhook);
      (configuration.kind() == "MutatingWebhookConfiguration" ? mutating : validating).webhooks.push_back(webhook);
    }
  }
  if (!unclaimed.empty()) {
    throw InputError({}, fmt::format("it serves a webhook at {}, but {} does not say which writes go there; run `make "
                                     "manifests`, or set Operator.Config",
                                     *unclaimed.begin(), file.string()));
  }
  return {mutating,
          [validating](const api::Request& request, Object copy, const Object& old, const Admission::Read& read) {
            return validating(request, copy, old, read);
          },
          seesPods};
}

}  // namespace settle::remote
