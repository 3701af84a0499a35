// Scenarios that are too large or too strange to check, and machines that get in the way.
#include <fmt/core.h>
#include <pthread.h>

#include <thread>

#include "tests/cli/desk.hpp"

namespace settle::test {
namespace {

std::string widgetWith(const std::string& more) {
  return "kinds: [Widget]\nobjects: [{kind: Widget, metadata: {name: w}, spec: {text: ab, list: [1]}}]\n" + more;
}

std::string changedForEver(const std::string& spec) {
  return widgetWith("actors: [{name: a, forEach: Widget, patch: self, merge: {spec: " + spec + "}}]\n");
}

std::string workload(const std::string& kind, int replicas) {
  return fmt::format(R"(objects: [{{kind: {}, metadata: {{name: a}}, spec: {{replicas: {},
    selector: {{matchLabels: {{a: b}}}},
    template: {{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{{name: a, image: a}}]}}}}}}}}])",
                     kind, replicas);
}

TEST_CASE("a step that cannot be modelled is exit 2, with its cause") {
  const auto [scenario, cause] = GENERATE(table<std::string, std::string>({
      {changedForEver("{text: '${self.spec.missing}'}"), "missing"},
      {changedForEver("{list: '${" + std::string(20, '[') + "self.spec.list" + std::string(20, ']') + "}'}"),
       "nested deeper than 160 levels"},
      {R"(stores: {disk: {kinds: [File], objects: [{kind: File, metadata: {name: f}, text: ab}]}}
actors: [{name: a, forEach: File, patch: self, merge: {text: '${self.text + self.text}'}}])",
       "more than 1.5 MiB"},
  }));
  Desk desk;
  const Ran ran = desk.run({GENERATE("check", "simulate"), desk.write("s.yaml", scenario)});
  CHECK(ran.exit == 2);
  checkInOrder(ran.err, {"s.yaml", cause});
}

TEST_CASE("an object stops growing where etcd would refuse it") {
  Desk desk;
  const std::string file = desk.write("s.yaml", changedForEver("{text: '${self.spec.text + self.spec.text}'}") + R"(
properties:
  - {name: stops, forEach: Widget, eventuallyAlways: self.spec.text.size() == 1048576})");
  CHECK(desk.run({"check", file}).exit == 0);
}

TEST_CASE("a limit ends a run that is too long to finish") {
  const auto [option, value] =
      GENERATE(table<std::string, std::string>({{"--timeout", "200ms"}, {"--max-memory", "8MiB"}}));
  Desk desk;
  const std::string file = desk.write("s.yaml", workload("StatefulSet", 2'000'000'000));
  const Ran ran = desk.run({GENERATE("check", "simulate"), file, option, value, "--format", "json"});
  CHECK(ran.exit == 3);
  checkInOrder(ran.json()["inconclusive"].asString(), {option == "--timeout" ? "200ms" : "8 MiB"});
}

TEST_CASE("a signal leaves the later cases of a matrix unchecked") {
  Desk desk;
  desk.interrupt = true;
  const std::string file =
      desk.write("s.yaml", "matrix: {a: [b, c, d, e]}\nobjects: [{kind: ConfigMap, metadata: {name: '${matrix.a}'}}]");
  const Json result = desk.run({"check", file, "--format", "json"}).json();
  CHECK(result["verdict"] == "inconclusive");
  CHECK(result.at("properties.0.verdict") == "unchecked");
}

TEST_CASE("many replicas are no growth without end") {
  Desk desk;
  const std::string file = desk.write("s.yaml", workload("ReplicaSet", 100) + "\nkubernetes: {disable: [scheduler]}");
  CHECK(desk.run({"simulate", file, "--runs", "1"}).exit == 0);
}

TEST_CASE("objects that were read from another cluster are accepted") {
  Desk desk;
  const Ran ran = desk.run({"check", desk.write("s.yaml", R"(objects:
  - {apiVersion: v1, kind: Service, metadata: {name: a, uid: a1},
     spec: {clusterIP: 172.20.3.4, clusterIPs: [172.20.3.4], ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: a, uid: c3}, spec: {serviceAccountName: unlisted, containers: [{name: a, image: a}]}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: a, uid: b2, labels: &labels {batch.kubernetes.io/controller-uid: b2}}
    spec:
      manualSelector: false
      selector: {matchLabels: *labels}
      template: {metadata: {labels: *labels}, spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}
)")});
  CHECK(ran.err.empty());
  CHECK(ran.exit == 0);
}

TEST_CASE("what no actor models ends a check, and the message's way out works") {
  Desk desk;
  const std::string objects = R"(objects:
  - {kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 0}}}
  - {kind: ValidatingAdmissionPolicyBinding, metadata: {name: b}, spec: {policyName: p, validationActions: [Deny]}}
)";
  const std::string wayOut = "kubernetes: {disable: [job, resource-quota, admission-policy]}";
  const Ran ran =
      desk.run({GENERATE("check", "simulate"), desk.write("s.yaml", objects + "kubernetes: {disable: [job]}")});
  CHECK(ran.exit == 2);
  checkInOrder(ran.err, {"ResourceQuota/q", "ValidatingAdmissionPolicyBinding/b", wayOut});
  CHECK(desk.run({"check", desk.write("s.yaml", objects + wayOut)}).exit == 0);
}

TEST_CASE("a timeout that the clock cannot reach never ends a run") {
  Desk desk;
  const std::string longest = "2562047h47m";
  const std::string command = GENERATE("check", "simulate");
  CHECK(desk.run({command, starter, "--timeout", longest}).exit == 1);
  CHECK(desk.run({command, starter, "--set", "limits.timeout=" + longest}).exit == 1);
  const Ran ran = desk.run({command, starter, "--timeout", "2562048h"});
  CHECK(ran.exit == 2);
  checkInOrder(ran.err, {"--timeout must be"});
}

TEST_CASE("a budget of edits is refused if it is huge, and costs nothing that the run does not use") {
  Desk desk;
  const std::string file = desk.write("s.yaml", widgetWith("edits: {anyOf: [{delete: Widget/w}]}"));
  for (const std::string budget : {"1000001", "4294967296", "99999999999999999"}) {
    const Ran ran = desk.run({"check", file, "--set", "edits.budget=" + budget});
    CHECK(ran.exit == 2);
    checkInOrder(ran.err, {"'budget' can be at most 1000000"});
  }
  const Json result = desk.run({"check", file, "--set", "edits.budget=1000000", "--format", "json"}).json();
  CHECK(result["verdict"] == "holds");
  CHECK(result["states"] == desk.run({"check", file, "--format", "json"}).json()["states"]);
}

#ifdef __GLIBC__
/// While it lives, no thread can start, as under `ulimit -u` or `ulimit -v`. Those would not bind root, and would stop
/// a sanitizer too.
class NoMoreThreads {
 public:
  NoMoreThreads() {
    pthread_getattr_default_np(&usual_);
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, std::size_t{1} << 60U);
    pthread_setattr_default_np(&impossible);
  }
  NoMoreThreads(const NoMoreThreads&) = delete;
  NoMoreThreads& operator=(const NoMoreThreads&) = delete;
  ~NoMoreThreads() { pthread_setattr_default_np(&usual_); }

 private:
  pthread_attr_t usual_{};
};

TEST_CASE("a test run does all its jobs even if no thread will start") {
  Desk desk;
  for (int index = 0; index < 5; ++index) desk.write(fmt::format("all/{}.yaml", index), widgetWith(""));
  const NoMoreThreads limit;
  REQUIRE_THROWS_AS(std::thread([] {}).join(), std::system_error);
  const Ran ran = desk.run({"test", desk.path("all"), "--threads", "100"});
  CHECK(ran.exit == 0);
  checkInOrder(ran.out, {"5 passed, 0 failed"});
}

TEST_CASE("a search does all its work even if no thread will start") {
  Desk desk;
  const auto states = [&](const char* threads) {
    return desk
        .run({"check", "scenarios/cassandra/stuck-decommission.yaml", "--variant", "fixed", "--format", "json",
              "--threads", threads})
        .json()["states"];
  };
  const Json alone = states("1");
  const NoMoreThreads limit;
  CHECK(alone.asInt() > 100'000);
  CHECK(states("4") == alone);
}
#endif

TEST_CASE("a path that leads nowhere is named, with the cause") {
  Desk desk;
  const std::string loop = desk.path("loop");
  std::filesystem::create_symlink("loop", loop);
  const Ran ran = GENERATE(true, false) ? desk.run({"test", loop}) : desk.run({"check", starter, "--trace-dir", loop});
  CHECK(ran.exit == 2);
  checkInOrder(ran.err, {loop, ": Too many levels of symbolic links"});
}

TEST_CASE("a trace that was saved again on Windows replays") {
  Desk desk;
  REQUIRE(desk.run({"check", starter, "--trace-dir", desk.path("")}).exit == 1);
  const bool wide = GENERATE(false, true);
  std::string saved = wide ? "\xFF\xFE" : "\xEF\xBB\xBF";
  for (const char character : desk.read("greeting-is-published.json")) {
    for (const char unit : character == '\n' ? std::string("\r\n") : std::string(1, character)) {
      saved.append(1, unit).append(wide ? 1 : 0, '\0');
    }
  }
  CHECK(desk.run({"replay", desk.write("saved.json", saved)}).exit == 1);
}

}  // namespace
}  // namespace settle::test
