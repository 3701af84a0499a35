#include "model/objects/selector.hpp"
#include "tests/api/cluster.hpp"
#include "tests/support/catch.hpp"

using namespace settle;
using namespace settle::api;

namespace {

Json scheduledPod() { return Json::parse(plainPod).setAt("spec.nodeName", "node"); }

std::vector<std::string> namesIn(const Response& list) {
  std::vector<std::string> names;
  for (const Object item : list.body["items"].items()) names.push_back(item.name());
  return names;
}

}  // namespace

TEST_CASE("create, get, update and delete") {
  TestCluster cluster;
  const Object created = cluster.create("ConfigMap/a", R"({"metadata": {"uid": "mine"}, "data": {"k": "1"}})").body;
  CHECK(created["apiVersion"] == "v1");
  CHECK(created.uid() != "mine");
  CHECK(cluster.read("ConfigMap/a") == created);
  CHECK(outcome(cluster.create("ConfigMap/a")) == "409 AlreadyExists");
  CHECK(outcome(cluster.update("ConfigMap/a", Json(created).setAt("data.k", "2"))) == "200");
  CHECK(outcome(cluster.update("ConfigMap/a", created)) == "409 Conflict");
  CHECK(outcome(cluster.update("ConfigMap/b", created)) == "400 BadRequest");
  CHECK(outcome(cluster.remove("ConfigMap/a", R"({"preconditions": {"uid": "other"}})")) == "409 Conflict");
  CHECK(cluster.remove("ConfigMap/a").body["status"] == "Success");
  CHECK(outcome(cluster.remove("ConfigMap/a")) == "404 NotFound");
  CHECK(Object(cluster.create("ConfigMap", R"({"metadata": {"generateName": "x-"}})").body).name().size() == 7);
}

TEST_CASE("a request that fails, changes nothing or is a dry run writes nothing") {
  TestCluster cluster;
  cluster.tracking = GENERATE(false, true);
  const Object created = cluster.create("StatefulSet/a", plainWorkload).body;
  const std::int64_t writes = cluster.writes;
  CHECK(cluster.update("StatefulSet/a", Json::parse(plainWorkload).setAt("metadata.name", "a")).body == created);
  CHECK(cluster.patch("StatefulSet/a", R"({"metadata": {"labels": {}}, "status": {"replicas": 5}, "x": 1})").body ==
        created);
  CHECK(outcome(cluster.patch("StatefulSet/a", R"({"spec": {"replicas": -1}})")) == "422 Invalid spec.replicas");
  for (Request request :
       {TestCluster::request(Verb::Create, "ConfigMap/b", "{}"), TestCluster::request(Verb::Delete, "StatefulSet/a"),
        TestCluster::request(Verb::Patch, "StatefulSet/a", R"({"spec": {"replicas": 2}})")}) {
    request.dryRun = true;
    CHECK(cluster.send(request).ok());
  }
  CHECK(cluster.writes == writes);
}

TEST_CASE("a plain write reads only its own object") {
  TestCluster cluster;
  cluster.create("StatefulSet/a", plainWorkload);
  cluster.patch("StatefulSet/a", R"({"spec": {"replicas": 2}})");
  cluster.remove("StatefulSet/a");
  CHECK(cluster.reads == std::vector<std::string>(3, "StatefulSet/a"));
}

TEST_CASE("the generation follows the spec, and status and spec are written apart") {
  TestCluster cluster;
  cluster.create("StatefulSet/a", plainWorkload);
  cluster.patch("StatefulSet/a", R"({"metadata": {"annotations": {"a": "b"}}})");
  cluster.patch("StatefulSet/a:status", R"({"spec": {"replicas": 9}, "status": {"replicas": 1}})");
  CHECK(cluster.read("StatefulSet/a").generation() == 1);
  const Json scale = cluster.patch("StatefulSet/a:scale", R"({"spec": {"replicas": 3}})").body;
  CHECK(scale["status"] == Json::parse(R"({"replicas": 1, "selector": "a=b"})"));
  CHECK(cluster.read("StatefulSet/a").at("spec.replicas") == 3);
  CHECK(cluster.read("StatefulSet/a").generation() == 2);
}

TEST_CASE("finalizers hold an object until the last one goes") {
  TestCluster cluster;
  cluster.create("ConfigMap/a", R"({"metadata": {"finalizers": ["x.io/a"]}})");
  const Object marked = cluster.remove("ConfigMap/a").body;
  CHECK(marked.terminating());
  CHECK(cluster.remove("ConfigMap/a").body == marked);
  CHECK(outcome(cluster.patch("ConfigMap/a", R"({"metadata": {"finalizers": ["x.io/b"]}})")) ==
        "422 Invalid metadata.finalizers");
  CHECK(cluster.patch("ConfigMap/a", R"({"metadata": {"finalizers": null}})").ok());
  CHECK_FALSE(cluster.read("ConfigMap/a"));
}

TEST_CASE("a propagation policy becomes a finalizer, and a Job orphans by default") {
  TestCluster cluster;
  cluster.create("ConfigMap/a");
  CHECK(Object(cluster.remove("ConfigMap/a", R"({"propagationPolicy": "Foreground"})").body)
            .hasFinalizer("foregroundDeletion"));
  CHECK(cluster.remove("ConfigMap/a", R"({"propagationPolicy": "Orphan"})").body.at("metadata.finalizers") ==
        Json::array({"orphan"}));
  cluster.remove("ConfigMap/a", R"({"propagationPolicy": "Background"})");
  CHECK_FALSE(cluster.read("ConfigMap/a"));
  cluster.create("Job/j", Json().setAt("spec.template", Json::parse(plainPod).setAt("spec.restartPolicy", "Never")));
  CHECK(Object(cluster.remove("Job/j").body).hasFinalizer("orphan"));
}

TEST_CASE("only a pod that runs somewhere has a grace period") {
  TestCluster cluster;
  cluster.create("Pod/waiting", plainPod);
  cluster.remove("Pod/waiting");
  CHECK_FALSE(cluster.read("Pod/waiting"));
  cluster.create("Pod/a", plainPod);
  CHECK(outcome(cluster.create("Pod/a:binding", R"({"target": {"name": "node"}})")) == "201");
  CHECK(outcome(cluster.create("Pod/a:binding", R"({"target": {"name": "other"}})")) == "409 Conflict");
  const auto graceAfter = [&](const Json& options) {
    return cluster.remove("Pod/a", options).body.at("metadata.deletionGracePeriodSeconds");
  };
  CHECK(graceAfter({}) == 30);
  CHECK(graceAfter(R"({"gracePeriodSeconds": 60})") == 30);
  CHECK(graceAfter(R"({"gracePeriodSeconds": 5})") == 5);
  CHECK(graceAfter(R"({"gracePeriodSeconds": 0})") == 0);
  CHECK_FALSE(cluster.read("Pod/a"));
}

TEST_CASE("an eviction spends the disruption budget") {
  TestCluster cluster;
  for (const std::string pod : {"Pod/a", "Pod/b"}) {
    cluster.create(pod, scheduledPod());
    cluster.patch(pod + ":status",
                  R"({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}})");
  }
  cluster.create("PodDisruptionBudget/p", R"({"spec": {"selector": {}, "minAvailable": 1}})");
  CHECK(outcome(cluster.create("Pod/a:eviction")) == "429 TooManyRequests");
  cluster.patch("PodDisruptionBudget/p:status", R"({"status": {"observedGeneration": 1, "disruptionsAllowed": 1}})");
  CHECK(outcome(cluster.create("Pod/a:eviction")) == "201");
  CHECK(cluster.read("Pod/a").terminating());
  CHECK(cluster.read("Pod/a").conditionIsTrue("DisruptionTarget"));
  CHECK(outcome(cluster.create("Pod/b:eviction")) == "429 TooManyRequests");
}

TEST_CASE("a namespace takes objects only while it is active, and goes once it is finalized") {
  TestCluster cluster;
  CHECK(outcome(cluster.create("ConfigMap/team/a")) == "404 NotFound");
  cluster.create("Namespace/team");
  CHECK(outcome(cluster.create("ConfigMap/team/a")) == "201");
  Json ns = cluster.remove("Namespace/team").body;
  CHECK(outcome(cluster.create("ConfigMap/team/b")) == "403 Forbidden metadata.namespace");
  ns.eraseAt("spec.finalizers");
  cluster.update("Namespace/team", ns);
  CHECK(cluster.read("Namespace/team"));
  cluster.update("Namespace/team:finalize", ns);
  CHECK_FALSE(cluster.read("Namespace/team"));
}

TEST_CASE("lists and delete-collection go by selectors") {
  TestCluster cluster;
  cluster.create("Pod/a", scheduledPod().setAt("metadata.labels.app", "web"));
  cluster.create("Pod/b", plainPod);
  Request list = TestCluster::request(Verb::List, "Pod");
  list.fieldSelector = "spec.nodeName=,spec.hostNetwork=false";
  CHECK(namesIn(cluster.send(list)) == std::vector<std::string>{"b"});
  list.fieldSelector = "spec.priority=0";
  CHECK(outcome(cluster.send(list)) == "400 BadRequest");
  CHECK_THROWS_AS(selects(*cluster.catalog.find("Pod"), list, {}), SelectorError);
  Request removal = TestCluster::request(Verb::DeleteCollection, "Pod");
  removal.labelSelector = "!app";
  cluster.send(removal);
  CHECK(namesIn(cluster.send(TestCluster::request(Verb::List, "Pod"))) == std::vector<std::string>{"a"});
}

TEST_CASE("a strategic merge patch merges lists by key and obeys its directives") {
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"({"env": [{"name": "C"}, {"name": "B", "value": "2"}]})",
       R"([{"name": "C"}, {"name": "A"}, {"name": "B", "value": "2"}])"},
      {R"({"env": [{"name": "A", "$patch": "delete"}]})", R"([{"name": "B"}])"},
      {R"({"env": [{"$patch": "replace"}, {"name": "C"}]})", R"([{"name": "C"}])"},
      {R"({"$setElementOrder/env": [{"name": "B"}, {"name": "A"}]})", R"([{"name": "B"}, {"name": "A"}])"},
      {R"({"$retainKeys": ["name", "image"]})", "null"},
  };
  for (const auto& [container, env] : cases) {
    INFO(container);
    TestCluster cluster;
    constexpr std::string_view path = "spec.template.spec.containers.0.env";
    cluster.create("Deployment/a",
                   Json::parse(plainWorkload).setAt(path, Json::parse(R"([{"name": "A"}, {"name": "B"}])")));
    const Json patch =
        Json().setAt("spec.template.spec.containers", Json::array({Json::parse(container).set("name", "app")}));
    const Response response = cluster.patch("Deployment/a", patch, PatchType::Strategic);
    CHECK(outcome(response) == "200");
    CHECK(response.body.at(path) == Json::parse(env));
  }
}

TEST_CASE("server-side apply shares, contests and gives up fields") {
  TestCluster cluster;
  cluster.tracking = true;
  const auto apply = [&](const char* manager, const char* data, bool force = false) {
    return cluster.patch("ConfigMap/a", Json().setAt("metadata.name", "a").set("data", Json::parse(data)),
                         PatchType::Apply, manager, force);
  };
  const Response created = apply("ann", R"({"a": "1", "b": "1", "c": "1"})");
  CHECK(created.code == 201);
  CHECK(apply("ann", R"({"a": "1", "b": "1", "c": "1"})").body == created.body);
  CHECK(outcome(apply("bo", R"({"a": "2"})")) == "409 Conflict .data.a");
  CHECK(apply("bo", R"({"a": "2", "b": "1"})", true).ok());
  CHECK(apply("ann", R"({"d": "1"})").body["data"] == Json::parse(R"({"a": "2", "b": "1", "d": "1"})"));
  cluster.patch("ConfigMap/a", R"({"data": {"d": "9"}})");
  CHECK(outcome(apply("ann", R"({"d": "1"})")) == "409 Conflict .data.d");
  CHECK(outcome(apply("", "{}")) == "422 Invalid fieldManager");
}

TEST_CASE("the oldest of more than ten updaters are merged") {
  TestCluster cluster;
  cluster.tracking = true;
  cluster.create("ConfigMap/a", R"({"data": {"a": "1"}})");
  for (char name = 'b'; name <= 'l'; ++name) {
    const std::string manager(1, name);
    cluster.patch("ConfigMap/a", Json().setAt("data." + manager, "1"), PatchType::Merge, manager);
  }
  const Json managers = cluster.read("ConfigMap/a").at("metadata.managedFields");
  CHECK(managers.size() == 10);
  CHECK(managers.at("0.manager") == "ancient-changes");
  CHECK(managers.at("0.fieldsV1.f:data") == Json::parse(R"({".": {}, "f:a": {}, "f:b": {}, "f:c": {}})"));
}

TEST_CASE("a kind whose fields are not tracked has no managedFields") {
  TestCluster cluster;
  const Json sent = Json::parse(R"({"metadata": {"managedFields": [{"manager": "m"}]}})");
  CHECK_FALSE(cluster.create("ConfigMap/a", sent).body["metadata"].contains("managedFields"));
}

TEST_CASE("an outside store takes any name and shape") {
  TestCluster cluster;
  const bool versionChanges = GENERATE(false, true);
  cluster.catalog = Catalog::outside({"Pod"}, versionChanges);
  Request request{.verb = Verb::Create,
                  .key = {"zk", "Pod", "", "/A b/c"},
                  .body = Json::parse(R"({"data": 1, "status": {"up": true}})")};
  const Object created = cluster.send(request).body;
  CHECK(created["apiVersion"] == "outside.settle.dev/v1");
  CHECK(created.at("status.up") == true);
  CHECK(created.generation() == 0);
  request.verb = Verb::Update;
  request.body = Json(created).eraseAt("metadata.resourceVersion");
  CHECK((cluster.send(request).body != created) == versionChanges);
  request.subresource = "status";
  request.body.set("data", 2).setAt("status.up", false);
  const Json written = cluster.send(request).body;
  CHECK(written["data"] == 1);
  CHECK(written.at("status.up") == false);
}

TEST_CASE("webhooks change and refuse writes") {
  struct Hooked : TestCluster {
    std::optional<Response> mutate(const Request& /*request*/, Object& object, const Object& /*old*/) override {
      if (object) object.setLabel("seen", "yes").set("unknown", 1);
      return std::nullopt;
    }
    std::optional<Response> validate(const Request& /*request*/, const Object& object, const Object& /*old*/) override {
      return object ? std::nullopt : std::optional(Response::failure(403, "Forbidden", "it stays"));
    }
  } cluster;
  const Object created = cluster.create("ConfigMap/a").body;
  CHECK(created.label("seen") == "yes");
  CHECK_FALSE(created.contains("unknown"));
  CHECK(outcome(cluster.remove("ConfigMap/a")) == "403 Forbidden");
}
