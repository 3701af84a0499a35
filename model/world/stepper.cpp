#include "model/world/stepper.hpp"

#include <algorithm>

namespace settle::world {
namespace {

/// Long runs over many objects seldom meet a state twice, so the memo is not worth more memory than this.
constexpr std::size_t mostNodes = 2'000'000;

}  // namespace

class Stepper::Recorder final : public checker::Reader {
 public:
  Recorder(State& state, Memo::Asked& asked) : state_(state), asked_(asked) {}

  Value read(checker::Slot slot) override { return read(slot, Map{}); }
  Value read(checker::Slot slot, Map through) override {
    return asked_.emplace_back(Read{slot, through}, state_.read(slot, through)).second;
  }

 private:
  State& state_;
  Memo::Asked& asked_;
};

const std::vector<Stepper::NamedRule>& Stepper::rules() {
  if (revision_ == world_.revision() && memo_.size() < mostNodes) return rules_;
  revision_ = world_.revision();
  memo_ = {};
  const std::vector<checker::RuleInfo> infos = world_.rules();
  rules_.clear();
  for (const checker::RuleInfo& info : infos) rules_.push_back({checker::Rule{indexOf(rules_.size())}, info.waitsFor});
  const auto rank = [&](NamedRule one) {
    return std::pair(one.waitsFor != 0, std::string_view(infos[indexOf(one.rule)].name));
  };
  std::sort(rules_.begin(), rules_.end(), [&](NamedRule left, NamedRule right) { return rank(left) < rank(right); });
  return rules_;
}

const checker::Effects& Stepper::fire(checker::Rule rule, State& state) {
  const auto ask = [&](Read read) { return state.read(read.slot, read.through); };
  return memo_.get({indexOf(rule)}, ask, [&](Memo::Asked& asked) {
    Recorder recorder(state, asked);
    return world_.fire(rule, recorder);
  });
}

}  // namespace settle::world
