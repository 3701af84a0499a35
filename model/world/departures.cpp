#include "model/world/departures.hpp"

#include <algorithm>
#include <deque>
#include <iterator>

namespace settle::world {
namespace {

/// Most branches soon join a known run, and many orders meet in one state. So it works on numbered states, remembers
/// what it found in each, and lays out a run as a Walk only to judge a loop or to tell a violation.
class DepartureSearch {
 public:
  DepartureSearch(World& world, std::span<const Claim* const> claims, DepartureReport& report)
      : stepper_(world), report_(report) {
    report_ = {};
    std::ranges::remove_copy_if(claims, std::back_inserter(claims_), &Claim::wantsWitness);
  }

  void run(std::size_t mostStates) {
    // Among hundreds of objects each state offers as many steps, and those are what takes time and memory.
    constexpr std::size_t mostBranchesPerState = 25;
    std::deque<Branch> current{{}};
    for (unsigned departures = 0; !current.empty(); ++departures) {
      std::deque<Branch> next;
      for (; !current.empty(); current.pop_front()) {
        if (report_.counterexample || nodes_.size() >= mostStates || branches_ >= mostBranchesPerState * mostStates)
          return;
        follow(current.front(), current, next);
      }
      if (!report_.counterexample) report_.finished = departures;
      current = std::move(next);
    }
  }

 private:
  static constexpr std::uint32_t noParent = ~0U;

  /// A step from a node, or the start.
  struct Branch {
    std::uint32_t parent = noParent;
    checker::Move move;
  };
  struct Node {
    Branch from;
    std::uint32_t depth = 0;
    std::uint32_t state = 0;
    std::uint32_t order = 0;
  };
  /// What is known of a state.
  struct Findings {
    /// It violates nothing, nor does a step with only these marks.
    std::optional<checker::Marks> harmless;
    /// Of the stepper, when it made the offer.
    std::optional<std::uint32_t> era;
    Walk::Offer offer;
  };

  /// Takes the branch, then keeps to the fair order until it comes to something known.
  void follow(Branch branch, std::deque<Branch>& free, std::deque<Branch>& departing) {
    const std::size_t firstNew = nodes_.size();
    for (;;) {
      std::optional<Node> next = take(branch);
      if (!next) return;
      const Walk::Offer& offer = offerIn(next->state);
      const Walk::Option* fair = order_.next(offer);
      next->order = orders_.intern(order_);
      const std::uint32_t fresh = indexOf(nodes_.size());
      const std::uint32_t node = seen_.get({next->state, next->order}, [&] { return fresh; });
      if (node != fresh) {
        if (node >= firstNew) judge(branch, Walk::Loop{nodes_[node].depth});
        return;
      }
      nodes_.push_back(*next);
      branches_ += offer.options.size();
      for (const Walk::Option& option : offer.options) {
        if (&option != fair) (option.isEdit() ? free : departing).push_back({node, option.move});
      }
      if (fair == nullptr) {
        judge(branch, Walk::Loop{next->depth});
        return;
      }
      branch = {node, fair->move};
    }
  }

  /// Leaves its end in state_ and order_. None if the run cannot go on from there.
  std::optional<Node> take(Branch branch) {
    stepper_.world().poll();
    Node node{branch};
    checker::Marks marks = 0;
    bool deadEnd = false;
    if (branch.parent != noParent) {
      const Node& parent = nodes_[branch.parent];
      node.depth = parent.depth + 1;
      state_ = State(stepper_.world(), states_[parent.state]);
      order_ = orders_[parent.order];
      stepper_.rules();
      const checker::Outcome& outcome = stepper_.fire(branch.move.rule, state_).outcomes.at(branch.move.outcome);
      state_.apply(outcome);
      order_.serve(outcome);
      marks = outcome.marks;
      deadEnd = outcome.deadEnd;
      stepper_.rules();
    }
    node.state = states_.intern(state_.values());
    findings_.resize(states_.size());
    if (!isHarmless(findings_[node.state], marks)) judge(branch, std::nullopt);
    return deadEnd || report_.counterexample ? std::nullopt : std::optional(node);
  }

  bool isHarmless(Findings& findings, checker::Marks marks) {
    if (findings.harmless && (marks & ~*findings.harmless) == 0) return true;
    const auto met = [&](const Claim* claim) { return goalMet(stepper_.world(), *claim, state_, marks) != nullptr; };
    if ((marks & mark::broken) != 0 || std::ranges::any_of(claims_, met)) return false;
    findings.harmless = findings.harmless.value_or(0) | marks;
    return true;
  }

  const Walk::Offer& offerIn(std::uint32_t state) {
    Findings& findings = findings_[state];
    stepper_.rules();
    if (findings.era != stepper_.era()) {
      // The copy has no room to spare.
      const Walk::Offer offer = Walk::Offer::in(stepper_, state_);
      findings.offer = offer;
      findings.era = stepper_.era();
    }
    return findings.offer;
  }

  /// Judges the end of the run that takes this branch, or its loop.
  void judge(Branch branch, std::optional<Walk::Loop> loop) {
    if (branch.parent != noParent) {
      goTo(branch.parent);
      walk_.take(branch.move);
      requireUnbroken(walk_);
    }
    for (const Claim* claim : claims_) {
      const auto evidence = loop ? meetsForEver(walk_, *claim, *loop) : meetsAt(walk_, *claim, walk_.steps().size());
      if (!evidence) continue;
      report_.counterexample = counterexample(walk_, loop, *claim, *evidence);
      return;
    }
  }

  /// Leaves the walk at the node, sharing what it can with the path that it was on.
  void goTo(std::uint32_t node) {
    std::vector<std::uint32_t> missing;
    for (; nodes_[node].depth >= path_.size() || path_[nodes_[node].depth] != node; node = nodes_[node].from.parent) {
      missing.push_back(node);
    }
    path_.resize(nodes_[node].depth + 1);
    walk_.rewind(nodes_[node].depth);
    for (auto one = missing.rbegin(); one != missing.rend(); ++one) {
      walk_.take(nodes_[*one].from.move);
      path_.push_back(*one);
    }
  }

  Stepper stepper_;
  std::vector<const Claim*> claims_;
  Interner<std::vector<Value>, std::uint32_t, BytesHash> states_;
  /// By state.
  std::deque<Findings> findings_;
  Interner<FairOrder, std::uint32_t, FairOrder::Hash> orders_;
  std::vector<Node> nodes_;
  std::size_t branches_ = 0;
  /// The node of each state and order.
  IdMap<2> seen_;
  /// Where the last step led.
  State state_ = stepper_.initial();
  FairOrder order_;
  Walk walk_{stepper_};
  /// The nodes of the walk's states.
  std::vector<std::uint32_t> path_{0};
  DepartureReport& report_;
};

}  // namespace

DepartureReport searchByDepartures(World& world, std::span<const Claim* const> claims, Allowance& allowance,
                                   std::size_t mostStates) {
  DepartureReport report;
  world.within(allowance, [&] { world.refining([&] { DepartureSearch(world, claims, report).run(mostStates); }); });
  return report;
}

}  // namespace settle::world
