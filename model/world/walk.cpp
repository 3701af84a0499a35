#include "model/world/walk.hpp"

#include <algorithm>
#include <map>

namespace settle::world {
namespace {

using checker::Duty;
constexpr std::size_t mostFairSteps = 100'000;

}  // namespace

Walk::Offer Walk::offerAt(std::size_t afterSteps) {
  Offer offer;
  checker::Marks blocking = 0;
  for (const auto [rule, waitsFor] : stepper_->rules()) {
    if ((waitsFor & blocking) != 0) continue;
    const checker::Effects& effects = stepper_->fire(rule, state(afterSteps));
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

std::optional<Walk::Loop> Walk::runFairly() {
  const std::size_t from = steps_.size();
  std::vector<Duty> line;
  std::map<std::pair<std::vector<Value>, std::vector<Duty>>, std::size_t> seen;
  const auto placeOf = [&](const Option& option) {
    return std::find(line.begin(), line.end(), option.outcome->serves.at(0));
  };
  while (!atDeadEnd() && steps_.size() < from + mostFairSteps) {
    Offer now = offer();
    std::erase_if(now.options, [](const Option& option) { return !option.routine(); });
    if (now.options.empty()) return Loop{steps_.size()};
    std::erase_if(line, [&](Duty duty) { return !std::binary_search(now.pending.begin(), now.pending.end(), duty); });
    for (const Option& option : now.options) {
      if (placeOf(option) == line.end()) line.push_back(option.outcome->serves[0]);
    }
    const auto [first, isNew] = seen.try_emplace({state().values(), line}, steps_.size());
    if (!isNew) return Loop{first->second};
    const Option& next =
        *std::min_element(now.options.begin(), now.options.end(),
                          [&](const Option& left, const Option& right) { return placeOf(left) < placeOf(right); });
    line.erase(placeOf(next));
    take(next);
  }
  return atDeadEnd() && (steps_.back().outcome.marks & mark::overgrown) != 0 ? cutToOneLap(from) : std::nullopt;
}

/// The growth is endless only if the fair part of the run did most of it.
std::optional<Walk::Loop> Walk::cutToOneLap(std::size_t fairFrom) {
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
