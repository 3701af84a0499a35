#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "app/serve/store.hpp"

namespace settle::live {

using Clock = std::chrono::steady_clock;
/// Takes one line.
using Log = std::function<void(const std::string&)>;

/// Something that acts on the stores by itself. It listens to them from when it is made.
class Runner {
 public:
  virtual ~Runner() = default;
  /// Does a fair share of what is due, with the stores locked. Returns when more will be, unless a write comes first.
  virtual Clock::time_point run() = 0;
};

std::unique_ptr<Runner> actorRunner(Stores& stores, std::vector<Actor> actors, Log log);

/// One replica, which leads, and whose caches never lag.
std::unique_ptr<Runner> processRunner(Stores& stores, const Process& process, Log log);

}  // namespace settle::live
