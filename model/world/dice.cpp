#include "model/world/dice.hpp"

#include <algorithm>
#include <map>
#include <random>

namespace settle::world {
namespace {

using Option = Walk::Option;

/// The standard fixes the engine's numbers but not those of its distributions, so it is used bare.
class Dice {
 public:
  Dice(std::uint64_t seed, std::uint64_t run) {
    std::seed_seq words{seed, seed >> 32U, run, run >> 32U};
    engine_.seed(words);
  }

  std::uint64_t below(std::uint64_t count) { return engine_() % count; }
  std::uint64_t oneOf(std::initializer_list<std::uint64_t> values) { return values.begin()[below(values.size())]; }

 private:
  std::mt19937_64 engine_;
};

class Odds {
 public:
  Odds(Dice& dice, bool withFaults)
      : dice_(dice),
        edit_(dice.oneOf({normal, normal / 8, normal / 64})),
        lag_(withFaults ? dice.oneOf({0, 0, 16, 64, 256}) : 0),
        error_(withFaults ? dice.oneOf({0, 0, 4, 16}) : 0),
        crash_(withFaults ? dice.oneOf({0, 0, normal / 64, normal / 16}) : 0),
        lateCrash_(withFaults ? dice.oneOf({normal / 16, normal / 2, normal * 2}) : 0),
        patience_(dice.oneOf({8, 32, 128})) {}

  /// What the run has come to.
  struct Stage {
    bool faultsBegun = true;
    /// The next "edit" only ends the bring-up, and nothing is gained by putting it off.
    bool awaitsRest = false;
  };

  /// None if nothing has a chance.
  std::optional<Option> pick(const std::vector<Option>& options, Stage stage) {
    if (dice_.below(patience_) == 0) speeds_.clear();
    std::vector<std::uint64_t> sums;
    sums.reserve(options.size());
    for (const Option& option : options) {
      sums.push_back((sums.empty() ? 0 : sums.back()) + weightOf(*option.outcome, stage));
    }
    if (sums.empty() || sums.back() == 0) return std::nullopt;
    const auto index = std::upper_bound(sums.begin(), sums.end(), dice_.below(sums.back())) - sums.begin();
    const Option& picked = options[static_cast<std::size_t>(index)];
    afterWrite_ = (picked.outcome->marks & mark::wrote) != 0 && !picked.outcome->transient;
    return picked;
  }

 private:
  static constexpr std::uint64_t normal = 1U << 20U;
  /// The speed of a duty that lies in wait: it all but stands still, except right after a write, where races are.
  static constexpr std::uint64_t lurking = normal / 4096;
  /// Lags and errors are given in parts of this, beside the step that they spoil.
  static constexpr std::uint64_t whole = 256;

  std::uint64_t weightOf(const checker::Outcome& outcome, Stage stage) {
    if (outcome.faults > 0 && !stage.faultsBegun) return 0;
    if (outcome.serves.empty() && outcome.faults == 0) return stage.awaitsRest ? normal : edit_;
    // A crash with a write in flight counts as two faults. It is on offer at few steps, so it needs better odds there.
    if (outcome.serves.empty()) return outcome.faults > 1 ? lateCrash_ : crash_;
    const auto [speed, isNew] = speeds_.try_emplace(outcome.serves.front());
    if (isNew) speed->second = dice_.oneOf({normal, normal, normal / 16, normal / 1024, lurking});
    const std::uint64_t weight = speed->second == lurking && afterWrite_ ? normal : speed->second;
    if (outcome.faults == 0) return weight;
    return weight * (outcome.transient ? error_ : lag_) / whole;
  }

  Dice& dice_;
  std::uint64_t edit_;
  std::uint64_t lag_;
  std::uint64_t error_;
  std::uint64_t crash_;
  std::uint64_t lateCrash_;
  std::uint64_t patience_;
  bool afterWrite_ = false;
  std::map<checker::Duty, std::uint64_t> speeds_;
};

}  // namespace

void wander(Walk& walk, std::uint64_t seed, std::uint64_t run, bool withFaults, const std::function<bool()>& onStep) {
  const Edits& edits = walk.world().context().scenario.edits;
  Dice dice(seed, run);
  Odds odds(dice, withFaults);
  std::uint64_t editsLeft = edits.list.empty() || edits.budget == 0 ? 0 : edits.budget + (edits.afterSettling ? 1 : 0);
  if (editsLeft > 0 && dice.below(4) == 0) editsLeft = dice.below(editsLeft) + 1;
  // In half of the runs faults wait for an edit, or else those with a budget would be spent on the bring-up.
  const std::uint64_t faultsFrom = editsLeft > 0 && dice.below(2) == 0 ? dice.below(editsLeft) : editsLeft;
  std::uint64_t stepsAfterEdits = dice.below(dice.oneOf({8, 40, 200, 600})) + 1;
  bool awaitsRest = edits.afterSettling;
  // An edit may never become possible.
  constexpr std::size_t longestWait = 3000;
  for (std::size_t waited = 0; stepsAfterEdits > 0 && waited < longestWait && !walk.atDeadEnd(); ++waited) {
    const auto option = odds.pick(walk.offer().options, {editsLeft <= faultsFrom, awaitsRest});
    if (!option) return;
    const bool isEdit = option->isEdit();
    if (editsLeft == 0) --stepsAfterEdits;
    if (isEdit && editsLeft > 0) --editsLeft;
    if (isEdit) waited = 0;
    awaitsRest = awaitsRest && !isEdit;
    walk.take(*option);
    if (!onStep()) return;
  }
}

}  // namespace settle::world
