#include "model/world/allowance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/objects/time.hpp"
#include "model/world/pool.hpp"

namespace settle::world {

Allowance::Allowance(const Limits& limits, const std::atomic<bool>* interrupt, std::function<std::uint64_t()> heldBytes)
    : limits_(limits), interrupt_(interrupt), heldBytes_(std::move(heldBytes)) {
  // The clock counts nanoseconds in 64 bits.
  constexpr std::chrono::milliseconds never = std::chrono::years(100);
  if (limits.timeout) deadline_ = Clock::now() + std::min(*limits.timeout, never);
}

std::uint64_t Allowance::heldAt(Clock::time_point now) {
  if (heldBytes_ && now >= nextWeighing_) {
    held_ = heldBytes_();
    nextWeighing_ = now + std::chrono::milliseconds(5);
  }
  return held_;
}

std::optional<checker::Ending> Allowance::spent() {
  if (interrupt_ != nullptr && *interrupt_) return checker::Ending::Interrupted;
  const Clock::time_point now = Clock::now();
  if (deadline_ && now >= *deadline_) return checker::Ending::Timeout;
  if (limits_.memoryBytes && heldAt(now) > *limits_.memoryBytes) return checker::Ending::MemoryLimit;
  return std::nullopt;
}

checker::Options Allowance::forSearch(const Pool& pool) {
  // A search counts its tables before it touches them, which hides as much of the world's memory for a while. A world
  // does not shrink, so the most that was seen stands.
  auto systemBytes = [this, &pool, most = std::uint64_t{0}](std::uint64_t searchBytes) mutable {
    const bool fresh = Clock::now() >= nextWeighing_;
    const std::uint64_t held = fresh ? heldAt(Clock::now()) : 0;
    return most = std::max({most, pool.bytes(), held - std::min(held, searchBytes)});
  };
  return {.maxStates = limits_.states,
          .maxBytes = limits_.memoryBytes,
          .deadline = deadline_,
          .interrupt = interrupt_,
          .systemBytes = systemBytes};
}

std::string Allowance::explain(checker::Ending ending) const {
  switch (ending) {
    case checker::Ending::StateLimit:
      return fmt::format("The search reached its limit of {} states.", limits_.states.value_or(0));
    case checker::Ending::MemoryLimit:
      return fmt::format("The search reached its limit of {} MiB of memory.", limits_.memoryBytes.value_or(0) >> 20U);
    case checker::Ending::Timeout:
      return fmt::format("The search reached its limit of {}.",
                         formatDuration(limits_.timeout.value_or(std::chrono::seconds(0))));
    case checker::Ending::Interrupted:
      return "A signal ended the search.";
    case checker::Ending::Found:
    case checker::Ending::Exhausted:
      break;
  }
  return "";
}

}  // namespace settle::world
