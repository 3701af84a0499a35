#pragma once

#include <optional>

#include "model/world/clock.hpp"
#include "model/world/histories.hpp"
#include "model/world/roster.hpp"
#include "model/world/writes.hpp"

namespace settle::world {

/// Runs reconciles, one call a step.
class Workers {
 public:
  Workers(Context& context, Histories& histories, Stores& stores, Caches& caches, Writes& writes, Clock& clock,
          const FaultBudgets& faults);

  /// The rule that takes a key from the queue: one that is due, or one whose long timer fires.
  bool dequeue(Draft& draft, const Instance& instance, bool longTimers);
  /// The rule that makes a worker's next call.
  bool proceed(Draft& draft, const Instance& instance, std::size_t worker);
  /// The request that a worker is about to send, if it is a write.
  std::optional<Doc> pendingWrite(Draft& draft, const Instance& instance, std::size_t worker);

  struct Rehearsal {
    /// The first write that would change more than a timestamp.
    std::optional<Step> write;
    bool remembers = false;
  };
  /// What one more reconcile of the key would do, with no fault and with every deadline passed.
  Rehearsal rehearse(const Draft& draft, const Instance& instance, KeyId key);

 private:
  void step(Draft& draft, const Instance& instance, Part reconcile);
  Doc requestOf(const Instance& instance, const Histories::Outgoing& outgoing);
  Doc callServer(Draft& draft, const Instance& instance, const Histories::Outgoing& outgoing, Value& local);
  Doc readCache(Draft& draft, const Instance& instance, const Histories::Outgoing& outgoing);
  Doc inAnyOrder(Draft& draft, const Instance& instance, Doc request, Doc answer);
  /// The answer without what the controller does not look at.
  Doc asSeen(const Instance& instance, Doc request, Doc answer, bool live);
  /// The time that a call asks about, unless it is a "now" of this reconcile that nothing has stored.
  [[nodiscard]] std::optional<std::string> storedStart(const Instance& instance,
                                                       const Histories::Outgoing& outgoing) const;
  Doc callLocally(Draft& draft, const Instance& instance, const Histories::Outgoing& outgoing, Value& local);
  std::optional<Doc> answerAtOnce(Draft& draft, const Instance& instance, Value& local);
  /// Gives the node at which the worker waits, or at which the reconcile has ended.
  const Histories::Node& moveTo(Draft& draft, const Instance& instance, Part reconcile, Histories::Position position);
  [[nodiscard]] bool requeuesAnyway(const Instance& instance, const Histories::Node& node) const;
  [[nodiscard]] std::optional<Urgency> urgencyAfter(const Instance& instance, const Finish& ending) const;
  void finish(Draft& draft, const Instance& instance, KeyId key, const Finish& ending);

  Context& context_;
  Histories& histories_;
  Stores& stores_;
  Caches& caches_;
  Writes& writes_;
  Clock& clock_;
  const FaultBudgets& faults_;
  Roster roster_;
  Part rehearsed_;
  Doc done_;
  Doc refused_;
  Doc timedOut_;
  Doc unavailable_;
  Cache<2, Doc> requests_;
  Interner<Ids<2>, checker::Subject, IdsHash> subjects_;
};

}  // namespace settle::world
