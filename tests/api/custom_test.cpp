#include "model/objects/patch.hpp"
#include "model/objects/standin.hpp"
#include "tests/api/cluster.hpp"
#include "tests/support/catch.hpp"

using namespace settle;
using namespace settle::api;

namespace {

constexpr std::string_view specPath = "spec.versions.0.schema.openAPIV3Schema.properties.spec";

Json definition() {
  return Json::parse(R"json({"metadata": {"name": "shops.example.io"}, "spec": {
    "group": "example.io", "scope": "Namespaced", "names": {"kind": "Shop", "plural": "shops"},
    "versions": [{"name": "v1", "served": true, "storage": true, "selectableFields": [{"jsonPath": ".spec.size"}],
      "subresources": {"status": {}, "scale": {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}},
      "schema": {"openAPIV3Schema": {"type": "object", "properties": {
        "status": {"type": "object", "properties": {"observedGeneration": {"type": "integer", "format": "int32"}}},
        "spec": {"type": "object", "x-kubernetes-validations": [
            {"rule": "!has(self.mode) || self.size < 5", "fieldPath": ".mode", "reason": "FieldValueForbidden"}],
          "properties": {
            "size": {"type": "integer", "default": 2, "maximum": 9, "x-kubernetes-validations": [
              {"rule": "self >= oldSelf", "messageExpression": "'it was ' + string(oldSelf)"}]},
            "mode": {"type": "string", "enum": ["on", "off"]},
            "name": {"type": "string", "pattern": "^[a-z]+$", "maxLength": 3},
            "since": {"type": "string", "format": "date-time"},
            "port": {"x-kubernetes-int-or-string": true},
            "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
            "staff": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"],
              "items": {"type": "object", "required": ["id"], "properties": {"id": {"type": "string"},
                "role": {"type": "string", "default": "clerk", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}}}}
          }}}}}}]}})json");
}

struct Shops : TestCluster {
  Shops() {
    catalog.define(definition());
    create("Shop/a", R"({"spec": {"name": "abc", "staff": [{"id": "x"}]}})");
  }
};

}  // namespace

TEST_CASE("custom objects are pruned and defaulted") {
  Shops cluster;
  const Json created =
      cluster
          .create("Shop/b", R"({"spec": {"typo": 1, "size": null, "mode": null, "free": {"a": {"b": 2.0}}},
      "metadata": {"typo": 1}, "status": {"observedGeneration": 1}})")
          .body;
  CHECK(created["spec"] == Json::parse(R"({"size": 2, "free": {"a": {"b": 2}}})"));
  CHECK_FALSE(created["metadata"].contains("typo"));
  CHECK_FALSE(created.contains("status"));
}

TEST_CASE("changes to custom objects are validated by the schema and its rules") {
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"({"size": 3, "port": "http", "since": "2024-01-01T00:00:00Z"})", "200"},
      {R"({"size": 10})", "422 Invalid spec.size"},
      {R"({"size": 1})", "422 Invalid spec.size"},
      {R"({"size": "3"})", "422 Invalid spec.size"},
      {R"({"size": 5, "mode": "on"})", "422 Invalid spec.mode"},
      {R"({"mode": "maybe"})", "422 Invalid spec.mode"},
      {R"({"name": "A"})", "422 Invalid spec.name"},
      {R"({"name": "abcd"})", "422 Invalid spec.name"},
      {R"({"since": "today"})", "422 Invalid spec.since"},
      {R"({"port": true})", "422 Invalid spec.port"},
      {R"({"staff": [{"id": "y", "role": "boss"}, {"id": "x"}]})", "200"},
      {R"({"staff": [{"id": "y"}, {"id": "x", "role": "boss"}]})", "422 Invalid spec.staff[1].role"},
      {R"({"staff": [{"id": "x"}, {"id": "x"}]})", "422 Invalid spec.staff[1]"},
      {R"({"staff": [{}]})", "422 Invalid spec.staff[0].id"},
  };
  for (const auto& [spec, expected] : cases) {
    INFO(spec);
    CHECK(outcome(Shops().patch("Shop/a", Json::object({{"spec", Json::parse(spec)}}))) == expected);
  }
}

TEST_CASE("an apply keeps a null that any other write drops") {
  Shops cluster;
  cluster.tracking = true;
  const char* patch = R"({"spec": {"mode": null}})";
  CHECK(outcome(cluster.patch("Shop/a", patch)) == "200");
  CHECK(outcome(cluster.patch("Shop/a", patch, PatchType::Apply, "ann")) == "422 Invalid spec.mode");
}

TEST_CASE("a transition rule holds for the scale subresource, but not across a delete") {
  Shops cluster;
  const Response refused = cluster.patch("Shop/a:scale", R"({"spec": {"replicas": 1}})");
  CHECK(refused.body.at("details.causes.0.message") == "Invalid value: 1: it was 2");
  cluster.remove("Shop/a");
  CHECK(cluster.create("Shop/a", R"({"spec": {"size": 1}})").ok());
}

TEST_CASE("a stricter definition lets unchanged values pass, and its defaults show at once") {
  Shops cluster;
  Json stricter = definition();
  stricter.editAt(specPath).setAt("properties.name.maxLength", 1).setAt("properties.mode.default", "on");
  cluster.catalog.define(stricter);
  CHECK(cluster.read("Shop/a").at("spec.mode") == "on");
  CHECK(outcome(cluster.patch("Shop/a", R"({"spec": {"size": 3}})")) == "200");
  CHECK(outcome(cluster.patch("Shop/a", R"({"spec": {"name": "xy"}})")) == "422 Invalid spec.name");
}

TEST_CASE("a custom status write changes only the status, which may hold a generation's stand-in") {
  Shops cluster;
  const std::int64_t generation = std::stoll(StandIn{StandIn::Type::Generation}.text());
  Object shop = cluster.read("Shop/a");
  shop.setLabel("a", "b").setAt("spec.size", 3).setAt("status.observedGeneration", generation);
  const Object written = cluster.update("Shop/a:status", shop).body;
  CHECK(written.at("status.observedGeneration") == generation);
  CHECK(written.labels().isNull());
  CHECK(written.generation() == 1);
  CHECK(outcome(cluster.patch("Shop/a", "{}", PatchType::Strategic)) == "415 UnsupportedMediaType");
}

TEST_CASE("a second version serves the same objects, unless it needs a conversion webhook") {
  Shops cluster;
  Json two = definition();
  two.editAt("spec.versions").push(definition().editAt("spec.versions.0").set("name", "v2").set("storage", false));
  cluster.catalog.define(two);
  Request request = TestCluster::request(Verb::Patch, "Shop/a", R"({"spec": {"size": 3}})");
  request.version = "v2";
  CHECK(cluster.send(request).body["apiVersion"] == "example.io/v2");
  CHECK(cluster.read("Shop/a")["apiVersion"] == "example.io/v1");
  Request list = TestCluster::request(Verb::List, "Shop");
  list.fieldSelector = "spec.size=3";
  CHECK(cluster.send(list).body["items"].size() == 1);
  cluster.catalog.define(two.setAt("spec.conversion.strategy", "Webhook"));
  CHECK(cluster.send(request).unmodelled());
}

TEST_CASE("a bad definition is refused with the field at fault") {
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"({"properties": {"name": {"type": null}}})", "properties[name].type"},
      {R"({"properties": {"name": {"pattern": "("}}})", "properties[name].pattern"},
      {R"({"properties": {"name": {"format": "isbn"}}})", "isbn is not modelled"},
      {R"({"properties": {"size": {"default": 10}}})", "properties[size].default"},
      {R"({"properties": {"staff": {"items": {"required": null}}}})", "x-kubernetes-list-map-keys"},
      {R"({"x-kubernetes-validations": [{"rule": "self.size >"}]})", "x-kubernetes-validations[0].rule"},
  };
  for (const auto& [change, cause] : cases) {
    INFO(change);
    Json bad = definition();
    bad.setAt(specPath, mergePatch(bad.at(specPath), Json::parse(change)));
    TestCluster cluster;
    CHECK_THROWS_AS(cluster.catalog.define(bad), std::invalid_argument);
    const Response response = cluster.create("CustomResourceDefinition", bad);
    CHECK(response.body["message"].asString().find(cause) != std::string::npos);
  }
}

TEST_CASE("a stored definition is established at once, and takes its objects with it") {
  Shops cluster;
  const Object stored = cluster.create("CustomResourceDefinition", definition()).body;
  CHECK(stored.conditionIsTrue("Established"));
  CHECK(stored.at("status.acceptedNames.listKind") == "ShopList");
  cluster.remove("CustomResourceDefinition/shops.example.io");
  CHECK(cluster.objects.empty());
}

TEST_CASE("a kind whose name is taken is known by its group") {
  Catalog catalog = Catalog::cluster();
  catalog.define(definition().setAt("spec.names.kind", "Service"));
  CHECK(catalog.find("Service")->group.empty());
  CHECK(catalog.find("example.io/v1", "Service")->id == "Service.example.io");
  CHECK(catalog.find("Deployment.apps") == catalog.findResource("apps", "deployments"));
  catalog.undefine(definition());
  CHECK(catalog.find("Service.example.io") == nullptr);
}
