#include "model/world/processes.hpp"

#include <algorithm>

namespace settle::world {
namespace {

/// The writes of one replica that can be in flight at once, unless `lateWrites` gives a number.
constexpr unsigned mostInFlight = 2;

void tell(Draft& draft, const Replica& replica, const char* action) {
  if (draft.story != nullptr) draft.story->step = {.name = {replica.name, action}, .type = Step::Type::Process};
}

Role firstRole(const Replica& replica) { return replica.process->replicas == 1 ? Role::Leader : Role::Standby; }

/// A manager whose controllers all need the lease exits when it is lost.
Role roleAfterLoss(const Replica& replica) {
  const auto has = [&](Controller::Leadership leadership) {
    return std::any_of(replica.instances.begin(), replica.instances.end(),
                       [&](const Instance& instance) { return instance.controller->leadership == leadership; });
  };
  if (has(Controller::Leadership::OnceElected)) return Role::Former;
  return has(Controller::Leadership::Always) ? Role::Standby : Role::Down;
}

}  // namespace

Processes::Processes(Context& context, const std::deque<Replica>& replicas, Stores& stores, Caches& caches,
                     Writes& writes, Workers& workers, const FaultBudgets& faults)
    : context_(context),
      replicas_(replicas),
      stores_(stores),
      caches_(caches),
      writes_(writes),
      workers_(workers),
      faults_(faults) {
  for (const Replica& replica : replicas) inFlight_.push_back(context.layout.part("late writes of " + replica.name));
}

void Processes::become(Draft& draft, const Replica& replica, Role from, Role to) {
  draft.setNumber(replica.role, static_cast<std::int64_t>(to));
  std::vector<const Instance*> starting;
  for (const Instance& instance : replica.instances) {
    if (runsAs(instance, to) && !runsAs(instance, from)) starting.push_back(&instance);
    if (runsAs(instance, to)) continue;
    draft.set(instance.queue, {});
    draft.set(instance.memory, {});
    for (const Part reconcile : instance.reconciles) draft.set(reconcile, {});
  }
  if (to == Role::Down) caches_.stop(draft, replica);
  caches_.start(draft, replica, starting);
}

bool Processes::leaseIsFree(Draft& draft, const Replica& replica) const {
  return std::none_of(replicas_.begin(), replicas_.end(), [&](const Replica& peer) {
    return peer.process == replica.process && peer.roleIn(draft) == Role::Leader;
  });
}

bool Processes::advance(Draft& draft, const Replica& replica) {
  const Role role = replica.roleIn(draft);
  if (role == Role::Leader || ((role == Role::Standby || role == Role::Former) && !leaseIsFree(draft, replica))) {
    return false;
  }
  draft.outcome.serves = {context_.duty(replica.role)};
  draft.outcome.marks |= mark::busy;
  if (role == Role::Down) {
    if (draft.number(stores_.outage(api::storeNamed(context_.scenario.stores, replica.process->home))) != 0)
      return false;
    tell(draft, replica, "start");
    // A crash does not look at what it wipes out.
    for (const Collection collection :
         context_.veils == Veils::On ? context_.layout.usedCollections() : std::vector<Collection>{}) {
      for (const Entry entry : draft.table(context_.layout[collection].part)) draft.release(entry.doc);
    }
    become(draft, replica, role, firstRole(replica));
  } else if (role == Role::Deposed) {
    tell(draft, replica, "notice the lost lease");
    become(draft, replica, role, roleAfterLoss(replica));
  } else {
    tell(draft, replica, "win the lease");
    become(draft, replica, role, Role::Leader);
  }
  return true;
}

bool Processes::crash(Draft& draft, const Replica& replica) {
  const Fault& crashes = context_.scenario.faults.crashes;
  if (!faults_.allows(draft, crashes, {replica.process})) return false;
  const Role role = replica.roleIn(draft);
  if (role == Role::Down) return false;
  tell(draft, replica, "crash");
  faults_.inject(draft, crashes, "crash");
  sendLate(draft, replica);
  become(draft, replica, role, Role::Down);
  return true;
}

void Processes::sendLate(Draft& draft, const Replica& replica) {
  const Fault& lateWrites = context_.scenario.faults.lateWrites;
  if (!faults_.allows(draft, lateWrites, {replica.process})) return;
  const Part inFlight = inFlight_[replica.id];
  unsigned place = 0;
  while (draft.pick(inFlight, context_.pool.field(std::to_string(place)))) ++place;
  if (place >= lateWrites.limit.value_or(mostInFlight)) return;
  for (const Instance& instance : replica.instances) {
    for (std::size_t worker = 0; worker < instance.reconciles.size(); ++worker) {
      const auto request = workers_.pendingWrite(draft, instance, worker);
      if (!request) continue;
      const Layout::CollectionInfo& info = context_.layout[stores_[*request].collection];
      const FaultBudgets::Target target{replica.process, instance.controller, info.store, info.kind};
      if (!FaultBudgets::covers(lateWrites, target) || writes_.unreachable(draft, *request) || draft.choose(2) == 0)
        continue;
      faults_.inject(draft, lateWrites, "late write");
      writes_.tell(draft, *request);
      const Json sent = Json::array({instance.controller->name, context_.pool[*request]});
      draft.change(inFlight, Op::put(context_.pool.field(std::to_string(place)), context_.pool.doc(sent)));
      return;
    }
  }
}

bool Processes::landLateWrite(Draft& draft, const Replica& replica) {
  Pool& pool = context_.pool;
  const Part inFlight = inFlight_[replica.id];
  const Table all = pool.byName(draft.table(inFlight));
  if (all.empty()) return false;
  const std::size_t index = draft.choose(all.size());
  const Doc request = pool.doc(pool[all[index].doc][1]);
  if (writes_.unreachable(draft, request)) return false;
  draft.outcome.serves = {context_.duty(inFlight, all[index].key)};
  draft.outcome.marks |= mark::working;
  draft.change(inFlight, Op::erase(all[index].key));
  if (draft.story != nullptr) {
    draft.story->step = {.name = {replica.name, "late " + actionOf(stores_[request].request)},
                         .type = Step::Type::Write};
    if (index > 0) draft.story->step.name.choice = index;
    writes_.tell(draft, request);
  }
  writes_.perform(draft, request, {pool[all[index].doc][0].asString()});
  return true;
}

bool Processes::listFromThePast(Draft& draft, const Replica& replica) {
  const Fault* fault = caches_.servers().faultOf(draft, replica);
  const Role role = fault == nullptr ? Role::Down : replica.roleIn(draft);
  if (role == Role::Down) return false;
  // The fault was counted when the server began to lag.
  draft.outcome.transient = true;
  const bool restarts = fault == &context_.scenario.faults.staleRestarts;
  if (!restarts && !caches_.synced(draft, replica)) return false;
  tell(draft, replica, restarts ? "restart" : "list again");
  if (draft.story != nullptr) draft.story->step.name.fault = restarts ? "stale restart" : "stale relist";
  if (restarts) become(draft, replica, role, Role::Down);
  caches_.servers().listFrom(draft, replica, !restarts);
  if (restarts) become(draft, replica, Role::Down, firstRole(replica));
  return true;
}

bool Processes::loseLease(Draft& draft, const Replica& replica) {
  const Fault& leaseLosses = context_.scenario.faults.leaseLosses;
  if (!faults_.allows(draft, leaseLosses, {replica.process}) || replica.roleIn(draft) != Role::Leader) return false;
  tell(draft, replica, "lose the lease");
  faults_.inject(draft, leaseLosses, "lease loss");
  become(draft, replica, Role::Leader, Role::Deposed);
  return true;
}

}  // namespace settle::world
