#include "model/api/view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "model/objects/suggest.hpp"

namespace settle::api {
namespace {

/// Knows the names that kubectl takes too, such as `sts` and `pods`.
std::string suggestKind(const std::vector<Store>& stores, const std::string& name) {
  std::vector<std::string> ids;
  for (const Store& store : stores) {
    for (const auto& kind : store.catalog.kinds()) {
      if (kind->id == name) return fmt::format("; the store '{}' has it", store.name);
      if (kind->plural == name || std::ranges::count(kind->shortNames, name) > 0) {
        return fmt::format("; did you mean '{}'?", kind->id);
      }
      ids.push_back(kind->id);
    }
  }
  return didYouMean(name, ids);
}

}  // namespace

const Store& storeNamed(const std::vector<Store>& stores, const std::string& name) {
  const auto found = std::find_if(stores.begin(), stores.end(), [&](const Store& store) { return store.name == name; });
  if (found == stores.end()) throw std::invalid_argument(fmt::format("there is no store named '{}'", name));
  return *found;
}

Key resolve(const std::vector<Store>& stores, const std::string& home, Key key) {
  const Store* store = &storeNamed(stores, key.store.empty() ? home : key.store);
  const Kind* kind = store->catalog.find(key.kind);
  for (auto other = stores.begin(); kind == nullptr && key.store.empty() && other != stores.end(); ++other) {
    store = &*other;
    kind = store->catalog.find(key.kind);
  }
  if (kind == nullptr) {
    throw std::invalid_argument(
        (key.store.empty()
             ? fmt::format("unknown kind '{}': it is not modelled, and no CRD or store of the scenario defines it",
                           key.kind)
             : fmt::format("the store '{}' has no kind '{}'", key.store, key.kind)) +
        suggestKind(stores, key.kind));
  }
  key.store = store->name;
  key.kind = kind->id;
  if (!kind->namespaced) key.ns.clear();
  if (kind->namespaced && key.ns.empty() && !key.name.empty()) key.ns = "default";
  return key;
}

}  // namespace settle::api
