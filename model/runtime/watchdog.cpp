#include "model/runtime/watchdog.hpp"

#include <fmt/core.h>

namespace settle {

/// One stay of a thread in a controller's code.
class Watchdog::Visit {
 public:
  using Describe = std::function<std::pair<Location, std::string>()>;

  Visit(Watchdog& watchdog, Describe description) : describe(std::move(description)), watchdog_(watchdog) {
    const std::scoped_lock lock(watchdog_.mutex_);
    watchdog_.visits_.push_back(this);
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    const std::scoped_lock lock(watchdog_.mutex_);
    watchdog_.visits_.remove(this);
  }

  Describe describe;
  std::chrono::milliseconds length{0};

 private:
  Watchdog& watchdog_;
};

class Watchdog::WatchedReconciler final : public Reconciler {
 public:
  WatchedReconciler(Watchdog& watchdog, std::string name, std::shared_ptr<Reconciler> inner)
      : watchdog_(watchdog), name_(std::move(name)), inner_(std::move(inner)) {}

  Next next(const ObjectName& key, std::span<const Exchange> history) override {
    const Visit visit(watchdog_, [&] {
      Location lastCall;
      for (const Exchange& exchange : history) {
        if (exchange.call != nullptr) lastCall = exchange.call->where;
      }
      return std::pair(lastCall, fmt::format("controller {}: its reconcile of {}", name_, key.name));
    });
    return inner_->next(key, history);
  }
  void confirm(bool holds) override { inner_->confirm(holds); }

 private:
  Watchdog& watchdog_;
  std::string name_;
  std::shared_ptr<Reconciler> inner_;
};

Watchdog::Watchdog(std::chrono::seconds patience, Alarm alarm)
    : patience_(patience), alarm_(std::move(alarm)), thread_([this] { patrol(); }) {}

Watchdog::~Watchdog() {
  {
    const std::scoped_lock lock(mutex_);
    done_ = true;
  }
  woken_.notify_one();
  thread_.join();
}

// It counts its own rounds and reads no clock, so that time in a debugger or in a suspended process does not count.
void Watchdog::patrol() {
  constexpr std::chrono::milliseconds round(250);
  std::unique_lock lock(mutex_);
  while (!woken_.wait_for(lock, round, [&] { return done_; })) {
    for (Visit* visit : visits_) {
      visit->length += round;
      if (visit->length != patience_) continue;
      const auto [where, what] = visit->describe();
      alarm_(
          {where, fmt::format("{} has run for {}s without making a call or ending; it seems to be in an endless loop",
                              what, patience_.count())});
    }
  }
}

template <class Result, class... Arguments>
void Watchdog::watch(std::function<Result(Arguments...)>& function, const std::string& what) {
  if (!function) return;
  function = [this, what, inner = function](Arguments... arguments) {
    const Visit visit(*this, [&] { return std::pair(Location{}, what); });
    return inner(arguments...);
  };
}

void Watchdog::watch(Operator& program, const std::string& name) {
  for (Controller& controller : program.controllers) {
    controller.reconciler = std::make_shared<WatchedReconciler>(*this, controller.name, controller.reconciler);
    for (Watch& one : controller.watches) {
      watch(one.handle, fmt::format("controller {}: its watch on {}", controller.name, one.kind));
    }
  }
  for (Actor& actor : program.actors) watch(actor.plan, "actor " + actor.name);
  watch(program.cacheView, "the cache view of " + name);
  watch(program.admission.mutate, "the mutating webhook of " + name);
  watch(program.admission.validate, "the validating webhook of " + name);
}

Registry Watchdog::watching(const Registry& registry) {
  Registry watched;
  for (OperatorType type : registry.types()) {
    type.make = [this, name = type.name, make = type.make](const Json& options) {
      Operator program = make(options);
      watch(program, name);
      return program;
    };
    watched.add(std::move(type));
  }
  return watched;
}

}  // namespace settle
