#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "checker/search.hpp"
#include "model/world/scenario.hpp"

namespace settle::world {

class Pool;

/// The time and the memory that some work may take from now on, and the signal that ends it.
class Allowance {
 public:
  /// `heldBytes` is as in CheckOptions.
  Allowance(const Limits& limits, const std::atomic<bool>* interrupt, std::function<std::uint64_t()> heldBytes);

  /// What has run out, if anything has. It is cheap enough to ask at every step.
  std::optional<checker::Ending> spent();
  /// For a search of the world that has this pool. Both must outlive the options.
  checker::Options forSearch(const Pool& pool);
  /// One sentence; empty for an ending that is no limit.
  [[nodiscard]] std::string explain(checker::Ending ending) const;

 private:
  using Clock = std::chrono::steady_clock;
  std::uint64_t heldAt(Clock::time_point now);

  Limits limits_;
  const std::atomic<bool>* interrupt_;
  std::function<std::uint64_t()> heldBytes_;
  std::optional<Clock::time_point> deadline_;
  Clock::time_point nextWeighing_;
  std::uint64_t held_ = 0;
};

}  // namespace settle::world
