#include "model/world/cast.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace settle::world {
namespace {

Instance instanceOf(Context& context, const Controller& controller, const Replica& replica, const std::string& suffix) {
  Instance instance{.controller = &controller, .replica = &replica, .name = controller.name + suffix};
  for (const Watch& watch : controller.watches) {
    try {
      const Key key = api::resolve(context.scenario.stores, replica.process->home, {watch.store, watch.kind});
      instance.watched.push_back(context.layout.collection(key.store, key.kind));
    } catch (const std::invalid_argument& error) {
      throw InputError(context.scenario.where, fmt::format("a watch of {}: {}", controller.name, error.what()));
    }
  }
  instance.queue = context.layout.part("queue of " + instance.name);
  instance.memory = context.layout.part("memory of " + instance.name);
  for (unsigned worker = 0; worker < std::max(controller.workers, 1U); ++worker) {
    instance.reconciles.push_back(context.layout.part("reconcile of " + instance.name));
  }
  return instance;
}

bool isIn(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

bool Replica::believesItLeads(Draft& draft) const {
  return process->replicas == 1 || roleIn(draft) == Role::Leader || roleIn(draft) == Role::Deposed;
}

bool runsAs(const Instance& instance, Role role) {
  switch (role) {
    case Role::Leader:
    case Role::Deposed:
      return true;
    case Role::Former:
      return instance.controller->leadership != Controller::Leadership::WhileLeading;
    case Role::Standby:
      return instance.controller->leadership == Controller::Leadership::Always;
    case Role::Down:
      break;
  }
  return false;
}

bool watches(const Instance& instance, Collection collection) {
  return std::ranges::count(instance.watched, collection) > 0;
}

bool watches(const Replica& replica, Collection collection) {
  return std::ranges::any_of(replica.instances,
                             [&](const Instance& instance) { return watches(instance, collection); });
}

Sights::Viewer viewerOf(const Replica& replica, Collection collection) {
  return {replica.processId, std::nullopt, collection, watches(replica, collection)};
}

Sights::Viewer viewerOf(const Instance& instance, Collection collection, bool live) {
  Sights::Viewer viewer = viewerOf(*instance.replica, collection);
  viewer.controller = instance.controllerId;
  viewer.live = live;
  return viewer;
}

Key objectOf(const Context& context, const Instance& instance, KeyId key) {
  Key object = context.pool[key];
  const Layout::CollectionInfo& info = context.layout[instance.watched.front()];
  object.store = info.store->name;
  object.kind = info.kind->id;
  return object;
}

std::deque<Replica> castOf(Context& context) {
  std::deque<Replica> replicas;
  std::uint32_t processId = 0;
  std::uint32_t firstController = 0;
  for (const Process& process : context.scenario.processes) {
    for (unsigned number = 1; number <= process.replicas; ++number) {
      const std::string suffix = process.replicas > 1 ? fmt::format("#{}", number) : "";
      Replica& replica =
          replicas.emplace_back(Replica{&process, processId, indexOf(replicas.size()), process.name + suffix});
      replica.role = context.layout.part("process " + replica.name);
      replica.observable =
          !process.program.cacheView &&
          std::ranges::none_of(process.program.controllers, &Reconciler::isRemote, &Controller::reconciler);
      for (const Controller& controller : process.program.controllers) {
        replica.instances.push_back(instanceOf(context, controller, replica, suffix));
        replica.instances.back().controllerId = firstController + indexOf(replica.instances.size() - 1);
        for (const Watch& watch : controller.watches) replica.stateful = replica.stateful || watch.usesMemory;
      }
    }
    ++processId;
    firstController += indexOf(process.program.controllers.size());
  }
  return replicas;
}

std::vector<std::pair<std::string, const Fault*>> namedFaults(const Faults& faults) {
  return {{"crashes", &faults.crashes},
          {"apiErrors", &faults.apiErrors},
          {"cacheLag", &faults.cacheLag},
          {"lateWrites", &faults.lateWrites},
          {"staleRestarts", &faults.staleRestarts},
          {"staleRelists", &faults.staleRelists},
          {"outages", &faults.outages},
          {"leaseLosses", &faults.leaseLosses}};
}

FaultBudgets::FaultBudgets(Context& context) {
  for (const auto& [name, fault] : namedFaults(context.scenario.faults)) {
    spent_[fault] = context.layout.part("faults." + name);
  }
}

bool FaultBudgets::covers(const Fault& fault, const Target& target) {
  if (fault.limit == 0U) return false;
  if (target.store != nullptr && !fault.stores.empty() && !isIn(fault.stores, target.store->name)) return false;
  if (target.kind != nullptr && !fault.kinds.empty() && !isIn(fault.kinds, target.kind->id)) return false;
  if (target.process == nullptr || fault.controllers.empty() || isIn(fault.controllers, target.process->name))
    return true;
  const auto& controllers = target.process->program.controllers;
  return std::any_of(controllers.begin(), controllers.end(), [&](const Controller& one) {
    return (target.controller == nullptr || target.controller == &one) && isIn(fault.controllers, one.name);
  });
}

bool FaultBudgets::allows(Draft& draft, const Fault& fault, const Target& target) const {
  return !draft.rehearsing() && covers(fault, target) &&
         (!draft.context.scenario.edits.faultsWaitToo || draft.number(draft.context.settled) != 0) &&
         (!fault.limit || draft.number(spent_.at(&fault)) < *fault.limit);
}

void FaultBudgets::spend(Draft& draft, const Fault& fault) const {
  if (fault.limit) draft.setNumber(spent_.at(&fault), draft.number(spent_.at(&fault)) + 1);
  ++draft.outcome.faults;
}

void FaultBudgets::inject(Draft& draft, const Fault& fault, const char* name) const {
  spend(draft, fault);
  draft.outcome.transient = true;
  if (draft.story != nullptr) draft.story->step.name.fault = name;
}

}  // namespace settle::world
