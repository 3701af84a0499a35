// Trace files, and the commands that read them.
#include "tests/cli/desk.hpp"

namespace settle::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* traceName = "traces/greeting-is-published.json";

/// Copies the starter's scenario to the desk, and records its counterexample there.
std::string record(Desk& desk, const std::vector<std::string>& more = {}) {
  fs::copy("app/starter/scenarios", desk.path("scenarios"));
  std::vector<std::string> words{"check", desk.path("scenarios/outdated-config.yaml"), "--trace-dir",
                                 desk.path("traces")};
  words.insert(words.end(), more.begin(), more.end());
  REQUIRE(desk.run(words).exit == 1);
  return desk.path(traceName);
}

TEST_CASE("a trace is the same bytes wherever and however it was found") {
  Desk one;
  Desk other;
  record(one, {"--threads", "1"});
  record(other, {"--threads", "3"});
  CHECK(one.read(traceName) == other.read(traceName));
  const Json trace = Json::parse(one.read(traceName));
  CHECK(trace["format"] == 1);
  CHECK(trace.at("scenario.file") == "../scenarios/outdated-config.yaml");
}

TEST_CASE("replay says whether the violation is reproduced, gone, or the run left the trace") {
  Desk desk;
  const std::string trace = record(desk);
  const Ran same = desk.run({"replay", trace});
  CHECK(same.exit == 1);
  checkInOrder(same.out, {"Violated: greeting-is-published", "FAULT", "REPRODUCED"});

  const Ran gone = desk.run({"replay", trace, "--set", "properties[0].eventuallyAlways=self.spec.greeting != ''"});
  CHECK(gone.exit == 0);
  checkInOrder(gone.out, {"GONE"});

  const Ran left = desk.run({"replay", trace, "--variant", "fixed"});
  CHECK(left.exit == 3);
  checkInOrder(left.out, {"DIVERGED", "[fixed]", "at step", "update status Website/home", "ConfigMap/home"});
  const Json json = desk.run({"replay", trace, "--variant", "fixed", "--format", "json"}).json();
  CHECK(json["replay"] == "diverged");
  CHECK(Json::parse(desk.read(traceName))["steps"][json["divergedAt"].asInt() - 1]["action"] == "update status");
}

TEST_CASE("replay takes today's file, and the trace's own copy once that is out of reach") {
  Desk desk;
  const std::string trace = record(desk, {"--set", "objects[1].spec.greeting=recorded"});
  const auto greeting = [&](const std::string& file) {
    return desk.run({"eval", "--trace", file, "--step", "0", "self.spec.greeting"}).out;
  };
  CHECK(greeting(trace) == "\"recorded\"\n");

  std::string scenario = desk.read("scenarios/outdated-config.yaml");
  desk.write("scenarios/outdated-config.yaml",
             scenario.replace(scenario.find("publishFirst: false"), 19, "publishFirst: true"));
  CHECK(desk.run({"replay", trace}).exit == 3);

  const std::string moved = desk.write("far/away/attached.json", desk.read(traceName));
  const Ran copy = desk.run({"replay", moved});
  CHECK(copy.exit == 1);
  checkInOrder(copy.err, {"own copy"});
  CHECK(greeting(moved) == "\"recorded\"\n");
  CHECK(desk.run({"replay", moved, "--variant", "fixed"}).exit == 3);
  CHECK(desk.run({"replay", moved, "--scenario", desk.path("scenarios/outdated-config.yaml")}).exit == 3);
  CHECK(desk.run({"replay", moved, "--scenario", desk.path("missing.yaml")}).exit == 2);
}

TEST_CASE("a damaged or newer trace is refused") {
  Desk desk;
  record(desk);
  const std::string text = desk.read(traceName);
  const auto with = [&](const char* path, const Json& value) { return Json::parse(text).setAt(path, value).dump(); };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "not JSON"},
      {text.substr(0, text.size() / 2), "not JSON"},
      {"[]", "no format version"},
      {with("format", 2), "version 2, which is newer"},
      {with("property", 1), "'property' must be text"},
      {with("property", ""), "'property' must be text"},
      {with("steps", "none"), "'steps' must be a list"},
      {with("steps.1", 7), "step 2 must be a map"},
      {with("steps.1.acter", "x"), "unknown key 'acter'"},
      {with("steps.1.lagging", Json::array({1})), "'lagging' of step 2"},
      {with("steps.1.choice", "x"), "'choice' of step 2"},
      {with("loopStart", 999), "'loopStart'"},
      {with("scenario.sets", "x"), "'sets'"},
  };
  for (const auto& [content, cause] : cases) {
    const Ran ran = desk.run({"replay", desk.write("traces/bad.json", content)});
    CHECK(ran.exit == 2);
    checkInOrder(ran.err, {"bad.json: ", cause});
  }
  checkInOrder(desk.run({"replay", desk.path("traces")}).err, {"folder"});
  CHECK(desk.run({"replay", desk.write("traces/saved.json", "\xEF\xBB\xBF" + text + "\r\n")}).exit == 1);
}

TEST_CASE("a property's name cannot lead its trace out of the folder") {
  Desk desk;
  const std::string file =
      desk.quirky("none", "properties: [{name: .., always: 'false'}, {name: '..:..:up', always: 'false'}, {name: " +
                              std::string(300, 'x') + ", always: 'false'}]\n");
  CHECK(desk.run({"check", file, "--all", "--trace-dir", desk.path("a/b/c")}).exit == 1);
  CHECK(desk.files("a").size() == 3);
  for (const std::string& name : desk.files("a")) {
    CHECK(fs::path(name).parent_path() == "b/c");
    CHECK(desk.run({"replay", desk.path("a/" + name)}).exit == 1);
  }
}

TEST_CASE("replay --step walks both ways, and evaluates CEL where it stands") {
  Desk desk;
  const std::string trace = record(desk);
  const Ran ran =
      desk.run({"replay", trace, "--step"},
               "has(self.status)\nc\nself.status.published\nb\nhas(self.status)\n1 +\ng 999\ng 0\no\n\nq\nn\n");
  CHECK(ran.exit == 1);
  checkInOrder(ran.out, {"[0/", "false", "update status Website/home", "\"hello\"", "get Website/home", "false", "^",
                         "The steps go from 0", "initial state", "Website/home", "start", "[1/", "REPRODUCED"});
  CHECK(desk.run({"eval", "--trace", trace, "self.status.published"}).out == "\"hello\"\n");
  CHECK(desk.run({"eval", "--trace", trace, "--step", "999", "1"}).exit == 2);
}

TEST_CASE("every committed trace still shows its violation") {
  Desk desk;
  std::size_t traces = 0;
  for (const auto& entry : fs::recursive_directory_iterator("traces")) {
    if (!entry.is_regular_file()) continue;
    CAPTURE(entry.path().string());
    CHECK(desk.run({"replay", entry.path().string()}).exit == 1);
    ++traces;
  }
  CHECK(traces >= 24);
}

}  // namespace
}  // namespace settle::test
