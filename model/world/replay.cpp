#include "model/world/replay.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/world/liberties.hpp"
#include "model/world/summary.hpp"
#include "model/world/verdicts.hpp"

namespace settle {
namespace {

using namespace world;

/// A loop may take a few laps to close, while what was stale at its start goes out of the state.
constexpr int mostLaps = 8;

bool isRead(const StepName& name) {
  return name.fault.empty() &&
         (name.action == "get" || name.action == "list" || name.action == "recall" || name.action == "ask the time" ||
          name.action == "ask who leads" || name.action == "draw random values");
}

std::string describe(const StepName& name) { return name.action + (name.object.empty() ? "" : " " + name.object); }

/// Takes a script's steps by their meaning. Reads that a controller has gained are made, and those it has lost skipped.
class Follower {
 public:
  /// `onStep` says whether to go on.
  Follower(Walk& walk, const Script& script, std::function<bool()> onStep)
      : walk_(walk), script_(script), onStep_(std::move(onStep)) {}

  /// False if the run leaves the script, or `onStep` ends it.
  bool follow(std::size_t from, std::size_t to) {
    for (at_ = from; at_ < to; ++at_) {
      if (!followOne()) return false;
    }
    return true;
  }

  [[nodiscard]] std::size_t at() const { return at_; }
  [[nodiscard]] const std::string& divergence() const { return divergence_; }

 private:
  bool followOne() {
    const StepName& wanted = script_.steps[at_];
    for (;;) {
      std::optional<std::pair<Walk::Option, Story>> instead;
      std::vector<Story> stories;
      for (const Walk::Option& option : walk_.offer().options) {
        if (option.move.outcome == 0) stories = walk_.stories(walk_.steps().size(), option.move.rule);
        const Story& story = stories.at(option.move.outcome);
        if (story.step.name == wanted) return take(option);
        if (story.step.name.actor == wanted.actor && option.routine() && !instead) instead = {option, story};
      }
      if (instead && instead->second.error) return take(instead->first);
      const StepName* other = instead ? &instead->second.step.name : nullptr;
      if (other != nullptr && isRead(*other) && !(isRead(wanted) && comesLater(*other))) {
        if (!take(instead->first)) return false;
        continue;
      }
      if (isRead(wanted)) return true;
      divergence_ = fmt::format("{} does not {}; {}", wanted.actor, describe(wanted),
                                other != nullptr ? "it would " + describe(*other) : "it has no such step to take");
      return false;
    }
  }

  /// Whether the script has this read among the actor's next ones, with a fault or without.
  [[nodiscard]] bool comesLater(const StepName& read) const {
    for (const StepName& later : std::span(script_.steps).subspan(at_)) {
      if (later.actor == read.actor && later.action == read.action && later.object == read.object) return true;
      // A process can have the name of its controller.
      if (later.actor == read.actor && !isRead(later) && later.action != "catch up") break;
    }
    return false;
  }

  bool take(const Walk::Option& option) {
    walk_.take(option);
    requireUnbroken(walk_);
    return onStep_();
  }

  Walk& walk_;
  const Script& script_;
  std::function<bool()> onStep_;
  std::size_t at_ = 0;
  std::string divergence_;
};

/// Whether the steps from `start` on, which end where they began, are a fair cycle without faults or edits.
bool isFairCycle(Walk& walk, std::size_t start) {
  const auto loop = std::span(walk.steps()).subspan(start);
  std::set<checker::Duty> owed;
  std::set<checker::Duty> possible;
  for (std::size_t index = 0; index < loop.size(); ++index) {
    if (loop[index].outcome.transient) return false;
    const Walk::Offer offer = walk.offerAt(start + index);
    if (index == 0) owed.insert(offer.pending.begin(), offer.pending.end());
    std::erase_if(owed,
                  [&](auto duty) { return !std::binary_search(offer.pending.begin(), offer.pending.end(), duty); });
    for (const Walk::Option& option : offer.options)
      possible.insert(option.outcome->serves.begin(), option.outcome->serves.end());
  }
  for (const Walk::Taken& step : loop) {
    for (const checker::Duty duty : step.outcome.serves) owed.erase(duty);
  }
  return !loop.empty() && std::none_of(owed.begin(), owed.end(), [&](auto duty) { return possible.contains(duty); });
}

/// Goes round the script's loop until a state comes again. If that makes no fair cycle, the run goes on fairly.
std::optional<Walk::Loop> closeLoop(Walk& walk, const Script& script, std::size_t firstLap) {
  const std::size_t loopStart = script.loopStart.value_or(0);
  std::vector<std::size_t> laps{firstLap};
  Follower follower(walk, script, [] { return true; });
  for (int lap = 0; lap < mostLaps && loopStart < script.steps.size(); ++lap) {
    for (const std::size_t start : laps) {
      if (walk.state(start).values() == walk.state().values() && isFairCycle(walk, start)) return Walk::Loop{start};
    }
    laps.push_back(walk.steps().size());
    if (!follower.follow(loopStart, script.steps.size())) break;
  }
  if (laps.size() > 1) walk.rewind(laps[1]);
  // Growth may go on only in the order that led to it.
  if (script.property == "settles") {
    Walk resumed = walk;
    if (const auto loop = resumed.resumeFairly(); loop && loop->grows) {
      walk = std::move(resumed);
      return loop;
    }
  }
  return walk.runFairly();
}

/// An API server can lag only on kinds that the process is known to cache. A search has learned those from all its
/// runs; this run would learn some too late, so they are taken from the script.
void learnCachedKinds(Context& context, const Script& script) {
  const Scenario& scenario = context.scenario;
  if (scenario.faults.staleRestarts.limit == 0U && scenario.faults.staleRelists.limit == 0U) return;
  for (const StepName& step : script.steps) {
    const std::string place = step.object.substr(0, step.object.find('/'));
    const std::size_t colon = place.find(':');
    const std::string storeName = colon == std::string::npos ? api::mainStore : place.substr(0, colon);
    const std::string kind = place.substr(colon + 1);
    const auto serves = [&](const api::Store& store) {
      return store.name == storeName && store.catalog.find(kind) != nullptr;
    };
    if (std::none_of(scenario.stores.begin(), scenario.stores.end(), serves)) continue;
    for (const std::string& lagging : step.action == "catch up" ? std::vector{step.actor} : step.lagging) {
      for (std::size_t process = 0; process < scenario.processes.size(); ++process) {
        const std::string& name = scenario.processes[process].name;
        if (lagging.substr(0, lagging.find('#')) != name && !lagging.starts_with(laggingServerOf(name))) continue;
        context.details.require(Detail::CachedKinds, process, context.layout.collection(storeName, kind));
      }
    }
  }
}

/// A search offers these to the controllers that it has seen to depend on them, which this run would see too late.
void learnLiberties(Context& context, const Script& script) {
  std::size_t controllers = 0;
  for (const Process& process : context.scenario.processes) controllers += process.program.controllers.size();
  for (const StepName& step : script.steps) {
    for (std::size_t controller = 0; controller < controllers; ++controller) {
      if (step.fault == unorderedList) context.details.require(Detail::ListOrder, controller);
      if (step.fault == timeoutWithoutEffect || step.fault == errorAfterEffect)
        context.details.require(Detail::ErrorKinds, controller);
    }
  }
}

void learnDetails(World& world, const Script& script) {
  learnCachedKinds(world.context(), script);
  learnLiberties(world.context(), script);
  for (const StepName& step : script.steps) {
    if (step.action == "reconcile") allowWorker(world.context(), step.actor);
    if (step.action == timeGoesBy) world.clock().requireDuration(std::chrono::seconds(step.choice.value_or(0)));
  }
}

Replay replayOnce(World& world, const Script& script) {
  learnDetails(world, script);
  const std::vector<const Claim*> claims = claimsToJudge(world, script.property);
  const Claim* claim = script.property.empty() ? nullptr : claims.front();
  Stepper stepper(world);
  Walk walk(stepper);
  std::optional<Evidence> evidence;
  const auto stillFine = [&] {
    if (claim != nullptr) evidence = meetsAt(walk, *claim, walk.steps().size());
    return !evidence;
  };
  Follower follower(walk, script, stillFine);
  const std::size_t prefix = std::min(script.loopStart.value_or(script.steps.size()), script.steps.size());
  bool followed = stillFine() && follower.follow(0, prefix);
  const std::size_t firstLap = walk.steps().size();
  followed = followed && follower.follow(prefix, script.steps.size());

  std::optional<Walk::Loop> loop;
  if (followed && script.loopStart && claim != nullptr) {
    loop = closeLoop(walk, script, firstLap);
    requireUnbroken(walk);
    if (loop) evidence = meetsForEver(walk, *claim, *loop);
  }
  if (evidence) return {Replay::Ending::Reproduced, counterexample(walk, loop, *claim, *evidence)};
  Replay result{followed ? Replay::Ending::Gone : Replay::Ending::Diverged, tell(walk, loop), follower.at(),
                follower.divergence()};
  result.trace.property = script.property;
  return result;
}

Replay replayIn(const Scenario& scenario, const Script& script, bool reduce) {
  World world(scenario, reduce);
  if (script.property == "faults-leave-no-trace") learnFaultlessRests(world, {});
  return world.refining([&] { return replayOnce(world, script); });
}

}  // namespace

// A read takes no step if nothing changes its object, which may be true of this run and not of all that the search saw.
// That can make the run mistake one read for another, so unless it reproduces, it is made again with a step for each.
Replay replay(const Scenario& scenario, const Script& script) {
  using Ending = Replay::Ending;
  Replay reduced = replayIn(scenario, script, true);
  if (reduced.ending == Ending::Reproduced || (reduced.ending == Ending::Gone && script.property.empty()))
    return reduced;
  Replay whole = replayIn(scenario, script, false);
  return whole.ending == Ending::Diverged || whole.ending == reduced.ending ? reduced : whole;
}

void inspect(const Scenario& scenario, const Script& script, std::size_t steps,
             const std::function<void(api::View&)>& look) {
  std::string divergence;
  for (const bool reduce : {true, false}) {
    World world(scenario, reduce);
    const bool followed = world.refining([&] {
      learnDetails(world, script);
      Stepper stepper(world);
      Walk walk(stepper);
      Follower follower(walk, script, [] { return true; });
      if (!follower.follow(0, std::min(steps, script.steps.size()))) {
        if (reduce) divergence = fmt::format("at step {}: {}", follower.at() + 1, follower.divergence());
        return false;
      }
      world.examine(walk.state(), [&](Draft& draft) {
        DraftView view(draft, world.stores());
        look(view);
      });
      return true;
    });
    if (followed) return;
  }
  throw InputError({}, "the run leaves the trace " + divergence);
}

Script scriptOf(const Trace& trace) {
  Script script{.property = trace.property, .loopStart = trace.loopStart};
  for (const Step& step : trace.steps) script.steps.push_back(step.name);
  return script;
}

}  // namespace settle
