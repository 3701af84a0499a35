#include "model/world/maps.hpp"

#include <algorithm>

namespace settle::world {

StandIn renamed(const Renaming& renaming, const StandIn& standIn) {
  const auto found = std::lower_bound(renaming.begin(), renaming.end(), std::pair{standIn, std::uint32_t{0}});
  return found != renaming.end() && found->first == standIn ? standIn.at(found->second) : standIn;
}

std::size_t Maps::RenamingHash::operator()(const Renaming& renaming) const {
  std::size_t hash = 0;
  for (const auto& [from, to] : renaming) hash = IdsHash{}(ids(hash, from.type, from.family, from.ordinal, to));
  return hash;
}

Op Maps::rename(const Renaming& renaming) { return {Op::Code::Rename, renamings_.intern(renaming)}; }

Op Maps::project(api::Projection projection) {
  if (projection == nullptr) return {};
  const auto index = std::find(projections_.begin(), projections_.end(), projection) - projections_.begin();
  if (indexOf(index) == projections_.size()) projections_.push_back(projection);
  return {Op::Code::Project, indexOf(index)};
}

Op Maps::custom(std::function<void(Table&)> change) {
  customs_.push_back(std::move(change));
  return {Op::Code::Custom, indexOf(customs_.size() - 1)};
}

Map Maps::then(Map map, Op op) {
  if (op.code == Op::Code::Same) return map;
  return Map{numbers_.get(ids(map, op.code, op.first, op.second), [&] {
    maps_.emplace_back(map, op);
    return indexOf(maps_.size() - 1);
  })};
}

Value Maps::apply(Map map, Value value) {
  if (map == Map{}) return value;
  return Value{applied_.get(ids(map, value), [&] {
    Table table = pool_[value];
    run(map, table);
    return indexOf(pool_.table(table));
  })};
}

void Maps::run(Map map, Table& table) {
  if (map == Map{}) return;
  const auto [earlier, op] = maps_[indexOf(map)];
  run(earlier, table);
  run(op, table);
}

Reach Maps::reachOf(Map map) const {
  if (map == Map{}) return {};
  const auto [earlier, op] = maps_[indexOf(map)];
  Reach reach = reachOf(earlier);
  if (reach.others != Reach::Others::Kept) return reach;
  if (op.code == Op::Code::Shape || op.code == Op::Code::Project || op.code == Op::Code::Custom) {
    reach.others = Reach::Others::Needed;
  } else if (op.code == Op::Code::Rename) {
    for (const auto& [from, to] : renamings_[op.first]) reach.families.push_back(from.at(0));
  } else if (op.code == Op::Code::Ordinals) {
    reach.families.push_back(StandIn{static_cast<StandIn::Type>(op.first), op.second}.at(0));
  } else {
    reach.keys.push_back(KeyId{op.first});
  }
  if (op.code == Op::Code::Pick || op.code == Op::Code::Ordinals) reach.others = Reach::Others::Dropped;
  return reach;
}

void Maps::run(Op op, Table& table) {
  const Entry given{KeyId{op.first}, Doc{op.second}};
  const Entry* present = find(table, given.key);
  switch (op.code) {
    case Op::Code::Same:
      break;
    case Op::Code::Put:
      put(table, given);
      break;
    case Op::Code::Keep:
      if (present == nullptr) put(table, given);
      break;
    case Op::Code::Lower:
      if (present == nullptr || pool_[given.doc].asInt() < pool_[present->doc].asInt()) put(table, given);
      break;
    case Op::Code::Erase:
      std::erase_if(table, [&](Entry entry) { return entry.key == given.key; });
      break;
    case Op::Code::Forget:
      std::erase(table, given);
      break;
    case Op::Code::Rename:
      for (Entry& entry : table) entry.doc = renameDoc(op.first, entry.doc);
      break;
    case Op::Code::Pick:
      std::erase_if(table, [&](Entry entry) { return entry.key != given.key; });
      break;
    case Op::Code::Shape:
      table = pool_[pool_.number(std::min<std::int64_t>(std::ssize(table), 2))];
      break;
    case Op::Code::Project:
      for (Entry& entry : table) {
        entry.doc = projected_.get(ids(op.first, entry.doc),
                                   [&] { return pool_.doc(projections_[op.first](pool_[entry.doc])); });
      }
      std::erase_if(table, [](Entry entry) { return entry.doc == Doc{}; });
      break;
    case Op::Code::Ordinals:
      table = ordinalsIn(table, {static_cast<StandIn::Type>(op.first), op.second});
      break;
    case Op::Code::Custom:
      customs_[op.first](table);
      break;
  }
}

Doc Maps::renameDoc(std::uint32_t renaming, Doc doc) {
  const Renaming& pairs = renamings_[renaming];
  const auto all = pool_.standIns(doc);
  if (std::all_of(all.begin(), all.end(), [&](const StandIn& one) { return renamed(pairs, one) == one; })) return doc;
  return renamed_.get(ids(renaming, doc), [&] {
    return pool_.doc(rewriteStandIns(pool_[doc], [&](const StandIn& one) { return renamed(pairs, one).text(); }));
  });
}

Table Maps::ordinalsIn(const Table& table, const StandIn& family) {
  Table ordinals;
  const auto note = [&](std::span<const StandIn> all) {
    for (const StandIn& one : all) {
      if (one.sameFamily(family)) put(ordinals, {KeyId{one.ordinal}});
    }
  };
  for (const Entry entry : table) {
    note(pool_.standIns(entry.doc));
    if (family.fixed()) note(pool_.standIns(entry.key));
  }
  return ordinals;
}

}  // namespace settle::world
