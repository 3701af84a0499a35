#include "app/cli/trace_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <map>
#include <ostream>

#include "app/cli/files.hpp"
#include "app/cli/scenarios.hpp"
#include "app/load/yaml.hpp"

namespace settle::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t formatVersion = 1;
constexpr std::size_t mostMebibytes = 64;

/// In the order in which one reads them, where Json::dump would sort the keys.
std::string stepText(const StepName& step, const report::Secrets& secrets) {
  std::string text = fmt::format(R"({{"actor": {})", Json(step.actor).dump());
  const auto add = [&](std::string_view key, const Json& value) {
    text += fmt::format(R"(, "{}": {})", key, value.dump());
  };
  add("action", step.actor == "user" ? secrets.hide(step.action) : step.action);
  if (!step.object.empty()) add("object", step.object);
  if (!step.fault.empty()) add("fault", step.fault);
  if (!step.lagging.empty()) add("lagging", Json::arrayOf({step.lagging.begin(), step.lagging.end()}));
  if (step.choice) add("choice", *step.choice);
  return text + "}";
}

/// A variant gives values by their paths alone, so there is no telling which of them belong to a Secret.
Json withoutSecrets(Json resolved, const report::Secrets& secrets) {
  const auto mayHoldObjects = [](const Json::Member& setting) {
    constexpr std::array sections{"objects", "stores", "edits", "actors", "matrix"};
    const Json& value = setting.second;
    return !value.isNumber() && !value.isBool() && std::any_of(sections.begin(), sections.end(), [&](const char* name) {
      return setting.first.starts_with(name);
    });
  };
  if (secrets.empty() && resolved.dump().find("\"Secret\"") == std::string::npos) return resolved;
  const Json variants = resolved["variants"];
  for (const auto& [name, variant] : variants.members()) {
    const auto settings = variant["set"].members();
    if (std::any_of(settings.begin(), settings.end(), mayHoldObjects)) resolved.edit("variants").erase(name);
  }
  return secrets.substitute(resolved);
}

/// Checks the shape of a trace file as it reads it.
class Reader {
 public:
  explicit Reader(std::string file) : file_(std::move(file)) {}

  [[nodiscard]] Json document() const {
    Json json;
    try {
      json = Json::parse(plainText(content(), file_));
    } catch (const JsonError& error) {
      damaged(fmt::format("it is not JSON ({})", report::clipped(error.what(), 160)));
    }
    if (!json["format"].isInt() || json["format"].asInt() < 1) damaged("it has no format version");
    if (json["format"].asInt() > formatVersion) {
      throw InputError(
          {file_},
          fmt::format(
              "this trace has format version {}, which is newer than the {} that this settle reads; upgrade settle",
              json["format"].asInt(), formatVersion));
    }
    return map(json, "the trace", {"format", "property", "scenario", "loopStart", "steps", "resolved"});
  }

  [[nodiscard]] Script script(const Json& document) const {
    Script script{.property = text(document, "property", true)};
    if (!document["steps"].isArray()) damaged("'steps' must be a list");
    for (const Json& item : document["steps"].items()) {
      const std::string place = fmt::format("step {}", script.steps.size() + 1);
      const Json step = map(item, place, {"actor", "action", "object", "fault", "lagging", "choice"});
      const std::string of = " of " + place;
      script.steps.push_back({text(step, "actor", true, of), text(step, "action", true, of),
                              text(step, "object", false, of), text(step, "fault", false, of),
                              texts(step, "lagging", of)});
      if (step["choice"].isInt()) script.steps.back().choice = step["choice"].asInt();
      if (step.contains("choice") && !step["choice"].isInt()) damaged("'choice'" + of + " must be a whole number");
    }
    if (document.contains("loopStart")) {
      const std::int64_t start = document["loopStart"].asInt(-1);
      if (start < 0 || start > std::ssize(script.steps))
        damaged("'loopStart' must be a number from 0 to that of the steps");
      script.loopStart = static_cast<std::size_t>(start);
    }
    return script;
  }

  [[nodiscard]] Origin origin(const Json& document) const {
    const Json scenario = map(document["scenario"], "'scenario'", {"file", "variant", "sets", "case"});
    const fs::path file = fs::weakly_canonical(fs::absolute(file_)).parent_path() / text(scenario, "file", true);
    return {report::nearby({file.lexically_normal().string()}).file, text(scenario, "variant", false),
            texts(scenario, "sets")};
  }

 private:
  [[noreturn]] void damaged(const std::string& cause) const {
    throw InputError({file_}, "this is no trace file, or a damaged one: " + cause);
  }

  [[nodiscard]] std::string content() const {
    std::ifstream in(file_, std::ios::binary);
    if (!in) throw InputError({file_}, "cannot read it: " + std::generic_category().message(errno));
    if (fs::is_directory(file_)) throw InputError({file_}, "this is a folder; name one of the trace files in it");
    std::string content;
    for (std::array<char, 1 << 16> block{}; in.read(block.data(), block.size()).gcount() > 0;) {
      content.append(block.data(), static_cast<std::size_t>(in.gcount()));
      if (content.size() > mostMebibytes << 20U) damaged(fmt::format("it is larger than {} MiB", mostMebibytes));
    }
    return content;
  }

  [[nodiscard]] Json map(const Json& value, const std::string& place,
                         std::initializer_list<std::string_view> keys) const {
    if (!value.isObject()) damaged(place + " must be a map");
    for (const auto& [key, member] : value.members()) {
      if (std::find(keys.begin(), keys.end(), key) == keys.end())
        damaged(fmt::format("{} has the unknown key '{}'", place, key));
    }
    return value;
  }

  [[nodiscard]] std::string text(const Json& map, std::string_view key, bool required,
                                 const std::string& of = "") const {
    if (required ? map[key].asString().empty() : map.contains(key) && !map[key].isString())
      damaged(fmt::format("'{}'{} must be text", key, of));
    return map[key].asString();
  }

  [[nodiscard]] std::vector<std::string> texts(const Json& map, std::string_view key,
                                               const std::string& of = "") const {
    std::vector<std::string> texts;
    for (const Json& item : map[key].items()) {
      if (item.isString()) texts.push_back(item.asString());
    }
    if (map.contains(key) && (!map[key].isArray() || texts.size() != map[key].size())) {
      damaged(fmt::format("'{}'{} must be a list of texts", key, of));
    }
    return texts;
  }

  std::string file_;
};

ScenarioCase pickCase(LoadedScenario loaded, const std::string& label, const std::string& file) {
  for (ScenarioCase& one : loaded.cases) {
    if (loaded.cases.size() == 1 || secretsOf(one).hide(one.label) == label) return std::move(one);
  }
  throw InputError({file}, fmt::format("its matrix lacks the case that the trace is about, '{}'", label));
}

void restoreEdits(Script& script, const ScenarioCase& one) {
  const report::Secrets secrets = secretsOf(one);
  std::map<std::string, std::string> byHiddenText;
  for (const Edit& edit : one.scenario.edits.list) byHiddenText.try_emplace(secrets.hide(edit.text), edit.text);
  for (StepName& step : script.steps) {
    const auto edit = step.actor == "user" ? byHiddenText.find(step.action) : byHiddenText.end();
    if (edit != byHiddenText.end()) step.action = edit->second;
  }
}

}  // namespace

void writeTrace(const fs::path& file, const Origin& origin, const ScenarioCase& one, const Trace& trace) {
  const report::Secrets secrets = secretsOf(one);
  const fs::path path = fs::proximate(fs::absolute(origin.file), fs::absolute(file).parent_path());
  Json scenario = Json::object({{"file", path.generic_string()}});
  if (!origin.variant.empty()) scenario.set("variant", origin.variant);
  if (!origin.sets.empty())
    scenario.set("sets", secrets.substitute(Json::arrayOf({origin.sets.begin(), origin.sets.end()})));
  if (!one.label.empty()) scenario.set("case", secrets.hide(one.label));

  std::string text = fmt::format("{{\n  \"format\": {},\n  \"property\": {},\n  \"scenario\": {},\n", formatVersion,
                                 Json(trace.property).dump(), scenario.dump());
  if (trace.loopStart) text += fmt::format("  \"loopStart\": {},\n", *trace.loopStart);
  text += "  \"steps\": [";
  for (const Step& step : trace.steps)
    text += (&step == trace.steps.data() ? "\n    " : ",\n    ") + stepText(step.name, secrets);
  writeFile(file,
            fmt::format("{}\n  ],\n  \"resolved\": {}\n}}\n", text, withoutSecrets(one.resolved, secrets).dump()));
}

OpenedTrace openTrace(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  const Reader reader(arguments.trace);
  const Json document = reader.document();
  OpenedTrace opened{.script = reader.script(document), .origin = reader.origin(document)};
  Origin& origin = opened.origin;
  if (!arguments.scenario.empty()) origin.file = arguments.scenario;
  origin.variant = arguments.variant.value_or(origin.variant);
  origin.sets.insert(origin.sets.end(), arguments.sets.begin(), arguments.sets.end());

  LoadOptions options = loadOptions(call);
  LoadedScenario loaded;
  if (std::error_code ignored;
      arguments.scenario.empty() && !fs::is_regular_file(origin.file, ignored) && document.contains("resolved")) {
    call.console.err << report::printable(fmt::format("settle: {} is not there, so the trace's own copy of the "
                                                      "scenario is used; --scenario FILE names another",
                                                      origin.file))
                     << '\n';
    origin.file = arguments.trace;
    // The copy has the recorded variant and sets in it already.
    if (options.variant == document.at("scenario.variant").asString()) options.variant.clear();
    loaded = loadResolvedScenario(document["resolved"], origin.file, options);
  } else {
    options.variant = origin.variant;
    options.sets = origin.sets;
    loaded = loadScenario(origin.file, options);
  }
  opened.one = pickCase(std::move(loaded), document.at("scenario.case").asString(), origin.file);
  restoreEdits(opened.script, opened.one);
  return opened;
}

}  // namespace settle::cli
