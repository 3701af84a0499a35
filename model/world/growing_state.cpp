#include "model/world/growing_state.hpp"

#include <algorithm>
#include <iterator>

namespace settle::world {

GrowingState::OpenTable& GrowingState::tableOf(checker::Slot slot) {
  if (indexOf(slot) >= tables_.size()) tables_.resize(indexOf(slot) + 1);
  return tables_[indexOf(slot)];
}

Value GrowingState::read(checker::Slot slot) {
  OpenTable& table = tableOf(slot);
  if (!table.interned) table.interned = pool_.table(table.entries);
  return *table.interned;
}

Value GrowingState::read(checker::Slot slot, Map through) {
  const Reach reach = maps_.reachOf(through);
  if (reach.others != Reach::Others::Dropped) return maps_.apply(through, read(slot));
  Table reached = within(tableOf(slot), reach);
  maps_.run(through, reached);
  return pool_.table(reached);
}

void GrowingState::apply(const checker::Outcome& outcome) {
  for (const auto& [slot, change] : outcome.writes) {
    OpenTable& table = tableOf(slot);
    const Map* map = std::get_if<Map>(&change);
    if (map == nullptr) {
      replace(table, pool_[read(slot)], pool_[std::get<Value>(change)]);
      continue;
    }
    const Reach reach = maps_.reachOf(*map);
    const Table before = reach.others == Reach::Others::Kept ? within(table, reach) : pool_[read(slot)];
    Table after = before;
    maps_.run(*map, after);
    replace(table, before, after);
  }
}

std::vector<Value> GrowingState::values() {
  std::vector<Value> all;
  while (all.size() < tables_.size()) all.push_back(read(checker::Slot{indexOf(all.size())}));
  while (!all.empty() && all.back() == Value{}) all.pop_back();
  return all;
}

Table GrowingState::within(OpenTable& table, const Reach& reach) {
  Table reached;
  const auto add = [&](KeyId key) {
    if (const Entry* found = find(table.entries, key)) put(reached, *found);
  };
  for (const KeyId key : reach.keys) add(key);
  for (const StandIn& family : reach.families) {
    for (const KeyId key : table.holders[family]) add(key);
  }
  return reached;
}

void GrowingState::replace(OpenTable& table, const Table& before, const Table& after) {
  if (before == after) return;
  table.interned.reset();
  Table gone;
  Table changed;
  std::ranges::set_difference(before, after, std::back_inserter(gone), {}, &Entry::key, &Entry::key);
  std::ranges::set_difference(after, before, std::back_inserter(changed));
  if (!gone.empty()) std::erase_if(table.entries, [&](Entry entry) { return find(gone, entry.key) != nullptr; });
  for (const Entry entry : changed) {
    put(table.entries, entry);
    for (const auto held : {pool_.standIns(entry.key), pool_.standIns(entry.doc)}) {
      for (const StandIn& one : held) table.holders[one.at(0)].insert(entry.key);
    }
  }
}

}  // namespace settle::world
