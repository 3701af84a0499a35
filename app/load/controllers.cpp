// `controllers`.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "app/load/documents.hpp"
#include "app/load/references.hpp"
#include "app/load/sections.hpp"

namespace settle::load {
namespace {

template <typename Named>
const Named* findNamed(const std::vector<Named>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Named::name);
  return found == all.end() ? nullptr : &*found;
}

template <typename Named>
std::vector<std::string> namesOf(const std::vector<Named>& all) {
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), &Named::name);
  return names;
}

std::string typeName(const Json& value) {
  if (value.isBool()) return "true or false";
  if (value.isNumber()) return value.isInt() ? "a whole number" : "a number";
  if (value.isString()) return "text";
  return value.isArray() ? "a list" : "a map";
}

Json optionValue(const Node& given, const OperatorType::Option& option) {
  Json value = given.json();
  if (value.isInt() && option.byDefault.type() == Json::Type::Double) value = value.asDouble();
  if (!option.byDefault.isNull() && value.type() != option.byDefault.type()) {
    given.fail(fmt::format("the option '{}' must be {}, but is {}", option.name, typeName(option.byDefault),
                           given.describe()));
  }
  if (option.choices.empty()) return value;
  for (const Node& choice : given.isList() ? std::span(given.children) : std::span(&given, 1)) {
    requireKnown(choice, fmt::format("value of '{}',", option.name), option.choices);
  }
  return value;
}

Operator makeRegistered(const Node& entry, const Registry* registry) {
  const Registry none;
  const std::vector<OperatorType>& types = (registry == nullptr ? none : *registry).types();
  const OperatorType* type = findNamed(types, entry["use"].text());
  if (type == nullptr) entry["use"].fail(unknown("controller", entry["use"].text(), namesOf(types)));
  Json values = Json::object();
  for (const OperatorType::Option& option : type->options) values.set(option.name, option.byDefault);
  for (const Node& given : entry["with"].children) {
    const OperatorType::Option* option = findNamed(type->options, given.key);
    if (option == nullptr) given.fail(type->name + ": " + unknown("option", given.key, namesOf(type->options)));
    if (given) values.set(given.key, optionValue(given, *option));
  }
  return type->make(values);
}

Operator makeOperator(const Node& entry, const LoadOptions& options, const Scenario& scenario, bool enabled) {
  try {
    if (entry["use"]) return makeRegistered(entry, options.registry);
    if (!enabled) return {};
    if (options.goOperator) return options.goOperator(entry.json(), scenario.stores);
  } catch (const InputError& error) {
    if (!error.where().file.empty()) throw;
    entry.fail(error.what());
  } catch (const std::exception& error) {
    entry.fail(fmt::format("this controller cannot be set up: {}", error.what()));
  }
  entry["go"].fail(
      fmt::format("'{}' is a Go operator, which only its own tests can start: run this scenario under "
                  "`go test`",
                  entry["go"].text()));
}

/// Runs the first hook, and then the second unless the first refuses.
template <typename Hook>
Hook chained(Hook first, Hook second) {
  if (!first || !second) return first ? first : second;
  return [first = std::move(first), second = std::move(second)](const api::Request& request, auto& object,
                                                                const Object& old, const Admission::Read& read) {
    auto refusal = first(request, object, old, read);
    return refusal ? refusal : second(request, object, old, read);
  };
}

void merge(Operator& into, Operator other) {
  into.controllers.insert(into.controllers.end(), other.controllers.begin(), other.controllers.end());
  into.readsTimesOf.insert(into.readsTimesOf.end(), other.readsTimesOf.begin(), other.readsTimesOf.end());
  const auto seesPods = [](const Admission& hooks) { return hooks.seesPods && (hooks.mutate || hooks.validate); };
  into.admission = {chained(into.admission.mutate, other.admission.mutate),
                    chained(into.admission.validate, other.admission.validate),
                    seesPods(into.admission) || seesPods(other.admission)};
  if (!other.cacheView) return;
  into.cacheView = [first = into.cacheView, second = std::move(other.cacheView)](const std::string& kind,
                                                                                 const Object& object) {
    const Object kept = first ? first(kind, object) : object;
    return kept ? second(kind, kept) : kept;
  };
}

class ProcessTable {
 public:
  explicit ProcessTable(Scenario& scenario) : scenario_(scenario) {}

  void add(const Node& entry, const std::string& entryName, const std::string& name, Operator program) {
    std::set<std::string> claimed{entryName};
    for (const Controller& controller : program.controllers) claimed.insert(controller.name);
    for (const std::string& each : claimed) {
      if (controllers_.insert(each).second) continue;
      entry.fail(fmt::format("duplicate controller '{}': give this entry a 'name' of its own", each));
    }
    auto process = std::ranges::find(scenario_.processes, name, &Process::name);
    if (process == scenario_.processes.end()) process = scenario_.processes.insert(process, {.name = name});
    for (const Actor& actor : program.actors) {
      if (std::ranges::count(scenario_.actors, actor.name, &Actor::name) == 0) scenario_.actors.push_back(actor);
    }
    merge(process->program, std::move(program));
    if (const Node& store = agreed(entry, name, "store")) {
      process->home = findStore(scenario_.stores, store.text(), store.where()).name;
    }
    if (const Node& replicas = agreed(entry, name, "replicas")) {
      constexpr std::int64_t most = 8;
      const std::int64_t count = replicas.scalar.asInt();
      if (count < 1 || count > most) replicas.fail(fmt::format("replicas must be from 1 to {}", most));
      process->replicas = static_cast<unsigned>(count);
    }
  }

 private:
  /// A setting of the whole process.
  const Node& agreed(const Node& entry, const std::string& process, const std::string& key) {
    const Node& given = entry[key];
    if (given && settings_.emplace(std::pair(process, key), given.scalar).first->second != given.scalar) {
      given.fail(fmt::format("an earlier entry gives the process '{}' another '{}'", process, key));
    }
    return given;
  }

  Scenario& scenario_;
  std::set<std::string> controllers_;
  std::map<std::pair<std::string, std::string>, Json> settings_;
};

}  // namespace

void typeOptions(Node& file, const Registry* registry) {
  Node* entries = file.find("controllers");
  if (entries == nullptr || registry == nullptr) return;
  for (Node& entry : entries->children) {
    const OperatorType* type = findNamed(registry->types(), entry["use"].text());
    if (type == nullptr || !entry["with"]) continue;
    for (Node& given : entry.find("with")->children) {
      const OperatorType::Option* option = findNamed(type->options, given.key);
      if (option == nullptr) continue;
      if (option->byDefault.isString()) given.makeText();
      const Json typed = typedScalar(given.text());
      if (option->byDefault.type() == Json::Type::Double && typed.isNumber()) given.scalar = typed;
    }
  }
}

std::vector<std::string> readControllers(const Node& file, const LoadOptions& options, Scenario& scenario) {
  ProcessTable processes(scenario);
  std::set<std::string> names;
  for (const Node& entry : file["controllers"].children) {
    const std::string& type = exactlyOne(entry, "a controller", {"use", "go"}).text();
    const std::string name = entry["name"] ? entry["name"].text() : type;
    const std::string process = entry["process"] ? entry["process"].text() : name;
    if (name.empty() || process.empty()) entry.fail("the name of a controller or a process cannot be empty");
    const bool enabled = entry["enabled"].scalar.asBool(true);
    Operator program = makeOperator(entry, options, scenario, enabled);
    for (Controller& controller : program.controllers) {
      if (program.controllers.size() == 1) {
        controller.name = name;
      } else if (name != type) {
        controller.name = fmt::format("{}/{}", name, controller.name);
      }
      names.insert(controller.name);
    }
    names.insert(process);
    if (!enabled) names.insert(name);
    if (enabled) processes.add(entry, name, process, std::move(program));
  }
  return {names.begin(), names.end()};
}

}  // namespace settle::load
