#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/api/server.hpp"
#include "model/world/draft.hpp"

namespace settle::world {

/// What a write did to one object.
struct Change {
  Collection collection{};
  KeyId key{};
  /// Null before a create.
  Doc before{};
  /// If the object is removed, as its last event shows it.
  Doc after{};
  bool removed = false;
  bool onlyTimes = false;

  [[nodiscard]] Doc stored() const { return removed ? Doc{} : after; }
};

/// The API server and the stores under it, on a draft.
class Stores {
 public:
  struct Prepared {
    api::Request request;
    Collection collection{};
    KeyId key{};
    bool veiled = false;
  };
  struct Handled {
    Doc answer{};
    bool ok = false;
    std::vector<Change> changes;
    /// Of names.
    Growth growth;
  };
  /// Users' requests are numbered: 0 for the initial objects, then by the edits made so far.
  using UserTurn = std::optional<std::uint32_t>;

  explicit Stores(Context& context);

  /// Completes the request's key and interns it. Throws std::invalid_argument for an unknown kind or store.
  Doc intern(api::Request request, const std::string& home, const std::string& fieldManager);
  const Prepared& operator[](Doc request);

  /// Changes nothing yet: see Writes.
  const Handled& handle(Draft& draft, Doc request, UserTurn turn = std::nullopt);
  /// The time that the server or an actor writes into an object of this kind.
  [[nodiscard]] std::string timestamp(const std::string& kind) const;

  /// The part that is not 0 while the store is down.
  [[nodiscard]] Part outage(const api::Store& store) const;

  /// Some of the versions that objects of the collection have had.
  const std::vector<Entry>& versionsSeen(Collection collection) { return versionsSeen_[collection]; }

  void forget() { handled_ = {}; }

 private:
  class DraftStorage;

  api::Response handleVeiled(DraftStorage& storage, const Prepared& prepared);

  Context& context_;
  std::set<std::string> orderedTimes_;
  /// For each initial object, how many come after it.
  std::map<Key, std::size_t> laterObjects_;
  std::vector<Part> outages_;
  Cache<1, Prepared> prepared_;
  /// Of each version of a Service.
  mutable Cache<1, std::vector<Doc>> allocations_;
  LookMemo<Handled> handled_;
  std::map<Collection, std::vector<Entry>> versionsSeen_;
};

/// The stores as a draft sees them.
class DraftView final : public api::View {
 public:
  DraftView(Draft& draft, const Stores& stores) : draft_(draft), stores_(stores) {}

  [[nodiscard]] const std::vector<api::Store>& stores() const override { return draft_.context.scenario.stores; }
  Object get(const Key& key) override;
  std::vector<Object> list(const std::string& store, const std::string& kind, api::Projection projection) override;
  std::vector<Object> listImpartially(const std::string& store, const std::string& kind,
                                      api::Projection projection) override;
  Onlooker* onlooker() override { return draft_.context.lookalikes.onlooker(); }
  bool isDown(const api::Store& store) override { return draft_.number(stores_.outage(store)) != 0; }
  std::string timestamp(const std::string& kind) override { return stores_.timestamp(kind); }

 private:
  Draft& draft_;
  const Stores& stores_;
};

}  // namespace settle::world
