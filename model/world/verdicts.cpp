#include "model/world/verdicts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/world/check.hpp"
#include "model/world/own_names.hpp"

namespace settle::world {
namespace {

using checker::Subject;

/// Undoes the renumbering along one run: the n-th version, generation, uid or time of a family gets the ordinal n.
class Counters {
 public:
  Json count(const Json& value) {
    for (const StandIn& standIn : standInsOf(value)) {
      if (standIn.fixed() || serials_.contains(standIn)) continue;
      // An object's first generation is a plain 1.
      serials_[standIn] = ++last_[standIn.at(0)] + (standIn.type == StandIn::Type::Generation ? 1 : 0);
    }
    return rewriteStandIns(value,
                           [&](const StandIn& one) { return (one.fixed() ? one : one.at(serials_.at(one))).text(); });
  }

  void count(std::vector<Step::Change>& changes) {
    Json all = Json::array();
    for (const Step::Change& change : changes) all.push(change.before).push(change.after);
    all = count(all);
    for (std::size_t index = 0; index < changes.size(); ++index) {
      changes[index] = {changes[index].key, all[2 * index], all[(2 * index) + 1]};
    }
  }

  void count(Step& step) {
    count(step.changes);
    // These are the controller's own words, in the numbering of its history.
    const auto masked = [](const StandIn& one) { return one.fixed() ? one.text() : "..."; };
    step.ending = rewriteStandIns(step.ending, masked).asString();
    for (std::string& line : step.log) line = rewriteStandIns(line, masked).asString();
    if (step.request) step.request->body = count(step.request->body);
    if (step.response) step.response->body = count(step.response->body.erase("items"));
    for (Step::StaleRead& read : step.stale) read = {read.key, count(read.seen), count(read.actual)};
  }

  void count(Cause& cause) {
    for (cel::Clue& clue : cause.clues) clue.value = count(clue.value);
  }

  void follow(const std::vector<Renaming>& renamings) {
    for (const Renaming& renaming : renamings) {
      std::map<StandIn, std::uint32_t> moved;
      for (const auto& [from, to] : renaming) {
        if (const auto known = serials_.extract(from)) moved[from.at(to)] = known.mapped();
      }
      for (const auto& [standIn, serial] : moved) serials_[standIn] = serial;
    }
    std::erase_if(serials_, [](const auto& entry) { return entry.first.ordinal > StandIn::present; });
  }

 private:
  std::map<StandIn, std::uint32_t> serials_;
  std::map<StandIn, std::uint32_t> last_;
};

std::vector<Step::Change> objectsIn(World& world, State& state) {
  return world.examine(state, [&](Draft& draft) {
    const Context& context = draft.context;
    std::vector<Step::Change> objects;
    for (const Collection collection : context.layout.usedCollections()) {
      for (const Entry entry : context.pool.byName(draft.table(context.layout[collection].part))) {
        objects.push_back({context.pool[entry.key], {}, context.pool[entry.doc]});
      }
    }
    return objects;
  });
}

/// `cause` holds the stand-ins of the state after `causeAt` steps, or of the step that led there.
Trace tellWith(Walk& walk, std::optional<Walk::Loop> loop, Cause cause, std::size_t causeAt, bool ofStep) {
  Counters counters;
  Trace trace{.loopStart = loop ? std::optional(loop->start) : std::nullopt,
              .initial = objectsIn(walk.world(), walk.state(0))};
  counters.count(trace.initial);
  if (causeAt == 0) counters.count(cause);
  for (std::size_t index = 0; index < walk.steps().size(); ++index) {
    Story story = walk.storyOf(index);
    counters.count(story.step);
    if (causeAt == index + 1 && ofStep) counters.count(cause);
    counters.follow(story.renamings);
    if (causeAt == index + 1 && !ofStep) counters.count(cause);
    trace.steps.push_back(std::move(story.step));
  }
  trace.cause = std::move(cause);
  return trace;
}

std::optional<Evidence> observedOnCycle(Walk& walk, const checker::CycleGoal& goal, checker::Observer observer,
                                        std::size_t loopStart) {
  std::vector<Subject> common;
  for (std::size_t at = loopStart; at <= walk.steps().size(); ++at) {
    const std::vector<Subject> here = walk.world().observe(observer, walk.state(at));
    if (!goal.throughout && !here.empty()) return Evidence{nullptr, at, here.front()};
    if (at == loopStart) common = here;
    std::erase_if(common, [&](Subject subject) { return std::count(here.begin(), here.end(), subject) == 0; });
  }
  return common.empty() ? std::nullopt : std::optional(Evidence{nullptr, loopStart, common.front()});
}

std::optional<Evidence> onCycle(Walk& walk, const checker::CycleGoal& goal, std::size_t loopStart) {
  const auto loop = std::span(walk.steps()).subspan(loopStart);
  const auto carries = [](const Walk::Taken& step, checker::Marks marks) { return (step.outcome.marks & marks) != 0; };
  if (std::any_of(loop.begin(), loop.end(), [&](const auto& step) { return carries(step, goal.avoids); }))
    return std::nullopt;
  if (goal.observer) return observedOnCycle(walk, goal, *goal.observer, loopStart);
  for (std::size_t index = 0; index < loop.size(); ++index) {
    const auto undoes = [&](const Walk::Taken& other) {
      return carries(other, goal.unlessSameSubject) && other.outcome.subject == loop[index].outcome.subject;
    };
    if (carries(loop[index], goal.repeats) && std::none_of(loop.begin(), loop.end(), undoes)) {
      return Evidence{nullptr, loopStart + index + 1};
    }
  }
  return std::nullopt;
}

Cause endlessWrites(Walk& walk, Walk::Loop loop) {
  if (loop.grows)
    return {fmt::format("Writes never stop: {} without end.", walk.storyOf(walk.steps().size() - 1).growth)};
  std::set<std::string> objects;
  std::set<std::string> writers;
  for (std::size_t index = loop.start; index < walk.steps().size(); ++index) {
    if ((walk.steps()[index].outcome.marks & mark::unsettled) == 0) continue;
    const Step step = walk.storyOf(index).step;
    writers.insert(step.reconciling.empty() ? step.name.actor
                                            : fmt::format("{} (for {})", step.name.actor, step.reconciling));
    for (const Step::Change& change : step.changes) objects.insert(textOf(change.key));
  }
  const auto joined = [](const std::set<std::string>& names) {
    std::string text;
    for (const std::string& name : names) text += (text.empty() ? "" : name == *names.rbegin() ? " and " : ", ") + name;
    return text;
  };
  return {fmt::format("Writes never stop: {} {} changing {}.", joined(writers), writers.size() == 1 ? "keeps" : "keep",
                      joined(objects)),
          objects.size() == 1 ? *objects.begin() : ""};
}

/// Calls `tell` with the same run on whole objects.
template <class Tell>
Trace unveiled(Walk& walk, Tell tell) {
  World& world = walk.world();
  if (world.context().veils != Veils::On) return tell(walk);
  const std::vector<checker::Move> moves = movesWithoutRenaming(walk);
  return world.withVeilsLifted([&] {
    Stepper stepper(world);
    Walk whole(stepper);
    for (const checker::Move move : moves) whole.take(move);
    return tell(whole);
  });
}

Trace explained(Walk& walk, std::optional<Walk::Loop> loop, const Claim& claim, const Evidence& evidence) {
  const auto* onState = std::get_if<checker::StateGoal>(&evidence.goal->what);
  const auto* cycle = std::get_if<checker::CycleGoal>(&evidence.goal->what);
  std::optional<checker::Observer> observer = cycle != nullptr ? cycle->observer : std::nullopt;
  if (onState != nullptr) observer = onState->observer;
  Cause cause;
  if (observer) {
    // The search may have known a pod by another name.
    const Subject subject = loop && cycle != nullptr && cycle->throughout
                                ? observedOnCycle(walk, *cycle, *observer, loop->start).value_or(evidence).subject
                                : evidence.subject;
    try {
      cause = walk.world().examine(walk.state(evidence.state), [&](Draft& draft) {
        return walk.world().goals().explain(*observer, subject, draft);
      });
    } catch (const InputError& error) {
      throw RunError(error, tellWith(walk, loop, {}, 0, false));
    }
  } else if (cycle != nullptr && cycle->repeats == mark::unsettled) {
    cause = endlessWrites(walk, loop.value_or(Walk::Loop{}));
  } else if (Story story = walk.storyOf(evidence.state - 1); claim.property != nullptr) {
    cause = std::move(story.causes[claim.name]);
  } else {
    const Step& step = story.step;
    cause.summary = fmt::format("{} of {} by {} ends in {}", cycle != nullptr ? "Every reconcile" : "A reconcile",
                                step.reconciling, step.name.actor, step.ending.substr(0, step.ending.find('\n')));
  }
  Trace trace = tellWith(walk, loop, std::move(cause), evidence.state, !observer);
  trace.property = claim.name;
  return trace;
}

}  // namespace

const checker::Goal* goalMet(World& world, const Claim& claim, State& state, checker::Marks ofStep) {
  for (const checker::Goal& goal : claim.goals) {
    if (const auto* onState = std::get_if<checker::StateGoal>(&goal.what)) {
      if (!world.observe(onState->observer, state).empty()) return &goal;
    } else if (const auto* onStep = std::get_if<checker::StepGoal>(&goal.what)) {
      if ((ofStep & onStep->marks) != 0) return &goal;
    }
  }
  return nullptr;
}

std::optional<Evidence> meetsAt(Walk& walk, const Claim& claim, std::size_t afterSteps) {
  const checker::Marks ofStep = afterSteps > 0 ? walk.steps()[afterSteps - 1].outcome.marks : 0;
  const checker::Goal* goal = goalMet(walk.world(), claim, walk.state(afterSteps), ofStep);
  return goal != nullptr ? std::optional(Evidence{goal, afterSteps}) : std::nullopt;
}

std::optional<Evidence> meetsForEver(Walk& walk, const Claim& claim, Walk::Loop loop) {
  const auto mayRename = [](const Walk::Taken& step) { return step.outcome.acyclic; };
  if (std::ranges::any_of(std::span(walk.steps()).subspan(loop.start), mayRename))
    walk.world().context().lookalikes.giveUp();
  for (const checker::Goal& goal : claim.goals) {
    const auto* cycle = std::get_if<checker::CycleGoal>(&goal.what);
    // Of a run that only grows, no more is certain than that it keeps writing.
    if (cycle == nullptr || (loop.grows && cycle->repeats != mark::unsettled)) continue;
    if (auto evidence = onCycle(walk, *cycle, loop.start)) {
      evidence->goal = &goal;
      return evidence;
    }
  }
  return std::nullopt;
}

Trace tell(Walk& walk, std::optional<Walk::Loop> loop) {
  return unveiled(walk, [&](Walk& whole) { return tellWith(whole, loop, {}, 0, false); });
}

Trace counterexample(Walk& walk, std::optional<Walk::Loop> loop, const Claim& claim, const Evidence& evidence) {
  return unveiled(walk, [&](Walk& whole) { return explained(whole, loop, claim, evidence); });
}

void requireUnbroken(Walk& walk) {
  if (walk.steps().empty() || (walk.steps().back().outcome.marks & mark::broken) == 0) return;
  std::optional<InputError> error;
  Trace trace = unveiled(walk, [&](Walk& whole) {
    error = whole.storyOf(whole.steps().size() - 1).error;
    return tell(whole, std::nullopt);
  });
  if (error) throw RunError(*error, std::move(trace));
}

}  // namespace settle::world
