#include "model/world/departures.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace settle::world {
namespace {

constexpr std::size_t noBranch = ~std::size_t{0};

class DepartureSearch {
 public:
  DepartureSearch(World& world, std::span<const Claim* const> claims, DepartureReport& report)
      : stepper_(world), claims_(claims), report_(report) {
    report_ = {};
  }

  void run(std::size_t mostStates) {
    std::deque<Branch> current{{noBranch}};
    for (unsigned departures = 0; !current.empty(); ++departures) {
      std::deque<Branch> next;
      for (; !current.empty(); current.pop_front()) {
        if (report_.counterexample || nodes_.size() >= mostStates) return;
        follow(current.front(), current, next);
      }
      if (!report_.counterexample) report_.finished = departures;
      current = std::move(next);
    }
  }

 private:
  /// A step from a node.
  struct Branch {
    std::size_t parent = noBranch;
    checker::Move move;
  };
  struct Node {
    Branch from;
    std::size_t depth = 0;
    FairOrder order;
  };

  /// Leaves the walk at the node, sharing what it can with the path that it was on.
  void goTo(std::size_t node) {
    std::vector<std::size_t> missing;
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

  /// Takes the branch, then keeps to the fair order until it comes to something known.
  void follow(Branch branch, std::deque<Branch>& free, std::deque<Branch>& departing) {
    const std::size_t firstNew = nodes_.size();
    for (;;) {
      FairOrder order;
      if (branch.parent != noBranch) {
        goTo(branch.parent);
        walk_.take(branch.move);
        order = nodes_[branch.parent].order;
        order.serve(walk_.steps().back().outcome);
        requireUnbroken(walk_);
      }
      const std::size_t depth = walk_.steps().size();
      if (violates(std::nullopt) || walk_.atDeadEnd()) return;
      const Walk::Offer offer = walk_.offer();
      const Walk::Option* fair = order.next(offer);
      const auto [known, isNew] = seen_.try_emplace({walk_.state().values(), order}, nodes_.size());
      if (!isNew) {
        if (known->second >= firstNew) violates(Walk::Loop{nodes_[known->second].depth});
        return;
      }
      const std::size_t node = nodes_.size();
      nodes_.push_back({branch, depth, order});
      path_.push_back(node);
      for (const Walk::Option& option : offer.options) {
        if (&option != fair) (option.isEdit() ? free : departing).push_back({node, option.move});
      }
      if (fair == nullptr) {
        violates(Walk::Loop{depth});
        return;
      }
      branch = {node, fair->move};
    }
  }

  bool violates(std::optional<Walk::Loop> loop) {
    return std::any_of(claims_.begin(), claims_.end(), [&](const Claim* claim) {
      if (claim->wantsWitness()) return false;
      const auto evidence = loop ? meetsForEver(walk_, *claim, *loop) : meetsAt(walk_, *claim, walk_.steps().size());
      if (evidence) report_.counterexample = counterexample(walk_, loop, *claim, *evidence);
      return evidence.has_value();
    });
  }

  Stepper stepper_;
  std::span<const Claim* const> claims_;
  Walk walk_{stepper_};
  /// The nodes of the walk's states.
  std::vector<std::size_t> path_;
  std::vector<Node> nodes_;
  std::map<std::pair<std::vector<Value>, FairOrder>, std::size_t> seen_;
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
