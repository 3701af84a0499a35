#include "model/world/lagging_servers.hpp"

#include <fmt/core.h>

namespace settle::world {

LaggingServers::LaggingServers(Context& context, const std::deque<Replica>& replicas, Snapshots& snapshots,
                               Handlers& handlers, const FaultBudgets& faults)
    : context_(context), snapshots_(snapshots), handlers_(handlers), faults_(faults) {
  for (const Replica& replica : replicas) {
    if (serverLags_.contains(replica.processId)) continue;
    serverLags_[replica.processId] = context.layout.part("lagging API server of " + replica.process->name);
  }
}

Part LaggingServers::serverOf(const Replica& replica, Collection collection) {
  return servers_.get(ids(replica.processId, collection), [&] {
    return context_.layout.part(fmt::format("{} on the lagging API server", context_.layout[collection].name));
  });
}

void LaggingServers::propagate(Draft& draft, const Replica& replica, const Change& change) {
  if (!context_.details.keeps(Detail::CachedKinds, replica.processId, change.collection)) return;
  const Layout::CollectionInfo& info = context_.layout[change.collection];
  if (!info.store->catalog.isCluster()) return;
  const FaultBudgets::Target target{replica.process, nullptr, info.store, info.kind};
  const Fault* lagging = faultOf(draft, replica);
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
    holdBack(draft, serverOf(replica, change.collection), snapshots_.asHeld(replica, change));
  }
}

const Fault* LaggingServers::faultOf(Draft& draft, const Replica& replica) {
  const auto index = static_cast<std::size_t>(draft.number(serverLags_.at(replica.processId)));
  return index == 0 ? nullptr : staleServerFaults(context_.scenario).at(index - 1);
}

std::vector<Collection> LaggingServers::cachedBy(const Replica& replica) {
  std::vector<Collection> collections = context_.layout.usedCollections();
  std::erase_if(collections,
                [&](Collection one) { return !context_.details.keeps(Detail::CachedKinds, replica.processId, one); });
  return collections;
}

void LaggingServers::listFrom(Draft& draft, const Replica& replica, bool running) {
  draft.setNumber(serverLags_.at(replica.processId), 0);
  for (const Collection collection : cachedBy(replica)) {
    Table held = draft.table(serverOf(replica, collection));
    if (held.empty()) continue;
    draft.set(serverOf(replica, collection), {});
    const Part cache = snapshots_.cacheOf(replica, collection);
    if (running && informerAt(draft, cache) == Informer::Off) continue;
    const Table before = running ? snapshots_.content(draft, replica, collection) : Table{};
    put(held, {snapshots_.on()});
    draft.set(cache, context_.pool.table(held));
    snapshots_.turnOn(draft, replica, collection);
    if (!running) continue;
    const Table after = snapshots_.content(draft, replica, collection);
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
        handlers_.deliver(draft, replica, collection, back);
      } else if (watches(replica, collection) && Sights::hasVeil(context_.pool[back.after])) {
        // Whether there is an event depends on what the veils hide.
        context_.sights.requireWhole(viewerOf(replica, collection));
      }
    }
  }
}

}  // namespace settle::world
