#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "model/api/view.hpp"
#include "model/world/pool.hpp"

namespace settle::world {

using checker::Map;

/// New ordinals for some stand-ins, sorted. The others keep theirs.
using Renaming = std::vector<std::pair<StandIn, std::uint32_t>>;

StandIn renamed(const Renaming& renaming, const StandIn& standIn);

/// A function from table to table.
struct Op {
  enum class Code : std::uint8_t {
    Same,
    Put,
    Keep,
    Lower,
    Erase,
    Forget,
    Rename,
    Pick,
    Shape,
    Project,
    Ordinals,
    Custom
  };
  Code code = Code::Same;
  std::uint32_t first = 0;
  std::uint32_t second = 0;
  bool operator==(const Op&) const = default;

  static Op put(KeyId key, Doc doc) { return {Code::Put, indexOf(key), indexOf(doc)}; }
  /// Puts only if the key is not there.
  static Op keep(KeyId key, Doc doc) { return {Code::Keep, indexOf(key), indexOf(doc)}; }
  /// Puts a number unless a lower one is there.
  static Op lower(KeyId key, Doc number) { return {Code::Lower, indexOf(key), indexOf(number)}; }
  static Op erase(KeyId key) { return {Code::Erase, indexOf(key)}; }
  /// Erases the key only if it holds null.
  static Op forget(KeyId key) { return {Code::Forget, indexOf(key)}; }
  /// Leaves only this key.
  static Op pick(KeyId key) { return {Code::Pick, indexOf(key)}; }
  /// The number of entries, up to 2 (Pool::number).
  static Op shape() { return {Code::Shape}; }
  /// The ordinals that the table holds of one family, as keys.
  static Op ordinals(const StandIn& family) { return {Code::Ordinals, indexOf(family.type), family.family}; }
};

/// The entries of a table that a map looks at: those with these keys, and those that hold a stand-in of these families.
struct Reach {
  enum class Others : std::uint8_t { Kept, Dropped, Needed };

  std::vector<KeyId> keys;
  /// With the ordinal 0.
  std::vector<StandIn> families;
  Others others = Others::Kept;
};

/// Sequences of ops, as the checker's maps. Map{0} changes nothing.
class Maps {
 public:
  explicit Maps(Pool& pool) : pool_(pool) {}

  Op rename(const Renaming& renaming);
  Op project(api::Projection projection);
  /// Each call makes a new op. Its results are remembered.
  Op custom(std::function<void(Table&)> change);
  Map then(Map map, Op op);

  Value apply(Map map, Value value);
  /// The same, for a table that is not worth interning.
  void run(Map map, Table& table);
  [[nodiscard]] Reach reachOf(Map map) const;
  Doc rename(const Renaming& renaming, Doc doc) { return renameDoc(rename(renaming).first, doc); }

 private:
  struct RenamingHash {
    std::size_t operator()(const Renaming& renaming) const;
  };

  void run(Op op, Table& table);
  Doc renameDoc(std::uint32_t renaming, Doc doc);
  Table ordinalsIn(const Table& table, const StandIn& family);

  Pool& pool_;
  /// Each map is an earlier one and an op.
  std::vector<std::pair<Map, Op>> maps_{{}};
  IdMap<4> numbers_;
  Interner<Renaming, std::uint32_t, RenamingHash> renamings_;
  std::vector<api::Projection> projections_;
  std::vector<std::function<void(Table&)>> customs_;
  IdMap<2> applied_;
  Cache<2, Doc> renamed_;
  Cache<2, Doc> projected_;
};

}  // namespace settle::world
