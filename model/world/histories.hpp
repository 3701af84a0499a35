#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "model/world/cast.hpp"

namespace settle::world {

/// The local states of reconciles. Each is a history of answers, which never changes, so that a controller runs once
/// for each; and a table that binds the stand-ins in that history to the state's, which renumbering does change.
class Histories {
 public:
  /// A history, and what the controller does after it.
  struct Node {
    const Node* parent = nullptr;
    std::uint32_t id = 0;
    std::uint32_t depth = 0;
    KeyId key{};
    Exchange last;
    Next next;
    /// Those in the history: sorted.
    std::vector<StandIn> standIns;
    /// The places in the history of the cached lists that have several items, and of the first word of an injected
    /// error.
    std::vector<std::size_t> lists;
    std::optional<std::size_t> firstError;
  };
  struct Position {
    /// Empty once the reconcile has finished.
    Value local{};
    const Node* node = nullptr;
    /// What was logged on the way here.
    const std::vector<std::string>* log = nullptr;
  };
  /// The next call, in the state's stand-ins.
  struct Outgoing {
    const Node* node = nullptr;
    Doc detail{};
    /// The local state once the call has stored the times that it brings.
    Value local{};
    bool byTimer = false;

    [[nodiscard]] const Call& call() const { return std::get<Call>(node->next.what); }
  };

  static constexpr std::uint32_t mostCalls = 500;

  explicit Histories(Context& context);

  /// All three throw BrokenController.
  Position begin(const Instance& instance, KeyId key, bool byTimer);
  const Outgoing& outgoing(const Instance& instance, Value local);
  const Position& advance(const Instance& instance, Value local, Doc answer);

  /// The key that a worker is reconciling, or none if it is idle.
  std::optional<KeyId> keyOf(Draft& draft, Part reconcile);
  [[nodiscard]] std::vector<Location> callsReached() const;
  void forget();
  /// Also what the controllers did.
  void forgetAll();

 private:
  struct Arrival {
    const Node* node = nullptr;
    std::vector<std::string> log;
  };

  /// `foldOf` is the node whose last calls the answer stands for, if it is a fold.
  const Node& grow(const Instance& instance, const Node* parent, KeyId key, Doc answer, const Node* foldOf);
  void noteLiberties(const Instance& instance, Node& node) const;
  Next run(const Instance& instance, const Node& node);
  const Arrival& arrive(const Instance& instance, const Node* parent, KeyId key, Doc answer);
  Position positionAt(const Arrival& arrival, Table local);
  [[nodiscard]] const Node& nodeOf(const Table& local) const;
  KeyId bindingKey(const StandIn& own);
  Doc textDoc(const StandIn& standIn);
  Doc bind(const Instance& instance, Table& local, Doc answer);
  std::uint32_t ownOrdinal(const Instance& instance, const Table& local, const Table& earlier, const StandIn& standIn);
  [[nodiscard]] bool tracks(const Instance& instance, const StandIn& standIn) const;
  void track(const Instance& instance, const StandIn& standIn);

  Context& context_;
  KeyId nodeField_;
  KeyId keyField_;
  KeyId timerField_;
  std::deque<Node> nodes_;
  Cache<5, const Node*> children_;
  Cache<4, Arrival> arrivals_;
  Cache<3, KeyId> bindingKeys_;
  Cache<3, Doc> textDocs_;
  Cache<1, Outgoing> outgoing_;
  Cache<2, Position> advanced_;
  std::set<std::pair<std::string, int>> callsReached_;
};

}  // namespace settle::world
