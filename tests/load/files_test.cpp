// Files as people save them, and the limits on them.
#include <sys/stat.h>

#include "app/load/shelf.hpp"
#include "app/load/yaml.hpp"
#include "tests/load/fixture.hpp"
#include "tests/support/catch.hpp"

namespace settle::test {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string repeated(const std::string& text, std::size_t times) {
  std::string result;
  for (std::size_t i = 0; i < times; ++i) result += text;
  return result;
}

std::string utf16(std::u16string_view text, bool bigEndian = false) {
  std::string bytes;
  for (const char16_t unit : text) {
    for (const bool high : {bigEndian, !bigEndian}) bytes += static_cast<char>(high ? unit >> 8U : unit);
  }
  return bytes;
}

std::string parsed(const std::string& text) {
  try {
    return Json::arrayOf(parseYaml(text, "f")).dump();
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST_CASE("scalars have the types that kubectl gives them") {
  const Pairs cases{
      {"[yes, No, on, OFF, y, n, tRue, 'yes']", R"([true,false,true,false,true,false,"tRue","yes"])"},
      {"[0644, 0o17, 0x1F, 0b11, 1_000, -7, +7, 089]", "[420,15,31,3,1000,-7,7,89]"},
      {"[1.0, 1.5, .5, 1e3, 1e999, 1.2.3, 500m, 0x, -]", R"([1,1.5,0.5,1000,"1e999","1.2.3","500m","0x","-"])"},
      {"[-9223372036854775808, 9223372036854775807]", "[-9223372036854775808,9223372036854775807]"},
      {"[2024-01-01, '12', 12:30, ~, Null, '']", R"(["2024-01-01","12","12:30",null,null,""])"},
      {"[!!str 1, !!int '2', !!binary aGk=, !!str null]", R"(["1",2,"hi","null"])"},
      {"!!binary >\n  aG\n  k=\n", R"("hi")"},
      {"{on: 1, 'off': 2, 0x10: 3}", R"({"16":3,"off":2,"true":1})"},
  };
  for (const auto& [text, json] : cases) CHECK(parsed(text) == "[" + json + "]");
}

TEST_CASE("loads that share a shelf see each file as it is now") {
  Folder folder;
  load::Shelf shelf;
  const auto valueWith = [&](const std::vector<std::string>& sets) {
    const LoadedScenario loaded = folder.load("objects: [map.yaml]", {.sets = sets, .shelf = &shelf});
    return loaded.cases.at(0).scenario.objects.back().manifest.at("data.a");
  };
  folder.write("map.yaml", "{kind: ConfigMap, metadata: {name: m}, data: {a: one}}");
  CHECK(valueWith({"objects[0].data.a=set"}) == "set");
  CHECK(valueWith({}) == "one");
  folder.write("map.yaml", "{kind: ConfigMap, metadata: {name: m}, data: {a: two}}");
  CHECK(valueWith({}) == "two");
  folder.write("map.yaml", "kind: ConfigMap\nmetadata: {}");
  for (int time = 0; time < 2; ++time) {
    CHECK(folder.error("objects: [map.yaml]", {.shelf = &shelf}) == "map.yaml:1:1: a manifest needs 'metadata.name'");
  }
}

TEST_CASE("the ways of saving a document give the same value") {
  const std::vector<std::string> texts{
      "a: {b: 1, c: \"é😀\\n\"}",
      "\uFEFFa:\r\n  b: 1\r\n  c: |\r\n    é😀\r\n",
      utf16(u"\uFEFFa:\r\n  b: 1\r\n  c: |\r\n    é😀\r\n"),
      utf16(u"\uFEFFa: {b: 1, c: \"é😀\\n\"}", true),
      "a:\r  b: 1\r  c: |\r    é😀\r",
      "---\n# Source: empty.yaml\n---\na: {b: 1, c: \"é😀\\n\"}\n...\n---\n",
      "{\n\t\"a\": {\"b\":1,\"c\":\"é😀\\n\"}\n}\n",
      R"({"a": {"b": 1, "c": "\u00e9\ud83d\ude00\n"}})",
      "a:\n  <<: [{b: &one 1}, {b: 2, c: old}]\n  c: \"é😀\\n\"\n",
      "a:\n  b: &one 1\n  <<: {b: *one, c: \"é😀\\n\"}\n",
  };
  for (const std::string& text : texts) CHECK(parsed(text) == R"([{"a":{"b":1,"c":"é😀\n"}}])");
  CHECK(parsed("a: 1\n---\nb: 2\n") == R"([{"a":1},{"b":2}])");
}

TEST_CASE("bad and oversized YAML is refused with its line and cause") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    bomb += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [" +
            repeated("*a" + std::to_string(i - 1) + ", ", 9) + "]\n";
  }
  const Pairs cases{
      {"a: 1\nb: 2\na: 3\n", "f:3:1: duplicate key 'a'; the first is on line 1"},
      {"y: 1\non: 2\n", "f:2:1: kubectl reads both this key and an earlier one as 'true'"},
      {"a: 1\n<<: {a: 2}\n", "f:1:1: the '<<' on line 2 also sets 'a'"},
      {"<<: 3\n", "'<<' merges a map"},
      {"a: &x [*x]\n", "this alias stands inside the value that it names"},
      {"a: *nowhere\n", "f:1:4: not valid YAML"},
      {"a:\n\tb: 1\n", "indent with spaces"},
      {"a: {{ .Values.a }}\n", "render it first"},
      {"a: x ? 1 : 2\n", "in quotes"},
      {"a: .inf\n", "JSON has no number .inf"},
      {"a: !!binary aGé=\n", "f:1:4: this !!binary value is not base64"},
      {"a: !!binary a*k=\n", "f:1:4: this !!binary value is not base64"},
      {"a: caf\xE9 au lait\n", "not valid UTF-8"},
      {"a: \"open\nb: 1\n", "f:1:4: not valid YAML"},
      {"a: 1\nb: &x 'it''s\nc: \"d\"\n", "f:2:4: not valid YAML: this quote is never closed"},
      {utf16(u"\uFEFFa: 1\nb: 'open\nc: 1\n"), "f:2:4: not valid YAML: this quote is never closed"},
      {utf16(u"\uFEFFa: \xD800 b"), "not valid UTF-16"},
      {utf16(u"a: 1\n"), "save the file as UTF-8"},
      {"a:\u00A01\nb: 2\n", "no-break space"},
      {"```yaml\na: 1\n```\n", "Markdown fence"},
      {",", "a document cannot start here"},
      {repeated("[", 200) + repeated("]", 200), "limit of 150 levels"},
      {repeated("[", 600'000), "limit of 500000 values"},
      {bomb, "with its aliases expanded"},
      {"a: &a " + repeated("x", 1'000'000) + "\nb: [" + repeated("*a,", 40) + "]", "with its aliases expanded"},
      {std::string(17U << 20U, ' '), "limit of 16 MiB"},
  };
  for (const auto& [text, message] : cases) {
    const std::string result = parsed(text).substr(0, 300);
    INFO(result << " should hold " << message);
    CHECK(result.find(message) != std::string::npos);
  }
}

TEST_CASE("what kubectl, helm and kustomize print gives the objects of a clean manifest") {
  Folder folder;
  const Scenario clean = folder.scenario(R"(
objects:
  - {kind: ConfigMap, metadata: {name: b, namespace: shop, ownerReferences: [{kind: ConfigMap, name: a}]}}
  - {kind: ConfigMap, metadata: {name: a, namespace: shop}, data: {名前: 値}}
)");
  CHECK(keysOf(clean) == "main:Namespace/default main:Namespace/shop main:ConfigMap/shop/a main:ConfigMap/shop/b");

  folder.write("get all.yaml", R"(apiVersion: v1
items:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: b
    namespace: shop
    ownerReferences:
    - {apiVersion: v1, kind: ConfigMap, name: a, uid: 7c1d}
    resourceVersion: "813"
    uid: 99e0
- apiVersion: v1
  data: {名前: 値}
  kind: ConfigMap
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: "{}"
    creationTimestamp: "2025-03-01T10:00:00Z"
    managedFields: [{manager: kubectl}]
    name: a
    namespace: shop
    uid: 7c1d
kind: List
metadata: {resourceVersion: ""}
)");
  const std::string a =
      "kind: ConfigMap\nmetadata: {name: a, namespace: shop, creationTimestamp: null}\ndata: {名前: 値}\n";
  const std::string b =
      R"({"metadata": {"name": "b", "namespace": "shop", "ownerReferences": [{"kind": "ConfigMap", "name": "a"}]}})";
  folder.write("chart/templates/a.yml", "---\n# Source: a\n" + a + "---\n# Source: none\n");
  folder.write("chart/b.json", R"({"kind": "ConfigMapList", "items": [)" + b + "]}");
  folder.write("chart/NOTES.txt", "not: [yaml");
  for (const std::string& text : {std::string("objects: [get all.yaml]"), std::string("objects: [chart]"),
                                  "objects: [chart/b.json]\n---\n" + a}) {
    const Scenario scenario = folder.scenario(text);
    REQUIRE(keysOf(scenario) == keysOf(clean));
    for (std::size_t i = 0; i < clean.objects.size(); ++i) {
      CHECK(scenario.objects[i].manifest.dump() == clean.objects[i].manifest.dump());
    }
  }
}

TEST_CASE("the files of a scenario share a limit") {
  Folder folder;
  folder.write("a.yaml", "kind: ConfigMap\ndata: [&a " + repeated("x", 100'000) + repeated(", *a", 250) + "]");
  CHECK(folder.error("objects: [a.yaml, a.yaml, a.yaml]").find("64 MiB in all") != std::string::npos);
}

TEST_CASE("more custom kinds than a cluster could serve are refused") {
  Folder folder;
  CHECK(folder.error("kinds: [K" + repeated(", K", 5000) + "]").ends_with("at most 5000 custom kinds"));
}

TEST_CASE("scenarios are told from the files beside them, and broken ones are kept") {
  Folder folder;
  for (const auto& [name, text] : Pairs{{"a.yaml", "objects: [crd.yaml]"},
                                        {"deep/b.json", R"({"controllers": []})"},
                                        {"bad-yaml.yml", "objects: [a"},
                                        {"bad-keys.yaml", "objcts: []"},
                                        {"bad-kind.yaml", "kind: Scenario\nedits: {}"},
                                        {"empty.yaml", ""},
                                        {"trace.json", R"({"format": 1, "steps": []})"},
                                        {"kustomization.yaml", "resources: []"},
                                        {".hidden/c.yaml", "objects: []"}}) {
    folder.write(name, text);
  }
  REQUIRE(mkfifo((folder.path() / "pipe.yaml").c_str(), S_IRWXU) == 0);
  std::filesystem::create_directory_symlink("..", folder.path() / "deep/up");
  std::string found;
  for (const auto& file : findScenarios(folder.path())) found += file.lexically_relative(folder.path()).string() + " ";
  CHECK(found == "a.yaml bad-keys.yaml bad-kind.yaml bad-yaml.yml deep/b.json empty.yaml ");
  CHECK(findScenarios(folder.path() / "crd.yaml").size() == 1);
  CHECK_THROWS_AS(findScenarios(folder.path() / "none"), InputError);
}

}  // namespace
}  // namespace settle::test
