#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "tests/oracle/generator.hpp"
#include "tests/oracle/naive.hpp"

namespace settle::test::naive {
namespace {

using Form = Property::Form;
using Nodes = std::vector<std::size_t>;

struct Edge {
  std::size_t to = 0;
  std::string duty;
  std::string ended;
  bool failed = false;
};

struct Node {
  State state;
  /// Without edits and faults, except that caches may lag for ever.
  std::vector<Edge> edges;
  std::set<std::string> pending;
  bool expanded = false;
};

class Explorer {
 public:
  Explorer(const Scenario& scenario, std::size_t mostStates, std::int64_t mostVersions)
      : scenario_(scenario), mostStates_(mostStates), mostVersions_(mostVersions) {}

  Opinion run() {
    visit(initialState(scenario_));
    for (std::size_t index = 0; index < nodes_.size(); ++index) expand(index);
    opinion_.states = nodes_.size();
    for (const Nodes& component : fairComponents("")) judgeRest(component);
    for (const std::string& subject : failing_) {
      for (const Nodes& component : fairComponents(subject)) judgeFailures(component, subject);
    }
    if (!opinion_.complete) {
      constexpr std::size_t samples = 4;
      for (std::size_t sample = 0; sample < samples; ++sample)
        runFairly(nodes_[sample * nodes_.size() / samples].state);
    }
    return opinion_;
  }

  /// The contents in which runs come to rest.
  std::set<std::string> rests;

 private:
  bool isTrue(const Property& property, const State& state) const {
    StateView view(scenario_, state.objects);
    const auto subjects = property.forEach ? view.list("", property.forEach->kind, nullptr) : std::vector<Object>(1);
    try {
      return std::all_of(subjects.begin(), subjects.end(), [&](const Object& self) {
        return property.query.test(view, Json::object({{"self", self}, {"past", state.past}}));
      });
    } catch (const InputError&) {
      return false;
    }
  }

  void judgeState(const State& state) {
    if (!judged_.try_emplace(Json::array({state.objects, state.past})).second) return;
    StateView view(scenario_, state.objects);
    opinion_.contents.insert(maskedContents(view));
    for (const Property& property : scenario_.properties) {
      if (property.form != Form::Always && property.form != Form::Reachable) continue;
      if (isTrue(property, state) == (property.form == Form::Reachable)) opinion_.found.insert(property.name);
    }
  }

  std::size_t visit(State state) {
    const auto [entry, isNew] = indexes_.try_emplace(state.identity(), nodes_.size());
    if (isNew) judgeState(nodes_.emplace_back(Node{std::move(state)}).state);
    return entry->second;
  }

  void expand(std::size_t index) {
    Node& node = nodes_[index];
    const auto counters = node.state.counters.members();
    node.expanded =
        nodes_.size() < mostStates_ &&
        std::none_of(
            counters.begin(), counters.end(), [&](const auto& one) { return one.second.asInt() > mostVersions_; });
    opinion_.complete = opinion_.complete && node.expanded;
    if (!node.expanded) return;
    for (Step& step : stepsFrom(scenario_, node.state)) {
      opinion_.found.merge(step.violated);
      const std::size_t to = visit(std::move(step.to));
      if (step.duty.empty()) continue;
      node.edges.push_back({to, step.duty, step.ended, step.failed});
      node.pending.insert(step.duty);
      if (step.failed) failing_.insert(step.ended);
    }
    for (std::size_t replica = 0; replica < node.state.replicas.size(); ++replica) {
      const auto& controllers = node.state.replicas[replica].controllers;
      for (std::size_t controller = 0; controller < controllers.size(); ++controller) {
        for (const auto& [key, urgency] : controllers[controller].queue.members()) {
          node.pending.insert(fmt::format("key {} {} {}", replica, controller, key));
        }
      }
    }
  }

  /// Whether the edge may be on a cycle on which this controller and key never succeed.
  static bool allowed(const Edge& edge, const std::string& failing) {
    return failing.empty() || edge.ended != failing || edge.failed;
  }

  // Kosaraju's algorithm.
  std::vector<Nodes> components(const std::string& failing) const {
    std::vector<Nodes> forward(nodes_.size());
    std::vector<Nodes> backward(nodes_.size());
    for (std::size_t from = 0; from < nodes_.size(); ++from) {
      for (const Edge& edge : nodes_[from].edges) {
        if (!allowed(edge, failing)) continue;
        forward[from].push_back(edge.to);
        backward[edge.to].push_back(from);
      }
    }
    std::vector<bool> seen(nodes_.size());
    const auto walk = [&](const auto& self, const std::vector<Nodes>& edges, std::size_t at, Nodes& left) -> void {
      if (seen[at]) return;
      seen[at] = true;
      for (const std::size_t next : edges[at]) self(self, edges, next, left);
      left.push_back(at);
    };
    Nodes order;
    for (std::size_t index = 0; index < nodes_.size(); ++index) walk(walk, forward, index, order);
    seen.assign(nodes_.size(), false);
    std::vector<Nodes> all;
    for (auto at = order.rbegin(); at != order.rend(); ++at) {
      if (!seen[*at]) walk(walk, backward, *at, all.emplace_back());
    }
    for (Nodes& component : all) std::sort(component.begin(), component.end());
    return all;
  }

  static bool within(const Nodes& component, const Edge& edge) {
    return std::binary_search(component.begin(), component.end(), edge.to);
  }

  /// Those that a run can stay in without starving a duty. A state of rest is one too.
  std::vector<Nodes> fairComponents(const std::string& failing) const {
    std::vector<Nodes> all = components(failing);
    std::erase_if(all, [&](const Nodes& component) {
      std::set<std::string> owed;
      std::set<std::string> served;
      for (const std::size_t index : component) {
        if (!nodes_[index].expanded) return true;
        for (const Edge& edge : nodes_[index].edges) {
          (within(component, edge) && allowed(edge, failing) ? served : owed).insert(edge.duty);
        }
      }
      return std::any_of(owed.begin(), owed.end(), [&](const std::string& duty) {
        return !served.contains(duty) && std::all_of(component.begin(), component.end(), [&](std::size_t index) {
          return nodes_[index].pending.contains(duty);
        });
      });
    });
    return all;
  }

  void judgeOften(const State& state) {
    for (const Property& property : scenario_.properties) {
      if (property.form == Form::EventuallyAlways && !isTrue(property, state)) opinion_.found.insert(property.name);
    }
  }

  // Versions only rise, so all states of a component have the same objects.
  void judgeRest(const Nodes& component) {
    const State& state = nodes_[component.front()].state;
    judgeOften(state);
    StateView view(scenario_, state.objects);
    rests.insert(maskedContents(view, false));
    for (const auto& [kind, objects] : state.objects.members()) {
      for (const auto& [name, object] : objects.members()) {
        if (Object(object).terminating()) opinion_.found.insert("deletes-finish");
      }
    }
    for (const auto& [object, maker] : state.makers.members()) {
      if (!state.objects["Widget"].contains(maker.asString())) opinion_.found.insert("nothing-outlives-its-owner");
    }
    for (const std::size_t index : component) {
      if (hasLostWakeup(scenario_, nodes_[index].state)) opinion_.found.insert("no-lost-wakeup");
    }
  }

  void judgeFailures(const Nodes& component, const std::string& subject) {
    for (const std::size_t index : component) {
      for (const Edge& edge : nodes_[index].edges) {
        if (edge.failed && edge.ended == subject && within(component, edge))
          opinion_.found.insert("reconciles-succeed");
      }
    }
  }

  /// Endless writes make no cycle here. But these programs are so small that what a fair run still does after many
  /// steps, it does for ever. Each reconcile runs undisturbed, so that no Conflict is just bad luck.
  void runFairly(State state) {
    constexpr int warmUp = 150;
    constexpr int length = 250;
    std::map<std::string, int> lastServed;
    std::map<std::string, bool> alwaysFailed;
    bool wrote = false;
    for (int time = 1; time <= length; ++time) {
      std::vector<Step> steps = stepsFrom(scenario_, state, true);
      if (steps.empty()) return;
      const auto rank = [&](const Step& step) { return std::pair(!step.working, lastServed[step.duty]); };
      Step& next = *std::min_element(steps.begin(), steps.end(),
                                     [&](const Step& left, const Step& right) { return rank(left) < rank(right); });
      lastServed[next.duty] = time;
      state = std::move(next.to);
      if (time < warmUp) continue;
      wrote = wrote || next.wrote;
      if (!next.ended.empty()) alwaysFailed.try_emplace(next.ended, true).first->second &= next.failed;
      if (time % 10 == 0) judgeOften(state);
    }
    if (wrote) opinion_.found.insert("settles");
    for (const auto& [subject, failed] : alwaysFailed) {
      if (failed && !wrote) opinion_.found.insert("reconciles-succeed");
    }
  }

  const Scenario& scenario_;
  std::size_t mostStates_;
  std::int64_t mostVersions_;
  std::deque<Node> nodes_;
  std::unordered_map<Json, std::size_t, JsonHash> indexes_;
  std::unordered_map<Json, bool, JsonHash> judged_;
  std::set<std::string> failing_;
  Opinion opinion_;
};

}  // namespace

Opinion explore(const Scenario& scenario, std::size_t mostStates, std::int64_t mostVersions) {
  Explorer explorer(scenario, mostStates, mostVersions);
  Opinion opinion = explorer.run();
  const bool comparesRests = std::any_of(scenario.builtins.begin(), scenario.builtins.end(), [](const auto& builtin) {
    return builtin.name == "faults-leave-no-trace" && builtin.enabled;
  });
  if (!comparesRests) return opinion;
  Scenario calm = scenario;
  calm.faults = {.crashes = {0}, .apiErrors = {0}, .cacheLag = {0}};
  Explorer faultless(calm, mostStates, mostVersions);
  if (faultless.run().complete &&
      !std::includes(faultless.rests.begin(), faultless.rests.end(), explorer.rests.begin(), explorer.rests.end())) {
    opinion.found.insert("faults-leave-no-trace");
  }
  return opinion;
}

}  // namespace settle::test::naive
