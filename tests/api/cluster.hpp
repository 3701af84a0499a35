#pragma once

#include <fmt/core.h>

#include <map>
#include <string>
#include <vector>

#include "model/api/server.hpp"

namespace settle::api {

/// A store in memory with plain counters, and short ways to send it requests.
class TestCluster : public Storage {
 public:
  Catalog catalog = Catalog::cluster();
  std::map<Key, Object> objects;
  std::vector<std::string> reads;
  std::int64_t writes = 0;
  std::int64_t ticks = 0;
  bool tracking = false;

  /// "Kind/name", "Kind/namespace/name" or just "Kind", then perhaps ":subresource".
  static Request request(Verb verb, const std::string& target, const Json& body = {}) {
    const std::size_t colon = target.find(':');
    const std::string path = target.substr(0, colon);
    const std::size_t first = path.find('/');
    const std::size_t last = path.rfind('/');
    return {.verb = verb,
            .key = {"main", path.substr(0, first), first == last ? "default" : path.substr(first + 1, last - first - 1),
                    last == std::string::npos ? "" : path.substr(last + 1)},
            .subresource = colon == std::string::npos ? "" : target.substr(colon + 1),
            .body = body.isString() ? Json::parse(body.asString()) : body};
  }

  Response send(const Request& request) { return handle(catalog, *this, request); }
  Response create(const std::string& target, const Json& body = "{}") {
    return send(request(Verb::Create, target, body));
  }
  Response update(const std::string& target, const Json& body) { return send(request(Verb::Update, target, body)); }
  Response remove(const std::string& target, const Json& options = {}) {
    return send(request(Verb::Delete, target, options));
  }
  Response patch(const std::string& target, const Json& body, PatchType type = PatchType::Merge,
                 const std::string& manager = "", bool force = false) {
    Request patch = request(Verb::Patch, target, body);
    patch.patchType = type;
    patch.fieldManager = manager;
    patch.force = force;
    return send(patch);
  }
  Object read(const std::string& target) {
    const Response response = send(request(Verb::Get, target));
    return response.ok() ? response.body : Json();
  }

  Object get(const Key& key) override {
    reads.push_back(key.text());
    const auto found = objects.find(key);
    return found == objects.end() ? Object() : found->second;
  }
  std::vector<Object> list(const std::string& kind, const std::string& ns) override {
    reads.push_back(kind);
    std::vector<Object> found;
    for (const auto& [key, object] : objects) {
      if (key.kind == kind && (ns.empty() || key.ns == ns)) found.push_back(object);
    }
    return found;
  }
  Object put(const Key& key, Object object) override {
    return objects[key] = object.setAt("metadata.resourceVersion", std::to_string(++writes));
  }
  Object erase(const Key& key, Object last) override {
    objects.erase(key);
    return last.setAt("metadata.resourceVersion", std::to_string(++writes));
  }
  std::string newUid(const Key& /*key*/) override { return fmt::format("uid-{}", ++ticks); }
  std::string newNameSuffix(const std::string& /*prefix*/) override { return fmt::format("{:05}", ++ticks); }
  std::int64_t nextGeneration(const Key& /*key*/, std::int64_t current) override { return current + 1; }
  std::string timestamp(const std::string& /*kind*/, std::int64_t /*secondsFromNow*/) override {
    return fmt::format("{}-01-01T00:00:00Z", 2000 + ++ticks);
  }
  bool tracksFields(const std::string& /*kind*/, bool /*applying*/) override { return tracking; }
};

/// "201", or for a failure also the reason and the first field that it names: "422 Invalid spec.replicas".
inline std::string outcome(const Response& response) {
  std::string text = std::to_string(response.code);
  for (const char* path : {"reason", "details.causes.0.field"}) {
    if (!response.ok() && !response.body.at(path).isNull()) text += " " + response.body.at(path).asString();
  }
  return text;
}

inline constexpr const char* plainPod = R"({"spec": {"containers": [{"name": "app", "image": "app:1"}]}})";
inline constexpr const char* plainWorkload = R"({"spec": {"selector": {"matchLabels": {"a": "b"}}, "template": {
    "metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}}}})";

}  // namespace settle::api
