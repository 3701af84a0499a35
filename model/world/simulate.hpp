#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "model/world/check.hpp"

namespace settle {

struct SimulateOptions {
  std::uint64_t seed = 0;
  std::uint64_t runs = 1000;
  /// This call makes the runs whose number leaves `shardIndex` when divided by `shardCount`.
  unsigned shardIndex = 0;
  unsigned shardCount = 1;
  /// If not empty, judge only the property of this name.
  std::string only;
  const std::atomic<bool>* interrupt = nullptr;
  /// As in CheckOptions.
  std::function<std::uint64_t()> heldBytes;
};

/// Makes seeded random runs until one violates a property, and shrinks that run. A verdict of Holds says only that
/// nothing was found, and leaves every property unchecked. Throws InputError.
CheckResult simulate(const Scenario& scenario, const SimulateOptions& options);

}  // namespace settle
