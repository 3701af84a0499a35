#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "model/runtime/registry.hpp"

namespace settle {

/// Notices a C++ controller that does not give control back.
class Watchdog {
 public:
  using Alarm = std::function<void(const BrokenController&)>;

  /// The alarm is called on a thread of the watchdog's own.
  Watchdog(std::chrono::seconds patience, Alarm alarm);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// The same operators, with all their code under watch. They must not outlive the watchdog.
  Registry watching(const Registry& registry);

 private:
  class Visit;
  class WatchedReconciler;

  template <class Result, class... Arguments>
  void watch(std::function<Result(Arguments...)>& function, const std::string& what);
  void watch(Operator& program, const std::string& name);
  void patrol();

  std::chrono::seconds patience_;
  Alarm alarm_;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool done_ = false;
  std::list<Visit*> visits_;
  std::thread thread_;
};

}  // namespace settle
