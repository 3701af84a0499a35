#include "model/world/caches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace settle::world {
namespace {

/// Each cache that may begin to lag doubles the ways that a write can go.
void requireFewEnoughCaches(const Context& context, const std::deque<Replica>& replicas) {
  constexpr unsigned most = 16;
  const Fault& cacheLag = context.scenario.faults.cacheLag;
  if (cacheLag.limit) return;
  std::map<Collection, unsigned> caches;
  for (const Replica& replica : replicas) {
    std::set<Collection> watched;
    for (const Instance& instance : replica.instances) watched.insert(instance.watched.begin(), instance.watched.end());
    for (const Collection collection : watched) {
      const Layout::CollectionInfo& info = context.layout[collection];
      if (!FaultBudgets::covers(cacheLag, {replica.process, nullptr, info.store, info.kind}) ||
          ++caches[collection] <= most)
        continue;
      throw InputError(context.scenario.where,
                       fmt::format("more than {} processes watch {}, and any of them may lag at each write; "
                                   "set faults.cacheLag to a number",
                                   most, info.name));
    }
  }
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

}  // namespace

Caches::Caches(Context& context, const std::deque<Replica>& replicas, Stores& stores, const FaultBudgets& faults)
    : context_(context),
      replicas_(replicas),
      faults_(faults),
      snapshots_(context, stores),
      handlers_(context, stores, snapshots_),
      servers_(context, replicas, snapshots_, handlers_, faults),
      unsynced_(context.pool.field("unsynced")),
      behind_(context.pool.field("behind")) {
  requireFewEnoughCaches(context, replicas);
}

void Caches::propagate(Draft& draft, const std::vector<Change>& changes) {
  const Fault& cacheLag = context_.scenario.faults.cacheLag;
  for (const Change& change : changes) {
    const Layout::CollectionInfo& info = context_.layout[change.collection];
    std::vector<const Replica*> informed;
    for (const Replica& replica : replicas_) {
      const Part cache = snapshots_.cacheOf(replica, change.collection);
      const Informer informer = informerAt(draft, cache);
      if (informer == Informer::Off) continue;
      const bool unnoticed = handlers_.goesUnnoticed(draft, replica, change);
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
      const Change held = snapshots_.asHeld(replica, change);
      if (!context_.reduce || watches(replica, change.collection)) {
        keepWaypoint(draft, cache, held);
      } else {
        // Nobody will hear of waypoints, but they would keep the cache lagging.
        draft.change(cache, Op::put(behind_, Doc{}));
      }
      holdBack(draft, cache, held);
    }
    for (const Replica* replica : informed) {
      handlers_.deliver(draft, *replica, change.collection, {change.key, change.before, change.after, change.removed});
    }
    for (const Replica& replica : replicas_) {
      const bool firstOfProcess = replica.id == 0 || replicas_[replica.id - 1].process != replica.process;
      if (firstOfProcess) servers_.propagate(draft, replica, change);
    }
  }
}

bool Caches::catchUp(Draft& draft, const Replica& replica, Collection collection) {
  const Part cache = snapshots_.cacheOf(replica, collection);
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
  draft.set(cache, pool.table({{snapshots_.on()}}));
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
      if (replaced) handlers_.deliver(draft, replica, collection, {key, before});
      const bool missed = before != Doc{} && after == Doc{} && !watched();
      handlers_.deliver(draft, replica, collection, {key, replaced ? Doc{} : before, after, false, initial, missed});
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
    const Part cache = snapshots_.cacheOf(replica, collection);
    const bool arrivesLater = replica.stateful && !draft.rehearsing() && informerAt(draft, cache) == Informer::Off;
    snapshots_.turnOn(draft, replica, collection);
    for (const Entry object : context_.pool.byName(snapshots_.content(draft, replica, collection))) {
      if (arrivesLater) draft.change(cache, Op::put(object.key, Doc{}));
      for (const Instance* instance : starting) {
        if (arrivesLater || !watches(*instance, collection)) continue;
        handlers_.deliver(draft, *instance, collection, {.key = object.key, .after = object.doc, .initial = true});
      }
    }
    if (arrivesLater) draft.change(cache, Op::put(unsynced_, Doc{}));
  }
}

bool Caches::synced(Draft& draft, const Replica& replica) {
  return !replica.stateful || std::all_of(replica.instances.begin(), replica.instances.end(), [&](const Instance& one) {
    return std::none_of(one.watched.begin(), one.watched.end(), [&](Collection collection) {
      return draft.pick(snapshots_.cacheOf(replica, collection), unsynced_);
    });
  });
}

void Caches::stop(Draft& draft, const Replica& replica) {
  for (const auto& [owner, collection] : snapshots_.used()) {
    if (owner != &replica) continue;
    // Whether an informer runs makes no difference, if no handler hears of it, it cannot list again, and nothing writes
    // its kind any more.
    const bool moot = context_.reduce && !watches(replica, collection) &&
                      context_.scenario.faults.staleRelists.limit == 0U &&
                      !context_.outlook.mayBeWritten(draft.epoch(), collection);
    if (moot) {
      draft.change(snapshots_.cacheOf(replica, collection), Op::pick(snapshots_.on()));
    } else {
      draft.set(snapshots_.cacheOf(replica, collection), {});
    }
  }
}

Table Caches::keysAtStart(const Draft& draft, const Instance& instance) {
  Draft restart = draft.rehearsal();
  restart.set(instance.queue, {});
  start(restart, *instance.replica, {&instance});
  return context_.pool.byName(restart.table(instance.queue));
}

}  // namespace settle::world
