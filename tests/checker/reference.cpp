#include "tests/checker/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace settle::checker::testing {
namespace {

/// A state leaves out the slots that hold 0.
class PlainReader final : public Reader {
 public:
  PlainReader(System& system, const std::map<Slot, Value>& state) : system_(system), state_(state) {}
  Value read(Slot slot) override { return state_.contains(slot) ? state_.at(slot) : Value{}; }
  Value read(Slot slot, Map through) override { return system_.apply(through, read(slot)); }

 private:
  System& system_;
  const std::map<Slot, Value>& state_;
};

template <class T>
void keepLeast(std::optional<T>& least, const T& value) {
  if (!least || value < *least) least = value;
}

}  // namespace

Reference::Reference(System& system) : system_(system), rules_(system.rules()) {
  State initial;
  for (const Value value : system.initial()) initial.emplace(static_cast<Slot>(initial.size()), value);
  nodes_[nodeOf(initial)].cost = {0, 0};
  std::set<std::pair<Cost, std::size_t>> queue{{{0, 0}, 0}};
  while (!queue.empty()) {
    const auto [cost, node] = queue.extract(queue.begin()).value();
    if (cost != nodes_[node].cost) continue;
    expand(node);
    for (const Edge& edge : nodes_[node].edges) {
      const Cost next{cost.first + edge.outcome.faults, cost.second + 1};
      if (edge.to && next < nodes_[*edge.to].cost) queue.emplace(nodes_[*edge.to].cost = next, *edge.to);
    }
  }

  servable_.resize(nodes_.size());
  for (const Cycle& component : components([](std::size_t, const Edge&) { return true; })) {
    std::set<Duty> duties;
    for (const std::size_t node : component.nodes) {
      for (const Edge& edge : nodes_[node].edges) duties.insert(edge.outcome.serves.begin(), edge.outcome.serves.end());
    }
    for (const std::size_t node : component.nodes) servable_[node] = duties;
  }
}

std::size_t Reference::nodeOf(State state) {
  std::erase_if(state, [](const auto& slot) { return slot.second == Value{}; });
  const auto [entry, isNew] = numbers_.emplace(std::move(state), nodes_.size());
  if (isNew) nodes_.push_back({.state = &entry->first, .cost = {std::numeric_limits<unsigned>::max(), 0}});
  return entry->second;
}

void Reference::expand(std::size_t node) {
  const State& state = *nodes_[node].state;
  PlainReader reader(system_, state);
  Marks offered = 0;
  for (const bool waiting : {false, true}) {
    for (std::uint32_t rule = 0; rule < rules_.size(); ++rule) {
      if ((rules_[rule].waitsFor != 0) != waiting || (rules_[rule].waitsFor & offered) != 0) continue;
      const Effects effects = system_.fire(Rule{rule}, reader);
      nodes_[node].pending.insert(effects.waiting.begin(), effects.waiting.end());
      std::uint32_t position = 0;
      for (const Outcome& outcome : effects.outcomes) {
        State next = state;
        for (const Write& write : outcome.writes) {
          const Map* map = std::get_if<Map>(&write.change);
          next[write.slot] = map != nullptr ? reader.read(write.slot, *map) : std::get<Value>(write.change);
        }
        const auto to = outcome.deadEnd ? std::nullopt : std::optional(nodeOf(std::move(next)));
        nodes_[node].edges.push_back({{Rule{rule}, position++}, outcome, to});
        nodes_[node].pending.insert(outcome.serves.begin(), outcome.serves.end());
        stepSubjects_.insert(outcome.subject);
        lags_ = lags_ || (outcome.faults != 0 && !outcome.transient);
        if (!waiting && outcome.faults == 0) offered |= outcome.marks;
      }
    }
  }
}

const std::vector<Subject>& Reference::subjectsAt(std::size_t node, Observer observer) {
  auto& known = nodes_[node].subjects;
  PlainReader reader(system_, *nodes_[node].state);
  if (!known.contains(observer)) known[observer] = system_.observe(observer, reader);
  return known[observer];
}

bool Reference::names(std::size_t node, Observer observer, Subject subject) {
  return std::ranges::count(subjectsAt(node, observer), subject) != 0;
}

/// Of the graph of the allowed steps that are not transient, by Kosaraju's two searches.
template <class Allows>
std::vector<Reference::Cycle> Reference::components(const Allows& allows) const {
  std::vector<std::vector<const Edge*>> forward(nodes_.size());
  std::vector<std::vector<std::size_t>> backward(nodes_.size());
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    for (const Edge& edge : nodes_[node].edges) {
      if (!edge.to || edge.outcome.transient || !allows(node, edge)) continue;
      forward[node].push_back(&edge);
      backward[*edge.to].push_back(node);
    }
  }
  std::vector<bool> seen(nodes_.size());
  std::vector<std::size_t> finished;
  const auto visit = [&](const auto& self, std::size_t node) -> void {
    if (seen[node]) return;
    seen[node] = true;
    for (const Edge* edge : forward[node]) self(self, edge->to.value());
    finished.push_back(node);
  };
  for (std::size_t node = 0; node < nodes_.size(); ++node) visit(visit, node);

  std::vector<Cycle> result;
  std::vector<std::optional<std::size_t>> home(nodes_.size());
  const auto gather = [&](const auto& self, std::size_t node) -> void {
    if (home[node]) return;
    home[node] = result.size() - 1;
    result.back().nodes.push_back(node);
    for (const std::size_t from : backward[node]) self(self, from);
  };
  for (auto node = finished.rbegin(); node != finished.rend(); ++node) {
    if (home[*node]) continue;
    result.emplace_back();
    gather(gather, *node);
  }
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    for (const Edge* edge : forward[node]) {
      if (home[edge->to.value()] == home[node]) result[home[node].value()].edges.push_back(edge);
    }
  }
  return result;
}

bool Reference::rests(std::size_t node) const {
  return std::ranges::all_of(nodes_[node].edges, [](const Edge& edge) { return edge.outcome.transient; });
}

bool Reference::isFair(const Cycle& cycle, bool withExcuses) const {
  const std::size_t first = cycle.nodes.front();
  if (cycle.edges.empty()) return rests(first);
  return std::ranges::all_of(nodes_[first].pending, [&](Duty duty) {
    const auto serves = [&](const Edge* edge) { return std::ranges::count(edge->outcome.serves, duty) != 0; };
    const auto lacks = [&](std::size_t node) { return !nodes_[node].pending.contains(duty); };
    return std::ranges::any_of(cycle.edges, serves) || std::ranges::any_of(cycle.nodes, lacks) ||
           (withExcuses && !servable_[first].contains(duty));
  });
}

/// The goal's conditions, word for word, about the given subject or else about any.
bool Reference::meets(const Cycle& cycle, const CycleGoal& goal, std::optional<Subject> subject) {
  const auto anyStep = [&](const auto& test) {
    return std::ranges::any_of(cycle.edges, [&](const Edge* edge) { return test(edge->outcome); });
  };
  const auto repeats = [&](const Outcome& step) {
    return (step.marks & goal.repeats) != 0 && (goal.observer || !subject || step.subject == subject) &&
           !anyStep([&](const Outcome& other) {
             return other.subject == step.subject && (other.marks & goal.unlessSameSubject) != 0;
           });
  };
  if (anyStep([&](const Outcome& step) { return step.transient || (step.marks & goal.avoids) != 0; })) return false;
  if (goal.repeats != 0 && !anyStep(repeats)) return false;
  if (!goal.observer) return true;
  return std::ranges::any_of(cycle.nodes, [&](std::size_t node) {
    return std::ranges::any_of(subjectsAt(node, *goal.observer), [&](Subject named) {
      const auto there = [&](std::size_t other) { return names(other, *goal.observer, named); };
      return named == subject.value_or(named) && (!goal.throughout || std::ranges::all_of(cycle.nodes, there));
    });
  });
}

/// The best way to a state on a bad cycle. A plain cycle has no faults, and needs no duty excused.
std::optional<Reference::Cost> Reference::nearestCycle(const CycleGoal& goal, bool plainOnly) {
  std::set<std::optional<Subject>> named{std::nullopt};
  for (std::size_t node = 0; goal.observer && goal.throughout && node < nodes_.size(); ++node) {
    for (const Subject subject : subjectsAt(node, *goal.observer)) named.insert(subject);
  }
  std::set<std::optional<Subject>> spared{std::nullopt};
  if (goal.repeats != 0 && goal.unlessSameSubject != 0) spared.insert(stepSubjects_.begin(), stepSubjects_.end());

  std::optional<Cost> best;
  for (const auto& stateSubject : named) {
    for (const auto& stepSubject : spared) {
      const auto allows = [&](std::size_t from, const Edge& edge) {
        const Outcome& step = edge.outcome;
        return (step.marks & goal.avoids) == 0 && (!plainOnly || step.faults == 0) &&
               (step.subject != stepSubject || (step.marks & goal.unlessSameSubject) == 0) &&
               (!stateSubject || names(from, *goal.observer, *stateSubject));
      };
      for (const Cycle& cycle : components(allows)) {
        if (!isFair(cycle, !plainOnly) || !meets(cycle, goal, std::nullopt)) continue;
        for (const std::size_t node : cycle.nodes) keepLeast(best, nodes_[node].cost);
      }
    }
  }
  return best;
}

std::optional<Reference::Cost> Reference::nearest(const Goal& goal) {
  if (const auto* cycle = std::get_if<CycleGoal>(&goal.what)) return nearestCycle(*cycle, false);
  std::optional<Cost> best;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    const Cost cost = nodes_[node].cost;
    if (const auto* state = std::get_if<StateGoal>(&goal.what)) {
      if (!subjectsAt(node, state->observer).empty()) keepLeast(best, cost);
      continue;
    }
    for (const Edge& edge : nodes_[node].edges) {
      if ((edge.outcome.marks & std::get<StepGoal>(goal.what).marks) == 0) continue;
      keepLeast(best, Cost{cost.first + edge.outcome.faults, cost.second + 1});
    }
  }
  return best;
}

/// Returns whether all the moves exist. Only the last may be a dead end.
bool Reference::follow(std::span<const Move> moves, std::size_t from, Cycle& walk) const {
  walk.nodes = {from};
  for (const Move move : moves) {
    const auto& edges = nodes_[walk.nodes.back()].edges;
    const auto edge = std::ranges::find(edges, move, &Edge::move);
    if (edge == edges.end() || walk.nodes.size() == walk.edges.size()) return false;
    walk.edges.push_back(&*edge);
    if (edge->to) walk.nodes.push_back(*edge->to);
  }
  return true;
}

std::string Reference::faultIn(const Finding& finding, const Goal& goal, Cost best, const Options& options,
                               bool cutShort) {
  if (!goal.wantsPath) return finding.prefix.empty() && finding.loop.empty() ? "" : "an unwanted path";
  Cycle prefix;
  if (!follow(finding.prefix, 0, prefix)) return "the prefix cannot be run";
  Cost cost{0, finding.prefix.size()};
  for (const Edge* edge : prefix.edges) cost.first += edge->outcome.faults;
  const std::size_t end = prefix.nodes.back();

  const auto* cycleGoal = std::get_if<CycleGoal>(&goal.what);
  // Loops with faults, and a look at part of a graph, can put another cycle before the nearest.
  const bool mustBeNearest = cycleGoal == nullptr || (!lags_ && !cutShort && nodes_.size() < 4096);
  if (mustBeNearest && cost != best) {
    return fmt::format("{} faults and {} steps, not {} and {}", cost.first, cost.second, best.first, best.second);
  }
  if (const auto* step = std::get_if<StepGoal>(&goal.what)) {
    const Outcome& last = prefix.edges.back()->outcome;
    return (last.marks & step->marks) != 0 && last.subject == finding.subject ? "" : "the wrong last step";
  }
  if (prefix.nodes.size() == prefix.edges.size()) return "the prefix has a dead end";
  if (const auto* state = std::get_if<StateGoal>(&goal.what)) {
    return names(end, state->observer, finding.subject) ? "" : "the wrong last state";
  }

  Cycle loop;
  if (!follow(finding.loop, end, loop) || loop.nodes.size() == loop.edges.size()) return "the loop cannot be run";
  if (loop.nodes.back() != end) return "the loop does not close";
  if (!isFair(loop, true)) return "the loop is unfair";
  if (!meets(loop, *cycleGoal, finding.subject)) return "the loop does not meet the goal";
  if (cost.first <= options.exactStages && cost != nodes_[end].cost) return "the loop can be reached sooner";
  const auto plain = lags_ ? nearestCycle(*cycleGoal, true) : std::nullopt;
  if (plain && plain->first < std::min(options.exactStages, cost.first)) return "an earlier stage has a cycle";
  return "";
}

std::string Reference::faultInCounts(const Report& report) const {
  std::size_t transitions = 0;
  for (const Node& node : nodes_) transitions += node.edges.size();
  if (report.states != nodes_.size() || report.transitions != transitions) {
    return fmt::format("there are {} states and {} transitions", nodes_.size(), transitions);
  }
  for (std::uint32_t slot = 0; slot < report.valuesOfSlot.size(); ++slot) {
    std::set<Value> values;
    for (const Node& node : nodes_) values.insert(PlainReader(system_, *node.state).read(Slot{slot}));
    if (values.size() != report.valuesOfSlot[slot]) return fmt::format("slot {} takes {} values", slot, values.size());
  }
  return "";
}

std::string Reference::faultIn(const Report& report, std::span<const Goal> goals, const Options& options) {
  bool stopped = false;
  bool allFound = !goals.empty();
  for (std::size_t number = 0; number < goals.size(); ++number) {
    const Goal& goal = goals[number];
    const auto& finding = report.findings.at(number);
    const auto best = nearest(goal);
    stopped = stopped || (finding && goal.stops);
    allFound = allFound && finding;
    bool cutShort = false;
    for (std::size_t other = 0; other < goals.size(); ++other) {
      cutShort = cutShort || (other != number && report.findings.at(other) && report.ending == Ending::Found);
    }
    std::string fault;
    if (finding) {
      fault = best ? faultIn(*finding, goal, *best, options, cutShort) : "a false alarm";
    } else if (best && report.ending == Ending::Exhausted) {
      fault = "missed";
    } else if (best && report.finishedStage) {
      const auto* cycle = std::get_if<CycleGoal>(&goal.what);
      const auto sure = cycle != nullptr && lags_ ? nearestCycle(*cycle, true) : best;
      if (sure && sure->first <= *report.finishedStage) fault = "missed in a finished stage";
    }
    if (!fault.empty()) return fmt::format("goal {}: {}", number, fault);
  }
  if (report.ending != (stopped || allFound ? Ending::Found : Ending::Exhausted)) return "the wrong ending";
  return report.ending == Ending::Exhausted ? faultInCounts(report) : "";
}

}  // namespace settle::checker::testing
