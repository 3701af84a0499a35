#include "model/world/context.hpp"

#include <algorithm>

namespace settle::world {

const BuiltinProperty* Context::builtin(std::string_view name) const {
  const auto found = std::find_if(scenario.builtins.begin(), scenario.builtins.end(),
                                  [&](const BuiltinProperty& one) { return one.name == name && one.enabled; });
  return found == scenario.builtins.end() ? nullptr : &*found;
}

bool Context::judges(std::string_view builtinName, const Key& key) const {
  const BuiltinProperty* property = builtin(builtinName);
  return property != nullptr && std::none_of(property->except.begin(), property->except.end(), [&](const Key& spared) {
           return spared.store == key.store && spared.kind == key.kind &&
                  (spared.name.empty() || (spared.name == key.name && spared.ns == key.ns));
         });
}

std::string textOf(const Key& key) {
  return (key.store == api::mainStore ? "" : key.store + ":") + (key.name.empty() ? key.kind : key.text());
}

}  // namespace settle::world
