#include "model/world/writes.hpp"

#include <algorithm>

namespace settle::world {
namespace {

bool isJudgedAttempt(const Scenario& scenario, const api::Request& request) {
  return request.writes() &&
         std::any_of(scenario.properties.begin(), scenario.properties.end(), [&](const Property& one) {
           return std::count(one.verbs.begin(), one.verbs.end(), "attempt") > 0 &&
                  one.forEach->kind == request.key.kind;
         });
}

}  // namespace

std::string actionOf(const api::Request& request) {
  const bool applies = request.verb == api::Verb::Patch && request.patchType == api::PatchType::Apply;
  return std::string(applies ? "apply" : api::nameOf(request.verb)) +
         (request.subresource.empty() ? "" : " " + request.subresource);
}

bool Writes::unreachable(Draft& draft, Doc request) {
  return draft.number(stores_.outage(*context_.layout[stores_[request].collection].store)) != 0;
}

void Writes::tell(Draft& draft, Doc request) {
  if (draft.story == nullptr) return;
  Step& step = draft.story->step;
  step.request = stores_[request].request;
  Key key = step.request->key;
  if (key.name.empty() && step.request->verb == api::Verb::Create) {
    const Object body = step.request->body;
    key.name = body.name().empty() ? body.metadata()["generateName"].asString() + "*" : body.name();
  }
  step.name.object = textOf(key);
}

void Writes::markWrite(Draft& draft, const Change& change, const Writer& writer) {
  if (change.onlyTimes && writer.instance != nullptr) {
    if (!draft.rehearsing()) context_.details.require(Detail::TimerStarts, writer.instance->controllerId);
    draft.heartbeat = writer.byTimer;
  }
  if (draft.heartbeat) return;
  draft.outcome.marks |= mark::wrote;
  if (context_.judges("settles", context_.pool[change.key])) draft.outcome.marks |= mark::unsettled;
}

const Stores::Handled& Writes::perform(Draft& draft, Doc request, const Writer& writer, Stores::UserTurn turn) {
  const Pool& pool = context_.pool;
  const Stores::Handled& handled = stores_.handle(draft, request, turn);
  if (draft.story != nullptr) draft.story->step.response = responseOf(pool, handled.answer);
  for (const Change& change : handled.changes) {
    const Part objects = context_.layout[change.collection].part;
    draft.change(objects, change.removed ? Op::erase(change.key) : Op::put(change.key, change.after));
    if (change.removed) draft.minted.push_back(context_.layout.standInFor(StandIn::Type::Version, change.key));
    draft.release(change.before);
    markWrite(draft, change, writer);
    // Duties and subjects go by names, so they can be followed only round cycles on which no pod changes its name.
    if (context_.lookalikes.concerns(change.key)) draft.outcome.acyclic = true;
    if (context_.reduce && turn != 0U)
      context_.outlook.noteWrite(draft.epoch(), change.collection, change.key, change.before == Doc{});
    if (writer.mayCount) draft.noteGrowth(context_.growth.measure(change.key, change.before, change.after));
    if (draft.story != nullptr) {
      draft.story->step.changes.push_back({pool[change.key], pool[change.before], pool[change.stored()]});
    }
  }
  if (!handled.changes.empty()) draft.noteGrowth(handled.growth);
  caches_.propagate(draft, handled.changes);
  // The initial objects are a given, not writes of the run.
  if (turn == 0U) return handled;
  const Stores::Prepared& prepared = stores_[request];
  for (const Change& change : handled.changes) judge_.witness(draft, writer, prepared.request, change);
  if (handled.changes.empty() && isJudgedAttempt(context_.scenario, prepared.request)) {
    const Doc stored = draft.pick(context_.layout[prepared.collection].part, prepared.key).value_or(Doc{});
    if (stored != Doc{})
      judge_.witness(draft, writer, prepared.request, {prepared.collection, prepared.key, stored, stored});
  }
  return handled;
}

}  // namespace settle::world
