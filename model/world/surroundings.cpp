#include "model/world/surroundings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace settle::world {

Surroundings::Surroundings(Context& context, const std::deque<Replica>& replicas, Stores& stores, Writes& writes,
                           Workers& workers, const FaultBudgets& faults)
    : context_(context),
      replicas_(replicas),
      stores_(stores),
      writes_(writes),
      workers_(workers),
      faults_(faults),
      records_(context.scenario.edits.list.size()) {}

std::vector<Surroundings::Offer> Surroundings::offersOf(Draft& draft, const Actor& actor,
                                                        std::optional<Collection> share) {
  DraftView view(draft, stores_);
  std::vector<Offer> offers;
  std::vector<Work> plan;
  try {
    plan = share ? actor.planFor(view, *context_.layout[*share].kind) : actor.plan(view);
  } catch (const std::invalid_argument& error) {
    throw InputError(actor.where, fmt::format("actor {}: {}", actor.name, error.what()));
  }
  for (Work& work : plan) {
    if (!actor.where.file.empty()) context_.lookalikes.noteNamed(work.request.key);
    Offer offer{stores_.intern(std::move(work.request), api::mainStore, actor.name), context_.pool.field(work.what)};
    if (std::any_of(offers.begin(), offers.end(), [&](const Offer& one) { return one.request == offer.request; }))
      continue;
    offer.twins = indexOf(std::count_if(offers.begin(), offers.end(), [&](const Offer& one) {
      return one.what == offer.what && stores_[one.request].key == stores_[offer.request].key;
    }));
    offers.push_back(offer);
  }
  return offers;
}

bool Surroundings::act(Draft& draft, std::size_t actor, std::optional<Collection> share) {
  const Actor& acting = context_.scenario.actors[actor];
  if (draft.story != nullptr)
    draft.story->step = {.name = {acting.name}, .type = Step::Type::Work, .where = acting.where};
  const auto& offers = *draft.once([&] {
    return &offers_.get({indexOf(actor), indexOf(share.value_or(Collection{}))}, draft,
                        [&] { return offersOf(draft, acting, share); });
  });
  if (offers.empty()) return false;
  if (!acting.store.empty() &&
      draft.number(stores_.outage(api::storeNamed(context_.scenario.stores, acting.store))) != 0) {
    return false;
  }
  const Offer& offer = offers[draft.choose(offers.size())];
  if (writes_.unreachable(draft, offer.request)) return false;
  const auto dutyOf = [&](const Offer& one) {
    return context_.duty(actor, one.what, stores_[one.request].key, one.twins);
  };
  draft.outcome.serves = {dutyOf(offer)};
  // An outside system may be slower than any timer; Kubernetes' own controllers are not.
  draft.outcome.marks |= acting.where.file.empty() ? mark::busy : mark::working;
  if (draft.story != nullptr) {
    draft.story->step.name.action = context_.pool[offer.what].name;
    if (offer.twins > 0) draft.story->step.name.choice = offer.twins;
    writes_.tell(draft, offer.request);
  }
  const Writer writer{.name = acting.name, .mayCount = !acting.where.file.empty()};
  if (writes_.perform(draft, offer.request, writer).changes.empty()) return false;
  for (const Offer& later : offers) {
    if (!stores_[later.request].request.writes()) draft.waiting.push_back(dutyOf(later));
  }
  return true;
}

bool Surroundings::edit(Draft& draft) {
  const Edits& edits = context_.scenario.edits;
  const auto spent = indexOf(draft.number(context_.editsMade));
  if (spent >= edits.budget || (edits.inOrder && spent >= edits.list.size())) return false;
  if (edits.afterSettling && draft.number(context_.settled) == 0) return false;
  const std::size_t index = edits.inOrder ? spent : draft.choose(edits.list.size());
  const Edit& edit = edits.list[index];
  EditRecord& record = records_[index];
  record.tried = true;
  draft.outcome.transient = true;
  if (draft.story != nullptr)
    draft.story->step = {.name = {"user", edit.text}, .type = Step::Type::Edit, .where = edit.where};

  const Doc request = requests_.get({indexOf(index)}, draft, [&] {
    DraftView view(draft, stores_);
    auto wanted = edit.request(view);
    if (!wanted) return Doc{};
    // As kubectl does. A misspelt field would else be dropped, and the edit would test nothing.
    wanted->strict = true;
    context_.lookalikes.noteNamed(wanted->key);
    return stores_.intern(*wanted, api::mainStore, "kubectl");
  });
  if (request == Doc{} || writes_.unreachable(draft, request)) return false;
  writes_.tell(draft, request);
  const Stores::Handled& handled = writes_.perform(draft, request, {"user"}, spent + 1);
  record.accepted = record.accepted || handled.ok;
  record.targets.insert(stores_[request].key);
  for (const Change& change : handled.changes) record.creates = record.creates || change.before == Doc{};
  if (!record.accepted) {
    const Json& status = context_.pool[handled.answer][1];
    record.refusals.emplace(status["message"].asString(), status["reason"].asString());
  }
  draft.setNumber(context_.editsMade, spent + 1);
  // A script moves on past an edit that changes nothing; a free choice of it would only waste the budget.
  return edits.inOrder ? handled.ok : !handled.changes.empty();
}

bool Surroundings::settle(Draft& draft) {
  if (draft.number(context_.settled) != 0) return false;
  for (const Replica& replica : replicas_) {
    for (const Instance& instance : replica.instances) {
      for (const Entry queued : context_.pool.byName(draft.table(instance.queue))) {
        const Workers::Rehearsal rehearsal = workers_.rehearse(draft, instance, queued.key);
        if (rehearsal.write || rehearsal.remembers) return false;
      }
    }
  }
  draft.setNumber(context_.settled, 1);
  draft.outcome.transient = true;
  if (draft.story != nullptr) draft.story->step = {.name = {"user", "wait for rest"}, .type = Step::Type::Settled};
  return true;
}

bool Surroundings::toggleOutage(Draft& draft, const api::Store& store) {
  const Fault& outages = context_.scenario.faults.outages;
  const Part outage = stores_.outage(store);
  const bool down = draft.number(outage) != 0;
  if (!down && !faults_.allows(draft, outages, {.store = &store})) return false;
  if (draft.story != nullptr) {
    draft.story->step = {.name = {store.name, down ? "come back" : "go down"}, .type = Step::Type::Store};
  }
  draft.setNumber(outage, down ? 0 : 1);
  if (down) {
    draft.outcome.serves = {context_.duty(outage)};
    draft.outcome.marks |= mark::working;
  } else {
    faults_.inject(draft, outages, "outage");
  }
  return true;
}

/// With a budget too small for all the edits, one may be waiting for another: a create for a delete, say.
bool Surroundings::budgetExcuses(const EditRecord& record) const {
  const Edits& edits = context_.scenario.edits;
  if (edits.inOrder || edits.budget >= edits.list.size()) return false;
  return record.refusals.empty() ||
         std::any_of(record.refusals.begin(), record.refusals.end(), [&](const auto& refusal) {
           if (refusal.second != "NotFound") return refusal.second != "Invalid" && refusal.second != "BadRequest";
           const std::string& kind = context_.pool[*record.targets.begin()].kind;
           return std::any_of(records_.begin(), records_.end(), [&](const EditRecord& other) {
             return other.creates &&
                    (other.targets == record.targets || context_.pool[*other.targets.begin()].kind != kind);
           });
         });
}

void Surroundings::requireEditsApplied() const {
  const Edits& edits = context_.scenario.edits;
  for (std::size_t index = 0; index < records_.size(); ++index) {
    const EditRecord& record = records_[index];
    const bool beyondBudget = edits.budget == 0 || (edits.inOrder && index >= edits.budget);
    if (record.accepted || beyondBudget || (record.tried && budgetExcuses(record))) continue;
    std::string why = "its `when` is never true";
    if (!record.tried) why = "the bring-up never comes to rest";
    if (!record.refusals.empty()) why = "the API server always refuses it: " + record.refusals.begin()->first;
    throw InputError(edits.list[index].where, fmt::format("this edit never applies: {}", why));
  }
}

}  // namespace settle::world
