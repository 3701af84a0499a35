#pragma once

#include <string>
#include <vector>

#include "model/api/catalog.hpp"
#include "model/objects/onlooker.hpp"

namespace settle::api {

struct Store {
  std::string name;
  Catalog catalog;
};

/// The name of the cluster that every scenario has. It is the first store.
inline constexpr const char* mainStore = "main";

/// A pure function that keeps the part of an object that a reader needs, with metadata.name and metadata.namespace, or
/// gives null to leave the object out. A search then asks that reader again only when this part changes.
using Projection = Object (*)(const Object&);

/// A fresh, read-only look at every store.
class View {
 public:
  virtual ~View() = default;

  [[nodiscard]] virtual const std::vector<Store>& stores() const = 0;
  /// Null if there is none.
  virtual Object get(const Key& key) = 0;
  /// By namespace, then name. The projection may be null.
  virtual std::vector<Object> list(const std::string& store, const std::string& kind, Projection projection) = 0;
  /// The same, for a reader that treats objects alike whatever their generated names, and so whatever their order.
  virtual std::vector<Object> listImpartially(const std::string& store, const std::string& kind,
                                              Projection projection) {
    return list(store, kind, projection);
  }
  /// Who is to be told what an expression looks at. May be null.
  virtual Onlooker* onlooker() { return nullptr; }
  /// Whether the store is in an outage.
  virtual bool isDown(const Store& /*store*/) { return false; }
  /// The present, for a field of an object of this kind.
  virtual std::string timestamp(const std::string& kind) = 0;
};

/// Completes a key as people write it. Without a store it takes `home` if that serves the kind, else the first store
/// that does. The kind becomes its id. The namespace is dropped for a kind without any, and is "default" where a named
/// object lacks one. Throws std::invalid_argument, naming the kind or store, if there is no such thing.
Key resolve(const std::vector<Store>& stores, const std::string& home, Key key);

/// The store of that name. Throws std::invalid_argument if there is none.
const Store& storeNamed(const std::vector<Store>& stores, const std::string& name);

}  // namespace settle::api
