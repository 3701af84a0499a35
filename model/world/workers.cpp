#include "model/world/workers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/objects/selector.hpp"
#include "model/objects/time.hpp"
#include "model/world/liberties.hpp"
#include "model/world/renumber.hpp"

namespace settle::world {
namespace {

using Outgoing = Histories::Outgoing;

/// How a call to the API server fares.
struct Luck {
  const char* fault = nullptr;
  Doc error{};
  bool takesEffect = true;
};

bool isMemoryCall(const Call& call) { return call.type == Call::Type::Recall || call.type == Call::Type::Remember; }

/// The resourceVersion that a request's body insists on.
std::optional<StandIn> versionIn(const Json& body) {
  const auto sent =
      standInsOf(Json::array({body.at("metadata.resourceVersion"), body.at("preconditions.resourceVersion")}));
  return sent.empty() ? std::nullopt : std::optional(sent.front());
}

/// The field of a reconcile that has the latest version, in its own numbering, which a heartbeat of its own replaced.
KeyId overwrittenField(Pool& pool, const StandIn& family) {
  return pool.field(fmt::format("overwrote {}", family.family));
}

Value withOwnHeartbeat(Context& context, const Outgoing& outgoing, KeyId object) {
  Pool& pool = context.pool;
  const StandIn family = context.layout.standInFor(StandIn::Type::Version, object);
  Table local = pool[outgoing.local];
  for (const StandIn& seen : outgoing.node->standIns) {
    if (seen.sameFamily(family)) put(local, {overwrittenField(pool, family), pool.doc(seen.ordinal)});
  }
  return pool.table(local);
}

/// Whether a Conflict is bad luck. It is not if the reconcile made its own copy stale, or if the copy outlives it.
bool lostToHeartbeats(Draft& draft, const Instance& instance, const Outgoing& outgoing) {
  Pool& pool = draft.context.pool;
  const auto sent = versionIn(pool[outgoing.detail]["body"]);
  if (!sent || sent->ordinal <= staleVersion || sent->ordinal >= StandIn::present) return false;
  const Entry* overwritten = find(pool[outgoing.local], overwrittenField(pool, *sent));
  const StandIn own = versionIn(outgoing.call().detail["body"]).value_or(*sent);
  if (overwritten != nullptr && own.ordinal <= pool[overwritten->doc].asInt()) return false;
  std::vector<Part> lasting{instance.memory};
  for (const Collection collection : draft.context.layout.usedCollections()) {
    lasting.push_back(draft.context.layout[collection].part);
  }
  return std::none_of(lasting.begin(), lasting.end(), [&](Part part) {
    return find(draft.table(part, Op::ordinals(*sent)), KeyId{sent->ordinal}) != nullptr;
  });
}

bool isRetried(const Finish& ending) { return !ending.panic.empty() || (!ending.error.empty() && !ending.terminal); }

std::string endingText(const Finish& ending) {
  if (!ending.panic.empty()) return "panic: " + ending.panic;
  if (!ending.error.empty()) return "error: " + ending.error;
  if (!ending.requeueAfter) return "done";
  return ending.requeueAfter->count() == 0 ? "requeue" : "requeue after " + formatDuration(*ending.requeueAfter);
}

/// The family is that of a uid which no object has.
std::string unusedSeed(Draft& draft, const Instance& instance, const Json& target) {
  Context& context = draft.context;
  const Key key = api::resolve(context.scenario.stores, instance.replica->process->home,
                               {target["store"].asString(), target["kind"].asString(), target["namespace"].asString(),
                                target["name"].asString() + "/seed"});
  const StandIn family = context.layout.standInFor(StandIn::Type::FixedUid, context.pool.key(key));
  const std::uint32_t ordinal = unusedOrdinal(draft, family, 0);
  draft.noteGrowth({fmt::format("random values in {} objects pile up", key.kind), ordinal});
  return family.at(ordinal).text();
}

}  // namespace

Workers::Workers(Context& context, Histories& histories, Stores& stores, Caches& caches, Writes& writes, Clock& clock,
                 const FaultBudgets& faults)
    : context_(context),
      histories_(histories),
      stores_(stores),
      caches_(caches),
      writes_(writes),
      clock_(clock),
      faults_(faults),
      rehearsed_(context.layout.part("rehearsal")),
      done_(answerOf(context.pool, {})),
      refused_(answerOf(context.pool, internalError())),
      timedOut_(answerOf(context.pool, timeoutError())),
      unavailable_(
          answerOf(context.pool, api::Response::failure(503, "ServiceUnavailable", "the server is unreachable"))) {}

bool Workers::dequeue(Draft& draft, const Instance& instance, bool longTimers) {
  const Pool& pool = context_.pool;
  const auto urgencyOf = [&](Entry entry) { return static_cast<Urgency>(pool[entry.doc].asInt()); };
  Table due = draft.once([&] {
    Table queued = pool.byName(draft.table(instance.queue));
    // The rule that waits for nothing speaks for every key.
    for (const Entry entry : longTimers ? Table{} : queued)
      draft.waiting.push_back(context_.duty(instance.queue, entry.key));
    std::erase_if(queued, [&](Entry entry) { return (urgencyOf(entry) == Urgency::LongTimer) != longTimers; });
    return queued;
  });
  if (due.empty()) return false;

  const auto& reconciles = instance.reconciles;
  std::vector<std::size_t> idle;
  for (std::size_t worker = 0; worker < reconciles.size(); ++worker) {
    if (draft.number(reconciles[worker], Op::shape()) == 0) idle.push_back(worker);
  }
  if (idle.empty() || !caches_.synced(draft, *instance.replica)) return false;
  for (std::size_t worker = 0; worker < reconciles.size(); ++worker) {
    if (std::ranges::binary_search(idle, worker)) continue;
    std::erase_if(due, [busy = histories_.keyOf(draft, reconciles[worker])](Entry entry) { return entry.key == busy; });
  }
  if (due.empty()) return false;

  const Entry taken = due[draft.choose(due.size())];
  const std::size_t worker = roster_.assign(draft, instance, taken.key, idle);
  draft.outcome.serves = {context_.duty(instance.queue, taken.key)};
  draft.change(instance.queue, Op::erase(taken.key));
  if (draft.story != nullptr) {
    const std::string key = queueText(pool[taken.key]);
    draft.story->step = {
        .name = {workerName(instance, worker), "reconcile", key}, .type = Step::Type::Dequeue, .reconciling = key};
  }
  const bool byTimer =
      urgencyOf(taken) != Urgency::Ready && context_.details.keeps(Detail::TimerStarts, instance.controllerId);
  moveTo(draft, instance, reconciles[worker], histories_.begin(instance, taken.key, byTimer));
  return true;
}

bool Workers::proceed(Draft& draft, const Instance& instance, std::size_t worker) {
  const Part reconcile = instance.reconciles[worker];
  if (draft.look(reconcile) == Value{}) return false;
  draft.outcome.serves = {context_.duty(reconcile)};
  draft.outcome.marks |= mark::working;
  if (draft.story != nullptr) draft.story->step.name.actor = workerName(instance, worker);
  step(draft, instance, reconcile);
  // A timeout of a call that changed nothing is no different from a refusal.
  return !draft.pointless;
}

void Workers::step(Draft& draft, const Instance& instance, Part reconcile) {
  Value local = draft.look(reconcile);
  const Outgoing& outgoing = histories_.outgoing(instance, local);
  const Call& call = outgoing.call();
  if (draft.story != nullptr) {
    draft.story->step.reconciling = queueText(context_.pool[outgoing.node->key]);
    draft.story->step.where = call.where;
  }
  const bool toServer = call.type == Call::Type::Api || call.type == Call::Type::CachedRead;
  const Doc answer =
      toServer ? callServer(draft, instance, outgoing, local) : callLocally(draft, instance, outgoing, local);
  if (draft.pointless) return;
  if (draft.story != nullptr) draft.story->step.response = responseOf(context_.pool, answer);
  const bool unread = call.ignoresBody && responseOf(context_.pool, answer).ok();
  const Histories::Node& reached =
      moveTo(draft, instance, reconcile, histories_.advance(instance, local, unread ? done_ : answer));
  const Finish* ending = std::get_if<Finish>(&reached.next.what);
  if (ending != nullptr && requeuesAnyway(instance, *outgoing.node) &&
      urgencyAfter(instance, *ending) != Urgency::Ready) {
    context_.details.require(Detail::Rests, instance.controllerId);
  }
}

Doc Workers::requestOf(const Instance& instance, const Outgoing& outgoing) {
  return requests_.get(ids(instance.controllerId, outgoing.detail), [&] {
    try {
      return stores_.intern(api::Request::fromJson(context_.pool[outgoing.detail]), instance.replica->process->home,
                            instance.controller->name);
    } catch (const std::invalid_argument& error) {
      throw BrokenController(outgoing.call().where, fmt::format("controller {}: {}", instance.name, error.what()));
    }
  });
}

Doc Workers::callServer(Draft& draft, const Instance& instance, const Outgoing& outgoing, Value& local) {
  const Doc request = requestOf(instance, outgoing);
  const Stores::Prepared& prepared = stores_[request];
  const Layout::CollectionInfo& info = context_.layout[prepared.collection];
  const bool writes = prepared.request.writes();
  const bool cached = outgoing.call().type == Call::Type::CachedRead && info.store->catalog.isCluster();
  if (draft.story != nullptr) {
    draft.story->step.name.action = actionOf(prepared.request);
    draft.story->step.type = writes ? Step::Type::Write : Step::Type::Read;
    draft.story->step.fromCache = cached;
    writes_.tell(draft, request);
  }
  if (cached) return inAnyOrder(draft, instance, request, readCache(draft, instance, outgoing));
  context_.lookalikes.singleOut(info.kind->id);
  if (writes_.unreachable(draft, request)) return unavailable_;

  const Fault& apiErrors = context_.scenario.faults.apiErrors;
  std::vector<Luck> lucks(1);
  if (faults_.allows(draft, apiErrors, {instance.replica->process, instance.controller, info.store, info.kind})) {
    const bool crossed = context_.details.keeps(Detail::ErrorKinds, instance.controllerId);
    lucks.push_back({"refused", refused_, false});
    if (writes) lucks.push_back({"timeout", timedOut_, true});
    if (crossed) lucks.push_back({timeoutWithoutEffect, timedOut_, false});
    if (crossed && writes) lucks.push_back({errorAfterEffect, refused_, true});
  }
  const Luck luck = lucks[draft.choose(lucks.size())];
  if (luck.fault != nullptr) faults_.inject(draft, apiErrors, luck.fault);
  if (!luck.takesEffect) return luck.error;
  const Stores::Handled& handled =
      writes_.perform(draft, request, {instance.name, &instance, outgoing.byTimer, outgoing.node->key});
  if (handled.ok) local = draft.heartbeat ? withOwnHeartbeat(context_, outgoing, prepared.key) : outgoing.local;
  if (!handled.ok && responseOf(context_.pool, handled.answer).body["reason"] == "Conflict" &&
      lostToHeartbeats(draft, instance, outgoing)) {
    draft.outcome.marks |= mark::unlucky;
  }
  draft.pointless = luck.fault != nullptr && handled.changes.empty();
  return luck.fault != nullptr ? luck.error : asSeen(instance, request, handled.answer, true);
}

Doc Workers::readCache(Draft& draft, const Instance& instance, const Outgoing& outgoing) {
  const Doc request = requestOf(instance, outgoing);
  try {
    return asSeen(instance, request, caches_.snapshots().read(draft, *instance.replica, request), false);
  } catch (const SelectorError& error) {
    throw BrokenController(outgoing.call().where, fmt::format("controller {}: {}", instance.name, error.what()));
  }
}

Doc Workers::inAnyOrder(Draft& draft, const Instance& instance, Doc request, Doc answer) {
  const Stores::Prepared& prepared = stores_[request];
  if (prepared.request.verb != api::Verb::List || !context_.details.keeps(Detail::ListOrder, instance.controllerId))
    return answer;
  const Layout::CollectionInfo& info = context_.layout[prepared.collection];
  const Fault& cacheLag = context_.scenario.faults.cacheLag;
  if (!faults_.allows(draft, cacheLag, {instance.replica->process, nullptr, info.store, info.kind})) return answer;
  api::Response response = responseOf(context_.pool, answer);
  const std::size_t order = draft.choose(countOrders(response.body["items"].size()));
  if (order == 0) return answer;
  faults_.spend(draft, cacheLag);
  if (draft.story != nullptr) {
    draft.story->step.name.fault = unorderedList;
    draft.story->step.name.choice = order;
  }
  response.body.set("items", inOrder(response.body["items"], order));
  return answerOf(context_.pool, response);
}

Doc Workers::asSeen(const Instance& instance, Doc request, Doc answer, bool live) {
  if (!isVeiled(context_, *instance.replica)) return answer;
  const Stores::Prepared& prepared = stores_[request];
  const api::Request& sent = prepared.request;
  const bool givesStoredObjects = (sent.subresource.empty() || sent.subresource == "status") && !sent.dryRun &&
                                  sent.version.empty() && sent.verb != api::Verb::Delete &&
                                  sent.verb != api::Verb::DeleteCollection;
  if (!givesStoredObjects) return answer;
  return context_.sights.veiledAnswer(viewerOf(instance, prepared.collection, live), answer,
                                      sent.verb == api::Verb::List);
}

std::optional<std::string> Workers::storedStart(const Instance& instance, const Outgoing& outgoing) const {
  const Json& since = context_.pool[outgoing.detail]["since"];
  const auto times = standInsOf(since);
  if (times.empty()) {
    throw BrokenController(outgoing.call().where,
                           fmt::format("controller {}: it measures from {}, which is neither from now() nor "
                                       "from a kind that it names in readsTimesOf()",
                                       instance.name, since.dump()));
  }
  return times.front().ordinal <= StandIn::present ? std::optional(times.front().text()) : std::nullopt;
}

Doc Workers::callLocally(Draft& draft, const Instance& instance, const Outgoing& outgoing, Value& local) {
  Pool& pool = context_.pool;
  const Json& detail = pool[outgoing.detail];
  const Call& call = outgoing.call();
  Json answer;
  std::string action;
  std::optional<std::int64_t> choice;
  switch (call.type) {
    case Call::Type::Recall:
      action = "recall";
      answer = pool[draft.pick(instance.memory, pool.field(detail["name"].asString())).value_or(Doc{})];
      break;
    case Call::Type::Remember:
      action = "remember";
      remember(draft, instance, {pool.field(detail["name"].asString()), pool.doc(detail["value"])});
      local = outgoing.local;
      break;
    case Call::Type::Elapsed: {
      action = "ask the time";
      const auto since = storedStart(instance, outgoing);
      answer = since && clock_.elapsed(draft, *since, std::chrono::seconds(detail["seconds"].asInt()));
      break;
    }
    case Call::Type::Choose:
      action = "choose";
      choice = draft.choose(static_cast<std::size_t>(std::max<std::int64_t>(detail["count"].asInt(), 1)));
      answer = *choice;
      break;
    case Call::Type::Seed:
      action = "draw random values";
      answer = unusedSeed(draft, instance, detail);
      break;
    default:
      action = "ask who leads";
      answer = instance.replica->believesItLeads(draft);
  }
  if (draft.story != nullptr && draft.story->step.name.action.empty()) {
    Step& step = draft.story->step;
    step.type = Step::Type::Local;
    step.name.action = action;
    step.name.object = detail["name"].asString();
    if (choice) step.name.choice = choice;
  }
  return answerOf(pool, {.body = answer});
}

/// A call that no other step can affect, or be affected by, needs no step of its own.
std::optional<Doc> Workers::answerAtOnce(Draft& draft, const Instance& instance, Value& local) {
  const Outgoing& outgoing = histories_.outgoing(instance, local);
  if (isMemoryCall(outgoing.call())) {
    const bool shared = instance.replica->stateful || instance.reconciles.size() > 1;
    return shared ? std::nullopt : std::optional(callLocally(draft, instance, outgoing, local));
  }
  if (!caches_.snapshots().isSettled(draft, *instance.replica, requestOf(instance, outgoing))) return std::nullopt;
  return readCache(draft, instance, outgoing);
}

const Histories::Node& Workers::moveTo(Draft& draft, const Instance& instance, Part reconcile,
                                       Histories::Position position) {
  for (;;) {
    if (draft.story != nullptr) {
      auto& log = draft.story->step.log;
      log.insert(log.end(), position.log->begin(), position.log->end());
      draft.story->step.history = position.node->next.history;
    }
    draft.set(reconcile, position.local);
    const Call* call = std::get_if<Call>(&position.node->next.what);
    if (call == nullptr) break;
    // A question about the time always takes a step: they have one name, so a replay tells them apart by counting.
    const bool mayBeFree = isMemoryCall(*call) || (context_.reduce && call->type == Call::Type::CachedRead);
    // Two sets of new stand-ins in one step would collide.
    const auto answer =
        mayBeFree && draft.minted.empty() ? answerAtOnce(draft, instance, position.local) : std::nullopt;
    if (!answer) {
      if (requeuesAnyway(instance, *position.node)) enqueue(draft, instance, position.node->key, Urgency::Ready);
      return *position.node;
    }
    position = histories_.advance(instance, position.local, *answer);
  }
  finish(draft, instance, position.node->key, std::get<Finish>(position.node->next.what));
  return *position.node;
}

/// If a controller polls, its key may as well be queued at once: then it does not matter whether an event comes too.
bool Workers::requeuesAnyway(const Instance& instance, const Histories::Node& node) const {
  const Details& details = context_.details;
  return context_.reduce && node.depth > 0 && !details.keeps(Detail::Rests, instance.controllerId) &&
         !details.keeps(Detail::TimerStarts, instance.controllerId);
}

std::optional<Urgency> Workers::urgencyAfter(const Instance& instance, const Finish& ending) const {
  // A retry waits on a timer too: the rate limiter's.
  const Urgency soon =
      context_.details.keeps(Detail::TimerStarts, instance.controllerId) ? Urgency::Timer : Urgency::Ready;
  if (isRetried(ending)) return soon;
  if (!ending.error.empty() || !ending.requeueAfter) return std::nullopt;
  return *ending.requeueAfter >= context_.scenario.longTimers ? Urgency::LongTimer : soon;
}

void Workers::finish(Draft& draft, const Instance& instance, KeyId key, const Finish& ending) {
  draft.outcome.subject = subjects_.intern(ids(instance.controllerId, key));
  if (!ending.panic.empty()) draft.outcome.marks |= mark::panicked;
  if (!isRetried(ending)) {
    draft.outcome.marks |= mark::succeeded;
  } else if (context_.judges("reconciles-succeed", objectOf(context_, instance, key))) {
    draft.outcome.marks |= ending.reason == "Conflict" ? mark::raced : mark::failed;
  }
  if (const auto urgency = urgencyAfter(instance, ending)) enqueue(draft, instance, key, *urgency);
  if (draft.story != nullptr) draft.story->step.ending = endingText(ending);
}

std::optional<Doc> Workers::pendingWrite(Draft& draft, const Instance& instance, std::size_t worker) {
  const Value local = draft.look(instance.reconciles[worker]);
  if (local == Value{}) return std::nullopt;
  const Outgoing& outgoing = histories_.outgoing(instance, local);
  if (outgoing.call().type != Call::Type::Api) return std::nullopt;
  const Doc request = requestOf(instance, outgoing);
  return stores_[request].request.writes() ? std::optional(request) : std::nullopt;
}

Workers::Rehearsal Workers::rehearse(const Draft& draft, const Instance& instance, KeyId key) {
  Draft trial = draft.rehearsal();
  const Value memory = trial.look(instance.memory);
  try {
    moveTo(trial, instance, rehearsed_, histories_.begin(instance, key, true));
    while (trial.look(rehearsed_) != Value{}) {
      renumber(trial);
      Story story;
      trial.story = &story;
      step(trial, instance, rehearsed_);
      trial.story = nullptr;
      if ((trial.outcome.marks & mark::wrote) != 0) return {std::move(story.step)};
    }
  } catch (const InputError&) {
    // If a run gets here, the search reports the error with that run.
    return {};
  }
  const auto timeless = [&](Value table) {
    std::vector<Json> values;
    for (const Entry entry : context_.pool[table]) values.push_back(withoutTimes(context_.pool[entry.doc]));
    return values;
  };
  return {.remembers = timeless(trial.look(instance.memory)) != timeless(memory)};
}

}  // namespace settle::world
