#include <random>

#include "model/objects/patch.hpp"
#include "tests/api/cluster.hpp"
#include "tests/support/catch.hpp"

using namespace settle;
using namespace settle::api;

namespace {

constexpr const char* plainClaim =
    R"({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}})";
constexpr const char* plainService = R"({"spec": {"ports": [{"port": 80}]}})";
constexpr const char* plainJob =
    R"({"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}}})";

const std::map<std::string, const char*>& samples() {
  static const std::map<std::string, const char*> all{
      {"Pod", plainPod},
      {"StatefulSet", plainWorkload},
      {"Deployment", plainWorkload},
      {"DaemonSet", plainWorkload},
      {"Job", plainJob},
      {"Service", plainService},
      {"PersistentVolumeClaim", plainClaim},
      {"Secret", R"({"stringData": {"k": "v"}})"},
      {"ConfigMap", R"({"immutable": true, "data": {"k": "v"}})"},
      {"Node", R"({"spec": {"podCIDR": "10.0.0.0/24"}})"},
      {"RoleBinding", R"({"roleRef": {"kind": "Role", "name": "r"}, "subjects": [{"kind": "User", "name": "u"}]})"},
      {"EndpointSlice", R"({"addressType": "IPv4", "endpoints": []})"},
      {"Lease", "{}"},
  };
  return all;
}

/// Puts the value somewhere in the document.
void spoil(Json& document, const Json& value, std::mt19937& random) {
  if (document.empty() || random() % 5 == 0) {
    document = value;
  } else if (const std::size_t index = random() % document.size(); document.isArray()) {
    spoil(document.edit(index), value, random);
  } else {
    spoil(document.edit(std::string(document.members()[index].first)), value, random);
  }
}

}  // namespace

TEST_CASE("built-in kinds get their defaults and Go's normal form") {
  struct Case {
    const char* kind;
    const char* change;
    const char* path;
    const char* value;
  };
  const std::vector<Case> cases{
      {"Pod", "{}", "spec.containers.0.imagePullPolicy", R"("IfNotPresent")"},
      {"Pod", R"({"spec": {"containers": [{"name": "a", "image": "host:5000/a"}]}})",
       "spec.containers.0.imagePullPolicy", R"("Always")"},
      {"Pod",
       R"({"spec": {"containers": [{"name": "a", "image": "a", "resources": {"limits": {"cpu": 0.0001, "memory": "1.5Gi"}}}]}})",
       "spec.containers.0.resources.requests", R"({"cpu": "1m", "memory": "1536Mi"})"},
      {"Pod", R"({"status": {"phase": "Running"}})", "status", R"({"phase": "Pending", "qosClass": "BestEffort"})"},
      {"Pod", "{}", "spec.tolerations.1.tolerationSeconds", "300"},
      {"Pod", R"({"spec": {"automountServiceAccountToken": false}})", "spec.volumes", "null"},
      {"Pod", R"({"spec": {"hostNetwork": false, "typo": 1}})", "spec.hostNetwork", "null"},
      {"StatefulSet", "{}", "spec.updateStrategy", R"({"type": "RollingUpdate", "rollingUpdate": {"partition": 0}})"},
      {"StatefulSet", "{}", "spec.template.spec.containers.0.resources", "{}"},
      {"Deployment", R"({"spec": {"replicas": 0}})", "spec.replicas", "0"},
      {"Job", "{}", "spec.template.metadata.labels.job-name", R"("a")"},
      {"Service", "{}", "spec.ports", R"([{"port": 80, "protocol": "TCP", "targetPort": 80}])"},
      {"Service", R"({"spec": {"clusterIP": "None"}})", "spec.ipFamilies", R"(["IPv4", "IPv6"])"},
      {"PersistentVolumeClaim", "{}", "metadata.finalizers", R"(["kubernetes.io/pvc-protection"])"},
      {"Secret", "{}", "data", R"({"k": "dg=="})"},
      {"RoleBinding", "{}", "subjects.0.apiGroup", R"("rbac.authorization.k8s.io")"},
      {"Lease", R"({"spec": {"renewTime": "2024-01-01T02:00:00.500000+02:00"}})", "spec.renewTime",
       R"("2024-01-01T00:00:00.500000Z")"},
  };
  for (const Case& each : cases) {
    INFO(each.kind << " " << each.change);
    TestCluster cluster;
    const std::string target = std::string(each.kind) + "/a";
    const Response created =
        cluster.create(target, mergePatch(Json::parse(samples().at(each.kind)), Json::parse(each.change)));
    REQUIRE(outcome(created) == "201");
    CHECK(created.body.at(each.path) == Json::parse(each.value));
  }
}

TEST_CASE("changes to built-in kinds are validated") {
  const std::vector<std::array<const char*, 3>> cases{
      {"Pod", R"({"spec": {"containers": [{"name": "app", "image": "app:2"}]}})", "200"},
      {"Pod", R"({"spec": {"containers": [{"name": "app", "args": ["x"]}]}})", "422 Invalid spec"},
      {"Pod", R"({"spec": {"containers": [{"name": "side", "image": "s"}]}})", "422 Invalid spec.containers"},
      {"Pod", R"({"metadata": {"labels": {"a": "not valid"}}})", "422 Invalid metadata.labels"},
      {"Pod", R"({"metadata": {"finalizers": ["bare"]}})", "422 Invalid metadata.finalizers[0]"},
      {"StatefulSet", R"({"spec": {"replicas": 5, "template": {"metadata": {"labels": {"c": "d"}}}}})", "200"},
      {"StatefulSet", R"({"spec": {"serviceName": "other"}})", "422 Invalid spec"},
      {"StatefulSet", R"({"spec": {"podManagementPolicy": "Parallel"}})", "422 Invalid spec"},
      {"StatefulSet", R"({"spec": {"template": {"metadata": {"labels": {"a": "c"}}}}})",
       "422 Invalid spec.template.metadata.labels"},
      {"StatefulSet", R"({"spec": {"replicas": "3"}})", "422 Invalid patch"},
      {"Deployment",
       R"({"spec": {"selector": {"matchLabels": {"c": "d"}}, "template": {"metadata": {"labels": {"c": "d"}}}}})",
       "422 Invalid spec.selector"},
      {"Deployment",
       R"({"spec": {"template": {"spec": {"containers": [{"name": "app", "volumeMounts": [{"name": "v", "mountPath": "/v"}]}]}}}})",
       "422 Invalid spec.template.spec.containers[0].volumeMounts[0].name"},
      {"Deployment", R"({"spec": {"template": {"spec": {"volumes": [{"name": "v", "rbd": {}}]}}}})",
       "501 NotImplemented"},
      {"Job", R"({"spec": {"template": {"spec": {"containers": [{"name": "a", "image": "b"}]}}}})",
       "422 Invalid spec.template"},
      {"Service", R"({"spec": {"clusterIP": "10.96.0.9"}})", "422 Invalid spec.clusterIPs[0]"},
      {"Service", R"({"spec": {"type": "ExternalName", "externalName": "db.example"}})", "200"},
      {"PersistentVolumeClaim", R"({"spec": {"volumeName": "v"}})", "200"},
      {"PersistentVolumeClaim", R"({"spec": {"resources": {"requests": {"storage": "1073741824"}}}})", "200"},
      {"PersistentVolumeClaim", R"({"spec": {"resources": {"requests": {"storage": "2Gi"}}}})", "422 Invalid spec"},
      {"Secret", R"({"type": "example.com/other"})", "422 Invalid type"},
      {"ConfigMap", R"({"data": {"k": "w"}})", "422 Invalid data"},
      {"Node", R"({"spec": {"podCIDR": "10.0.1.0/24"}})", "422 Invalid spec.podCIDRs"},
      {"RoleBinding", R"({"roleRef": {"name": "other"}})", "422 Invalid roleRef"},
      {"Lease", R"({"metadata": {"resourceVersion": null}})", "422 Invalid metadata.resourceVersion"},
  };
  for (const auto& [kind, change, expected] : cases) {
    INFO(kind << " " << change);
    TestCluster cluster;
    const std::string target = std::string(kind) + "/a";
    REQUIRE(cluster.create(target, samples().at(kind)).ok());
    CHECK(outcome(cluster.patch(target, change, PatchType::Strategic)) == expected);
  }
}

TEST_CASE("a StatefulSet's claim templates are immutable, down to their labels") {
  TestCluster cluster;
  Json set = Json::parse(plainWorkload).setAt("metadata.name", "a");
  set.editAt("spec.volumeClaimTemplates").push(Json::parse(plainClaim).setAt("metadata.name", "data"));
  const Json created = cluster.create("StatefulSet/a", set).body;
  CHECK(cluster.update("StatefulSet/a", set).body == created);
  set.setAt("spec.volumeClaimTemplates.0.metadata.labels.a", "b");
  CHECK(outcome(cluster.update("StatefulSet/a", set)) == "422 Invalid spec");
}

TEST_CASE("a claim takes the default class, and grows only if that allows it") {
  TestCluster cluster;
  cluster.create(
      "StorageClass/s",
      R"({"provisioner": "p", "metadata": {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}})");
  CHECK(cluster.create("PersistentVolumeClaim/a", plainClaim).body.at("spec.storageClassName") == "s");
  cluster.patch("PersistentVolumeClaim/a:status", R"({"status": {"phase": "Bound"}})");
  const Json larger = Json().setAt("spec.resources.requests.storage", "2Gi");
  CHECK(outcome(cluster.patch("PersistentVolumeClaim/a", larger)) == "403 Forbidden");
  cluster.patch("StorageClass/s", R"({"allowVolumeExpansion": true})");
  CHECK(outcome(cluster.patch("PersistentVolumeClaim/a", larger)) == "200");
}

TEST_CASE("a service's address does not depend on the order of creation, and is never given twice") {
  const Json service = Json::parse(plainService).setAt("spec.type", "NodePort");
  TestCluster first;
  TestCluster second;
  const Json spec = first.create("Service/a", service).body["spec"];
  second.create("Service/b", service);
  CHECK(second.create("Service/a", service).body["spec"] == spec);
  CHECK(first.update("Service/a", Json(service).setAt("metadata.name", "a")).body["spec"] == spec);
  CHECK(outcome(first.create("Service/c", Json::object({{"spec", spec}}))) == "422 Invalid spec.clusterIPs");
  first.remove("Service/a");
  REQUIRE(first.create("Service/c", Json::object({{"spec", spec}})).ok());
  const Json probed = first.create("Service/a", service).body["spec"];
  CHECK(probed["clusterIP"] != spec["clusterIP"]);
  CHECK(probed.at("ports.0.nodePort") != spec.at("ports.0.nodePort"));
}

TEST_CASE("a balancer's address gets its mode only if the Service that is sent is a LoadBalancer") {
  TestCluster cluster;
  Json service = cluster.create("Service/a", Json::parse(plainService).setAt("spec.type", "LoadBalancer")).body;
  service.setAt("status.loadBalancer.ingress", Json::parse(R"([{"ip": "192.0.2.1"}])"));
  CHECK(outcome(cluster.update("Service/a:status", Json(service).erase("spec"))) ==
        "422 Invalid status.loadBalancer.ingress[0].ipMode");
  CHECK(cluster.update("Service/a:status", service).body.at("status.loadBalancer.ingress.0.ipMode") == "VIP");
}

TEST_CASE("a pod needs the service account and priority class that it names, but not the default account") {
  TestCluster cluster;
  CHECK(cluster.create("Pod/a", plainPod).ok());
  CHECK(outcome(cluster.create("Pod/b", Json::parse(plainPod).setAt("spec.serviceAccountName", "x"))) ==
        "403 Forbidden");
  const Json urgent = Json::parse(plainPod).setAt("spec.priorityClassName", "urgent");
  CHECK(outcome(cluster.create("Pod/b", urgent)) == "403 Forbidden");
  cluster.create("PriorityClass/urgent", R"({"value": 5})");
  CHECK(cluster.create("Pod/b", urgent).body.at("spec.priority") == 5);
}

TEST_CASE("a strict request names an unknown field") {
  TestCluster cluster;
  Request request =
      TestCluster::request(Verb::Create, "Pod/a", Json::parse(plainPod).setAt("spec.containers.0.imge", "x"));
  request.strict = true;
  CHECK(cluster.send(request).body["message"] ==
        R"(cannot be read as a Pod: spec.containers[0]: unknown field "imge")");
}

TEST_CASE("a spoilt body is refused without a write, or stored in a form that is stable") {
  const Json odd = Json::parse(R"([null, "", "x", 0, -1, 1.5, true, [], [null], [[]], {}, {"$patch": "delete"}])");
  std::mt19937 random(7);
  for (const auto& [kind, sample] : samples()) {
    const std::string target = kind + "/a";
    for (int round = 0; round < 150; ++round) {
      TestCluster cluster;
      cluster.tracking = true;
      Json body = cluster.create(target, sample).body.eraseAt("metadata.managedFields");
      spoil(body, odd[random() % odd.size()], random);
      Request request = TestCluster::request(round % 5 == 4 ? Verb::Update : Verb::Patch, target);
      request.body = body;
      request.patchType = static_cast<PatchType>(round % 5 % 4);
      request.fieldManager = "m";
      INFO(request.toJson());
      const bool accepted = cluster.send(request).ok();
      REQUIRE((accepted || cluster.writes == 1));
      TestCluster other;
      Json stored = cluster.read(target).eraseAt("metadata.resourceVersion");
      const Json copy = other.create(target, stored).body;
      if (copy["kind"] != "Status" && kind != "Pod" && kind != "Node") REQUIRE(copy["spec"] == stored["spec"]);
    }
  }
}
