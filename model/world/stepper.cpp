#include "model/world/stepper.hpp"

#include <algorithm>
#include <utility>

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
  if (byWholeSlots_.size() >= mostNodes / 2) byWholeSlots_ = {};
  if (revision_ == world_.revision() && memo_.size() < mostNodes) return rules_;
  revision_ = world_.revision();
  memo_ = {};
  byWholeSlots_ = {};
  ++era_;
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
  const auto askWhole = [&](checker::Slot slot) { return state.read(slot); };
  return *byWholeSlots_.get({indexOf(rule)}, askWhole, [&](WholeMemo::Asked& slots) {
    ++misses_;
    const auto note = [&](checker::Slot slot) {
      if (indexOf(slot) >= lastMissOf_.size()) lastMissOf_.resize(indexOf(slot) + 1);
      if (std::exchange(lastMissOf_[indexOf(slot)], misses_) != misses_) slots.emplace_back(slot, state.read(slot));
    };
    const auto ask = [&](Read read) {
      note(read.slot);
      return state.read(read.slot, read.through);
    };
    return &memo_.get({indexOf(rule)}, ask, [&](Memo::Asked& asked) {
      Recorder recorder(state, asked);
      checker::Effects effects = world_.fire(rule, recorder);
      for (const auto& [read, answer] : asked) note(read.slot);
      return effects;
    });
  });
}

}  // namespace settle::world
