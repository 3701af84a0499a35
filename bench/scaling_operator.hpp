#pragma once

#include <vector>

#include "checker/search.hpp"
#include "checker/system.hpp"

namespace settle::bench {

struct Size {
  /// Custom resources, each with one StatefulSet.
  unsigned resources = 2;
  unsigned maxReplicas = 3;
  unsigned edits = 3;
  unsigned crashes = 1;
  /// The operator never restarts a decommissioned pod that is wanted again.
  bool buggy = false;
};

/// An operator that scales StatefulSets and decommissions a pod before it goes, with its caches, the built-in
/// controllers and a user. It has, state for state, the graph of the Promela model that SPIN is timed on.
class ScalingOperator final : public checker::System {
 public:
  explicit ScalingOperator(Size size);

  /// No write that the operator makes is absurd.
  static checker::Goal safety();
  /// Under weak fairness for the operator, its inputs and the cluster, all resources converge for good.
  static checker::Goal liveness();

  std::vector<checker::Value> initial() override;
  std::vector<checker::RuleInfo> rules() override { return infos_; }
  checker::Effects fire(checker::Rule rule, checker::Reader& state) override;
  checker::Value apply(checker::Map map, checker::Value value) override;
  std::vector<checker::Subject> observe(checker::Observer observer, checker::Reader& state) override;

 private:
  class Turn;

  struct Action {
    void (Turn::*take)(unsigned resource);
    unsigned resource;
    checker::Duty duty;
  };

  Size size_;
  std::vector<checker::RuleInfo> infos_;
  std::vector<Action> actions_;
};

}  // namespace settle::bench
