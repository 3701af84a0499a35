// What a person reads: the text, the page and the diagram.
#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "app/report/pictures.hpp"
#include "app/report/words.hpp"
#include "model/objects/base64.hpp"
#include "tests/cli/desk.hpp"

namespace settle::test {
namespace {

constexpr const char* hostile = R"(</script><img src=x onerror=alert(1)> & \e[31m\a\u202e ]]> #;)";

/// The report with each run of spaces and line breaks as one space.
std::string reportOf(Desk& desk, const std::vector<std::string>& words) {
  return report::squeezed(desk.run(words).out);
}

std::vector<std::string> everyOutput(Desk& desk, const std::string& file) {
  std::vector<std::string> outputs;
  for (const std::string format : {"text", "json"}) {
    const Ran ran = desk.run({"check", file, "--all", "--verbose", "--format", format, "--trace-dir", desk.path("out"),
                              "--html", desk.path("out/page.html"), "--mermaid", desk.path("out/run.mmd"), "--junit",
                              desk.path("out/junit.xml")});
    REQUIRE(ran.exit == 1);
    outputs.push_back(ran.out + ran.err);
  }
  for (const std::string& name : desk.files("out")) outputs.push_back(desk.read("out/" + name));
  return outputs;
}

TEST_CASE("the Cassandra bug is told on one screen, cause first") {
  Desk desk;
  const std::string text = desk.run({"check", cassandra}).out;
  checkInOrder(report::squeezed(text),
               {"Violated: no-node-stays-decommissioned", "stuck-decommission.yaml:", "CassandraDataCenter/dc",
                "status.mode is \"DECOMMISSIONED\"", "2 edits and no faults", "bring-up", "spec.nodes: 3 → 2",
                "patch ring:CassandraNode/dc-2", "datacenter.cpp:", "repeat for ever",
                "reconciles dc, as it asked for a requeue", "requeue after 1m", "VIOLATED", "assuming"});
  CHECK(has(text, "spec.nodes: 2 → 3"));
  CHECK_FALSE(has(text, "list Pod"));
  std::istringstream lines(text);
  std::size_t count = 0;
  for (std::string line; std::getline(lines, line); ++count) CHECK(report::widthOf(line) <= 120);
  CHECK(count <= 45);

  const std::string verbose = desk.run({"check", cassandra, "--verbose"}).out;
  checkInOrder(verbose, {"list Pod", "create Service/", "kubelet", "queues dc for cassandra"});
  CHECK_FALSE(has(verbose, "resourceVersion"));
  CHECK_FALSE(has(verbose, "managedFields"));
}

TEST_CASE("each kind of failure says what a reader needs") {
  Desk desk;
  SECTION("a fault, and the resting state") {
    checkInOrder(
        reportOf(desk, {"check", starter, "--set", "faults.crashes=0,faults.cacheLag=0"}),
        {"1 fault", "update status Website/home", "FAULT", "reconciles home, as", "changes nothing", "At rest"});
  }
  SECTION("a stale read beside the truth") {
    desk.quirky("none", R"(start: settled
faults: {crashes: 0, apiErrors: 0}
edits:
  inOrder: [{patch: Website/home, merge: {spec: {greeting: a}}}, {patch: Website/home, merge: {spec: {greeting: b}}},
            {patch: ConfigMap/home, merge: {data: {value: mine}}}]
properties: [{name: fresh, always: "true"}]
)");
    desk.write("stale.json", R"({"format": 1, "property": "fresh", "scenario": {"file": "none.yaml"}, "steps": [
      {"actor": "quirky", "action": "start"}, {"actor": "quirky", "action": "reconcile", "object": "home"},
      {"actor": "quirky", "action": "create", "object": "ConfigMap/home"}, {"actor": "user", "action": "wait for rest"},
      {"actor": "user", "action": "patch Website/home {\"spec\":{\"greeting\":\"a\"}}", "object": "Website/home"},
      {"actor": "user", "action": "patch Website/home {\"spec\":{\"greeting\":\"b\"}}", "object": "Website/home", "lagging": ["quirky"]},
      {"actor": "quirky", "action": "reconcile", "object": "home"}, {"actor": "quirky", "action": "get", "object": "Website/home"}]})");
    checkInOrder(reportOf(desk, {"replay", desk.path("stale.json")}),
                 {"the cache of quirky does not show this yet", R"(stale: sees spec.greeting = "a", but it is "b")"});
  }
  SECTION("a read that another's write overtook") {
    const std::string file =
        desk.quirky("none", R"(edits: {inOrder: [{patch: Website/home, merge: {spec: {greeting: bye}}}]}
properties:
  - {name: current, forEach: ConfigMap, verbs: [create], transition: "self.data.value == object('Website', 'home').spec.greeting"}
)");
    checkInOrder(reportOf(desk, {"check", file}),
                 {"create ConfigMap/home", "race: Website/home changed at step", "after it was read at step 3"});
  }
  SECTION("an event that a predicate dropped") {
    const std::string file = desk.quirky(
        "deaf",
        "start: settled\nedits: {inOrder: [{patch: Website/home, merge: {metadata: {labels: {tier: gold}}}}]}\n");
    checkInOrder(reportOf(desk, {"check", file}), {"no-lost-wakeup", R"(metadata.labels.tier: unset → "gold")",
                                                   "At rest", "quirky ignores the update of Website/home at step"});
  }
  SECTION("what a refused update tried") {
    checkInOrder(reportOf(desk, {"check", "scenarios/zookeeper/immutable-fields.yaml"}),
                 {"Invalid: spec: Forbidden", "tried spec.selector", "returns that error"});
  }
  SECTION("a fight") {
    const std::string file = desk.quirky(
        "fight", "  - {apiVersion: example.com/v1, kind: Website, metadata: {name: shop}, spec: {greeting: hi}}\n");
    const std::string text = reportOf(desk, {"check", file});
    checkInOrder(text, {"Violated: settles", "repeat for ever", R"("home" → "shop")"});
    checkInOrder(text, {"repeat for ever", R"("shop" → "home")"});
  }
  SECTION("one report for two properties with one cause, and the last error") {
    const std::string file =
        desk.quirky("fail",
                    "properties: [{name: made, eventuallyAlways: \"exists('ConfigMap', 'home')\"}, {name: one, "
                    "eventuallyAlways: \"objects('ConfigMap').size() == 99\"}]\n");
    const std::string text = reportOf(desk, {"check", file, "--all"});
    checkInOrder(text.substr(0, text.find("It takes")), {"Violated: made", "Violated: one"});
    checkInOrder(text, {"repeat for ever", "error: cannot say hello"});
  }
  SECTION("a state that is never reached") {
    checkInOrder(reportOf(desk, {"check", desk.quirky("none", "properties: [{name: far, reachable: 'false'}]\n")}),
                 {"Violated: far", "No run reaches"});
  }
  SECTION("a broken controller, with the run that shows it") {
    const Ran ran = desk.run({"check", desk.quirky("lost")});
    CHECK(ran.exit == 2);
    checkInOrder(ran.err, {"tests/cli/desk.cpp:", "quirky", "Gadget", "reconciles home"});
  }
}

TEST_CASE("a pass says what it assumed and what it never reached; a cut search says what is large") {
  Desk desk;
  const std::string source = desk.read(std::filesystem::absolute("tests/cli/desk.cpp").string());
  const auto lineOf = [&](const char* code) {
    return std::to_string(
        1 + std::count(source.begin(), source.begin() + static_cast<std::ptrdiff_t>(source.find(code)), '\n'));
  };
  checkInOrder(reportOf(desk, {"check", desk.quirky("none"), "--set", "faults.crashes=2"}),
               {"HOLDS", "any number of apiErrors", "no lateWrites", "faults.crashes=2",
                "desk.cpp:" + lineOf("\"Gadget\"") + ", " + lineOf("\"Secret\"") + ", " + lineOf("client.remove") +
                    " were never reached"});
  checkInOrder(reportOf(desk, {"check", cassandra, "--set", "edits.budget=1", "--max-states", "1000"}),
               {"INCONCLUSIVE", "unchecked", "stage", "most values", "--set"});
}

TEST_CASE("colour and progress are for terminals") {
  Desk desk;
  CHECK_FALSE(has(desk.run({"check", starter}).out, "\x1b"));
  desk.terminal = true;
  CHECK(has(desk.run({"check", starter}).out, "\x1b[1;31mViolated:"));
  CHECK_FALSE(has(desk.run({"check", starter, "--format", "json"}).out, "\x1b"));
  desk.environment["NO_COLOR"] = "1";
  CHECK_FALSE(has(desk.run({"check", starter}).out, "\x1b"));
}

TEST_CASE("no output holds a Secret's value, and the trace still replays") {
  Desk desk;
  desk.environment["GITHUB_ACTIONS"] = "true";
  const std::string file = desk.quirky("leak", R"(
  - {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: first-hunter}}
edits:
  inOrder:
    - {patch: Secret/login, merge: {data: {password: c2Vjb25kLWh1bnRlcg==}}}
    - {patch: Website/home, merge: {spec: {greeting: second-hunter}}}
properties:
  - {name: unchanged, always: "object('Secret', 'login').data.password == 'Zmlyc3QtaHVudGVy'"}
  - {name: greets, always: "object('Website', 'home').spec.greeting != 'second-hunter'"}
  - {name: empty, forEach: ConfigMap, always: "self.data.value.contains('@') == false"}
variants:
  other: {set: {"objects[2].stringData.password": third-hunter}}
)");
  std::vector<std::string> outputs = everyOutput(desk, file);
  checkInOrder(outputs.front(), {"data.password: \"<secret 1>\" → \"<secret 2>\"", "db://admin:<secret 1>@host",
                                 "the password <secret"});
  outputs.push_back(desk.run({"eval", "--trace", desk.path("out/greets.json"), "objects('Secret')"}).out);
  for (const std::string& output : outputs) {
    INFO(output);
    for (const char* value : {"hunter", "Zmlyc3QtaHVudGVy", "c2Vjb25kLWh1bnRlcg"}) CHECK_FALSE(has(output, value));
  }
  for (const std::string name : {"unchanged.json", "greets.json"}) {
    CHECK(desk.run({"replay", desk.path("out/" + name)}).exit == 1);
    CHECK(desk.run({"replay", desk.write("far/away/" + name, desk.read("out/" + name))}).exit == 1);
  }
}

TEST_CASE("values are hidden where they overlap, repeat or begin alike") {
  report::Secrets secrets;
  secrets.learn(Json::parse(R"({"kind": "Secret", "metadata": {"name": "public-name"}, "stringData":
      {"a": "password-1", "b": "password-12", "c": "rd-12-tail", "d": "word", "e": "ab", "f": "public-name"}})"));
  CHECK(secrets.hide("password-12 password-1password-1 password-") == "<secret 2> <secret 1><secret 1> password-");
  CHECK(secrets.hide("(password-12-tail)") == "(<secret 2>)");
  CHECK(secrets.hide("a word, swords, ab, 'ab', public-name") == "a <secret 4>, swords, ab, '<secret 5>', public-name");
}

TEST_CASE("users' text stays text") {
  Desk desk;
  const std::string file = desk.quirky(
      "fail",
      std::string("  - {apiVersion: example.com/v1, kind: Website, metadata: {name: evil}, spec: {greeting: \"") +
          hostile + "\"}}\nproperties: [{name: \"" + std::string(hostile).substr(9) +
          "\", forEach: Website, eventuallyAlways: self.spec.greeting == 'hello'}]\n");
  for (const std::string& output : everyOutput(desk, file)) {
    INFO(output);
    CHECK(output.find_first_of("\x1b\a") == std::string::npos);
  }
  for (const std::string name : {"page.html", "junit.xml", "run.mmd"})
    CHECK_FALSE(has(desk.read("out/" + name), "<img"));
  checkInOrder(desk.read("out/junit.xml"),
               {R"(&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt; &amp; \u001b[31m\u0007\u202e ]]&gt;)"});
  CHECK(report::printable("é\xff\n\xc2\x9b") == R"(é\xff\n\u009b)");
}

TEST_CASE("a Mermaid diagram has the story's calls and its loop") {
  Desk desk;
  desk.run({"check", cassandra, "--mermaid", desk.path("run.mmd")});
  checkInOrder(desk.read("run.mmd"), {"sequenceDiagram\n", " as user\n", " as store ring\n", "->>", "spec.nodes: 3 → 2",
                                      "loop for ever\n", "  end\n", "is violated\n"});
}

// NOLINTNEXTLINE(bugprone-command-processor): the commands are this file's own, and need the shell.
bool succeeds(const std::string& command) { return std::system(command.c_str()) == 0; }

/// Opens the page in Chromium and presses the keys. Gives what it shows at first, and after each key.
Json browse(Desk& desk, const std::string& page, const Json& keys) {
  const std::string file = desk.write("driven.html", page + "<script>const keys = " + keys.dump() + R"(;
    const text = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent).join("|");
    const look = () => ({cause: text("#cause"), position: text("#position"), picked: text(".picked"), lanes: text("#lanes span"),
                         loop: text(".loop"), added: text("ins"), removed: text("del"), images: document.images.length,
                         rows: document.querySelectorAll(".row").length});
    const seen = [look(), ...keys.map((key) => (document.dispatchEvent(new KeyboardEvent("keydown", {key})), look()))];
    document.documentElement.textContent = "SEEN:" + btoa(String.fromCharCode(...new TextEncoder().encode(JSON.stringify(seen)))) + ":";
    </script>)");
  const std::string command =
      std::string("chromium --headless --disable-gpu --no-first-run --disable-background-networking ") +
      "--disable-component-update --disable-sync --disable-quic --host-resolver-rules='MAP * ~NOTFOUND' " +
      (geteuid() == 0 ? "--no-sandbox " : "") + "--user-data-dir='" + desk.path("profile") + "' --dump-dom 'file://" +
      file + "' >'" + desk.path("dom") + "' 2>/dev/null";
  REQUIRE(succeeds(command));
  const std::string dom = desk.read("dom");
  const std::size_t start = dom.find("SEEN:") + 5;
  return Json::parse(decodeBase64(dom.substr(start, dom.find(':', start) - start)).value_or(""));
}

TEST_CASE("the page works in a browser") {
  if (!succeeds("command -v chromium >/dev/null")) {
    WARN("chromium is not installed, so the page was not tried");
    return;
  }
  Desk desk;
  SECTION("stepping through the Cassandra bug") {
    desk.run({"check", cassandra, "--html", desk.path("page.html")});
    const Json seen =
        browse(desk, desk.read("page.html"), Json::array({"ArrowRight", "ArrowLeft", "n", "l", "a", "Home"}));
    checkInOrder(seen[0]["cause"].asString(), {"no-node-stays-decommissioned", "DECOMMISSIONED"});
    checkInOrder(seen[0]["lanes"].asString(), {"cassandra", "user"});
    checkInOrder(seen[0]["removed"].asString(), {"nodes: 3"});
    checkInOrder(seen[0]["added"].asString(), {"nodes: 2"});
    checkInOrder(seen[1]["picked"].asString(), {"patch ring:CassandraNode/dc-2"});
    CHECK(seen[2] == seen[0]);
    checkInOrder(seen[3]["picked"].asString(), {"user", "2 → 3"});
    checkInOrder(seen[4]["picked"].asString(), {"loop", "reconciles dc"});
    checkInOrder(seen[5]["lanes"].asString(), {"kubelet"});
    CHECK(seen[5]["position"] == seen[4]["position"]);
    checkInOrder(seen[6]["position"].asString(), {"step 0 of"});
  }
  SECTION("ten thousand steps, with markup in their text") {
    const Key key{"main", "ConfigMap", "default", "count"};
    const auto version = [](int count) { return Object("ConfigMap", "default", "count").setAt("data.count", count); };
    Trace trace{.property = hostile, .initial = {{key, {}, version(0)}}};
    for (int count = 0; count < 10000; ++count) {
      trace.steps.push_back({.name = {hostile, "update", key.text()},
                             .type = Step::Type::Write,
                             .changes = {{key, version(count), version(count + 1)}}});
    }
    const report::Judgement judgement{
        .name = hostile, .verdict = Verdict::Violated, .run = std::make_shared<report::Run>(trace, report::Secrets())};
    const Json seen = browse(desk, report::htmlOf({hostile, hostile, {{&judgement}}}), Json::array({"a", "End"}));
    CHECK(seen[2]["position"] == "step 10000 of 10000");
    checkInOrder(seen[2]["added"].asString(), {"count: 10000"});
    checkInOrder(seen[2]["picked"].asString(), {hostile});
    CHECK(seen[2]["rows"].asInt() < 100);
    CHECK(seen[2]["images"] == 0);
  }
}

}  // namespace
}  // namespace settle::test
