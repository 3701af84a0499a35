#include "model/world/handlers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/world/renumber.hpp"

namespace settle::world {

void enqueue(Draft& draft, const Instance& instance, KeyId key, Urgency urgency) {
  draft.change(instance.queue, Op::lower(key, draft.context.pool.doc(static_cast<int>(urgency))));
}

void remember(Draft& draft, const Instance& instance, Entry entry) {
  guardName(draft.context, entry.key);
  guardContent(draft.context, entry.doc);
  const Doc before = draft.pick(instance.memory, entry.key).value_or(Doc{});
  draft.release(before);
  draft.noteGrowth(draft.context.growth.measure(entry.key, before, entry.doc));
  draft.change(instance.memory, entry.doc == Doc{} ? Op::erase(entry.key) : Op::put(entry.key, entry.doc));
}

std::string queueText(const Key& key) {
  return key.ns.empty() || key.ns == "default" ? key.name : key.ns + "/" + key.name;
}

/// Collects what one handler does with one event.
class Handlers::Handling final : public EventContext {
 public:
  Handling(Handlers& handlers, Draft& draft, const Instance& instance, const Watch& watch)
      : handlers_(handlers), draft_(draft), context_(draft.context), instance_(instance), watch_(watch) {}

  void enqueue(ObjectName key) override {
    const KeyId id = context_.pool.key({.ns = std::move(key.ns), .name = std::move(key.name)});
    guardName(context_, id);
    if (std::count(reaction.queued.begin(), reaction.queued.end(), id) == 0) reaction.queued.push_back(id);
  }

  api::Response read(const api::Request& request) override {
    const Looking notTheHandler(nullptr);
    reaction.asked = true;
    const Doc interned = handlers_.stores_.intern(request, instance_.replica->process->home, "");
    return responseOf(context_.pool, handlers_.snapshots_.answer(draft_, *instance_.replica, interned));
  }

  bool isNamespaced(const std::string& kind) override {
    const Key key = api::resolve(context_.scenario.stores, instance_.replica->process->home, {"", kind, "default"});
    return !key.ns.empty();
  }

  Json recall(const std::string& name) override {
    const Looking notTheHandler(nullptr);
    requireMemory();
    const KeyId key = context_.pool.field(name);
    const Entry* written = find(reaction.remembered, key);
    return context_.pool[written != nullptr ? written->doc : draft_.pick(instance_.memory, key).value_or(Doc{})];
  }

  void remember(const std::string& name, Json value) override {
    const Looking notTheHandler(nullptr);
    requireMemory();
    context_.sights.requireUnveiled(value);
    put(reaction.remembered, {context_.pool.field(name), context_.pool.doc(value)});
  }

  Reaction reaction;

 private:
  // The steps of a reconcile are cut so that only such handlers can come between its memory calls.
  void requireMemory() const {
    if (!watch_.usesMemory) throw std::logic_error("a mapping has no memory; declare the watch with handles()");
  }

  Handlers& handlers_;
  Draft& draft_;
  Context& context_;
  const Instance& instance_;
  const Watch& watch_;
};

const Handlers::Reaction& Handlers::reactionOf(Draft& draft, const Instance& instance, std::size_t watch,
                                               Event::Type type, const Transition& seen) {
  const Pool& pool = context_.pool;
  const std::size_t variant = (((watch * 3) + indexOf(type)) * 2) + (seen.initial || seen.missed ? 1 : 0);
  return reactions_.get(ids(instance.queue, variant, seen.before, seen.after), draft, [&] {
    const Event event{type, pool[seen.after == Doc{} ? seen.before : seen.after],
                      pool[type == Event::Type::Delete ? Doc{} : seen.before], seen.initial, seen.missed};
    Handling handling(*this, draft, instance, instance.controller->watches[watch]);
    try {
      context_.sights.watch(instance.replica->observable,
                            [&] { instance.controller->watches[watch].handle(event, handling); });
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      throw BrokenController({}, fmt::format("controller {}: its watch on {} threw: {}", instance.name,
                                             context_.layout[instance.watched[watch]].name, error.what()));
    }
    return std::move(handling.reaction);
  });
}

void Handlers::deliver(Draft& draft, const Replica& replica, Collection collection, const Transition& transition) {
  for (const Instance& instance : replica.instances) {
    if (!watches(instance, collection)) continue;
    if (replica.process->replicas == 1 || runsAs(instance, replica.roleIn(draft))) {
      deliver(draft, instance, collection, transition);
    }
  }
}

void Handlers::deliver(Draft& draft, const Instance& instance, Collection collection, Transition transition) {
  const Pool& pool = context_.pool;
  transition.before = snapshots_.viewed(*instance.replica, collection, transition.before);
  transition.after = snapshots_.viewed(*instance.replica, collection, transition.after);
  const bool gone = transition.removed || transition.after == Doc{};
  if (transition.before == Doc{} && gone) return;
  const Event::Type type = gone                         ? Event::Type::Delete
                           : transition.before == Doc{} ? Event::Type::Create
                                                        : Event::Type::Update;
  std::vector<std::string> queued;
  for (std::size_t index = 0; index < instance.watched.size(); ++index) {
    if (instance.watched[index] != collection) continue;
    const Reaction& reaction = reactionOf(draft, instance, index, type, transition);
    for (const Entry entry : reaction.remembered) remember(draft, instance, entry);
    for (const KeyId key : reaction.queued) {
      enqueue(draft, instance, key, Urgency::Ready);
      if (draft.story != nullptr) queued.push_back(queueText(pool[key]));
    }
  }
  if (draft.story == nullptr) return;
  constexpr std::array names{"create", "update", "delete"};
  draft.story->step.deliveries.push_back({instance.name, names.at(indexOf(type)), pool[transition.key], queued});
}

bool Handlers::goesUnnoticed(Draft& draft, const Replica& replica, const Change& change) {
  if (change.removed || !snapshots_.looksAlike(replica, change.collection, change.before, change.after)) return false;
  const Doc seen = context_.sights.veiled(viewerOf(replica, change.collection), change.after);
  for (const Instance& instance : replica.instances) {
    for (std::size_t index = 0; index < instance.watched.size(); ++index) {
      if (instance.watched[index] != change.collection) continue;
      // With memory or reads, a handler might do more when the event comes late.
      if (instance.controller->watches[index].usesMemory) return false;
      const Reaction& reaction = reactionOf(draft, instance, index, Event::Type::Update, {change.key, seen, seen});
      if (reaction.asked || !reaction.queued.empty()) return false;
    }
  }
  return true;
}

}  // namespace settle::world
