// A wrong scenario gets one message with file, line and cause.
#include "tests/load/fixture.hpp"
#include "tests/support/catch.hpp"

namespace settle::test {
namespace {

struct Mistake {
  std::string text;
  /// What the message starts with, and what else it holds.
  std::string start;
  std::string cause;
};

void expectError(const std::string& message, const Mistake& mistake) {
  INFO(mistake.text << "\ngave: " << message);
  CHECK(message.starts_with(mistake.start));
  CHECK(message.find(mistake.cause) != std::string::npos);
}

TEST_CASE("each mistake in a file is named at its line") {
  const std::string map = "objects:\n- {kind: ConfigMap, metadata: {name: a}}\n";
  const std::string edit = "edits:\n  anyOf:\n  - ";
  const std::vector<Mistake> mistakes{
      {"", "s.yaml: ", "empty"},
      {"- a", "s.yaml:1:", "a scenario must be a map"},
      {widgetCrd, "s.yaml:1:", "a manifest, not a scenario"},
      {"start: settled\n---\nstart: settled", "s.yaml:3:", "a second"},
      {"start: settled\npropertys: []", "s.yaml:2:1", "did you mean 'properties'?"},
      {"faults:\n  crashs: 0", "s.yaml:2:3", "did you mean 'crashes'?"},
      {"faults:\n  crashes: -1", "s.yaml:2:", "must be 'any', or a whole number from 0 up, or a map, but is -1"},
      {"faults:\n  crashes: 99999999999", "s.yaml:2:", "at most"},
      {"faults:\n  crashes: {controllers: [nobody]}", "s.yaml:2:", "unknown controller or process 'nobody'"},
      {"faults:\n  outages: {stores: [mian]}", "s.yaml:2:", "did you mean 'main'?"},
      {"faults:\n  cacheLag: {kinds: [pods]}", "s.yaml:2:", "did you mean 'Pod'?"},
      {"faults:\n  apiErrors: {kinds: []}", "s.yaml:2:", "is empty"},
      {"objects:\n- none.yaml", "s.yaml:2:", "none.yaml: No such file"},
      {"objects:\n- empty.yaml", "s.yaml:2:", "holds no manifest"},
      {"objects:\n- {kind: ConfigMpa, metadata: {name: a}}", "s.yaml:2:", "did you mean 'ConfigMap'?"},
      {"objects:\n- {apiVersion: a.io/v1, kind: Issuer}", "s.yaml:2:", "`kinds: [Issuer.a.io]`"},
      {"objects:\n- {apiVersion: v1, kind: ReplicationController}", "s.yaml:2:", "Leave it out"},
      {"objects:\n- {apiVersion: v1, kind: StatefulSet, metadata: {name: a}}", "s.yaml:2:", "'apps/v1'"},
      {"objects:\n- {kind: ConfigMap}", "s.yaml:2:", "metadata.name"},
      {"objects:\n- {kind: ConfigMap, metadata: {name: a, labels: {x: no}}}", "s.yaml:2:", "put it in quotes"},
      {"objects:\n- {kind: ConfigMap, metadata: {name: a, ownerReferences: [3]}}", "s.yaml:2:", "owner reference"},
      {"objects:\n- {kind: Secret, metadata: {name: a, ownerReferences: [{kind: Pod, name: p}]}}",
       "s.yaml:2:", "owner Pod/p"},
      {"objects:\n- {kind: Pod, metadata: {name: p, ownerReferences: [{kind: Pod, name: p}]}}", "s.yaml:2:", "circle"},
      {"objects:\n- {kind: CustomResourceDefinition, metadata: {name: a}}", "s.yaml:2:", "cannot be served"},
      {map + "- {kind: ConfigMap, metadata: {name: a, namespace: default}}", "s.yaml:3:", "duplicate object"},
      {"stores:\n  ring: {}", "s.yaml:2:", "needs 'kinds'"},
      {"stores:\n  ring:\n    kinds: [A]\n    " + map.substr(0, 9) + "    " + map.substr(9),
       "s.yaml:5:", "has no kind"},
      {"controllers:\n- use: wigdet", "s.yaml:2:", "did you mean 'widget'?"},
      {"controllers:\n- {use: widget, with: {retyr: true}}", "s.yaml:2:", "did you mean 'retry'?"},
      {"controllers:\n- {use: widget, with: {retry: 3}}", "s.yaml:2:", "must be true or false"},
      {"controllers:\n- {use: widget, with: {mode: sometimes}}", "s.yaml:2:", "choose from on, off"},
      {"controllers:\n- use: widget\n- use: widget", "s.yaml:3:", "duplicate controller"},
      {"controllers:\n- {use: widget, process: p, replicas: 2}\n- {use: pair, process: p, replicas: 1}",
       "s.yaml:3:", "another 'replicas'"},
      {"controllers:\n- go: mine", "s.yaml:2:", "`go test`"},
      {edit + "{patch: Pod/a}", "s.yaml:3:", "needs one of merge, json, strategic"},
      {edit + "{delete: Pod/a, merge: {}}", "s.yaml:3:", "goes with patch"},
      {edit + "{delete: Pod}", "s.yaml:3:", "Kind/name"},
      {edit + "{delete: Node/a/b}", "s.yaml:3:", "no namespace"},
      {edit + "{delete: 'Pdo/${1}'}", "s.yaml:3:", "unknown kind 'Pdo'"},
      {edit + "{delete: 'Pod/${1'}", "s.yaml:3:19", "never closed"},
      {edit + "{patch: Pod/a, subresource: statsu, merge: {}}", "s.yaml:3:", "did you mean 'status'?"},
      {edit + "{delete: Pod/a, name: x}\n  - {delete: Pod/b, name: x}", "s.yaml:4:", "duplicate edit"},
      {"actors:\n- {delete: Pod/a}", "s.yaml:2:", "needs 'name'"},
      {"actors:\n- {name: a, delete: self}", "s.yaml:2:", "'forEach'"},
      {"actors:\n- {name: a, delete: Pod/a}\n- {name: a, delete: Pod/b}", "s.yaml:3:", "duplicate name"},
      {"kubernetes:\n  disable: [kubelt]", "s.yaml:2:", "did you mean 'kubelet'?"},
      {"properties:\n- {name: a, always: true, reachable: true}", "s.yaml:2:", "both"},
      {"properties:\n- {name: a, transition: true}", "s.yaml:2:", "needs 'forEach'"},
      {"properties:\n- {name: settles, always: true}", "s.yaml:2:", "duplicate property"},
      {"builtins:\n  settles: {enabled: false}", "s.yaml:2:", "needs a 'reason'"},
      {"expect:\n  violates: [setles]", "s.yaml:2:", "did you mean 'settles'?"},
      {"limits:\n  timeout: 30", "s.yaml:2:", "with a unit"},
      {"limits:\n  memory: lots", "s.yaml:2:", "such as 2GiB"},
      {"matrix:\n  a: [1]\n  where: matrix.a > 1", "s.yaml:3:", "no combination"},
      {"matrix: {a: [1]}\nobjects:\n- {kind: Pod, metadata: {name: '${matrix.b + matrix.a}'}}",
       "s.yaml:3:", "no such key"},
  };
  Folder folder;
  folder.write("empty.yaml", "");
  for (const Mistake& mistake : mistakes) expectError(folder.error(mistake.text), mistake);
}

TEST_CASE("an error in CEL points at its own line and column, however the text is folded") {
  const std::string head = "properties:\n- name: a\n  always: ";
  const std::vector<Mistake> mistakes{
      {head + "true && slef", "s.yaml:3:19", "slef"},
      {head + ">-  # why\n    true &&\n    true &&\n    slef\n", "s.yaml:6:5", "slef"},
      {head + "|\r\n    true &&\r\n\r\n      slef\r\n", "s.yaml:6:7", "slef"},
      {head + "\"\\\"a\\\" == 'é' &&\\n\n    slef\"", "s.yaml:4:5", "slef"},
      {head + "'''a'' == ''b'' &&\n    slef'", "s.yaml:4:5", "slef"},
      {head + "true &&\n    objects('Pdo') == []", "s.yaml:4:", "Pdo"},
      {"edits:\n  anyOf:\n  - delete: >-\n      Pod/${1 +\n      slef}", "s.yaml:5:7", "slef"},
  };
  Folder folder;
  for (const Mistake& mistake : mistakes) expectError(folder.error(mistake.text), mistake);
}

TEST_CASE("a setting that can match nothing is an error") {
  const std::string file = "controllers: [{use: widget}]\nvariants:\n  fixed: {}\n  bad:\n    set: {fault.crashes: 0}";
  const std::vector<std::pair<std::string, std::string>> sets{
      {"faults.crashs=0", "did you mean 'crashes'?"},
      {"controllers[3].name=a", "has 1 item"},
      {"controllers.name=a", "no map"},
      {"controllers[0].with.retyr=true", "did you mean 'retry'?"},
      {"controllers[0].with.retyr=null", "matches nothing"},
      {"start[0]=a", "no list"},
      {"edits.budget=many", "whole number"},
      {"edits..budget=1", "not a path"},
      {"edits.budget", "path=value"},
      {"kubernetes.disable={a", "{a,b}"},
      {"matrix.frist={a}", "nothing uses"},
  };
  Folder folder;
  for (const auto& [set, cause] : sets) expectError(folder.error(file, {.sets = {set}}), {set, "--set " + set, cause});
  expectError(folder.error(file, {.variant = "fxied"}), {file, "s.yaml:2:", "did you mean 'fixed'?"});
  expectError(folder.error(file, {.variant = "bad"}), {file, "s.yaml:5:", "did you mean 'faults'?"});
}

}  // namespace
}  // namespace settle::test
