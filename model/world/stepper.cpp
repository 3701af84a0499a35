#include "model/world/stepper.hpp"

#include <algorithm>

namespace settle::world {
namespace {

/// Long runs over many objects seldom meet a state twice, so the memo is not worth more memory than this.
constexpr std::size_t mostNodes = 2'000'000;
constexpr std::uint32_t noParent = ~0U;

}  // namespace

/// Extends the memo's path with each read.
class Stepper::Recorder final : public checker::Reader {
 public:
  Recorder(Stepper& stepper, State& state, std::uint32_t root) : at(root), stepper_(stepper), state_(state) {}

  Value read(checker::Slot slot) override { return read(slot, Map{}); }
  Value read(checker::Slot slot, Map through) override {
    const Value value = state_.read(slot, through);
    stepper_.nodes_[at] = {slot, through, true};
    at = stepper_.child(at, value);
    return value;
  }

  std::uint32_t at;

 private:
  Stepper& stepper_;
  State& state_;
};

const std::vector<Stepper::NamedRule>& Stepper::rules() {
  if (revision_ == world_.revision() && nodes_.size() < mostNodes) return rules_;
  revision_ = world_.revision();
  paths_ = {};
  nodes_.clear();
  effects_.clear();
  const std::vector<checker::RuleInfo> infos = world_.rules();
  rules_.clear();
  for (const checker::RuleInfo& info : infos) rules_.push_back({checker::Rule{indexOf(rules_.size())}, info.waitsFor});
  const auto rank = [&](NamedRule one) {
    return std::pair(one.waitsFor != 0, std::string_view(infos[indexOf(one.rule)].name));
  };
  std::sort(rules_.begin(), rules_.end(), [&](NamedRule left, NamedRule right) { return rank(left) < rank(right); });
  return rules_;
}

std::uint32_t Stepper::child(std::uint32_t parent, Value value) {
  const std::uint32_t index = paths_.intern(ids(parent, value));
  if (index == nodes_.size()) nodes_.emplace_back();
  return index;
}

const checker::Effects& Stepper::fire(checker::Rule rule, State& state) {
  const std::uint32_t root = child(noParent, Value{indexOf(rule)});
  std::uint32_t at = root;
  while (nodes_[at].asks) at = child(at, state.read(nodes_[at].slot, nodes_[at].through));
  if (nodes_[at].effects != nullptr) return *nodes_[at].effects;
  Recorder recorder(*this, state, root);
  const checker::Effects& effects = effects_.emplace_back(world_.fire(rule, recorder));
  nodes_[recorder.at].effects = &effects;
  return effects;
}

}  // namespace settle::world
