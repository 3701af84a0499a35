#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "checker/system.hpp"
#include "model/api/request.hpp"
#include "model/objects/object.hpp"
#include "model/objects/standin.hpp"
#include "model/world/interner.hpp"

namespace settle::world {

using checker::Value;

/// An interned JSON value. Doc{0} is null.
enum class Doc : std::uint32_t {};
enum class KeyId : std::uint32_t {};

struct Entry {
  KeyId key{};
  Doc doc{};
  auto operator<=>(const Entry&) const = default;
};

/// Every part of a state (a kind's objects, a cache, a queue, a reconcile) is a table, so that one piece of code reads,
/// changes and renumbers them all. Sorted by key id, which means nothing: use Pool::byName for an order that shows.
using Table = std::vector<Entry>;

const Entry* find(const Table& table, KeyId key);
void put(Table& table, Entry entry);

/// Gives small numbers to the values that states are made of. Value{0} is the empty table.
class Pool {
 public:
  Pool();

  Doc doc(const Json& json);
  KeyId key(const Key& key);
  /// A key that names a field of a table, not an object.
  KeyId field(std::string_view name) { return key({.name = std::string(name)}); }
  Value table(const Table& table) { return tables_.intern(table); }
  /// A table that holds one number, for counters and flags. 0 is the empty table.
  Value number(std::int64_t number);

  const Json& operator[](Doc doc) const { return docs_[doc]; }
  const Key& operator[](KeyId key) const { return keys_[key]; }
  const Table& operator[](Value value) const { return tables_[value]; }
  [[nodiscard]] std::int64_t numberIn(Value value) const;
  [[nodiscard]] Table byName(Table table) const;

  /// An estimate of the memory that these values and the caches about them take.
  [[nodiscard]] std::uint64_t bytes() const { return (docs_.size() * 2000) + (tables_.size() * 600); }

  /// From now on, a doc that has this string counts as holding the fixed stand-in.
  void alias(const std::string& value, const StandIn& standIn) { aliases_.try_emplace(value, standIn); }
  std::span<const StandIn> standIns(Doc doc);
  [[nodiscard]] std::span<const StandIn> standIns(KeyId key) const { return keyStandIns_[indexOf(key)]; }

 private:
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };
  /// The keys of a table mostly differ in their names alone.
  struct Name {
    /// The rest of the key.
    std::uint32_t scope = 0;
    std::string_view text;
  };

  void addAliased(const Json& value, std::vector<StandIn>& sorted) const;

  std::unordered_map<std::string, StandIn> aliases_;
  Interner<Json, Doc, JsonHash> docs_;
  Interner<Key, KeyId, KeyHash> keys_;
  Interner<Key, std::uint32_t, KeyHash> scopes_;
  /// By key.
  std::vector<Name> names_;
  Interner<Table, Value, BytesHash> tables_;
  std::deque<std::optional<std::vector<StandIn>>> docStandIns_;
  std::deque<std::vector<StandIn>> keyStandIns_;
};

/// A response is interned as [code, body].
Doc answerOf(Pool& pool, const api::Response& response);
api::Response responseOf(const Pool& pool, Doc answer);

}  // namespace settle::world
