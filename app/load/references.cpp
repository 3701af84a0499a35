#include "app/load/references.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace settle::load {
namespace {

Key resolveAt(const std::vector<api::Store>& stores, const std::string& home, const Key& key, const Location& where) {
  if (!key.store.empty()) findStore(stores, key.store, where);
  try {
    return api::resolve(stores, home, key);
  } catch (const std::invalid_argument& error) {
    throw InputError(where, error.what());
  }
}

/// What to do about a manifest of a kind that nothing serves. The group of a CRD has a dot.
std::string waysToKeep(const std::string& kind, const std::string& group) {
  if (group.find('.') == std::string::npos) return "Leave it out";
  return fmt::format("Add its CRD to `objects`, or have it stored as it is with `kinds: [{}.{}]`", kind, group);
}

}  // namespace

const api::Store& findStore(const std::vector<api::Store>& stores, const std::string& name, const Location& where) {
  std::vector<std::string> names;
  for (const api::Store& store : stores) {
    if (store.name == name) return store;
    names.push_back(store.name);
  }
  throw InputError(where, unknown("store", name, names));
}

Key findKind(const std::vector<api::Store>& stores, const std::string& home, const std::string& text,
             const Location& where) {
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) return resolveAt(stores, home, {.kind = text}, where);
  return resolveAt(stores, home, {.store = text.substr(0, colon), .kind = text.substr(colon + 1)}, where);
}

Key findObject(const std::vector<api::Store>& stores, const std::string& home, const std::string& text,
               const Location& where) {
  const auto malformed = [&] {
    return InputError(where, fmt::format("'{}' names no object: write Kind/name or Kind/namespace/name", text));
  };
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos || text.size() == slash + 1) throw malformed();
  Key key = findKind(stores, home, text.substr(0, slash), where);
  key.name = text.substr(slash + 1);
  const std::size_t second = key.name.find('/');
  if (second != std::string::npos && api::storeNamed(stores, key.store).catalog.isCluster()) {
    if (!kindOf(stores, key).namespaced) throw InputError(where, fmt::format("a {} has no namespace", key.kind));
    key.ns = key.name.substr(0, second);
    key.name.erase(0, second + 1);
    if (key.ns.empty() || key.name.empty() || key.name.find('/') != std::string::npos) throw malformed();
  }
  return api::resolve(stores, home, key);
}

Key findManifest(const std::vector<api::Store>& stores, const std::string& home, const Object& manifest,
                 const Location& where) {
  if (manifest.kind().empty()) throw InputError(where, "a manifest needs a 'kind'");
  Key key{.kind = manifest.kind(), .ns = manifest.ns(), .name = manifest.name()};
  const std::string& apiVersion = manifest["apiVersion"].asString();
  const std::size_t slash = apiVersion.find('/');
  const std::string group = slash == std::string::npos ? "" : apiVersion.substr(0, slash);
  const api::Catalog& catalog = findStore(stores, home, where).catalog;
  const api::Catalog& cluster = catalog.isCluster() ? catalog : stores.front().catalog;
  const bool isOutside = !catalog.isCluster() && catalog.find(key.kind) != nullptr;
  // Two groups may have a kind of the same name.
  if (const api::Kind* kind = isOutside ? nullptr : cluster.find(key.kind + "." + group)) key.kind = kind->id;
  try {
    key = resolveAt(stores, home, key, where);
  } catch (const InputError& error) {
    const std::string& cause = error.cause();
    if (apiVersion.empty() || cause.ends_with('?')) throw;
    throw InputError(where, cause + ". " + waysToKeep(key.kind, group));
  }

  const api::Kind& kind = kindOf(stores, key);
  if (kind.namespaced && key.ns.empty()) key.ns = "default";
  const bool served = kind.group == group && std::ranges::count(kind.versions, apiVersion.substr(slash + 1)) > 0;
  if (!served && !apiVersion.empty() && api::storeNamed(stores, key.store).catalog.isCluster()) {
    throw InputError(where, fmt::format("there is no {} in '{}'; did you mean apiVersion '{}'?", kind.name, apiVersion,
                                        kind.apiVersion()));
  }
  return key;
}

Key findOwner(const std::vector<api::Store>& stores, const Key& owned, const Json& reference, const Location& where) {
  Object owner(reference["kind"].asString(), owned.ns, reference["name"].asString());
  if (owner.kind().empty() || owner.name().empty())
    throw InputError(where, "an owner reference needs 'kind' and 'name'");
  // An owner reference may name a version that is no longer served, so only its group counts.
  const std::string& apiVersion = reference["apiVersion"].asString();
  const std::string qualified = owner.kind() + "." + apiVersion.substr(0, apiVersion.find('/'));
  if (findStore(stores, owned.store, where).catalog.find(qualified) != nullptr) owner.set("kind", qualified);
  return findManifest(stores, owned.store, owner, where);
}

const api::Kind& kindOf(const std::vector<api::Store>& stores, const Key& key) {
  return *api::storeNamed(stores, key.store).catalog.find(key.kind);
}

std::string referenceTo(const Key& key) { return (key.store == api::mainStore ? "" : key.store + ":") + key.text(); }

}  // namespace settle::load
