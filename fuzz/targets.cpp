#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "app/cli/commands.hpp"
#include "app/load/load.hpp"
#include "app/load/yaml.hpp"
#include "app/serve/protobuf.hpp"
#include "app/serve/rest.hpp"
#include "controllers/bundled.hpp"
#include "fuzz/fuzz.hpp"
#include "model/cel/program.hpp"
#include "model/objects/selector.hpp"
#include "tests/api/cluster.hpp"

namespace settle::fuzz {
namespace {

void require(bool condition, const char* promise) {
  if (!condition) throw std::logic_error(promise);
}

/// Whether the work ends without the error that stands for bad input.
template <class Refusal, class Work>
bool accepts(Work work) {
  try {
    work();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

void expression(std::string_view input) {
  static const cel::Bindings bindings{
      .variables = Json::parse(R"({"self": {"a": 1, "b": [1.5, "x", null, {"c": true}], "s": "héllo"}})")};
  try {
    const auto program = cel::Program::compile(input, {.variables = {"self"}, .checked = false});
    accepts<cel::Error>([&] { std::ignore = program.explain(bindings); });
    std::ignore = program.evaluate(bindings).dump();
  } catch (const cel::Error& error) {
    std::ignore = error.pointAt(input);
  }
}

void selector(std::string_view input) {
  static const api::Catalog catalog = api::Catalog::cluster();
  const Object pod = Object("Pod", "default", "a").setAt("metadata.labels", Json::object({{"a", "b"}, {"n", "1"}}));
  accepts<SelectorError>([&] { api::selects(*catalog.find("Pod"), {.fieldSelector = std::string(input)}, pod); });
  Selector parsed;
  if (!accepts<SelectorError>([&] { parsed = Selector::parse(input); })) return;
  const Json& labels = pod.metadata()["labels"];
  require(Selector::parse(parsed.text()).matches(labels) == parsed.matches(labels), "a selector's text means the same");
}

void requests(std::string_view input) {
  Json script;
  if (!accepts<JsonError>([&] { script = Json::parse(input); })) return;
  static const api::TestCluster empty;
  api::TestCluster cluster = empty;
  cluster.tracking = true;
  for (const Json& definition : script["definitions"].items()) {
    accepts<std::invalid_argument>([&] { cluster.catalog.define(definition); });
  }
  for (const Json& item : script["requests"].items()) {
    api::Request request;
    if (!accepts<JsonError>([&] { request = api::Request::fromJson(item); })) continue;
    const std::int64_t writes = cluster.writes;
    const api::Response response = cluster.send(request);
    const bool mayWrite = request.writes() && (response.ok() || request.verb == api::Verb::DeleteCollection);
    require(mayWrite || cluster.writes == writes, "a read or a refused request writes nothing");
    std::ignore = Json::parse(response.body.dump());
  }
}

void protobuf(std::string_view input) {
  accepts<live::Rejection>([&] { std::ignore = live::parseProtobuf(input).dump(); });
}

/// A folder that holds nothing but the input.
class Scratch {
 public:
  Scratch() { std::filesystem::create_directory(folder_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string write(std::string_view input) const {
    std::ofstream(folder_ / "input", std::ios::binary) << input;
    return folder_ / "input";
  }

 private:
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / fmt::format("settle-fuzz-{}", getpid());
};

/// Scenarios and traces name files and folders to read, and a random one must not name any but its own.
bool leadsOutside(const Json& value, std::string_view key = "") {
  const std::string& text = value.asString();
  const bool neverAFile = key == "path" || key == "from" || key == "name" || key == "object" || key == "action";
  return (!neverAFile && (text.starts_with('/') || text.find("..") != std::string::npos)) ||
         (key == "sets" && !value.empty()) ||
         std::ranges::any_of(value.items(), [](const Json& item) { return leadsOutside(item); }) ||
         std::ranges::any_of(value.members(), [](const auto& one) { return leadsOutside(one.second, one.first); });
}

const Registry& controllers() {
  static const Registry registry = bundledControllers();
  return registry;
}

/// Gives `use` the path of a file that holds the input, if that is YAML.
template <class Use>
void asFile(std::string_view input, Use use) {
  static const Scratch scratch;
  accepts<InputError>([&] {
    if (!leadsOutside(Json::arrayOf(parseYaml(input)))) use(scratch.write(input));
  });
}

void runCommand(cli::Exit (*command)(const cli::Invocation&), const cli::Arguments& arguments) {
  std::stringstream stream;
  command({arguments, controllers(), {stream, stream, stream}});
}

void file(std::string_view input) {
  asFile(input, [](const std::string& path) { loadScenario(path, {.registry = &controllers()}); });
}

void scenario(std::string_view input) {
  asFile(input, [](const std::string& path) {
    cli::Arguments arguments;
    arguments.scenario = path;
    arguments.threads = 1;
    arguments.limits = {.states = 100, .timeout = std::chrono::milliseconds(300)};
    runCommand(cli::checkCommand, arguments);
  });
}

void trace(std::string_view input) {
  asFile(input, [](const std::string& path) {
    cli::Arguments arguments;
    arguments.trace = path;
    runCommand(cli::replayCommand, arguments);
  });
}

}  // namespace

std::span<const Target> targets() {
  static constexpr std::array all{
      Target{"cel", expression, expressionSeeds},  Target{"selector", selector, selectorSeeds},
      Target{"request", requests, requestSeeds},   Target{"crd", requests, definitionSeeds},
      Target{"protobuf", protobuf, protobufSeeds}, Target{"file", file, fileSeeds},
      Target{"scenario", scenario, scenarioSeeds}, Target{"trace", trace, traceSeeds}};
  return all;
}

}  // namespace settle::fuzz
