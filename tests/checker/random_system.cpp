#include "tests/checker/random_system.hpp"

#include <fmt/core.h>

namespace settle::checker::testing {
namespace {

constexpr unsigned kMaps = 5;
constexpr unsigned kDuties = 4;
constexpr unsigned kSubjects = 3;
constexpr unsigned kMarks = 5;

Dice diceFor(const Shape& shape, unsigned purpose, unsigned number) {
  Dice dice(shape.seed);
  dice.mix(purpose);
  dice.mix(number);
  return dice;
}

Marks oneMark(Dice& dice) { return Marks{1} << (dice.below(kMarks) * 15); }

}  // namespace

Shape Shape::small(std::uint64_t seed) {
  Dice dice(seed);
  return {.seed = seed,
          .slots = 2 + dice.below(2),
          .values = 2 + dice.below(3),
          .rules = 2 + dice.below(4),
          .copies = dice.percent(10) ? dice.below(50) : 0,
          .revises = dice.percent(25),
          .lags = dice.percent(40),
          .disabled = 10 + dice.below(45),
          .faulty = dice.below(70),
          .transient = dice.below(40),
          .named = 3 + dice.below(60)};
}

Shape Shape::large(std::uint64_t seed) {
  Shape shape = small(seed);
  shape.slots = 3;
  shape.values = 22;
  shape.rules = 5;
  shape.copies = seed % 4 * 5;
  shape.disabled = 30;
  return shape;
}

RandomSystem::RandomSystem(const Shape& shape, std::uint32_t numbering)
    : shape_(shape), numbering_(numbering), inverse_(numbering) {
  while (inverse_ * numbering_ != 1) inverse_ *= 2 - inverse_ * numbering_;
}

std::vector<Goal> RandomSystem::goals() const {
  Dice dice = diceFor(shape_, 0, 0);
  std::vector<Goal> goals;
  for (unsigned count = 1 + dice.below(4); goals.size() < count;) {
    const Observer observer{dice.below(3)};
    const unsigned kind = dice.below(5);
    CycleGoal cycle;
    if (dice.percent(60)) cycle = {.observer = observer, .throughout = dice.percent(50)};
    if (dice.percent(40)) cycle.repeats = oneMark(dice);
    if (dice.percent(50)) cycle.unlessSameSubject = oneMark(dice);
    if (dice.percent(40)) cycle.avoids = oneMark(dice);
    Goal goal{.what = cycle, .stops = dice.percent(15), .wantsPath = dice.percent(90)};
    if (kind == 0) goal.what = StateGoal{observer};
    if (kind == 1) goal.what = StepGoal{oneMark(dice)};
    goals.push_back(goal);
  }
  // One that is never found keeps the search going to its end.
  if (dice.percent(70)) goals.push_back({StepGoal{2}});
  return goals;
}

std::string RandomSystem::describe(const Report& report) const {
  std::string text = fmt::format("ending {}, {} states, {} transitions, stage {}", static_cast<int>(report.ending),
                                 report.states, report.transitions, report.finishedStage.value_or(99));
  for (const auto& finding : report.findings) {
    text += finding ? fmt::format("\nabout {}:", plain(finding->subject)) : "\nnone";
    if (!finding) continue;
    for (const Move move : finding->prefix) text += fmt::format(" {}.{}", plainRule(move.rule), move.outcome);
    for (const Move move : finding->loop) text += fmt::format(" ({}.{})", plainRule(move.rule), move.outcome);
  }
  return text;
}

std::vector<Value> RandomSystem::initial() {
  // The last slots are left out, and so start as 0.
  Dice dice = diceFor(shape_, 1, 0);
  std::vector<Value> values(shape_.copies + 1, scrambled<Value>(dice.below(shape_.values)));
  return values;
}

unsigned RandomSystem::plainRule(Rule rule) const {
  const auto index = static_cast<unsigned>(rule);
  return index < shape_.rules ? (index + numbering_ / 2) % shape_.rules : index;
}

RuleInfo RandomSystem::infoOf(unsigned rule) const {
  Dice dice = diceFor(shape_, 2, rule);
  return {.name = std::to_string(rule * 5 % 7), .waitsFor = dice.percent(15) ? oneMark(dice) : 0};
}

std::vector<RuleInfo> RandomSystem::rules() {
  std::vector<RuleInfo> rules;
  rules.reserve(shape_.rules + 1);
  for (unsigned rule = 0; rule < shape_.rules + (revealed_ ? 1 : 0); ++rule) {
    rules.push_back(infoOf(plainRule(Rule{rule})));
  }
  return rules;
}

/// Mixes a few reads into the dice. Returns whether the late slot is set.
bool RandomSystem::read(Dice& dice, Reader& state) const {
  const bool late = revealed_ && state.read(lateSlot()) != Value{};
  if (late) dice.mix(0);
  for (unsigned reads = 0; reads < 3 && dice.percent(reads == 0 ? 95 : 70); ++reads) {
    const Slot slot{dice.below(shape_.slots) * (shape_.copies + 1) + dice.below(shape_.copies + 1)};
    dice.mix(plain(dice.percent(30) ? state.read(slot, scrambled<Map>(dice.below(kMaps))) : state.read(slot)));
  }
  return late;
}

Outcome RandomSystem::outcome(Dice& dice, bool alwaysTransient) {
  Outcome outcome;
  for (unsigned slot = 0; slot < shape_.slots; ++slot) {
    if (!dice.percent(45)) continue;
    Write write{.change = scrambled<Value>(dice.below(shape_.values))};
    if (dice.percent(35)) write.change = scrambled<Map>(dice.below(kMaps));
    for (unsigned copy = 0; copy <= shape_.copies; ++copy) {
      write.slot = Slot{slot * (shape_.copies + 1) + copy};
      outcome.writes.push_back(write);
    }
  }
  if (shape_.revises && dice.percent(8)) {
    outcome.writes.push_back({lateSlot(), scrambled<Value>(dice.below(2))});
    revealed_ = true;
  }
  while (dice.percent(50)) outcome.serves.push_back(scrambled<Duty>(dice.below(kDuties)));
  while (dice.percent(35)) outcome.marks |= oneMark(dice);
  outcome.subject = scrambled<Subject>(dice.below(kSubjects));
  outcome.faults = dice.percent(shape_.faulty) ? 1 + dice.below(5) / 4 : 0;
  outcome.transient = dice.percent(shape_.transient) || alwaysTransient || (outcome.faults != 0 && !shape_.lags);
  outcome.deadEnd = dice.percent(5);
  return outcome;
}

Effects RandomSystem::fire(Rule rule, Reader& state) {
  Dice dice = diceFor(shape_, 3, plainRule(rule));
  const bool late = read(dice, state);
  Effects effects;
  if (plainRule(rule) == shape_.rules && !late) return effects;
  const bool alwaysTransient = diceFor(shape_, 6, plainRule(rule)).percent(15);
  if (!alwaysTransient && dice.percent(20)) effects.waiting.push_back(scrambled<Duty>(dice.below(kDuties + 1)));
  if (dice.percent(shape_.disabled)) return effects;
  do {
    effects.outcomes.push_back(outcome(dice, alwaysTransient));
  } while (dice.percent(25));
  return effects;
}

Value RandomSystem::apply(Map map, Value value) {
  Dice dice = diceFor(shape_, 4, plain(map));
  dice.mix(plain(value));
  return scrambled<Value>(dice.below(shape_.values));
}

std::vector<Subject> RandomSystem::observe(Observer observer, Reader& state) {
  Dice dice = diceFor(shape_, 5, static_cast<unsigned>(observer));
  read(dice, state);
  std::vector<Subject> subjects;
  if (!dice.percent(shape_.named)) return subjects;
  for (unsigned subject = 0; subject < kSubjects; ++subject) {
    if (dice.percent(60)) subjects.push_back(scrambled<Subject>(subject));
  }
  return subjects;
}

}  // namespace settle::checker::testing
