#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/world/maps.hpp"

namespace settle::world {

/// A state that is changed in place, for making the initial one. A step costs as much as the entries that it reaches;
/// in a State it costs as much as their tables, which are interned anew.
class GrowingState final : public checker::Reader {
 public:
  GrowingState(Pool& pool, Maps& maps) : pool_(pool), maps_(maps) {}

  Value read(checker::Slot slot) override;
  Value read(checker::Slot slot, Map through) override;
  void apply(const checker::Outcome& outcome);
  /// As State::values.
  std::vector<Value> values();

 private:
  struct OpenTable {
    /// A new key mostly has the highest id so far, and goes to the end.
    Table entries;
    /// By family, the keys of the entries that hold it, or once did.
    std::map<StandIn, std::set<KeyId>> holders;
    std::optional<Value> interned;
  };

  OpenTable& tableOf(checker::Slot slot);
  static Table within(OpenTable& table, const Reach& reach);
  void replace(OpenTable& table, const Table& before, const Table& after);

  Pool& pool_;
  Maps& maps_;
  std::deque<OpenTable> tables_;
};

}  // namespace settle::world
