#include "model/world/snapshots.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace settle::world {
namespace {

bool selected(const api::Kind& kind, const api::Request& request, const Object& object) {
  return object && (request.key.ns.empty() || request.key.ns == object.ns()) && api::selects(kind, request, object);
}

}  // namespace

void holdBack(Draft& draft, Part cache, const Change& change) {
  draft.change(cache, Op::keep(change.key, change.before));
  if (change.removed) draft.change(cache, Op::forget(change.key));
}

Part Snapshots::cacheOf(const Replica& replica, Collection collection) {
  return caches_.get(ids(replica.id, collection), [&] {
    return context_.layout.part(fmt::format("{} cache of {}", context_.layout[collection].name, replica.name));
  });
}

void Snapshots::turnOn(Draft& draft, const Replica& replica, Collection collection) {
  context_.lookalikes.singleOut(context_.layout[collection].kind->id);
  draft.change(cacheOf(replica, collection), Op::put(on_, Doc{}));
  const std::pair cache{&replica, collection};
  if (std::find(used_.begin(), used_.end(), cache) == used_.end()) used_.push_back(cache);
  for (const Fault* fault : staleServerFaults(context_.scenario)) {
    if (fault->limit != 0U) context_.details.require(Detail::CachedKinds, replica.processId, collection);
  }
}

Doc Snapshots::viewed(const Replica& replica, Collection collection, Doc object) {
  if (isVeiled(context_, replica)) return context_.sights.veiled(viewerOf(replica, collection), object);
  const auto& view = replica.process->program.cacheView;
  if (!view || object == Doc{}) return object;
  return viewed_.get(ids(replica.processId, object), [&] {
    return context_.pool.doc(view(context_.layout[collection].kind->id, context_.pool[object]));
  });
}

Change Snapshots::asHeld(const Replica& replica, Change change) {
  if (!isVeiled(context_, replica)) return change;
  change.before = viewed(replica, change.collection, change.before);
  change.after = viewed(replica, change.collection, change.after);
  return change;
}

bool Snapshots::looksAlike(const Replica& replica, Collection collection, Doc left, Doc right) {
  if (context_.veils == Veils::Off || !replica.observable) return false;
  const Sights::Viewer viewer = viewerOf(replica, collection);
  return context_.sights.veiled(viewer, left) == context_.sights.veiled(viewer, right);
}

Table Snapshots::content(Draft& draft, const Replica& replica, Collection collection) {
  Table objects = draft.table(context_.layout[collection].part);
  for (const Entry held : draft.table(cacheOf(replica, collection))) put(objects, held);
  std::erase_if(objects, [&](Entry entry) { return entry.doc == Doc{} || !isObject(context_.pool, entry.key); });
  return objects;
}

Doc Snapshots::answer(Draft& draft, const Replica& replica, Doc request) {
  Pool& pool = context_.pool;
  const Stores::Prepared& prepared = stores_[request];
  const Layout::CollectionInfo& info = context_.layout[prepared.collection];
  context_.lookalikes.singleOut(info.kind->id);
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

Doc Snapshots::read(Draft& draft, const Replica& replica, Doc request) {
  const Stores::Prepared& prepared = stores_[request];
  if (!watches(replica, prepared.collection) || replica.process->replicas > 1)
    turnOn(draft, replica, prepared.collection);
  if (draft.story != nullptr) tellStaleReads(draft, replica, prepared);
  return answer(draft, replica, request);
}

bool Snapshots::isSettled(Draft& draft, const Replica& replica, Doc request) {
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

void Snapshots::tellStaleReads(Draft& draft, const Replica& replica, const Stores::Prepared& prepared) {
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

}  // namespace settle::world
