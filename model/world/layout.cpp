#include "model/world/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace settle::world {
namespace {

bool belongsToObject(const StandIn& standIn) {
  return standIn.type != StandIn::Type::Time && standIn.type != StandIn::Type::NameSuffix;
}

}  // namespace

Part Layout::part(std::string name) {
  parts_.push_back({std::move(name)});
  return Part{indexOf(parts_.size() - 1)};
}

checker::Slot Layout::claimSlot(Part part) {
  std::optional<checker::Slot>& slot = parts_[indexOf(part)].slot;
  if (!slot) {
    slot = checker::Slot{indexOf(partsBySlot_.size())};
    partsBySlot_.push_back(part);
    ++revision_;
  }
  return *slot;
}

Collection Layout::collection(const std::string& store, const std::string& kind) {
  auto& kinds = collectionIds_[store];
  if (const auto known = kinds.find(kind); known != kinds.end()) return known->second;
  const api::Store& home = api::storeNamed(stores_, store);
  const std::string name = store == api::mainStore ? kind : store + ":" + kind;
  collections_.push_back({&home, home.catalog.find(kind), part(name + " objects"), name});
  return kinds[kind] = Collection{indexOf(collections_.size() - 1)};
}

std::vector<Collection> Layout::usedCollections() const {
  std::vector<Collection> used;
  for (const auto& [store, kinds] : collectionIds_) {
    for (const auto& [kind, collection] : kinds) {
      if (everWritten((*this)[collection].part)) used.push_back(collection);
    }
  }
  return used;
}

StandIn Layout::standInFor(StandIn::Type type, KeyId object) {
  const Key& key = pool_[object];
  std::uint32_t family = StandIn::familyOf(type, key.store + "/" + key.kind + "/" + key.ns + "/" + key.name);
  // Among many thousands of objects, two names hash alike.
  while (families_.try_emplace(family, object, collection(key.store, key.kind)).first->second.first != object) {
    family = StandIn::familyOf(type, std::to_string(family) + key.name);
  }
  return {type, family};
}

const Layout::Owner* Layout::ownerOf(const StandIn& standIn) const {
  const auto found = belongsToObject(standIn) ? families_.find(standIn.family) : families_.end();
  return found == families_.end() ? nullptr : &found->second;
}

std::optional<KeyId> Layout::objectOf(const StandIn& standIn) const {
  const Owner* owner = ownerOf(standIn);
  return owner != nullptr ? std::optional(owner->first) : std::nullopt;
}

std::optional<Collection> Layout::collectionOf(const StandIn& standIn) const {
  const Owner* owner = ownerOf(standIn);
  return owner != nullptr ? std::optional(owner->second) : std::nullopt;
}

bool Layout::isKnown(const StandIn& standIn) const { return !belongsToObject(standIn) || collectionOf(standIn); }

Ids<2> Layout::classOf(const StandIn& standIn) const { return ids(standIn.type, homeOf(standIn)); }

void Layout::noteHeld(Part part, Entry entry) {
  noted_.get(ids(part, entry.key, entry.doc), [&] {
    const auto note = [&](const StandIn& standIn) {
      if (!isKnown(standIn)) return;
      Holders& holders = holders_[classOf(standIn)];
      if (!holders.known.insert(part).second) return;
      newHolders_.push_back(&holders);
      ++revision_;
    };
    for (const StandIn& standIn : pool_.standIns(entry.doc)) note(standIn);
    for (const StandIn& standIn : pool_.standIns(entry.key)) {
      if (standIn.fixed()) note(standIn);
    }
    return true;
  });
}

void Layout::publish() {
  for (; publishedSlots_ < partsBySlot_.size(); ++publishedSlots_) {
    PartInfo& part = parts_[indexOf(partsBySlot_[publishedSlots_])];
    part.published = part.slot;
  }
  for (Holders* holders : std::exchange(newHolders_, {}))
    holders->published.assign(holders->known.begin(), holders->known.end());
}

}  // namespace settle::world
