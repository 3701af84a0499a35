#include "model/world/world.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/monitor.hpp"
#include "model/world/growing_state.hpp"
#include "model/world/initial.hpp"
#include "model/world/renumber.hpp"

namespace settle::world {

// Rule names only order equally short traces. Their first letters let Kubernetes go first and users and faults last,
// which makes a trace read as the run that a person would expect.
World::World(const Scenario& scenario, bool reduce) : context_(scenario, reduce) {
  constexpr std::size_t mostObjects = 5000;
  if (scenario.objects.size() > mostObjects) {
    throw InputError(scenario.objects[mostObjects].where,
                     fmt::format("a search starts from at most {} objects", mostObjects));
  }
  for (std::size_t actor = 0; actor < scenario.actors.size(); ++actor) {
    if (scenario.actors[actor].planFor) continue;
    add({fmt::format("b actor {:04}", actor)}, [this, actor](Draft& draft) { return surroundings_.act(draft, actor); });
  }
  for (const Replica& replica : replicas_) addRulesOf(replica);
  add({"e deadline"}, [this](Draft& draft) { return clock_.pass(draft, false); });
  add({"e long deadline", mark::busy}, [this](Draft& draft) { return clock_.pass(draft, true); });
  add({"e long time", mark::busy | mark::working}, [this](Draft& draft) { return clock_.goBy(draft); });
  const bool edited = !scenario.edits.list.empty() && scenario.edits.budget > 0;
  if (edited) add({"f edit"}, [this](Draft& draft) { return surroundings_.edit(draft); });
  if ((edited && scenario.edits.afterSettling) || scenario.edits.faultsWaitToo) {
    add({"f settle", mark::busy | mark::working}, [this](Draft& draft) { return surroundings_.settle(draft); });
  }
  for (const api::Store& store : scenario.stores) {
    if (!FaultBudgets::covers(scenario.faults.outages, {.store = &store})) continue;
    add({"g outage " + store.name}, [this, &store](Draft& draft) { return surroundings_.toggleOutage(draft, store); });
  }
}

void World::addRulesOf(const Replica& replica) {
  const Faults& faults = context_.scenario.faults;
  const auto addProcessRule = [&](const char* name, bool (Processes::*rule)(Draft&, const Replica&)) {
    add({fmt::format("{} {}", name, replica.name)},
        [this, &replica, rule](Draft& draft) { return (processes_.*rule)(draft, replica); });
  };
  const auto suffers = [&](const Fault& fault) { return FaultBudgets::covers(fault, {replica.process}); };
  addProcessRule("a process", &Processes::advance);
  if (suffers(faults.crashes)) addProcessRule("g crash", &Processes::crash);
  if (suffers(faults.lateWrites)) addProcessRule("g late write", &Processes::landLateWrite);
  if (suffers(faults.staleRestarts) || suffers(faults.staleRelists)) {
    addProcessRule("g stale list", &Processes::listFromThePast);
  }
  if (suffers(faults.leaseLosses) && replica.process->replicas > 1) addProcessRule("g lease", &Processes::loseLease);
  for (const Instance& instance : replica.instances) {
    const std::string name = replica.name + " " + instance.name;
    add({"d dequeue " + name}, [this, &instance](Draft& draft) { return workers_.dequeue(draft, instance, false); });
    add({"e long timer " + name, mark::busy},
        [this, &instance](Draft& draft) { return workers_.dequeue(draft, instance, true); });
    for (std::size_t worker = 0; worker < instance.reconciles.size(); ++worker) {
      add({fmt::format("a worker {} {}", name, worker)},
          [this, &instance, worker](Draft& draft) { return workers_.proceed(draft, instance, worker); });
    }
  }
}

void World::addSharesOf(Collection collection) {
  const Layout::CollectionInfo& info = context_.layout[collection];
  const auto& kinds = info.store->catalog.kinds();
  const auto position = std::ranges::find(kinds, info.kind, [](const auto& kind) { return &*kind; }) - kinds.begin();
  const std::vector<Actor>& actors = context_.scenario.actors;
  for (std::size_t actor = 0; actor < actors.size(); ++actor) {
    if (!actors[actor].planFor || actors[actor].store != info.store->name) continue;
    add({fmt::format("b actor {:04} {:05}", actor, position)},
        [this, actor, collection](Draft& draft) { return surroundings_.act(draft, actor, collection); });
  }
}

World::Unveiling::Unveiling(World& world) : world_(world), details_(world.context_.details) {
  world.context_.veils = Veils::Lifted;
}

World::Unveiling::~Unveiling() {
  world_.context_.veils = Veils::On;
  world_.context_.details = std::move(details_);
  world_.stores_.forget();
  world_.histories_.forget();
}

void World::add(checker::RuleInfo info, Body body) {
  rules_.push_back(std::move(info));
  bodies_.push_back(std::move(body));
}

std::vector<checker::RuleInfo> World::rules() {
  context_.layout.publish();
  for (const Collection collection : context_.layout.usedCollections()) {
    if (collectionsWithRules_.insert(collection).second) addSharesOf(collection);
  }
  for (; cachesWithRules_ < caches_.snapshots().used().size(); ++cachesWithRules_) {
    const auto cache = caches_.snapshots().used()[cachesWithRules_];
    add({fmt::format("c cache {} {}", cache.first->name, context_.layout[cache.second].name)},
        [this, cache](Draft& draft) { return caches_.catchUp(draft, *cache.first, cache.second); });
  }
  return rules_;
}

std::optional<checker::Ending> World::within(Allowance& allowance, const std::function<void()>& work) {
  Allowance* const outer = std::exchange(allowance_, &allowance);
  std::optional<checker::Ending> ending;
  try {
    work();
  } catch (const checker::Stop& stop) {
    ending = stop.ending;
  } catch (...) {
    allowance_ = outer;
    throw;
  }
  allowance_ = outer;
  return ending;
}

void World::poll() {
  if (const auto ending = allowance_ != nullptr ? allowance_->spent() : std::nullopt) throw checker::Stop{*ending};
}

std::vector<Value> World::initial() {
  GrowingState state(context_.pool, context_.maps);
  createInitialObjects(context_.scenario, [&](const api::Request& request) {
    poll();
    context_.layout.publish();
    return examine(state, [&](Draft& draft) {
      const Doc answer = writes_.perform(draft, stores_.intern(request, api::mainStore, ""), {"user"}, 0).answer;
      Story story;
      draft.story = &story;
      renumber(draft);
      state.apply(draft.finish());
      Doc renumbered = answer;
      for (const Renaming& renaming : story.renamings) renumbered = context_.maps.rename(renaming, renumbered);
      return responseOf(context_.pool, renumbered);
    });
  });
  context_.layout.publish();
  return state.values();
}

checker::Effects World::fire(checker::Rule rule, checker::Reader& state, std::vector<Story>* stories) {
  checker::Effects effects;
  Reads reads(context_, state);
  Choices choices;
  std::size_t tried = 0;
  do {
    // An actor over thousands of objects has as many outcomes.
    if (stories == nullptr && ++tried % 32 == 0) poll();
    Draft draft(context_, reads, &choices);
    std::optional<Story> story;
    if (stories != nullptr) draft.story = &story.emplace();
    bool taken = true;
    try {
      taken = bodies_[indexOf(rule)](draft);
      if (taken) {
        renumber(draft);
        clock_.tidy(draft);
        closeGaps(draft);
        if (draft.outcome.acyclic) context_.lookalikes.arrange(draft);
        effects.outcomes.push_back(draft.finish());
      }
    } catch (const InputError& error) {
      checker::Outcome& broken = effects.outcomes.emplace_back(std::move(draft.outcome));
      broken.marks = mark::broken;
      broken.deadEnd = true;
      if (story) story->error = error;
    }
    for (const checker::Duty duty : draft.waiting) {
      if (std::count(effects.waiting.begin(), effects.waiting.end(), duty) == 0) effects.waiting.push_back(duty);
    }
    if (!taken || !story) continue;
    story->step.faults = effects.outcomes.back().faults;
    stories->push_back(std::move(*story));
  } while (choices.advance());
  return effects;
}

std::vector<checker::Subject> World::observe(checker::Observer observer, checker::Reader& state) {
  return examine(state, [&](Draft& draft) { return goals_.observe(observer, draft); });
}

void World::requireAllUsed() {
  surroundings_.requireEditsApplied();
  Layout& layout = context_.layout;
  for (const Property& property : context_.scenario.properties) {
    if (!property.forEach) continue;
    if (layout.everWritten(layout[layout.collection(property.forEach->store, property.forEach->kind)].part)) continue;
    throw InputError(property.query.where(), fmt::format("the forEach of {} never binds: no state has a {}",
                                                         property.name, property.forEach->kind));
  }
}

void State::apply(const checker::Outcome& outcome) {
  for (const auto& [slot, change] : outcome.writes) {
    const Map* map = std::get_if<Map>(&change);
    const Value value = map != nullptr ? read(slot, *map) : std::get<Value>(change);
    if (indexOf(slot) >= values_.size()) values_.resize(indexOf(slot) + 1);
    values_[indexOf(slot)] = value;
  }
  trim();
}

void State::trim() {
  while (!values_.empty() && values_.back() == Value{}) values_.pop_back();
}

}  // namespace settle::world
