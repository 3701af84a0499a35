#include "model/world/walk.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace settle::world {
namespace {

using checker::Duty;
constexpr std::size_t mostFairSteps = 100'000;

/// Whether some object asks for so many replicas that making them would look like growth without end.
bool asksForMany(Draft& draft) {
  const Context& context = draft.context;
  for (const Collection collection : context.layout.usedCollections()) {
    for (const Entry entry : draft.table(context.layout[collection].part)) {
      const Json& spec = context.pool[entry.doc]["spec"];
      const std::int64_t asked = std::max(spec["replicas"].asInt(), spec["completions"].asInt());
      if (std::cmp_greater_equal(asked, Context::walkGrowthBound / 2)) return true;
    }
  }
  return false;
}

}  // namespace

Walk::Walk(Stepper& stepper, const checker::Finding& finding) : Walk(stepper) {
  for (const checker::Move move : finding.prefix) take(move);
  for (const checker::Move move : finding.loop) take(move);
}

Walk::Offer Walk::Offer::in(Stepper& stepper, State& state) {
  constexpr std::size_t usual = 16;
  stepper.world().poll();
  Offer offer;
  offer.options.reserve(usual);
  offer.pending.reserve(usual);
  checker::Marks blocking = 0;
  for (const auto [rule, waitsFor] : stepper.rules()) {
    if ((waitsFor & blocking) != 0) continue;
    const checker::Effects& effects = stepper.fire(rule, state);
    offer.pending.insert(offer.pending.end(), effects.waiting.begin(), effects.waiting.end());
    for (std::uint32_t position = 0; position < effects.outcomes.size(); ++position) {
      const checker::Outcome& outcome = effects.outcomes[position];
      if (waitsFor == 0 && outcome.faults == 0) blocking |= outcome.marks;
      offer.pending.insert(offer.pending.end(), outcome.serves.begin(), outcome.serves.end());
      offer.options.push_back({{rule, position}, &outcome});
    }
  }
  std::sort(offer.pending.begin(), offer.pending.end());
  offer.pending.erase(std::unique(offer.pending.begin(), offer.pending.end()), offer.pending.end());
  return offer;
}

void Walk::take(const Option& option) {
  State next = state();
  next.apply(*option.outcome);
  states_.push_back(std::move(next));
  steps_.push_back({option.move, *option.outcome});
  stepper_->rules();
}

void Walk::take(checker::Move move) {
  stepper_->rules();
  take({move, &stepper_->fire(move.rule, state()).outcomes.at(move.outcome)});
}

void Walk::rewind(std::size_t steps) {
  steps_.resize(steps);
  states_.erase(states_.begin() + static_cast<std::ptrdiff_t>(steps) + 1, states_.end());
}

std::vector<Story> Walk::stories(std::size_t afterSteps, checker::Rule rule) {
  std::vector<Story> all;
  world().fire(rule, state(afterSteps), &all);
  return all;
}

std::optional<Walk::Loop> Walk::runFairly() { return runIn({}); }

std::optional<Walk::Loop> Walk::resumeFairly() {
  FairOrder order;
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    order.next(offerAt(step));
    order.serve(steps_[step].outcome);
  }
  return runIn(std::move(order));
}

std::optional<Walk::Loop> Walk::runIn(FairOrder order) {
  const std::size_t from = steps_.size();
  std::map<std::pair<std::vector<Value>, FairOrder>, std::size_t> seen;
  while (!atDeadEnd() && steps_.size() < from + mostFairSteps) {
    const Offer now = offer();
    const Option* next = order.next(now);
    if (next == nullptr) return Loop{steps_.size()};
    const auto [first, isNew] = seen.try_emplace({state().values(), order}, steps_.size());
    if (!isNew) return Loop{first->second};
    order.serve(*next->outcome);
    take(*next);
  }
  return atDeadEnd() && (steps_.back().outcome.marks & mark::overgrown) != 0 ? cutToOneLap(from) : std::nullopt;
}

const Walk::Option* FairOrder::next(const Walk::Offer& offer) {
  std::erase_if(line_,
                [&](Duty duty) { return !std::binary_search(offer.pending.begin(), offer.pending.end(), duty); });
  const Walk::Option* first = nullptr;
  std::size_t firstPlace = 0;
  for (const Walk::Option& option : offer.options) {
    if (!option.routine()) continue;
    // A step that breaks before it has chosen its work serves nothing.
    if (option.outcome->serves.empty()) return &option;
    const Duty duty = option.outcome->serves.front();
    const auto place = static_cast<std::size_t>(std::find(line_.begin(), line_.end(), duty) - line_.begin());
    if (place == line_.size()) line_.push_back(duty);
    if (first != nullptr && place >= firstPlace) continue;
    first = &option;
    firstPlace = place;
  }
  return first;
}

void FairOrder::serve(const checker::Outcome& outcome) {
  for (const Duty duty : outcome.serves) std::erase(line_, duty);
}

/// The growth is endless only if the fair part of the run did most of it.
std::optional<Walk::Loop> Walk::cutToOneLap(std::size_t fairFrom) {
  if (world().examine(state(fairFrom), asksForMany)) return std::nullopt;
  const Story last = storyOf(steps_.size() - 1);
  std::vector<std::size_t> growing;
  for (std::size_t step = fairFrom; step < steps_.size() && growing.size() < Context::walkGrowthBound / 2; ++step) {
    const bool alike =
        steps_[step].move.rule == steps_.back().move.rule && (steps_[step].outcome.marks & mark::grows) != 0;
    if (alike && storyOf(step).growth == last.growth) growing.push_back(step);
  }
  if (growing.size() < Context::walkGrowthBound / 2) return std::nullopt;
  rewind(growing[2] + 1);
  return Loop{growing[1] + 1, true};
}

}  // namespace settle::world
