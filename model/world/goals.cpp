#include "model/world/goals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/objects/difference.hpp"

namespace settle::world {
namespace {

using checker::CycleGoal;
using checker::Subject;

std::vector<Subject> subjectsIf(bool found) { return std::vector<Subject>(found ? 1 : 0); }

checker::Goal cycle(CycleGoal goal) {
  goal.avoids |= mark::unlucky;
  return {goal};
}

Object ifTerminating(const Object& object) {
  return object.terminating() ? Object(object.kind(), object.ns(), object.name()) : Object();
}

}  // namespace

Goals::Goals(Context& context, const std::deque<Replica>& replicas, Judge& judge, Caches& caches, Histories& histories,
             Workers& workers)
    : context_(context), replicas_(replicas), judge_(judge), caches_(caches), histories_(histories), workers_(workers) {
  for (const Property& property : context.scenario.properties) addOwn(property);
  addBuiltins();
}

checker::Observer Goals::add(Observation observation) {
  observations_.push_back(std::move(observation));
  return checker::Observer{indexOf(observations_.size() - 1)};
}

std::vector<Subject> Goals::observe(checker::Observer observer, Draft& draft) {
  return observations_[indexOf(observer)].observe(draft);
}

Cause Goals::explain(checker::Observer observer, Subject subject, Draft& draft) {
  return observations_[indexOf(observer)].explain(draft, subject);
}

void Goals::addOwn(const Property& property) {
  Claim& claim = claims_.emplace_back(Claim{.name = property.name, .property = &property});
  if (property.form == Property::Form::Transition) {
    claim.goals = {{checker::StepGoal{judge_.markOf(property)}}};
    return;
  }
  const bool sought = claim.wantsWitness();
  const checker::Observer observer =
      add({[this, &property, sought](Draft& draft) { return subjectsIf(judge_.isTrue(draft, property) == sought); },
           [this, &property](Draft& draft, Subject) { return judge_.explain(draft, property); }});
  if (property.form == Property::Form::EventuallyAlways) {
    claim.goals = {cycle({.observer = observer})};
  } else {
    claim.goals = {{checker::StateGoal{observer}, !sought, !sought}};
  }
}

void Goals::addBuiltins() {
  const auto claim = [&](const char* name, std::vector<checker::Goal> goals) {
    if (context_.builtin(name) != nullptr) claims_.push_back({name, std::move(goals)});
  };
  claim("settles", {cycle({.repeats = mark::unsettled})});
  // Losing a race for ever takes a rival who writes for ever, which is for `settles` to report.
  claim("reconciles-succeed",
        {cycle({.repeats = mark::failed, .unlessSameSubject = mark::succeeded}),
         cycle({.repeats = mark::raced, .unlessSameSubject = mark::succeeded, .avoids = mark::wrote})});
  const checker::Observer stuck = add({[this](Draft& draft) { return terminating(draft); },
                                       [this](Draft& draft, Subject one) { return explainTerminating(draft, one); }});
  claim("deletes-finish", {cycle({.observer = stuck, .throughout = true})});
  const checker::Observer asleep = add({[this](Draft& draft) { return subjectsIf(lostWakeup(draft).has_value()); },
                                        [this](Draft& draft, Subject) { return lostWakeup(draft).value_or(Cause{}); }});
  claim("no-lost-wakeup", {cycle({.observer = asleep, .avoids = mark::wrote})});
  claim("no-panic", {{checker::StepGoal{mark::panicked}}});

  const auto leftovers = [this](Draft& draft) {
    std::vector<Subject> subjects;
    for (const Entry entry : judge_.leftovers(draft)) subjects.push_back(Subject{indexOf(entry.key)});
    return subjects;
  };
  const auto explainLeftover = [this](Draft& draft, Subject subject) {
    const Table all = judge_.leftovers(draft);
    const Entry left =
        *std::find_if(all.begin(), all.end(), [&](Entry one) { return indexOf(one.key) == indexOf(subject); });
    const std::string name = textOf(context_.pool[left.key]);
    return Cause{fmt::format("{} was made for {}, and outlives it for ever.", name, context_.pool[left.doc].asString()),
                 name};
  };
  claim("nothing-outlives-its-owner", {cycle({.observer = add({leftovers, explainLeftover}), .throughout = true})});
  const checker::Observer marked =
      add({[this](Draft& draft) {
             return subjectsIf(faultlessRests_ && !faultlessRests_->contains(outline(draft).dump()));
           },
           [this](Draft& draft, Subject) { return explainTrace(draft); }});
  claim("faults-leave-no-trace", {cycle({.observer = marked, .avoids = mark::wrote})});
}

/// The objects, without what may differ between two runs that did the same.
Json Goals::outline(Draft& draft) {
  const auto masked = [](const Json& value) { return rewriteStandIns(value, [](const StandIn&) { return "*"; }); };
  // Generated names come in no particular order.
  std::multimap<std::string, std::pair<std::string, Json>> byContent;
  for (const Collection collection : context_.layout.usedCollections()) {
    for (const Entry entry : context_.pool.byName(draft.table(context_.layout[collection].part))) {
      if (!context_.judges("faults-leave-no-trace", context_.pool[entry.key])) continue;
      context_.lookalikes.singleOut(context_.pool[entry.key].kind);
      Json object = context_.pool[entry.doc];
      object.edit("metadata").erase("generation").erase("managedFields");
      object.eraseAt("status.observedGeneration");
      object = masked(object);
      byContent.emplace(object.dump(), std::pair(masked(textOf(context_.pool[entry.key])).asString(), object));
    }
  }
  Json objects = Json::object();
  for (const auto& [content, named] : byContent) objects.edit(named.first).push(named.second);
  return objects;
}

checker::Goal Goals::collectRests(std::map<std::string, Json>& rests) {
  const auto collect = [this, &rests](Draft& draft) {
    const Json objects = outline(draft);
    rests.try_emplace(objects.dump(), objects);
    return subjectsIf(false);
  };
  return cycle({.observer = add({collect}), .avoids = mark::wrote});
}

Cause Goals::explainTrace(Draft& draft) {
  const Json objects = outline(draft);
  std::optional<std::vector<Difference>> nearest;
  for (const auto& [text, rest] : faultlessRests_.value_or(std::map<std::string, Json>{})) {
    auto found = differences(rest, objects);
    if (!nearest || found.size() < nearest->size()) nearest = std::move(found);
  }
  Cause cause{"The run comes to rest in a state that no run without faults does."};
  for (const Difference& field : nearest.value_or(std::vector<Difference>{})) {
    cause.clues.push_back({field.path, field.after.isNull()    ? "is missing"
                                       : field.before.isNull() ? "is extra"
                                                               : "differs"});
  }
  return cause;
}

std::vector<Subject> Goals::terminating(Draft& draft) {
  std::vector<Subject> subjects;
  for (const Collection collection : context_.layout.usedCollections()) {
    const Table& objects = draft.table(context_.layout[collection].part, context_.maps.project(ifTerminating));
    for (const Entry entry : context_.pool.byName(objects)) {
      if (context_.judges("deletes-finish", context_.pool[entry.key])) subjects.push_back(Subject{indexOf(entry.key)});
    }
  }
  return subjects;
}

Cause Goals::explainTerminating(Draft& draft, Subject subject) {
  const KeyId id{indexOf(subject)};
  const Key& key = context_.pool[id];
  const Part objects = context_.layout[context_.layout.collection(key.store, key.kind)].part;
  const Json& finalizers = context_.pool[draft.pick(objects, id).value_or(Doc{})].at("metadata.finalizers");
  Cause cause{fmt::format("{} stays Terminating for ever.", textOf(key)), textOf(key)};
  if (!finalizers.empty()) cause.clues.push_back({"metadata.finalizers", finalizers});
  return cause;
}

std::optional<Cause> Goals::lostWakeup(Draft& draft) {
  for (const Replica& replica : replicas_) {
    for (const Instance& instance : replica.instances) {
      if (instance.watched.empty() || !runsAs(instance, replica.roleIn(draft))) continue;
      for (const Entry entry : caches_.keysAtStart(draft, instance)) {
        const Key object = objectOf(context_, instance, entry.key);
        bool awake = !context_.judges("no-lost-wakeup", object) || draft.pick(instance.queue, entry.key);
        for (const Part reconcile : instance.reconciles)
          awake = awake || histories_.keyOf(draft, reconcile) == entry.key;
        const auto write = awake ? std::nullopt : workers_.rehearse(draft, instance, entry.key).write;
        if (!write) continue;
        Cause cause{fmt::format("Nothing will wake {} for {}, yet one more reconcile would {} {}.", instance.name,
                                queueText(object), write->name.action, write->name.object),
                    textOf(object)};
        for (const Step::Change& change : write->changes) {
          if (!change.before || !change.after) continue;
          for (const Difference& field : differences(change.before, change.after)) {
            if (field.path == "metadata.resourceVersion" || field.path == "metadata.generation") continue;
            if (field.path.starts_with("metadata.deletion")) continue;
            if (field.path.starts_with("metadata.managedFields") || change.key.kind == "Secret") continue;
            cause.clues.push_back({field.path + " would become", field.after});
          }
        }
        return cause;
      }
    }
  }
  return std::nullopt;
}

}  // namespace settle::world
