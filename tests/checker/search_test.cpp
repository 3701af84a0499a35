#include "checker/search.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "bench/scaling_operator.hpp"
#include "checker/bucket.hpp"
#include "tests/checker/random_system.hpp"
#include "tests/checker/reference.hpp"
#include "tests/support/catch.hpp"

namespace settle::checker::testing {
namespace {

/// Returns the report, after checking it against the reference, and against a search with other numbers and threads.
Report compareWithReference(const Shape& shape) {
  constexpr std::array kExactStages{2U, 2U, 0U, 1U, 3U, 50U};
  Dice dice(~shape.seed);
  Options options{.threads = 1 + dice.below(3), .exactStages = kExactStages.at(dice.below(kExactStages.size()))};
  RandomSystem system(shape, 1);
  const std::vector<Goal> goals = system.goals();
  Report report = search(system, goals, options);
  const std::string story = system.describe(report);
  CAPTURE(shape.seed, story);

  if (shape.revises) system.reveal();
  const std::string fault = Reference(system).faultIn(report, goals, options);
  CAPTURE(fault);
  REQUIRE(fault.empty());

  // Another goal can end the search before the nearest cycle is whole. Alone, a goal must get that cycle.
  for (std::size_t goal = 0; goals.size() > 1 && goal < goals.size(); ++goal) {
    if (report.ending != Ending::Found || !std::holds_alternative<CycleGoal>(goals[goal].what)) continue;
    const auto alone = std::span(goals).subspan(goal, 1);
    const std::string faultAlone = Reference(system).faultIn(search(system, alone, options), alone, options);
    CAPTURE(goal, faultAlone);
    REQUIRE(faultAlone.empty());
  }

  RandomSystem renumbered(shape, 2 * dice.below(1U << 31U) + 1);
  options.threads = options.threads % 3 + 1;
  REQUIRE(renumbered.describe(search(renumbered, goals, options)) == story);
  return report;
}

/// Each rule counts one slot up to `size`. The hook sees each rule that is fired, with its slot's value.
class Counters final : public System {
 public:
  Counters(unsigned slots, unsigned size) : slots_(slots), size_(size) {}

  std::vector<Value> initial() override { return {}; }
  std::vector<RuleInfo> rules() override {
    std::vector<RuleInfo> rules;
    rules.reserve(slots_);
    for (unsigned slot = 0; slot < slots_; ++slot) rules.push_back({std::to_string(slot)});
    return rules;
  }
  Effects fire(Rule rule, Reader& state) override {
    firing = static_cast<unsigned>(rule);
    const Slot slot{firing};
    const auto count = static_cast<unsigned>(state.read(slot));
    Effects effects;
    if (count + 1 < size_) effects.outcomes.push_back({.writes = {{slot, Value{count + 1}}}});
    if (hook) hook(count, effects, state);
    return effects;
  }
  Value apply(Map /*map*/, Value value) override { return value; }
  std::vector<Subject> observe(Observer observer, Reader& state) override {
    return std::vector<Subject>(state.read(Slot{}) == Value{static_cast<unsigned>(observer)} ? 1 : 0);
  }

  std::function<void(unsigned count, Effects& effects, Reader& state)> hook;
  /// The rule that the hook sees.
  unsigned firing = 0;

 private:
  unsigned slots_;
  unsigned size_;
};

constexpr unsigned kEndless = ~0U;

}  // namespace

TEST_CASE("small random systems get the verdicts, counts and best paths of a naive search") {
  unsigned exhausted = 0;
  unsigned loops = 0;
  unsigned refuted = 0;
  for (std::uint64_t seed = 0; seed < 4000; ++seed) {
    const Report report = compareWithReference(Shape::small(seed));
    exhausted += static_cast<unsigned>(report.ending == Ending::Exhausted);
    for (const auto& finding : report.findings) loops += static_cast<unsigned>(finding && finding->loop.size() > 1);
    refuted += static_cast<unsigned>(report.ending == Ending::Exhausted && !report.findings.front());
  }
  // The generator must keep making cases of each kind.
  CHECK(exhausted > 1000);
  CHECK(loops > 500);
  CHECK(refuted > 500);
}

TEST_CASE("so do systems that are large enough for threads to share") {
  unsigned large = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    large += static_cast<unsigned>(compareWithReference(Shape::large(seed)).states > 5000);
  }
  CHECK(large >= 3);
}

TEST_CASE("the benchmark has the graph that SPIN finds, and converges unless it has the bug") {
  const std::vector goals{bench::ScalingOperator::safety(), bench::ScalingOperator::liveness()};
  const unsigned threads = GENERATE(1U, 3U);
  bench::Size size{.resources = 1, .maxReplicas = 3, .edits = 5, .crashes = 1};
  bench::ScalingOperator fixed(size);
  const Report report = search(fixed, goals, {.threads = threads});
  CHECK(report.ending == Ending::Exhausted);
  CHECK(report.states == 1'659'130);
  // SPIN also counts the arrival at the initial state.
  CHECK(report.transitions + 1 == 11'142'889);

  size.buggy = true;
  size.edits = 3;
  size.maxReplicas = 2;
  bench::ScalingOperator buggy(size);
  const Report failed = search(buggy, goals, {.threads = threads});
  CHECK(failed.findings[1]);
  const std::string fault = Reference(buggy).faultIn(failed, goals, {});
  CAPTURE(fault);
  CHECK(fault.empty());
}

TEST_CASE("a long chain, and a slot with many values") {
  Counters system(1, 100'000);
  const Report report = search(system, std::vector<Goal>{{CycleGoal{}}}, {});
  CHECK(report.valuesOfSlot == std::vector<std::uint64_t>{100'000});
  CHECK(report.findings[0].value().prefix.size() == 99'999);
}

TEST_CASE("threads that meet in a component judge it whole, however large it is") {
  // Counters also step down, so all states are one component, or one for each value of a counter that only rises. A
  // duty is served only where the last counter is full, so a part that was taken for the whole would excuse it.
  const bool marked = GENERATE(false, true);
  const unsigned rising = GENERATE(0U, 1U);
  constexpr unsigned kSize = 50;
  Counters system(3, kSize);
  system.hook = [&](unsigned count, Effects& effects, Reader&) {
    const unsigned slot = system.firing;
    if (count > 0 && slot >= rising) effects.outcomes.push_back({.writes = {{Slot{slot}, Value{count - 1}}}});
    if (slot != 2) return;
    effects.waiting = {Duty{}};
    if (count + 1 == kSize) effects.outcomes.push_back({.serves = {Duty{}}, .marks = marked ? 1U : 0U});
  };
  const std::vector<Goal> goals{{CycleGoal{.avoids = 1}, false}, {StepGoal{2}}};
  const Report report = search(system, goals, {.threads = 4});
  CHECK(report.states == std::uint64_t{kSize} * kSize * kSize);
  CHECK(report.findings[0].has_value() == !marked);
}

TEST_CASE("the state limit is exact") {
  Counters system(3, 20);
  CHECK(search(system, {}, {.maxStates = 8000}).ending == Ending::Exhausted);
  const Report report = search(system, {}, {.threads = 2, .maxStates = 7999});
  CHECK(report.ending == Ending::StateLimit);
  CHECK(report.states == 7999);
  CHECK_FALSE(report.finishedStage);
}

TEST_CASE("what a search finds before its state limit does not depend on threads or numbers") {
  unsigned foundDespiteLimit = 0;
  const auto compare = [&](const Shape& shape) {
    RandomSystem whole(shape, 1);
    std::vector<Goal> goals = whole.goals();
    for (Goal& goal : goals) goal.stops = false;
    const std::uint64_t all = search(whole, goals, {}).states;
    Dice dice(shape.seed);
    const std::uint64_t limit = 1 + dice.below(static_cast<unsigned>(all));
    const auto storyWith = [&](unsigned threads, std::uint32_t numbering) {
      RandomSystem system(shape, numbering);
      Report report = search(system, goals, {.threads = threads, .maxStates = limit});
      foundDespiteLimit += static_cast<unsigned>(limit < all && report.findings.front());
      report.transitions = 0;
      return system.describe(report);
    };
    CAPTURE(shape.seed, limit);
    REQUIRE(storyWith(1, 1) == storyWith(3, 2 * dice.below(1U << 31U) + 1));
  };
  for (std::uint64_t seed = 0; seed < 2000; ++seed) compare(Shape::small(seed));
  for (std::uint64_t seed = 0; seed < 8; ++seed) compare(Shape::large(seed));
  CHECK(foundDespiteLimit > 200);
}

TEST_CASE("a system that throws in the level at which the state limit is reached does so in any order") {
  // The first step fans out, and only the last of those states throws.
  constexpr unsigned kWidth = 20'000;
  Counters system(1, kEndless);
  system.hook = [](unsigned count, Effects& effects, Reader&) {
    if (count == kWidth) throw std::overflow_error("last");
    effects.outcomes = {{.writes = {{Slot{}, Value{count + kWidth}}}}};
    for (unsigned next = 1; count == 0 && next < kWidth; ++next)
      effects.outcomes.insert(effects.outcomes.end() - 1, {.writes = {{Slot{}, Value{next}}}});
  };
  CHECK_THROWS_AS(search(system, {}, {.threads = GENERATE(1U, 3U), .maxStates = kWidth + 10}), std::overflow_error);
}

TEST_CASE("the memory limit is kept, and counts the system's memory") {
  const std::uint64_t limit = GENERATE(0U, 100'000U, 1'000'000U, 20'000'000U);
  const std::vector<Goal> goals{{CycleGoal{}}};
  Counters system(6, kEndless);
  const Report report = search(system, goals, {.threads = 2, .maxBytes = limit});
  CHECK(report.ending == Ending::MemoryLimit);
  CHECK(report.peakBytes <= limit);
  CHECK(report.findings.size() == 1);
  if (limit > 10'000'000) CHECK(report.states > limit / 160);

  const Report crowded =
      search(system, goals, {.maxBytes = limit, .systemBytes = [&](std::uint64_t) { return limit; }});
  CHECK(crowded.ending == Ending::MemoryLimit);
  CHECK(crowded.states <= 1);
}

TEST_CASE("a deadline and an interrupt end an endless search") {
  Counters system(4, kEndless);
  const auto soon = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
  CHECK(search(system, {}, {.threads = 2, .deadline = soon}).ending == Ending::Timeout);

  std::atomic<bool> interrupt = false;
  Progress last;
  const auto onProgress = [&](const Progress& progress) {
    last = progress;
    interrupt = true;
  };
  const Report report = search(system, {}, {.threads = 2, .interrupt = &interrupt, .onProgress = onProgress});
  CHECK(report.ending == Ending::Interrupted);
  CHECK(last.states > 0);
  CHECK(last.states <= report.states);
  CHECK(last.stage == 0U);
}

TEST_CASE("a cycle is found in an endless graph, as it grows or when a limit ends it") {
  Counters system(2, kEndless);
  system.hook = [](unsigned count, Effects& effects, Reader&) {
    if (count == 5) effects.outcomes.emplace_back();
  };
  const Report report = search(system, std::vector<Goal>{{CycleGoal{}}}, {.maxStates = GENERATE(100U, 1'000'000U)});
  CHECK(report.ending == Ending::Found);
  CHECK(report.states < 10'000);
  CHECK(report.findings[0].value().prefix.size() == 5);
  CHECK(report.findings[0].value().loop == std::vector<Move>{{Rule{0}, 1}});
}

TEST_CASE("a duty is not excused while the step that serves it may lie in the unexplored part") {
  // The loop at 0 starves a duty that is served at 200, from where a step leads back to 0.
  Counters system(1, 201);
  system.hook = [](unsigned count, Effects& effects, Reader&) {
    if (count == 0) effects = {.outcomes = {effects.outcomes[0], {}}, .waiting = {Duty{}}};
    if (count == 200) effects.outcomes.push_back({.writes = {{Slot{}, Value{}}}, .serves = {Duty{}}, .marks = 1});
  };
  const std::vector<Goal> goals{{CycleGoal{.avoids = 1}}};
  CHECK(search(system, goals, {.maxStates = 100}).ending == Ending::StateLimit);
  CHECK(search(system, goals, {}).ending == Ending::Exhausted);
}

TEST_CASE("a limit that ends the search for fewer faults leaves the first finding") {
  // The goal is one step away with five faults, and a thousand steps away with two.
  Counters system(1, 1001);
  system.hook = [](unsigned count, Effects& effects, Reader&) {
    if (count != 0) return;
    effects.outcomes[0].faults = 2;
    effects.outcomes.push_back({.writes = {{Slot{}, Value{1000}}}, .faults = 5});
  };
  const std::vector<Goal> goals{{StateGoal{Observer{1000}}}};
  const auto [limit, steps] = GENERATE(std::pair(100U, 1U), std::pair(2000U, 1000U));
  const Report report = search(system, goals, {.maxStates = limit});
  CHECK(report.ending == Ending::Found);
  CHECK(report.states == 3);
  CHECK(report.finishedStage == 1U);
  CHECK(report.findings[0].value().prefix.size() == steps);
}

TEST_CASE("an exception reaches the caller, and the system is not called again") {
  Counters system(6, kEndless);
  unsigned throws = 0;
  system.hook = [&](unsigned count, Effects&, Reader&) {
    if (count == 15 || throws != 0) throw std::overflow_error(std::to_string(++throws));
  };
  CHECK_THROWS_AS(search(system, {}, {.threads = 3}), std::overflow_error);
  CHECK(throws == 1);
}

TEST_CASE("a system that breaks its contract is named") {
  Counters system(1, 10);
  unsigned calls = 0;
  system.hook = [&](unsigned, Effects& effects, Reader& state) {
    state.read(Slot{++calls});
    effects.outcomes = {{.writes = {{Slot{calls}, Value{1}}}}};
  };
  CHECK_THROWS_WITH(
      search(system, {}, {}),
      "rule 0 is not deterministic: after reading the same values as before, it did not read the same slot");
  system.hook = [](unsigned, Effects& effects, Reader&) { effects.outcomes = {{.writes = {{}, {}}}}; };
  CHECK_THROWS_WITH(search(system, {}, {}), "rule 0 writes a slot twice in one step");
}

TEST_CASE("both forms of the tag comparison find exactly the equal bytes") {
  Dice dice(1);
  for (int round = 0; round < 2000; ++round) {
    const auto wanted = static_cast<std::uint8_t>(dice.below(256));
    std::array<std::uint64_t, 2> words{};
    unsigned expected = 0;
    for (unsigned at = 0; at < 16; ++at) {
      const unsigned flip = dice.percent(30) ? 0 : 1U << dice.below(8);
      words.at(at / 8) |= std::uint64_t{wanted ^ flip} << (at % 8 * 8);
      expected |= static_cast<unsigned>(flip == 0) << at;
    }
    REQUIRE(matchBytes(words[0], words[1], Tag(wanted)) == expected);
    REQUIRE(matchBytesPortably(words[0], words[1], Tag(wanted)) == expected);
  }
}

}  // namespace settle::checker::testing
