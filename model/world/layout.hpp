#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/api/view.hpp"
#include "model/world/pool.hpp"

namespace settle::world {

/// A part of the state. It takes a slot of the checker's only once something is written to it.
enum class Part : std::uint32_t {};
/// The objects of one kind in one store.
enum class Collection : std::uint32_t {};

/// Which parts the state has, and which of them hold which stand-ins. Both are found out as the search goes. The
/// checker's memo needs steps to read alike until it is told otherwise, so news takes effect only at publish().
class Layout {
 public:
  struct CollectionInfo {
    const api::Store* store = nullptr;
    const api::Kind* kind = nullptr;
    Part part{};
    /// The kind, after "store:" unless it is in the main store.
    std::string name;
  };

  Layout(const std::vector<api::Store>& stores, Pool& pool) : stores_(stores), pool_(pool) {}

  Part part(std::string name);
  [[nodiscard]] const std::string& nameOf(Part part) const { return parts_[indexOf(part)].name; }
  /// None while every known state has the part empty.
  [[nodiscard]] std::optional<checker::Slot> publishedSlot(Part part) const { return parts_[indexOf(part)].published; }
  checker::Slot claimSlot(Part part);
  [[nodiscard]] bool everWritten(Part part) const { return parts_[indexOf(part)].slot.has_value(); }
  [[nodiscard]] const std::vector<Part>& partsBySlot() const { return partsBySlot_; }

  /// The store and the kind must exist (api::resolve).
  Collection collection(const std::string& store, const std::string& kind);
  const CollectionInfo& operator[](Collection collection) const { return collections_[indexOf(collection)]; }
  /// Those that ever held an object, by name.
  [[nodiscard]] std::vector<Collection> usedCollections() const;

  /// The present stand-in of the family that belongs to an object.
  StandIn standInFor(StandIn::Type type, KeyId object);
  /// The object that a stand-in belongs to. None for a time, a name, or users' data of that shape.
  [[nodiscard]] std::optional<KeyId> objectOf(const StandIn& standIn) const;
  /// That object's collection.
  [[nodiscard]] std::optional<Collection> collectionOf(const StandIn& standIn) const;
  /// What details about a stand-in are filed under: its collection, or the first if it has none.
  [[nodiscard]] Collection homeOf(const StandIn& standIn) const { return collectionOf(standIn).value_or(Collection{}); }
  [[nodiscard]] bool isKnown(const StandIn& standIn) const;

  void noteHeld(Part part, Entry entry);
  /// The parts that may hold stand-ins of this family.
  const std::vector<Part>& holders(const StandIn& family) { return holders_[classOf(family)].published; }

  void publish();
  [[nodiscard]] std::uint64_t revision() const { return revision_; }

 private:
  struct PartInfo {
    std::string name;
    std::optional<checker::Slot> slot;
    std::optional<checker::Slot> published;
  };
  struct Holders {
    std::set<Part> known;
    std::vector<Part> published;
  };

  using Owner = std::pair<KeyId, Collection>;

  [[nodiscard]] const Owner* ownerOf(const StandIn& standIn) const;
  [[nodiscard]] Ids<2> classOf(const StandIn& standIn) const;

  const std::vector<api::Store>& stores_;
  Pool& pool_;
  std::deque<PartInfo> parts_;
  std::vector<Part> partsBySlot_;
  std::deque<CollectionInfo> collections_;
  std::map<std::string, std::map<std::string, Collection>> collectionIds_;
  std::unordered_map<std::uint32_t, Owner> families_;
  std::map<Ids<2>, Holders> holders_;
  Cache<3, bool> noted_;
  std::uint64_t revision_ = 0;
  std::size_t publishedSlots_ = 0;
  /// Those that have news to publish.
  std::vector<Holders*> newHolders_;
};

}  // namespace settle::world
