#pragma once

#include <functional>
#include <set>
#include <vector>

#include "model/world/allowance.hpp"
#include "model/world/goals.hpp"
#include "model/world/processes.hpp"
#include "model/world/surroundings.hpp"

namespace settle::world {

/// A scenario as a transition system. Its rules are all that can happen; `check`, `simulate` and `replay` share them.
class World final : public checker::System {
 public:
  /// Throws InputError.
  World(const Scenario& scenario, bool reduce);

  /// Calls `run` until it ends without needing a detail that the states left out.
  template <class Run>
  auto refining(Run run) {
    for (;;) {
      try {
        return run();
      } catch (const Refined& refined) {
        if (refined.changesServer) stores_.forget();
        histories_.forget();
      } catch (const Reconsidered&) {
        histories_.forgetAll();
      }
    }
  }

  /// Calls `run` with the veils lifted. What it needs of details is forgotten afterwards, so other runs can go on.
  template <class Run>
  auto withVeilsLifted(Run run) {
    const Unveiling unveiling(*this);
    return refining(run);
  }

  /// Does the work, unless the allowance runs out first: then it says why. Telling a run is never cut short.
  std::optional<checker::Ending> within(Allowance& allowance, const std::function<void()>& work);
  /// Ends the work of within(), if it is time to.
  void poll();

  std::vector<Value> initial() override;
  std::vector<checker::RuleInfo> rules() override;
  checker::Effects fire(checker::Rule rule, checker::Reader& state) override { return fire(rule, state, nullptr); }
  /// With `stories`, each outcome also tells of itself.
  checker::Effects fire(checker::Rule rule, checker::Reader& state, std::vector<Story>* stories);
  Value apply(Map map, Value value) override { return context_.maps.apply(map, value); }
  std::vector<checker::Subject> observe(checker::Observer observer, checker::Reader& state) override;
  [[nodiscard]] std::uint64_t revision() const override { return context_.layout.revision(); }

  /// Calls `look` with a draft that is thrown away.
  template <class Look>
  auto examine(checker::Reader& state, Look look) {
    Reads reads(context_, state);
    Draft draft(context_, reads, nullptr);
    return look(draft);
  }

  Context& context() { return context_; }
  Stores& stores() { return stores_; }
  Clock& clock() { return clock_; }
  Goals& goals() { return goals_; }
  [[nodiscard]] const Histories& histories() const { return histories_; }
  /// After a whole search: throws InputError for an edit that never applied or a forEach that never bound.
  void requireAllUsed();

 private:
  /// Gives false where the choices made lead to no step.
  using Body = std::function<bool(Draft&)>;

  class Unveiling {
   public:
    explicit Unveiling(World& world);
    Unveiling(const Unveiling&) = delete;
    Unveiling& operator=(const Unveiling&) = delete;
    ~Unveiling();

   private:
    World& world_;
    Details details_;
  };

  void add(checker::RuleInfo info, Body body);
  void addRulesOf(const Replica& replica);
  void addSharesOf(Collection collection);

  Context context_;
  std::deque<Replica> replicas_{castOf(context_)};
  FaultBudgets faults_{context_};
  Stores stores_{context_};
  Caches caches_{context_, replicas_, stores_, faults_};
  Judge judge_{context_, stores_};
  Writes writes_{context_, stores_, caches_, judge_};
  Clock clock_{context_};
  Histories histories_{context_};
  Workers workers_{context_, histories_, stores_, caches_, writes_, clock_, faults_};
  Processes processes_{context_, replicas_, stores_, caches_, writes_, workers_, faults_};
  Surroundings surroundings_{context_, replicas_, stores_, writes_, workers_, faults_};
  Goals goals_{context_, replicas_, judge_, caches_, histories_, workers_};
  std::vector<checker::RuleInfo> rules_;
  std::vector<Body> bodies_;
  std::size_t cachesWithRules_ = 0;
  std::set<Collection> collectionsWithRules_;
  Allowance* allowance_ = nullptr;
};

/// A state outside the checker.
class State final : public checker::Reader {
 public:
  State(World& world, std::vector<Value> values) : world_(&world), values_(std::move(values)) { trim(); }

  Value read(checker::Slot slot) override { return indexOf(slot) < values_.size() ? values_[indexOf(slot)] : Value{}; }
  Value read(checker::Slot slot, Map through) override { return world_->apply(through, read(slot)); }
  void apply(const checker::Outcome& outcome);
  [[nodiscard]] const std::vector<Value>& values() const { return values_; }

 private:
  /// Equal states have equal vectors, however many slots were known when they were made.
  void trim();

  World* world_;
  std::vector<Value> values_;
};

}  // namespace settle::world
