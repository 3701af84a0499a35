// `properties`, `past` and `builtins`.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "app/load/references.hpp"
#include "app/load/sections.hpp"

namespace settle::load {
namespace {

Key kindAt(const Node& node, const Scope& scope) {
  return findKind(scope.stores, api::mainStore, node.text(), node.where());
}

std::vector<std::string> variablesOf(const Node& file, bool hasSelf, bool isTransition) {
  std::vector<std::string> variables;
  if (hasSelf) variables.emplace_back("self");
  if (isTransition) variables.insert(variables.end(), {"oldSelf", "request"});
  if (!file["past"].children.empty()) variables.emplace_back("past");
  return variables;
}

Property readProperty(const Node& entry, const Node& file, const Scope& scope) {
  using Form = Property::Form;
  const std::map<std::string, Form> forms{{"always", Form::Always},
                                          {"transition", Form::Transition},
                                          {"eventuallyAlways", Form::EventuallyAlways},
                                          {"reachable", Form::Reachable}};
  const Node& expression = exactlyOne(entry, "a property", {"always", "transition", "eventuallyAlways", "reachable"});
  const Form form = forms.at(expression.key);
  const bool isTransition = form == Form::Transition;
  const Node& verbs = entry["verbs"];
  if (isTransition && !entry["forEach"])
    expression.fail("a transition needs 'forEach', the kind whose writes it judges");
  if (verbs && !isTransition) verbs.fail("'verbs' goes only with 'transition'");
  if (verbs && verbs.children.empty()) verbs.fail("'verbs' is empty, so the property would judge no write");

  std::optional<Key> forEach;
  if (entry["forEach"]) forEach = kindAt(entry["forEach"], scope);
  Property property{entry["name"].text(), form, forEach,
                    compileQuery(expression, variablesOf(file, forEach.has_value(), isTransition), scope),
                    verbs.texts()};
  if (isTransition && !verbs) property.verbs = {"update"};
  return property;
}

void readBuiltin(const Node& setting, const Scope& scope, BuiltinProperty& builtin) {
  builtin.enabled = setting["enabled"].scalar.asBool(builtin.enabled);
  builtin.reason = setting["reason"].text();
  for (const Node& item : setting["except"].children) {
    const bool isKind = item.text().find('/') == std::string::npos;
    builtin.except.push_back(isKind ? kindAt(item, scope)
                                    : findObject(scope.stores, api::mainStore, item.text(), item.where()));
  }
  const bool weakened = !setting["enabled"].scalar.asBool(true) || !builtin.except.empty();
  if (weakened && builtin.reason.empty()) {
    setting.fail(fmt::format("builtins.{} needs a 'reason', which every verdict will show", builtin.name));
  }
}

}  // namespace

void readProperties(const Node& file, const Scope& scope, Scenario& scenario) {
  std::set<std::string> names;
  for (BuiltinProperty& builtin : scenario.builtins) {
    readBuiltin(file["builtins"][builtin.name], scope, builtin);
    names.insert(builtin.name);
  }
  for (const Node& entry : file["properties"].children) {
    const Node& name = entry["name"];
    if (name.text().empty() || name.text().find_first_of("/\\\n") != std::string::npos) {
      name.fail("a property's name is also that of its trace's file, so it cannot be empty or hold a slash");
    }
    if (!names.insert(name.text()).second) name.fail(fmt::format("duplicate property '{}'", name.text()));
    scenario.properties.push_back(readProperty(entry, file, scope));
  }
  for (const Node& memo : file["past"].children) {
    scenario.past.push_back({memo.key, memo["initial"].json(), kindAt(memo["on"], scope),
                             compileQuery(memo["next"], variablesOf(file, true, true), scope)});
  }
}

}  // namespace settle::load
