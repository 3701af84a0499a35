#include "app/serve/serve.hpp"

#include <httplib.h>

#include <future>
#include <sstream>
#include <thread>

#include "app/load/load.hpp"
#include "model/runtime/builder.hpp"
#include "tests/support/catch.hpp"

namespace settle {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

constexpr const char* maps = "/api/v1/namespaces/default/configmaps";
constexpr const char* mergeType = "application/merge-patch+json";

Json named(const std::string& name) { return Json().setAt("metadata.name", name); }

/// One field of each item, with commas between.
std::string each(const Json& items, std::string_view path) {
  std::string text;
  for (const Json& item : items.items()) text += (text.empty() ? "" : ",") + item.at(path).asString();
  return text;
}

class Served {
 public:
  explicit Served(Scenario scenario = emptyScenario({.live = true}).cases.front().scenario)
      : scenario_(std::move(scenario)) {
    running_ = std::async(std::launch::async, [this] {
      std::ostream out(&kubeconfig_);
      serve(scenario_, {.interrupt = &interrupt_}, out, log_);
    });
    auto printed = kubeconfig_.printed.get_future();
    while (printed.wait_for(1ms) != std::future_status::ready) {
      if (running_.wait_for(0s) == std::future_status::ready) running_.get();
    }
    const std::string text = printed.get();
    port_ = std::stoi(text.substr(text.find("127.0.0.1:") + 10));
  }
  ~Served() { interrupt_ = true; }

  [[nodiscard]] int port() const { return port_; }

  [[nodiscard]] api::Response send(const std::string& method, const std::string& path, const std::string& body = {},
                                   httplib::Headers headers = {}) const {
    httplib::Request request;
    request.method = method;
    request.path = path;
    request.body = body;
    request.headers = std::move(headers);
    if (!request.has_header("Content-Type")) {
      request.set_header("Content-Type", method == "PATCH" ? mergeType : "application/json");
    }
    const auto reply = httplib::Client("127.0.0.1", port_).send(request);
    if (!reply) return {0, {}};
    if (path.find("watch=1") == std::string::npos || reply->status != 200)
      return {reply->status, Json::parse(reply->body)};
    Json events = Json::array();
    std::istringstream lines(reply->body);
    for (std::string line; std::getline(lines, line);) events.push(Json::parse(line));
    return {200, events};
  }

  [[nodiscard]] Json get(const std::string& path) const { return send("GET", path).body; }

  Object create(const std::string& path, const Json& object) const {  // NOLINT(modernize-use-nodiscard)
    const api::Response response = send("POST", path, object.dump());
    INFO(response.body);
    REQUIRE(response.code == 201);
    return response.body;
  }

  /// The field once it has the value, or as it is when patience ends.
  [[nodiscard]] Json await(const std::string& path, std::string_view field, const Json& value) const {
    for (int tries = 0; tries < 6000 && get(path).at(field) != value; ++tries) std::this_thread::sleep_for(5ms);
    return get(path).at(field);
  }

 private:
  struct Output : std::stringbuf {
    std::promise<std::string> printed;

   protected:
    int sync() override {
      printed.set_value(str());
      return 0;
    }
  };

  Scenario scenario_;
  Output kubeconfig_;
  std::ostringstream log_;
  std::atomic<bool> interrupt_ = false;
  int port_ = 0;
  std::future<void> running_;
};

TEST_CASE("the pages of a list show one moment") {
  const Served server;
  for (const char* name : {"a", "b", "c", "d", "e"}) server.create(maps, named(name));
  const Json first = server.get(maps + "?limit=2"s);
  CHECK(server.send("DELETE", maps + "/c"s).ok());
  server.create(maps, named("cc"));
  const Json second = server.get(maps + "?limit=2&continue="s + first.at("metadata.continue").asString());
  const Json third = server.get(maps + "?limit=2&continue="s + second.at("metadata.continue").asString());

  CHECK(each(first["items"], "metadata.name") == "a,b");
  CHECK(each(second["items"], "metadata.name") == "c,d");
  CHECK(each(third["items"], "metadata.name") == "e");
  CHECK(second.at("metadata.remainingItemCount") == 1);
  CHECK(third.at("metadata.continue").isNull());
  CHECK(each(server.get(maps + "?fieldSelector=metadata.name!=b"s)["items"], "metadata.name") == "a,cc,d,e");
  for (const char* selector :
       {"metadata.name=cc", "metadata.name==cc", "metadata.name=cc,metadata.namespace=default"}) {
    CHECK(each(server.get(maps + "?fieldSelector="s + selector)["items"], "metadata.name") == "cc");
  }
}

TEST_CASE("a Service holds its address and port until it lets them go") {
  const Served server;
  const std::string services = "/api/v1/namespaces/default/services";
  const auto create = [&](const char* name, const char* address, int port) {
    Json spec = Json::object({{"type", "NodePort"}, {"clusterIP", address}});
    spec.edit("ports").push(Json::object({{"port", 80}, {"nodePort", port}}));
    return server.send("POST", services, named(name).set("spec", spec).dump()).code;
  };
  REQUIRE(create("a", "10.96.7.1", 30001) == 201);
  CHECK(server.send("PATCH", services + "/a", R"({"metadata":{"labels":{"x":"1"}}})").ok());
  CHECK(create("b", "10.96.7.1", 30002) == 422);
  CHECK(create("b", "10.96.7.2", 30001) == 422);
  CHECK(server.send("PATCH", services + "/a", R"({"spec":{"ports":[{"port":80,"nodePort":30003}]}})").ok());
  CHECK(create("b", "10.96.7.2", 30001) == 201);
  CHECK(create("c", "10.96.7.3", 30003) == 422);
  CHECK(server.send("DELETE", services + "/a").ok());
  CHECK(create("c", "10.96.7.1", 30003) == 201);
}

TEST_CASE("a watch replays changes as its selector sees them") {
  const Served server;
  const Object start = server.create(maps, named("a"));
  for (const char* patch :
       {R"({"metadata":{"labels":{"x":"1"}}})", R"({"data":{"k":"v"}})", R"({"metadata":{"labels":null}})"}) {
    CHECK(server.send("PATCH", maps + "/a"s, patch).ok());
  }
  const std::string watch = maps + "?watch=1&timeoutSeconds=1"s;
  auto streamed = std::async([&] {
    return server.get(watch + "&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true");
  });
  CHECK(each(server.get(watch + "&labelSelector=x&resourceVersion=" + start.resourceVersion()), "type") ==
        "ADDED,MODIFIED,DELETED");
  const Json events = streamed.get();
  CHECK(each(events, "type") == "ADDED,BOOKMARK");
  CHECK(Object(events.at("1.object")).annotation("k8s.io/initial-events-end") == "true");
}

TEST_CASE("a past that is no longer kept is gone") {
  const Served server;
  const Object start = server.create(maps, named("a").setAt("data.large", std::string(1'000'000, 'x')));
  for (int round = 0; round < 70; ++round) {
    REQUIRE(server
                .send("PATCH", maps + "/a"s, Json().setAt("data.round", std::to_string(round)).dump(),
                      {{"Accept", "application/json;as=PartialObjectMetadata"}})
                .ok());
  }
  const std::string since = "resourceVersion=" + start.resourceVersion();
  CHECK(server.get(maps + "?watch=1&"s + since).at("0.object.code") == 410);
  CHECK(server.send("GET", maps + "?resourceVersionMatch=Exact&"s + since).code == 410);
}

TEST_CASE("many watches starve nothing, and end with the server") {
  std::vector<std::future<void>> watches;
  const Served server;
  const auto counted = std::make_shared<std::atomic<int>>(0);
  watches.reserve(50);
  for (int count = 0; count < 50; ++count) {
    watches.push_back(std::async(std::launch::async, [counted, port = server.port()] {
      httplib::Client("127.0.0.1", port).Get(maps + "?watch=true"s, [&](const char*, std::size_t) {
        return ++*counted > 0;
      });
    }));
  }
  server.create(maps, named("a"));
  for (int tries = 0; tries < 6000 && *counted < 50; ++tries) std::this_thread::sleep_for(5ms);
  CHECK(*counted >= 50);
  CHECK(server.get(maps)["items"].size() == 1);
}

TEST_CASE("bad requests get the status that says why") {
  struct Case {
    int code;
    std::string method;
    std::string path;
    std::string body;
    httplib::Headers headers;
  };
  const std::string object = named("a").dump();
  const httplib::Headers protobuf{{"Content-Type", "application/vnd.kubernetes.protobuf"}};
  const Served server;
  for (const Case& one : std::vector<Case>{
           {403, "GET", maps, "", {{"Host", "example.com"}}},
           {403, "POST", maps, object, {{"Origin", "http://example.com"}}},
           {413, "POST", maps, "{", {{"Content-Length", "4000000"}}},
           {413, "POST", maps, std::string(20'000'000, ' ')},
           {404, "GET", "/apis/example.com/v1/widgets"},
           {404, "GET", "/stores/none/api/v1/pods"},
           {405, "POST", maps + "/a"s, object},
           {406, "GET", maps, "", {{"Accept", "application/vnd.kubernetes.protobuf"}}},
           {400, "POST", maps, "{"},
           {400, "POST", maps, "k8s\0\x0a\x7f"s, protobuf},
           {415, "POST", maps, "k8s\0\x0a\x07\x12\x05Lease"s, protobuf},
           {415, "POST", maps, object, {{"Content-Type", "text/plain"}}},
           {400, "POST", maps + "?fieldValidation=Strict"s, named("a").set("typo", 1).dump()},
           {422, "PATCH", maps + "/a"s, object, {{"Content-Type", "application/apply-patch+yaml"}}},
           {400, "GET", maps + "?labelSelector=(("s},
           {400, "GET", maps + "?watch=1&fieldSelector=data=1"s},
           {400, "GET", maps + "?continue=nonsense"s},
           {504, "GET", maps + "?resourceVersion=999999"s},
       }) {
    INFO(one.method << " " << one.path);
    const api::Response response = server.send(one.method, one.path, one.body, one.headers);
    CHECK(response.code == one.code);
    CHECK(response.body["code"] == one.code);
  }
  CHECK(server.get(maps)["items"].empty());
}

TEST_CASE("bodies may be YAML, or protobuf as kubectl create sends it") {
  const Served server;
  CHECK(server
            .send("PATCH", maps + "/a?fieldManager=test"s, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
                  {{"Content-Type", "application/apply-patch+yaml"}})
            .code == 201);
  const std::string secret = "\x0a\x03\x0a\x01s\x12\x07\x0a\x01k\x12\x02hi";
  const api::Response response = server.send("POST", "/api/v1/namespaces/default/secrets",
                                             "k8s\0\x0a\x0c\x0a\x02v1\x12\x06Secret\x12\x0e"s + secret,
                                             {{"Content-Type", "application/vnd.kubernetes.protobuf"}});
  CHECK(response.body.at("data.k") == "aGk=");
}

TEST_CASE("a definition brings its kind, its discovery and its columns, and takes them away") {
  const std::string definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  const std::string widgets = "/apis/example.com/v1/widgets";
  const Served server;
  server.create(definitions, Json::parse(R"json({"metadata": {"name": "widgets.example.com"}, "spec": {
    "group": "example.com", "scope": "Cluster", "names": {"kind": "Widget", "plural": "widgets"},
    "versions": [{"name": "v1", "served": true, "storage": true,
      "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
      "additionalPrinterColumns": [{"name": "Up", "type": "string", "jsonPath": ".parts[?(@.id == \"b\")].up"}]}]}})json"));
  server.create(widgets, Json::parse(R"({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"},
    "parts": [{"id": "a", "up": "no"}, {"id": "b", "up": "yes"}]})"));

  CHECK(each(server.get("/apis/example.com/v1")["resources"], "name") == "widgets");
  const Json table = server.send("GET", widgets, "", {{"Accept", "application/json;as=Table;v=v1;g=meta.k8s.io"}}).body;
  CHECK(table.at("rows.0.cells") == Json::array({"w", "yes"}));
  CHECK(server.send("DELETE", definitions + "/widgets.example.com").ok());
  CHECK(server.send("GET", widgets).code == 404);
}

TEST_CASE("the built-in controllers bring a Deployment up, and collect it") {
  const std::string deployments = "/apis/apps/v1/namespaces/default/deployments";
  const Served server;
  server.create(deployments, Json::parse(R"({"metadata": {"name": "web"}, "spec": {"replicas": 600,
    "selector": {"matchLabels": {"a": "b"}},
    "template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "c", "image": "i"}]}}}})"));
  CHECK(server.await(deployments + "/web", "status.availableReplicas", 600) == 600);
  CHECK(server.get("/api/v1/pods?limit=1").at("metadata.remainingItemCount") == 599);
  CHECK(server.send("DELETE", deployments + "/web").ok());
  CHECK(server.await("/api/v1/pods?limit=1", "items", Json::array()).empty());
}

TEST_CASE("an operator runs live, with its retries, timers and the real time") {
  const auto reconcile = [](Client& client, const ObjectName& key) {
    const std::int64_t passes = client.recall("passes").asInt() + 1;
    client.remember("passes", passes);
    if (passes == 1) return Result(client.get("Secret", key).error);
    if (passes == 2) return requeueAfter(10ms);
    return Result(client.create(Object("Secret", key.ns, key.name).setAnnotation("at", client.now())));
  };
  Scenario scenario = emptyScenario({.live = true}).cases.front().scenario;
  scenario.processes.push_back({.name = "copy", .program = Builder("copy").forKind("ConfigMap").complete(reconcile)});
  const Served server(scenario);
  const Object map = server.create(maps, named("a"));
  const std::string path = "/api/v1/namespaces/default/secrets/a";
  REQUIRE(server.await(path, "kind", "Secret") == "Secret");
  const Object secret = server.get(path);
  CHECK(secret.annotation("at") >= map.at("metadata.creationTimestamp").asString());
  CHECK(secret.annotation("at") <= secret.at("metadata.creationTimestamp").asString());
}

TEST_CASE("a port that is taken is an error") {
  const Served first;
  std::ostringstream out;
  CHECK_THROWS_AS(serve(emptyScenario({}).cases.front().scenario, {.port = first.port()}, out, out), InputError);
}

}  // namespace
}  // namespace settle
