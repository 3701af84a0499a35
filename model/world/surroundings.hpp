#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/world/workers.hpp"

namespace settle::world {

/// What goes on around the controllers: actors, users and outages. Each function that takes a draft is a rule.
class Surroundings {
 public:
  Surroundings(Context& context, const std::deque<Replica>& replicas, Stores& stores, Writes& writes, Workers& workers,
               const FaultBudgets& faults);

  /// With a kind, only its share of the work (Actor::planFor).
  bool act(Draft& draft, std::size_t actor, std::optional<Collection> share = std::nullopt);
  bool edit(Draft& draft);
  /// Ends the bring-up, once no queued reconcile has anything left to do.
  bool settle(Draft& draft);
  /// Takes a store down, or brings it back.
  bool toggleOutage(Draft& draft, const api::Store& store);

  /// After a whole search: throws InputError for an edit that is a mistake, since it could never be made.
  void requireEditsApplied() const;

 private:
  struct Offer {
    Doc request{};
    KeyId what{};
    /// How many earlier offers have the same words and key.
    std::uint32_t twins = 0;
  };
  struct EditRecord {
    bool tried = false;
    bool accepted = false;
    /// Of the refusals, by message, so that the one shown is the same in every run.
    std::set<std::pair<std::string, std::string>> refusals;
    std::set<KeyId> targets;
    bool creates = false;
  };

  std::vector<Offer> offersOf(Draft& draft, const Actor& actor, std::optional<Collection> share);
  [[nodiscard]] bool budgetExcuses(const EditRecord& record) const;

  Context& context_;
  const std::deque<Replica>& replicas_;
  Stores& stores_;
  Writes& writes_;
  Workers& workers_;
  const FaultBudgets& faults_;

  LookMemo<std::vector<Offer>> offers_;
  LookMemo<Doc> requests_;
  std::vector<EditRecord> records_;
};

}  // namespace settle::world
