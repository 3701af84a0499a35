// Options, exit codes and the results that programs read.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <set>

#include "app/cli/command_line.hpp"
#include "app/cli/resources.hpp"
#include "tests/cli/desk.hpp"

namespace settle::test {
namespace {

using Words = std::vector<std::string>;

const Json& property(const Json& result, const std::string& name) {
  std::size_t index = 0;
  while (index < result["properties"].size() && result["properties"][index]["name"] != name) ++index;
  return result["properties"][index];
}

/// Runs a command in a process of its own, for what only a process has. Its standard output goes to the file "out".
int runProcess(const Desk& desk, Words words, const std::function<void()>& prepare = [] {}) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    if (std::freopen(desk.path("out").c_str(), "w", stdout) == nullptr) std::abort();
    if (std::freopen(desk.path("err").c_str(), "w", stderr) == nullptr) std::abort();
    prepare();
    words.insert(words.begin(), "settle");
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    const int exit = runCommandLine(static_cast<int>(argv.size()), argv.data(), testRegistry());
    std::fflush(nullptr);
    _exit(exit);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST_CASE("bad usage is exit 2, with the cause on stderr") {
  const auto [words, cause] = GENERATE(table<Words, std::string>({
      {Words{}, "Usage"},
      {{"chekc"}, "did you mean 'check'"},
      {{"check"}, "FILE is required"},
      {{"check", "missing.yaml"}, "missing.yaml"},
      {{"check", starter, "--colour"}, "--colour"},
      {{"check", starter, "--format", "xml"}, "--format must be text or json"},
      {{"check", starter, "--threads", "0"}, "--threads must be a whole number from 1"},
      {{"check", starter, "--max-states", "-1"}, "--max-states must be"},
      {{"check", starter, "--max-memory", "lots"}, "such as 2GiB"},
      {{"check", starter, "--timeout", "30"}, "a time with a unit"},
      {{"check", starter, "--variant", "fixd"}, "fixed"},
      {{"check", starter, "--property", "setles"}, "settles"},
      {{"test", "nowhere"}, "no such file or folder"},
      {{"test", "app/cli"}, "no scenario"},
      {{"test", starter, "--shard", "3/2"}, "--shard must be"},
      {{"test", starter, "--shard", "1"}, "--shard must be"},
      {{"serve", "--port", "70000"}, "--port must be"},
      {{"eval", "--step", "1", "1"}, "--trace"},
      {{"eval", "1 +"}, "^"},
      {{"eval", "1 / 0"}, "zero"},
  }));
  const Ran ran = Desk().run(words);
  CHECK(ran.exit == 2);
  CHECK(ran.out.empty());
  checkInOrder(ran.err, {cause});
}

TEST_CASE("the commands that need no search") {
  const auto [words, parts] = GENERATE(table<Words, Words>({
      {{"--version"}, {"settle "}},
      {{"--help"}, {"check", "replay", "init", "Examples:"}},
      {{"help", "simulate"}, {"--seed", "--shard", "Examples:"}},
      {{"list"}, {"cassandra", "recoverDecommissioned: false", "website", "publishFirst"}},
      {{"list", "--format", "json"}, {R"("default": false)", R"("name": "publishFirst")"}},
      {{"schema"}, {"$schema", "publishFirst"}},
      {{"eval", "--", "-1 + 3"}, {"2\n"}},
      {{"eval", "[1,2]"}, {"[", "1,", "2", "]"}},
      {{"eval", "{}"}, {"{}"}},
      {{"eval", "true || unknown"}, {"true"}},
      {{"eval", "--scenario", starter, "--set", "objects[1].spec.greeting=hi",
        "object('Website', 'home').spec.greeting"},
       {R"("hi")"}},
  }));
  const Ran ran = Desk().run(words);
  CHECK(ran.exit == 0);
  CHECK(ran.err.empty());
  checkInOrder(ran.out, parts);
}

TEST_CASE("check gives the fixed keys and exit codes") {
  Desk desk;
  const Ran found = desk.run({"check", starter, "--format", "json", "--trace-dir", desk.path("traces")});
  const Json result = found.json();
  CHECK(found.exit == 1);
  CHECK(result["verdict"] == "violated");
  CHECK(result["states"].asInt() > 0);
  CHECK(result["transitions"].asInt() > 0);
  CHECK(result["seconds"].isNumber());
  CHECK(result.at("assumptions.faults.crashes") == "any");
  const Json& violated = property(result, "greeting-is-published");
  CHECK(violated["verdict"] == "violated");
  CHECK(violated["faults"] == 1);
  CHECK(violated["trace"] == desk.path("traces/greeting-is-published.json"));
  CHECK(violated["steps"] == Json::parse(desk.read("traces/greeting-is-published.json"))["steps"].size());

  const Ran fixed = desk.run({"check", starter, "--format", "json", "--variant", "fixed", "--property", "settles"});
  CHECK(fixed.exit == 0);
  CHECK(fixed.json()["verdict"] == "holds");
  CHECK(fixed.json()["properties"] == Json::parse(R"([{"name": "settles", "verdict": "holds"}])"));

  const Ran cut = desk.run({"check", starter, "--format", "json", "--variant", "fixed", "--max-states", "5"});
  CHECK(cut.exit == 3);
  CHECK(cut.json()["verdict"] == "inconclusive");
  CHECK(property(cut.json(), "settles")["verdict"] == "unchecked");

  CHECK(
      desk.run({"check", "--set", "faults.crashes=0", "--set", "faults.apiErrors=0,faults.cacheLag=0", starter}).exit ==
      0);
}

TEST_CASE("a matrix runs every case, and the trace is of the first that violates") {
  Desk desk;
  const std::string file = desk.quirky("none", R"(
  - {apiVersion: example.com/v1, kind: Website, metadata: {name: shop}, spec: {greeting: "${matrix.word}"}}
matrix: {word: [fine, rude, ruder]}
properties: [{name: polite, forEach: ConfigMap, always: self.data.value != 'rude' && self.data.value != 'ruder'}]
)");
  const Json result = desk.run({"check", file, "--format", "json", "--trace-dir", desk.path("")}).json();
  CHECK(result["cases"] == 3);
  CHECK(property(result, "polite")["case"] == "word=rude");
  std::int64_t states = 0;
  for (const std::string word : {"fine", "rude", "ruder"}) {
    states +=
        desk.run({"check", file, "--format", "json", "--set", "matrix.word={" + word + "}"}).json()["states"].asInt();
  }
  CHECK(result["states"] == states);
  CHECK(desk.run({"replay", desk.path("polite.json")}).exit == 1);
}

TEST_CASE("simulate repeats itself, and claims no proof") {
  Desk desk;
  const Ran found = desk.run({"simulate", starter, "--seed", "7", "--trace-dir", desk.path("")});
  CHECK(found.exit == 1);
  CHECK(found.out == desk.run({"simulate", starter, "--seed", "7", "--trace-dir", desk.path("")}).out);
  CHECK(desk.run({"replay", desk.path(desk.files().at(0))}).exit == 1);
  const Ran none = desk.run({"simulate", starter, "--variant", "fixed", "--runs", "20", "--shard", "2/2"});
  CHECK(none.exit == 0);
  checkInOrder(none.out, {"NOTHING FOUND", "unproven", "no proof"});
}

TEST_CASE("simulate gives the same result on any number of threads") {
  Desk desk;
  const auto simulate = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"simulate", starter, "--format", "json"});
    return desk.run(words).json().erase("seconds");
  };
  const auto [option, value, verdict] = GENERATE(
      table<std::string, std::string, std::string>({{"--variant", "fixed", "holds"}, {"--seed", "7", "violated"}}));
  const Json whole = simulate({option, value, "--runs", "1700", "--threads", "1"});
  CHECK(whole["verdict"] == verdict);
  CHECK(whole.at("assumptions.runs") == 1700);
  CHECK(whole == simulate({option, value, "--runs", "1700", "--threads", "3"}));
  if (verdict == "violated") return;
  const auto runsIn = [](const Json& result) { return result["states"].asInt() - result["transitions"].asInt(); };
  CHECK(runsIn(whole) == 1700);
  CHECK(runsIn(simulate({option, value, "--runs", "1701", "--shard", "0/2"})) == 851);
  CHECK(runsIn(simulate({option, value, "--runs", "1701", "--shard", "1/2"})) == 850);

  const Json cut = simulate({option, value, "--max-states", "2000", "--threads", "1"});
  CHECK(cut["inconclusive"] == "The search reached its limit of 2000 states.");
  CHECK(cut["states"].asInt() >= 2000);
  CHECK(runsIn(cut) < 64);
  CHECK(cut == simulate({option, value, "--max-states", "2000", "--threads", "3"}));
  CHECK(simulate({option, value, "--runs", "1000000000000", "--timeout", "50ms"})["inconclusive"] ==
        "The search reached its limit of 50ms.");
}

TEST_CASE("test compares the exact set, in order on any number of threads") {
  Desk desk;
  desk.quirky("none", "variants:\n  wrong: {expect: {violates: [settles]}}\n");
  desk.quirky("fail", "variants:\n  right: {expect: {violates: [reconciles-succeed]}}\n");
  const Ran ran = desk.run({"test", desk.path(""), "--threads", "4", "--junit", desk.path("out/junit.xml")});
  CHECK(ran.exit == 1);
  checkInOrder(ran.out,
               {"FAIL ", "fail.yaml: reconciles-succeed is violated, but should hold", "cannot say hello", "ok ",
                "fail.yaml [right]", "ok ", "none.yaml: holds", "FAIL ", "settles holds, but should be violated"});
  CHECK(ran.out.ends_with("\n2 passed, 2 failed\n"));
  CHECK(ran.out == desk.run({"test", desk.path(""), "--threads", "1"}).out);
  checkInOrder(desk.read("out/junit.xml"),
               {R"(<testsuites name="settle" tests="4" failures="2" errors="0")", "<failure", "</testsuites>"});

  const Ran cut = desk.run({"test", starter, "--max-states", "3"});
  CHECK(cut.exit == 3);
  CHECK(cut.out.ends_with("2 inconclusive\n0 passed, 0 failed\n"));

  desk.write("broken.yaml", "controllers: [{use: nobody}]\n");
  const Ran broken = desk.run({"test", desk.path("")});
  CHECK(broken.exit == 2);
  CHECK(broken.out.ends_with("2 passed, 3 failed\n"));
  checkInOrder(broken.err, {"broken.yaml:1", "nobody"});
}

TEST_CASE("shards cover each test once, counted from 0 or from 1") {
  Desk desk;
  desk.quirky("none", "variants: {a: {}, b: {}, c: {}, d: {}}\n");
  const int first = GENERATE(0, 1);
  std::multiset<std::string> variants;
  for (int index = first; index < first + 3; ++index) {
    const Json result =
        desk.run({"test", desk.path(""), "--format", "json", "--shard", std::to_string(index) + "/3"}).json();
    for (const Json& test : result["tests"].items()) variants.insert(test["variant"].asString());
  }
  CHECK(variants == std::multiset<std::string>{"", "a", "b", "c", "d"});
}

TEST_CASE("GitHub annotations are one line each, and leave JSON alone") {
  Desk desk;
  desk.environment = {{"GITHUB_ACTIONS", "true"}, {"GITHUB_WORKSPACE", desk.path("")}};
  const std::string file = desk.quirky("none", "properties:\n  - {name: 'a,b: 100%', always: 'false'}\n");
  const std::string command = "::error file=none.yaml,line=6,title=settle%3A a%2Cb%3A 100%25::Violated: a,b: 100%25";
  const std::string out = desk.run({"check", file}).out;
  checkInOrder(out, {"\n" + command, "%0A"});
  CHECK(out.find('\n', out.find(command)) == out.size() - 1);
  const Ran json = desk.run({"check", file, "--format", "json"});
  CHECK(json.json()["verdict"] == "violated");
  CHECK(json.err.starts_with(command));
}

TEST_CASE("bad input replaces the JUnit report of an earlier run") {
  Desk desk;
  desk.write("junit.xml", "all is well");
  CHECK(desk.run({"check", "missing.yaml", "--junit", desk.path("junit.xml")}).exit == 2);
  checkInOrder(desk.read("junit.xml"), {R"(errors="1")", "missing.yaml"});
}

TEST_CASE("a signal ends a search with exit 3 and a report") {
  Desk desk;
  const std::string signal = GENERATE("term", "int");
  const std::string file = desk.quirky("signal",
                                       "edits: {budget: 100000, anyOf: [{delete: Website/home}, {create: {apiVersion: "
                                       "example.com/v1, kind: Website, metadata: {name: home}, spec: {greeting: " +
                                           signal + "}}}]}\n");
  CHECK(runProcess(desk, {"check", file, "--set", "objects[1].spec.greeting=" + signal, "--threads", "1"}) == 3);
  checkInOrder(desk.read("out"), {"INCONCLUSIVE", "A signal ended"});
}

TEST_CASE("serve prints a kubeconfig, and a signal ends it well") {
  Desk desk;
  // The scenario's own actors run too, and one that an operator brings has no store.
  const std::string file = desk.quirky("signal", "stores: {ring: {kinds: [CassandraNode]}}\n");
  CHECK(runProcess(desk, {"serve", file, "--port", "0", "--set", "controllers[1].use=cassandra", "--set",
                          "objects[2]=" + std::filesystem::absolute("scenarios/cassandra/crd.yaml").string()}) == 0);
  checkInOrder(desk.read("out"), {"kind: Config", "http://127.0.0.1:"});
}

TEST_CASE("a controller that never comes back is named, with its last call") {
  Desk desk;
  CHECK(runProcess(desk, {"check", desk.quirky("hang"), "--format", "json", "--junit", desk.path("junit.xml")}) == 2);
  checkInOrder(desk.read("err"), {"desk.cpp", "controller quirky", "home", "endless loop"});
  CHECK(has(Json::parse(desk.read("out"))["error"].asString(), "endless loop"));
  checkInOrder(desk.read("junit.xml"), {R"(errors="1")", "endless loop", "</testsuites>"});
}

TEST_CASE("a controller whose run cannot be ended is told why") {
  Desk desk;
  CHECK(runProcess(desk, {"check", desk.quirky("noexcept")}) == 2);
  CHECK(has(desk.read("err"), "a destructor or a noexcept function"));
}

TEST_CASE("test keeps its results when a controller never comes back") {
  Desk desk;
  const std::string hangs = desk.quirky("hang");
  CHECK(runProcess(desk, {"test", desk.quirky("none"), hangs, desk.quirky("fail"), "--threads", "1", "--format", "json",
                          "--junit", desk.path("junit.xml")}) == 2);
  const Json result = Json::parse(desk.read("out"));
  CHECK(result.at("tests.0.result") == "passed");
  CHECK(result.at("tests.1.result") == "error");
  CHECK(result.at("tests.2.result") == "inconclusive");
  checkInOrder(desk.read("junit.xml"),
               {R"(tests="3" failures="0" errors="1" skipped="1")", "endless loop", "</testsuites>"});
}

TEST_CASE("a full disk leaves the old trace, and the result is still printed") {
  Desk desk;
  desk.write("traces/no-node-stays-decommissioned.json", "the old trace");
  const auto fill = [] {
    const rlimit small{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &small);
  };
  CHECK(runProcess(desk, {"check", cassandra, "--trace-dir", desk.path("traces"), "--format", "json"}, fill) == 2);
  CHECK(Json::parse(desk.read("out"))["verdict"] == "violated");
  checkInOrder(desk.read("err"), {"no-node-stays-decommissioned.json: cannot write it"});
  CHECK(desk.files("traces").size() == 1);
  CHECK(desk.read("traces/no-node-stays-decommissioned.json") == "the old trace");
}

TEST_CASE("a container's limits bound the defaults") {
  Desk desk;
  constexpr std::uint64_t mebibyte = 1 << 20;
  desk.write("proc/meminfo", "MemTotal: 999999 kB\nMemAvailable: 204800 kB\n");
  CHECK(cli::availableMemory(desk.path("")) == 200 * mebibyte);
  SECTION("cgroup v2, set on a group above") {
    desk.write("proc/self/cgroup", "0::/pod/box\n");
    desk.write("sys/fs/cgroup/pod/box/memory.max", "max\n");
    desk.write("sys/fs/cgroup/pod/memory.max", std::to_string(100 * mebibyte));
    desk.write("sys/fs/cgroup/pod/memory.current", std::to_string(50 * mebibyte));
    desk.write("sys/fs/cgroup/pod/memory.stat", "anon 1\ninactive_file " + std::to_string(30 * mebibyte));
    desk.write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  }
  SECTION("cgroup v1") {
    desk.write("proc/self/cgroup", "4:memory:/docker/box\n3:cpu,cpuacct:/docker/box\n");
    desk.write("sys/fs/cgroup/memory/memory.limit_in_bytes", std::to_string(80 * mebibyte));
    desk.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
    desk.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  }
  CHECK(cli::availableMemory(desk.path("")) == 80 * mebibyte);
  CHECK(cli::availableCores(desk.path("")) == 1);
  CHECK(cli::usableThreads(100, desk.path("")) == 1);
}

TEST_CASE("init writes a project whose scenario finds the bug, and overwrites nothing") {
  Desk desk;
  REQUIRE(desk.run({"init", desk.path("new")}).exit == 0);
  const Words files = desk.files("new");
  CHECK(files == Words{".gitignore", "CMakeLists.txt", "README.md", "main.cpp", "scenarios/crd.yaml",
                       "scenarios/outdated-config.yaml", "website.cpp", "website.hpp"});
  for (const std::string& file : files) {
    CHECK(desk.read("new/" + file) == desk.read(std::filesystem::absolute("app/starter/" + file).string()));
  }
  CHECK(desk.run({"test", desk.path("new/scenarios")}).out.ends_with("2 passed, 0 failed\n"));

  desk.write("old/website.cpp", "mine");
  CHECK(desk.run({"init", desk.path("old")}).exit == 2);
  CHECK(desk.files("old") == Words{"website.cpp"});
  CHECK(desk.read("old/website.cpp") == "mine");
}

TEST_CASE("where growth has no end, a test can find its violations but never passes a claim that something holds") {
  Desk desk;
  const std::string scenario = "scenarios/cert-manager/duplicate-requests.yaml";
  const Ran found = desk.run({"test", scenario});
  CHECK(found.exit == 0);
  checkInOrder(found.out, {"as expected; growth leaves the other properties unchecked"});
  CHECK(desk.run({"test", scenario, "--property", "settles"}).exit == 3);
  CHECK(desk.run({"test", scenario, "--max-states", "100"}).exit == 3);
}

}  // namespace
}  // namespace settle::test
