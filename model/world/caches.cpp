#include "model/world/caches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/world/renumber.hpp"

namespace settle::world {
namespace {

/// Op::shape of a cache.
enum class Informer : std::uint8_t { Off, InSync, Lagging };

Informer informerAt(Draft& draft, Part cache) { return static_cast<Informer>(draft.number(cache, Op::shape())); }

std::array<const Fault*, 2> staleServerFaults(const Scenario& scenario) {
  return {&scenario.faults.staleRestarts, &scenario.faults.staleRelists};
}

/// What watches commonly go by to tell whom an object concerns: its labels, and its owners' names. 0 for no object.
std::uint64_t addressOf(const Object& object) {
  if (!object) return 0;
  Json address = Json::array({object.labels()});
  for (const Json& owner : object.metadata()["ownerReferences"].items())
    address.push(owner["kind"]).push(owner["name"]);
  return stableHash(address);
}

/// A lagging cache skips versions, but a watch must still hear of each address that an object had. So the last version
/// with an address is filed as a waypoint, under a key without the store. Objects with generated names share one entry
/// for each address, so that they cannot pile up.
void keepWaypoint(Draft& draft, Part cache, const Change& change) {
  Pool& pool = draft.context.pool;
  if (change.before == Doc{}) return;
  const Doc last = change.removed ? change.after : change.before;
  const std::uint64_t address = addressOf(pool[last]);
  if (!change.removed && address == addressOf(pool[change.after])) return;
  const auto held = draft.pick(cache, change.key);
  if (!held || addressOf(pool[*held]) == address) return;
  const Key key = pool[change.key];
  const std::string& prefix = pool[last].at("metadata.generateName").asString();
  const std::string name =
      fmt::format("{} {}", prefix.empty() ? key.name : prefix, static_cast<std::uint32_t>(address));
  draft.change(cache, Op::keep(pool.key({"", key.kind, key.ns, name}), last));
}

bool isObject(const Pool& pool, KeyId key) { return !pool[key].store.empty(); }

bool sameUid(const Pool& pool, Doc left, Doc right) {
  return pool[left].at("metadata.uid") == pool[right].at("metadata.uid");
}

/// For each object that a cache lags on: what it holds, the waypoints, and what the store has.
std::map<Key, std::vector<Doc>> waysOf(Draft& draft, const Layout::CollectionInfo& info, const Table& held) {
  Pool& pool = draft.context.pool;
  std::map<Key, std::vector<Doc>> ways;
  for (const auto [key, doc] : pool.byName(held)) {
    if (isObject(pool, key)) {
      ways.try_emplace(pool[key]);
    } else if (const Object waypoint = pool[doc]) {
      ways[{info.store->name, info.kind->id, waypoint.ns(), waypoint.name()}].push_back(doc);
    }
  }
  for (auto& [name, way] : ways) {
    const Entry* entry = find(held, pool.key(name));
    const Doc first = entry != nullptr ? entry->doc : Doc{};
    const Doc last = draft.pick(info.part, pool.key(name)).value_or(Doc{});
    const auto age = [&](Doc doc) { return sameUid(pool, doc, first) ? 0 : sameUid(pool, doc, last) ? 2 : 1; };
    std::stable_sort(way.begin(), way.end(), [&](Doc left, Doc right) { return age(left) < age(right); });
    way.insert(way.begin(), first);
    way.push_back(last);
  }
  return ways;
}

bool selected(const api::Kind& kind, const api::Request& request, const Object& object) {
  return object && (request.key.ns.empty() || request.key.ns == object.ns()) && api::selects(kind, request, object);
}

}  // namespace

void enqueue(Draft& draft, const Instance& instance, KeyId key, Urgency urgency) {
  draft.change(instance.queue, Op::lower(key, draft.context.pool.doc(static_cast<int>(urgency))));
}

std::string queueText(const Key& key) {
  return key.ns.empty() || key.ns == "default" ? key.name : key.ns + "/" + key.name;
}

/// Collects what one handler does with one event.
class Caches::Handling final : public EventContext {
 public:
  Handling(Caches& caches, Draft& draft, const Instance& instance, const Watch& watch)
      : caches_(caches), draft_(draft), context_(draft.context), instance_(instance), watch_(watch) {}

  void enqueue(ObjectName key) override {
    const KeyId id = context_.pool.key({.ns = std::move(key.ns), .name = std::move(key.name)});
    guardName(context_, id);
    if (std::count(reaction.queued.begin(), reaction.queued.end(), id) == 0) reaction.queued.push_back(id);
  }

  api::Response read(const api::Request& request) override {
    const Looking notTheHandler(nullptr);
    reaction.asked = true;
    const Doc interned = caches_.stores_.intern(request, instance_.replica->process->home, "");
    return responseOf(context_.pool, caches_.answer(draft_, *instance_.replica, interned));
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

  Caches& caches_;
  Draft& draft_;
  Context& context_;
  const Instance& instance_;
  const Watch& watch_;
};

Caches::Caches(Context& context, const std::deque<Replica>& replicas, Stores& stores, const FaultBudgets& faults)
    : context_(context),
      replicas_(replicas),
      stores_(stores),
      faults_(faults),
      on_(context.pool.field("on")),
      unsynced_(context.pool.field("unsynced")),
      behind_(context.pool.field("behind")) {
  for (const Replica& replica : replicas) {
    if (serverLags_.contains(replica.processId)) continue;
    serverLags_[replica.processId] = context.layout.part("lagging API server of " + replica.process->name);
  }
}

Part Caches::cacheOf(const Replica& replica, Collection collection) {
  return caches_.get(ids(replica.id, collection), [&] {
    return context_.layout.part(fmt::format("{} cache of {}", context_.layout[collection].name, replica.name));
  });
}

Part Caches::serverOf(const Replica& replica, Collection collection) {
  return servers_.get(ids(replica.processId, collection), [&] {
    return context_.layout.part(fmt::format("{} on the lagging API server", context_.layout[collection].name));
  });
}

void Caches::turnOn(Draft& draft, const Replica& replica, Collection collection) {
  draft.change(cacheOf(replica, collection), Op::put(on_, Doc{}));
  const std::pair cache{&replica, collection};
  if (std::find(used_.begin(), used_.end(), cache) == used_.end()) used_.push_back(cache);
  for (const Fault* fault : staleServerFaults(context_.scenario)) {
    if (fault->limit != 0U) context_.details.require(Detail::CachedKinds, replica.processId, collection);
  }
}

Doc Caches::viewed(const Replica& replica, Collection collection, Doc object) {
  if (isVeiled(context_, replica)) return context_.sights.veiled(viewerOf(replica, collection), object);
  const auto& view = replica.process->program.cacheView;
  if (!view || object == Doc{}) return object;
  return viewed_.get(ids(replica.processId, object), [&] {
    return context_.pool.doc(view(context_.layout[collection].kind->id, context_.pool[object]));
  });
}

Table Caches::content(Draft& draft, const Replica& replica, Collection collection) {
  Table objects = draft.table(context_.layout[collection].part);
  for (const Entry held : draft.table(cacheOf(replica, collection))) put(objects, held);
  std::erase_if(objects, [&](Entry entry) { return entry.doc == Doc{} || !isObject(context_.pool, entry.key); });
  return objects;
}

Doc Caches::answer(Draft& draft, const Replica& replica, Doc request) {
  Pool& pool = context_.pool;
  const Stores::Prepared& prepared = stores_[request];
  const Layout::CollectionInfo& info = context_.layout[prepared.collection];
  if (prepared.request.verb == api::Verb::Get) {
    std::optional<Doc> held = draft.pick(cacheOf(replica, prepared.collection), prepared.key);
    if (!held) held = draft.pick(info.part, prepared.key);
    const Doc object = viewed(replica, prepared.collection, held.value_or(Doc{}));
    return answers_.get(ids(replica.processId, request, object), [&] {
      return answerOf(pool, object == Doc{} ? api::notFound(*info.kind, prepared.request.key.name)
                                            : api::Response{.body = pool[object]});
    });
  }
  if (!prepared.request.fieldSelector.empty()) context_.sights.requireWhole(viewerOf(replica, prepared.collection));
  Table all = content(draft, replica, prepared.collection);
  for (Entry& entry : all) entry.doc = viewed(replica, prepared.collection, entry.doc);
  return answers_.get(ids(replica.processId, request, pool.table(all)), [&] {
    Json items = Json::array();
    for (const Entry entry : pool.byName(all)) {
      if (selected(*info.kind, prepared.request, pool[entry.doc])) items.push(pool[entry.doc]);
    }
    return answerOf(pool, {.body = Json::object({{"items", items}})});
  });
}

Doc Caches::read(Draft& draft, const Replica& replica, Doc request) {
  const Stores::Prepared& prepared = stores_[request];
  if (!watches(replica, prepared.collection) || replica.process->replicas > 1)
    turnOn(draft, replica, prepared.collection);
  if (draft.story != nullptr) tellStaleReads(draft, replica, prepared);
  return answer(draft, replica, request);
}

bool Caches::isSettled(Draft& draft, const Replica& replica, Doc request) {
  const Stores::Prepared& prepared = stores_[request];
  const Layout::CollectionInfo& info = context_.layout[prepared.collection];
  if (prepared.request.verb != api::Verb::Get || !info.store->catalog.isCluster()) return false;
  if (context_.scenario.faults.staleRelists.limit != 0U) return false;
  const Outlook::Epoch epoch = draft.epoch();
  if (context_.outlook.mayChange(epoch, prepared.collection, prepared.key)) return false;
  const std::optional<Doc> held = draft.pick(cacheOf(replica, prepared.collection), prepared.key);
  const std::optional<Doc> stored = draft.pick(info.part, prepared.key);
  // With the veils lifted, a lagging cache also holds what it would have passed over with them on.
  if (held && !looksAlike(replica, prepared.collection, *held, stored.value_or(Doc{}))) return false;
  return stored || !context_.outlook.mayBeCreated(epoch, prepared.collection, prepared.key);
}

void Caches::tellStaleReads(Draft& draft, const Replica& replica, const Stores::Prepared& prepared) {
  const Pool& pool = context_.pool;
  const Layout::CollectionInfo& info = context_.layout[prepared.collection];
  for (const auto [key, held] : pool.byName(draft.table(cacheOf(replica, prepared.collection)))) {
    const Json& actual = pool[draft.pick(info.part, key).value_or(Doc{})];
    const bool concerned =
        prepared.request.verb == api::Verb::Get
            ? key == prepared.key
            : selected(*info.kind, prepared.request, pool[held]) || selected(*info.kind, prepared.request, actual);
    if (concerned && isObject(pool, key)) draft.story->step.stale.push_back({pool[key], pool[held], actual});
  }
}

void Caches::deliver(Draft& draft, const Replica& replica, Collection collection, const Transition& transition) {
  for (const Instance& instance : replica.instances) {
    if (!watches(instance, collection)) continue;
    if (replica.process->replicas == 1 || runsAs(instance, replica.roleIn(draft))) {
      deliver(draft, instance, collection, transition);
    }
  }
}

const Caches::Reaction& Caches::reactionOf(Draft& draft, const Instance& instance, std::size_t watch, Event::Type type,
                                           const Transition& seen) {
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

void Caches::deliver(Draft& draft, const Instance& instance, Collection collection, Transition transition) {
  const Pool& pool = context_.pool;
  transition.before = viewed(*instance.replica, collection, transition.before);
  transition.after = viewed(*instance.replica, collection, transition.after);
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

Change Caches::asHeld(const Replica& replica, Change change) {
  if (!isVeiled(context_, replica)) return change;
  change.before = viewed(replica, change.collection, change.before);
  change.after = viewed(replica, change.collection, change.after);
  return change;
}

void Caches::holdBack(Draft& draft, Part part, const Change& change) {
  draft.change(part, Op::keep(change.key, change.before));
  if (change.removed) draft.change(part, Op::forget(change.key));
}

bool Caches::looksAlike(const Replica& replica, Collection collection, Doc left, Doc right) {
  if (context_.veils == Veils::Off || !replica.observable) return false;
  const Sights::Viewer viewer = viewerOf(replica, collection);
  return context_.sights.veiled(viewer, left) == context_.sights.veiled(viewer, right);
}

bool Caches::goesUnnoticed(Draft& draft, const Replica& replica, const Change& change) {
  if (change.removed || !looksAlike(replica, change.collection, change.before, change.after)) return false;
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

void Caches::propagate(Draft& draft, const std::vector<Change>& changes) {
  const Fault& cacheLag = context_.scenario.faults.cacheLag;
  for (const Change& change : changes) {
    const Layout::CollectionInfo& info = context_.layout[change.collection];
    std::vector<const Replica*> informed;
    for (const Replica& replica : replicas_) {
      const Part cache = cacheOf(replica, change.collection);
      const Informer informer = informerAt(draft, cache);
      if (informer == Informer::Off) continue;
      const bool unnoticed = goesUnnoticed(draft, replica, change);
      if (unnoticed && context_.veils == Veils::On) continue;
      if (informer == Informer::InSync) {
        if (unnoticed || !faults_.allows(draft, cacheLag, {replica.process, nullptr, info.store, info.kind}) ||
            draft.choose(2) == 0) {
          informed.push_back(&replica);
          continue;
        }
        faults_.spend(draft, cacheLag);
        if (draft.story != nullptr) draft.story->step.name.lagging.push_back(replica.name);
      }
      const Change held = asHeld(replica, change);
      if (!context_.reduce || watches(replica, change.collection)) {
        keepWaypoint(draft, cache, held);
      } else {
        // Nobody will hear of waypoints, but they would keep the cache lagging.
        draft.change(cache, Op::put(behind_, Doc{}));
      }
      holdBack(draft, cache, held);
    }
    for (const Replica* replica : informed) {
      deliver(draft, *replica, change.collection, {change.key, change.before, change.after, change.removed});
    }
    for (const Replica& replica : replicas_) {
      const bool firstOfProcess = replica.id == 0 || replicas_[replica.id - 1].process != replica.process;
      if (firstOfProcess) lagServer(draft, replica, change);
    }
  }
}

bool Caches::catchUp(Draft& draft, const Replica& replica, Collection collection) {
  const Part cache = cacheOf(replica, collection);
  if (informerAt(draft, cache) != Informer::Lagging) return false;
  draft.outcome.serves = {context_.duty(cache)};
  draft.outcome.marks |= mark::busy;
  if (draft.story != nullptr) {
    draft.story->step = {.name = {replica.name, "catch up", context_.layout[collection].name},
                         .type = Step::Type::Cache};
  }
  Pool& pool = context_.pool;
  const Layout::CollectionInfo& info = context_.layout[collection];
  const Table& held = draft.table(cache);
  const bool initial = find(held, unsynced_) != nullptr;
  draft.set(cache, pool.table({{on_}}));
  if (context_.reduce && !watches(replica, collection)) return true;
  // A watch that lags still reports each object's coming and going. Only a new list can miss those.
  const Fault& relists = context_.scenario.faults.staleRelists;
  std::optional<bool> listed = initial ? std::optional(true) : std::nullopt;
  const auto watched = [&] {
    if (!listed) {
      listed =
          faults_.allows(draft, relists, {replica.process, nullptr, info.store, info.kind}) && draft.choose(2) == 1;
      if (*listed) faults_.inject(draft, relists, "stale relist");
    }
    return !*listed;
  };
  for (const auto& [name, way] : waysOf(draft, info, held)) {
    const KeyId key = pool.key(name);
    Doc before = way.front();
    for (std::size_t index = 1; index < way.size(); ++index) {
      if (index + 1 < way.size() && !watched()) continue;
      const Doc after = way[index];
      const bool replaced = before != Doc{} && after != Doc{} && !sameUid(pool, before, after) && watched();
      if (replaced) deliver(draft, replica, collection, {key, before});
      const bool missed = before != Doc{} && after == Doc{} && !watched();
      deliver(draft, replica, collection, {key, replaced ? Doc{} : before, after, false, initial, missed});
      before = after;
    }
  }
  return true;
}

void Caches::start(Draft& draft, const Replica& replica, const std::vector<const Instance*>& starting) {
  std::vector<Collection> collections;
  for (const Instance* instance : starting) {
    for (const Collection collection : instance->watched) {
      if (std::count(collections.begin(), collections.end(), collection) == 0) collections.push_back(collection);
    }
  }
  for (const Collection collection : collections) {
    const Part cache = cacheOf(replica, collection);
    const bool arrivesLater = replica.stateful && !draft.rehearsing() && informerAt(draft, cache) == Informer::Off;
    turnOn(draft, replica, collection);
    for (const Entry object : context_.pool.byName(content(draft, replica, collection))) {
      if (arrivesLater) draft.change(cache, Op::put(object.key, Doc{}));
      for (const Instance* instance : starting) {
        if (arrivesLater || !watches(*instance, collection)) continue;
        deliver(draft, *instance, collection, {.key = object.key, .after = object.doc, .initial = true});
      }
    }
    if (arrivesLater) draft.change(cache, Op::put(unsynced_, Doc{}));
  }
}

bool Caches::synced(Draft& draft, const Replica& replica) {
  return !replica.stateful || std::all_of(replica.instances.begin(), replica.instances.end(), [&](const Instance& one) {
    return std::none_of(one.watched.begin(), one.watched.end(),
                        [&](Collection collection) { return draft.pick(cacheOf(replica, collection), unsynced_); });
  });
}

void Caches::stop(Draft& draft, const Replica& replica) {
  for (const auto& [owner, collection] : used_) {
    if (owner != &replica) continue;
    // Whether an informer runs makes no difference, if no handler hears of it, it cannot list again, and nothing writes
    // its kind any more.
    const bool moot = context_.reduce && !watches(replica, collection) &&
                      context_.scenario.faults.staleRelists.limit == 0U &&
                      !context_.outlook.mayBeWritten(draft.epoch(), collection);
    if (moot) {
      draft.change(cacheOf(replica, collection), Op::pick(on_));
    } else {
      draft.set(cacheOf(replica, collection), {});
    }
  }
}

Table Caches::keysAtStart(const Draft& draft, const Instance& instance) {
  Draft restart = draft.rehearsal();
  restart.set(instance.queue, {});
  start(restart, *instance.replica, {&instance});
  return context_.pool.byName(restart.table(instance.queue));
}

// A lagging API server is one more cache, of all kinds at once, that nobody reads until a process lists from it.
void Caches::lagServer(Draft& draft, const Replica& replica, const Change& change) {
  if (!context_.details.keeps(Detail::CachedKinds, replica.processId, change.collection)) return;
  const Layout::CollectionInfo& info = context_.layout[change.collection];
  if (!info.store->catalog.isCluster()) return;
  const FaultBudgets::Target target{replica.process, nullptr, info.store, info.kind};
  const Fault* lagging = laggingServer(draft, replica);
  const auto faults = staleServerFaults(context_.scenario);
  for (std::size_t index = 0; lagging == nullptr && index < faults.size(); ++index) {
    if (!faults_.allows(draft, *faults.at(index), target) || draft.choose(2) == 0) continue;
    lagging = faults.at(index);
    faults_.spend(draft, *lagging);
    draft.outcome.transient = true;
    draft.setNumber(serverLags_.at(replica.processId), static_cast<std::int64_t>(index) + 1);
    if (draft.story == nullptr) continue;
    draft.story->step.name.lagging.push_back(laggingServerOf(replica.process->name) + (index == 0 ? "start" : "list"));
  }
  if (lagging != nullptr && FaultBudgets::covers(*lagging, target)) {
    holdBack(draft, serverOf(replica, change.collection), asHeld(replica, change));
  }
}

const Fault* Caches::laggingServer(Draft& draft, const Replica& replica) {
  const auto index = static_cast<std::size_t>(draft.number(serverLags_.at(replica.processId)));
  return index == 0 ? nullptr : staleServerFaults(context_.scenario).at(index - 1);
}

std::vector<Collection> Caches::cachedBy(const Replica& replica) {
  std::vector<Collection> collections = context_.layout.usedCollections();
  std::erase_if(collections,
                [&](Collection one) { return !context_.details.keeps(Detail::CachedKinds, replica.processId, one); });
  return collections;
}

void Caches::listFromLaggingServer(Draft& draft, const Replica& replica, bool running) {
  draft.setNumber(serverLags_.at(replica.processId), 0);
  for (const Collection collection : cachedBy(replica)) {
    Table held = draft.table(serverOf(replica, collection));
    if (held.empty()) continue;
    draft.set(serverOf(replica, collection), {});
    const Part cache = cacheOf(replica, collection);
    if (running && informerAt(draft, cache) == Informer::Off) continue;
    const Table before = running ? content(draft, replica, collection) : Table{};
    put(held, {on_});
    draft.set(cache, context_.pool.table(held));
    turnOn(draft, replica, collection);
    if (!running) continue;
    const Table after = content(draft, replica, collection);
    Table keys = before;
    for (const Entry entry : after) put(keys, entry);
    const auto docIn = [](const Table& table, KeyId key) {
      const Entry* entry = find(table, key);
      return entry != nullptr ? entry->doc : Doc{};
    };
    for (const Entry entry : context_.pool.byName(keys)) {
      Transition back{entry.key, docIn(before, entry.key), docIn(after, entry.key)};
      back.missed = back.after == Doc{};
      if (back.before != back.after) {
        deliver(draft, replica, collection, back);
      } else if (watches(replica, collection) && Sights::hasVeil(context_.pool[back.after])) {
        // Whether there is an event depends on what the veils hide.
        context_.sights.requireWhole(viewerOf(replica, collection));
      }
    }
  }
}

void remember(Draft& draft, const Instance& instance, Entry entry) {
  guardName(draft.context, entry.key);
  guardContent(draft.context, entry.doc);
  const Doc before = draft.pick(instance.memory, entry.key).value_or(Doc{});
  draft.release(before);
  draft.noteGrowth(draft.context.growth.measure(entry.key, before, entry.doc));
  draft.change(instance.memory, entry.doc == Doc{} ? Op::erase(entry.key) : Op::put(entry.key, entry.doc));
}

}  // namespace settle::world
