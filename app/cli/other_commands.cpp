// `settle serve`, `list`, `schema` and `init`.
#include <fmt/core.h>

#include <filesystem>
#include <ostream>

#include "app/cli/files.hpp"
#include "app/cli/scenarios.hpp"
#include "app/serve/serve.hpp"
#include "embedded/starter.hpp"

namespace settle::cli {
namespace {

namespace fs = std::filesystem;

Json operatorJson(const OperatorType& type) {
  Json json = Json::object({{"name", type.name}, {"description", type.description}, {"options", Json::array()}});
  for (const OperatorType::Option& option : type.options) {
    Json entry =
        Json::object({{"name", option.name}, {"default", option.byDefault}, {"description", option.description}});
    for (const std::string& choice : option.choices) entry.edit("choices").push(choice);
    json.edit("options").push(std::move(entry));
  }
  return json;
}

std::string operatorText(const OperatorType& type, const report::Style& style) {
  std::string text = style.paint(report::Ink::Bold, report::printable(type.name)) + "\n";
  text += report::paragraph("  ", report::printable(type.description));
  for (const OperatorType::Option& option : type.options) {
    const std::string choices = option.choices.empty() ? "" : " One of: " + joined(option.choices, ", ") + ".";
    text += "    " + report::printable(option.name + ": " + option.byDefault.dump()) + "\n";
    text += report::paragraph("      ", report::printable(option.description + choices));
  }
  return text;
}

}  // namespace

Exit serveCommand(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (arguments.scenario.empty() && arguments.variant) throw InputError({}, "--variant needs a scenario");
  LoadOptions options = loadOptions(call);
  options.live = true;
  const ScenarioCase one =
      onlyCase(arguments.scenario.empty() ? emptyScenario(options) : loadScenario(arguments.scenario, options), call);
  const ServeOptions serving{.port = arguments.port,
                             .controllers = !arguments.noControllers,
                             .nodes = !arguments.noNodes,
                             .interrupt = call.console.catchSignals(),
                             .definitions = one.definitions};
  explainingErrors(secretsOf(one), false, [&] { serve(one.scenario, serving, call.console.out, call.console.err); });
  return Exit::Good;
}

Exit listCommand(const Invocation& call) {
  Json controllers = Json::array();
  std::vector<std::string> texts;
  for (const OperatorType& type : call.registry.types()) {
    controllers.push(operatorJson(type));
    texts.push_back(operatorText(type, call.style()));
  }
  call.console.out << (call.arguments.json ? Json::object({{"controllers", controllers}}).dump(2) + "\n"
                                           : joined(texts, "\n"));
  return Exit::Good;
}

Exit schemaCommand(const Invocation& call) {
  call.console.out << scenarioSchema(call.registry).dump(2) << '\n';
  return Exit::Good;
}

Exit initCommand(const Invocation& call) {
  const fs::path folder = call.arguments.folder;
  const auto files = embedded::starter();
  for (const auto& [name, content] : files) {
    if (std::error_code ignored; fs::exists(fs::symlink_status(folder / name, ignored))) {
      throw InputError({(folder / name).string()}, "it exists already, so nothing was written; choose another folder");
    }
  }
  for (const auto& [name, content] : files) writeFile(folder / name, content);
  call.console.out << fmt::format(R"(Wrote a controller with a bug, and a scenario that finds it. In {}, run:

  cmake -S . -B build && cmake --build build
  build/my-settle check scenarios/outdated-config.yaml
  build/my-settle check scenarios/outdated-config.yaml --variant fixed

README.md there says what to do next.
)",
                                  report::printable(folder.string()));
  return Exit::Good;
}

}  // namespace settle::cli
