// What LimitRanges, RuntimeClasses and IngressClasses do to the objects that are created after them.
#include "tests/api/cluster.hpp"
#include "tests/support/catch.hpp"

namespace settle::api {
namespace {

Json rangeOf(const std::string& limit) { return Json().setAt("spec.limits", Json::array({Json::parse(limit)})); }

Json podWith(const std::string& resources) {
  return Json::parse(plainPod).setAt("spec.containers.0.resources", Json::parse(resources));
}

TEST_CASE("a LimitRange gives its defaults to the new pods of its namespace") {
  TestCluster cluster;
  const Json before = cluster.create("Pod/before", plainPod).body;
  REQUIRE(
      cluster.create("LimitRange/r", rangeOf(R"({"type": "Container", "max": {"cpu": 2}, "min": {"memory": "1Mi"}})"))
          .ok());
  const Object pod = cluster.create("Pod/a", plainPod).body;
  CHECK(pod.at("spec.containers.0.resources") ==
        Json::parse(R"({"limits": {"cpu": "2"}, "requests": {"cpu": "2", "memory": "1Mi"}})"));
  CHECK(pod.annotation("kubernetes.io/limit-ranger") ==
        "LimitRanger plugin set: cpu, memory request for container app; cpu limit for container app");
  CHECK(pod.at("status.qosClass") == "Burstable");
  CHECK(cluster.update("Pod/before", before).body == before);
  CHECK(cluster.create("Pod/kube-system/a", plainPod).body.at("status.qosClass") == "BestEffort");
}

TEST_CASE("a LimitRange refuses a pod that is out of its bounds") {
  const auto [limit, resources, expected] = GENERATE(table<std::string, std::string, std::string>({
      {R"({"type": "Container", "max": {"cpu": 1}})", R"({"limits": {"cpu": "1000m"}})", "201"},
      {R"({"type": "Container", "max": {"cpu": 1}})", R"({"limits": {"cpu": "1001m"}})", "403 Forbidden"},
      {R"({"type": "Container", "min": {"cpu": 1}})", R"({"requests": {"cpu": "999m"}})", "403 Forbidden"},
      {R"({"type": "Container", "default": {"cpu": 1}})", R"({"requests": {"cpu": 2}})",
       "422 Invalid spec.containers[0].resources.requests"},
      {R"({"type": "Pod", "max": {"cpu": 1}})", "{}", "403 Forbidden"},
      {R"({"type": "Pod", "maxLimitRequestRatio": {"cpu": 3}})",
       R"({"requests": {"cpu": "100m"}, "limits": {"cpu": "300m"}})", "201"},
      {R"({"type": "Pod", "maxLimitRequestRatio": {"cpu": 3}})",
       R"({"requests": {"cpu": "100m"}, "limits": {"cpu": "301m"}})", "403 Forbidden"},
  }));
  INFO(limit << " " << resources);
  TestCluster cluster;
  REQUIRE(cluster.create("LimitRange/r", rangeOf(limit)).ok());
  CHECK(outcome(cluster.create("Pod/a", podWith(resources))) == expected);
}

TEST_CASE("a sidecar counts towards a pod's limit, and an init container that ends does not") {
  TestCluster cluster;
  cluster.create("LimitRange/r", rangeOf(R"({"type": "Pod", "max": {"cpu": 1}})"));
  Json pod = podWith(R"({"limits": {"cpu": 1}})");
  pod.editAt("spec.initContainers").push(Json(pod.at("spec.containers.0")).set("name", "first"));
  CHECK(outcome(cluster.create("Pod/a", pod)) == "201");
  CHECK(outcome(cluster.create("Pod/b", pod.setAt("spec.initContainers.0.restartPolicy", "Always"))) ==
        "403 Forbidden");
}

TEST_CASE("a LimitRange holds up every write to a claim that is too large, until the claim is deleted") {
  TestCluster cluster;
  const char* claim = R"({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}}})";
  REQUIRE(cluster.create("PersistentVolumeClaim/a", claim).ok());
  cluster.create("LimitRange/r", rangeOf(R"({"type": "PersistentVolumeClaim", "max": {"storage": "1Gi"}})"));
  CHECK(outcome(cluster.create("PersistentVolumeClaim/b", claim)) == "403 Forbidden");
  const char* released = R"({"metadata": {"finalizers": null}})";
  CHECK(outcome(cluster.patch("PersistentVolumeClaim/a", released)) == "403 Forbidden");
  cluster.remove("PersistentVolumeClaim/a");
  CHECK(outcome(cluster.patch("PersistentVolumeClaim/a", released)) == "200");
}

TEST_CASE("a pod needs the RuntimeClass that it names, and takes its overhead and its placement") {
  TestCluster cluster;
  Json pod = Json::parse(plainPod).setAt("spec.runtimeClassName", "safe");
  CHECK(outcome(cluster.create("Pod/a", pod)) == "403 Forbidden");
  REQUIRE(cluster
              .create("RuntimeClass/safe", R"({"handler": "runsc", "overhead": {"podFixed": {"cpu": 0.25}},
      "scheduling": {"nodeSelector": {"safe": "yes"}, "tolerations": [{"operator": "Exists"}]}})")
              .ok());
  const Json spec = cluster.create("Pod/a", pod).body["spec"];
  CHECK(spec.at("overhead.cpu") == "250m");
  CHECK(spec.at("nodeSelector.safe") == "yes");
  CHECK(spec["tolerations"] == Json::parse(R"([{"operator": "Exists"}])"));
  CHECK(outcome(cluster.create("Pod/b", Json(pod).setAt("spec.nodeSelector.safe", "no"))) == "403 Forbidden");
  CHECK(outcome(cluster.create("Pod/b", pod.setAt("spec.overhead.cpu", 1))) == "403 Forbidden");
}

TEST_CASE("an Ingress that names no class takes the default one") {
  TestCluster cluster;
  REQUIRE(cluster
              .create("IngressClass/c", R"({"spec": {"controller": "example.com/proxy"},
      "metadata": {"annotations": {"ingressclass.kubernetes.io/is-default-class": "true"}}})")
              .ok());
  Object ingress = Json::parse(R"({"spec": {"rules": [{"host": "example.com"}]}})");
  CHECK(cluster.create("Ingress/a", ingress).body.at("spec.ingressClassName") == "c");
  ingress.setAnnotation("kubernetes.io/ingress.class", "other");
  CHECK(cluster.create("Ingress/b", ingress).body["spec"] == ingress["spec"]);
}

}  // namespace
}  // namespace settle::api
