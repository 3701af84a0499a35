#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "checker/search.hpp"
#include "checker/system.hpp"

namespace settle::checker::testing {

/// The whole graph of a system, made and judged in the plainest way. It shares no code with the engine.
class Reference {
 public:
  /// The system's rules must all be known.
  explicit Reference(System& system);

  /// What is wrong with a report of a search that no limit ended; empty if nothing is.
  std::string faultIn(const Report& report, std::span<const Goal> goals, const Options& options);

 private:
  using State = std::map<Slot, Value>;
  /// Faults, then steps.
  using Cost = std::pair<unsigned, unsigned>;

  struct Edge {
    Move move;
    Outcome outcome;
    /// None for a dead end.
    std::optional<std::size_t> to;
  };

  struct Node {
    const State* state;
    Cost cost;
    std::vector<Edge> edges;
    std::set<Duty> pending;
    std::map<Observer, std::vector<Subject>> subjects;
  };

  /// States, and the edges between them that a cycle takes.
  struct Cycle {
    std::vector<std::size_t> nodes;
    std::vector<const Edge*> edges;
  };

  std::size_t nodeOf(State state);
  void expand(std::size_t node);
  const std::vector<Subject>& subjectsAt(std::size_t node, Observer observer);
  bool names(std::size_t node, Observer observer, Subject subject);
  template <class Allows>
  std::vector<Cycle> components(const Allows& allows) const;
  [[nodiscard]] bool rests(std::size_t node) const;
  [[nodiscard]] bool isFair(const Cycle& cycle, bool withExcuses) const;
  bool meets(const Cycle& cycle, const CycleGoal& goal, std::optional<Subject> subject);
  std::optional<Cost> nearestCycle(const CycleGoal& goal, bool plainOnly);
  std::optional<Cost> nearest(const Goal& goal);
  bool follow(std::span<const Move> moves, std::size_t from, Cycle& walk) const;
  std::string faultIn(const Finding& finding, const Goal& goal, Cost best, const Options& options, bool cutShort);
  [[nodiscard]] std::string faultInCounts(const Report& report) const;

  System& system_;
  std::vector<RuleInfo> rules_;
  std::map<State, std::size_t> numbers_;
  std::vector<Node> nodes_;
  std::set<Subject> stepSubjects_;
  /// Whether some step costs a fault without being transient.
  bool lags_ = false;
  /// For each state, the duties that some step from its component serves.
  std::vector<std::set<Duty>> servable_;
};

}  // namespace settle::checker::testing
