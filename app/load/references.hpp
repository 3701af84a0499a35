#pragma once

#include <string>
#include <vector>

#include "app/load/node.hpp"
#include "model/api/view.hpp"

/// How scenarios name stores, kinds and objects. Each function throws InputError at `where`, with a near name if there
/// is one. A kind without a store is sought in `home` first.
namespace settle::load {

const api::Store& findStore(const std::vector<api::Store>& stores, const std::string& name, const Location& where);

/// From "[store:]Kind".
Key findKind(const std::vector<api::Store>& stores, const std::string& home, const std::string& text,
             const Location& where);

/// From "[store:]Kind/name" or "[store:]Kind/namespace/name". An outside object's name may hold slashes.
Key findObject(const std::vector<api::Store>& stores, const std::string& home, const std::string& text,
               const Location& where);

/// From a manifest's apiVersion, kind and metadata.
Key findManifest(const std::vector<api::Store>& stores, const std::string& home, const Object& manifest,
                 const Location& where);

/// From one of the owner references of the object `owned`.
Key findOwner(const std::vector<api::Store>& stores, const Key& owned, const Json& reference, const Location& where);

/// Of a complete key.
const api::Kind& kindOf(const std::vector<api::Store>& stores, const Key& key);

/// The opposite of findObject.
std::string referenceTo(const Key& key);

}  // namespace settle::load
