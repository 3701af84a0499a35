#include "model/world/walk.hpp"

#include <algorithm>
#include <numeric>

namespace settle::world {

using checker::Duty;

Walk::Walk(World& world) : world_(&world), states_{State(world, world.initial())} {}

Walk::Offer Walk::offerAt(std::size_t afterSteps, bool withStories) {
  const std::vector<checker::RuleInfo> rules = world_->rules();
  std::vector<std::uint32_t> order(rules.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rank = [&](std::uint32_t rule) {
    return std::pair(rules[rule].waitsFor != 0, std::string_view(rules[rule].name));
  };
  std::sort(order.begin(), order.end(),
            [&](std::uint32_t left, std::uint32_t right) { return rank(left) < rank(right); });

  Offer offer;
  checker::Marks blocking = 0;
  for (const std::uint32_t rule : order) {
    if ((rules[rule].waitsFor & blocking) != 0) continue;
    checker::Effects effects =
        world_->fire(checker::Rule{rule}, state(afterSteps), withStories ? &offer.stories : nullptr);
    offer.pending.insert(offer.pending.end(), effects.waiting.begin(), effects.waiting.end());
    for (std::uint32_t position = 0; position < effects.outcomes.size(); ++position) {
      checker::Outcome& outcome = effects.outcomes[position];
      if (rules[rule].waitsFor == 0 && outcome.faults == 0) blocking |= outcome.marks;
      offer.pending.insert(offer.pending.end(), outcome.serves.begin(), outcome.serves.end());
      offer.options.push_back({{checker::Rule{rule}, position}, std::move(outcome)});
    }
  }
  std::sort(offer.pending.begin(), offer.pending.end());
  offer.pending.erase(std::unique(offer.pending.begin(), offer.pending.end()), offer.pending.end());
  return offer;
}

void Walk::take(const Option& option) {
  State next = state();
  next.apply(option.outcome);
  states_.push_back(std::move(next));
  steps_.push_back(option);
  world_->context().layout.publish();
}

void Walk::take(checker::Move move) { take({move, world_->fire(move.rule, state()).outcomes.at(move.outcome)}); }

Story Walk::storyOf(std::size_t index) {
  std::vector<Story> stories;
  world_->fire(steps_[index].move.rule, states_[index], &stories);
  return std::move(stories.at(steps_[index].move.outcome));
}

std::optional<std::size_t> Walk::runFairly(std::size_t mostSteps) {
  std::vector<Duty> line;
  std::map<std::pair<std::vector<Value>, std::vector<Duty>>, std::size_t> seen;
  for (std::size_t taken = 0; taken < mostSteps; ++taken) {
    Offer now = offer(false);
    std::erase_if(now.options, [](const Option& option) { return !option.routine(); });
    if (now.options.empty()) return steps_.size();
    std::erase_if(line, [&](Duty duty) { return !std::binary_search(now.pending.begin(), now.pending.end(), duty); });
    for (const Option& option : now.options) {
      if (std::count(line.begin(), line.end(), option.outcome.serves.at(0)) == 0)
        line.push_back(option.outcome.serves[0]);
    }
    const auto [first, isNew] = seen.try_emplace({state().values(), line}, steps_.size());
    if (!isNew) return first->second;
    const auto placeOf = [&](const Option& option) {
      return std::find(line.begin(), line.end(), option.outcome.serves[0]);
    };
    const Option& next =
        *std::min_element(now.options.begin(), now.options.end(),
                          [&](const Option& left, const Option& right) { return placeOf(left) < placeOf(right); });
    line.erase(placeOf(next));
    take(next);
    if (next.outcome.deadEnd) break;
  }
  return std::nullopt;
}

}  // namespace settle::world
