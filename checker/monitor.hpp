#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "checker/search.hpp"

namespace settle::checker {

/// Thrown when a limit ends the search.
struct Stop {
  Ending ending;
};

/// Thrown by a job that needs a change which is safe only while no thread works, such as moving an array. The job is
/// run again afterwards, so it must have had no effect that matters.
struct Pause {};

/// Keeps the search within its limits, reports progress, and holds the lock around the system. Containers that
/// allocate from it are charged before they grow.
class Monitor final : public std::pmr::memory_resource {
 public:
  enum class Phase : std::uint8_t {
    /// A little of the memory is held back, for judging what was explored when the rest runs out.
    Exploring,
    Judging,
    /// A finding is worth its path: only an interrupt stops this.
    Tracing,
  };

  explicit Monitor(const Options& options);

  /// Throws Stop at a deadline or an interrupt, and Pause while the threads are recalled.
  void poll();
  /// Also weighs the system, now and then. The caller holds its lock.
  void pollSystem();
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lockSystem() { return std::unique_lock(systemMutex_); }
  void recall(bool recalled) { recalled_ = recalled; }
  /// Returns the phase that ends.
  Phase enter(Phase phase);

  [[nodiscard]] bool fits(std::uint64_t bytes) const;
  /// Throws Stop if the bytes do not fit.
  void charge(std::uint64_t bytes);
  void refund(std::uint64_t bytes) { bytes_ -= bytes; }
  void weighSystem();
  [[nodiscard]] std::uint64_t peakBytes() const { return peak_; }

  void noteCounts(std::uint64_t states, std::uint64_t transitions);
  void noteStage(std::optional<unsigned> stage) { stage_ = stage; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point checkTime();
  void notePeak();
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  const Options& options_;
  std::thread::id caller_ = std::this_thread::get_id();
  Phase phase_ = Phase::Exploring;
  std::atomic<bool> recalled_ = false;
  std::optional<unsigned> stage_;
  Clock::time_point nextReport_;
  alignas(64) std::recursive_mutex systemMutex_;
  Clock::time_point nextWeighing_;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> systemBytes_ = 0;
  std::atomic<std::uint64_t> peak_ = 0;
  std::atomic<std::uint64_t> states_ = 0;
  std::atomic<std::uint64_t> transitions_ = 0;
};

/// Puts a monitor in a phase for the length of a scope.
class PhaseScope {
 public:
  PhaseScope(Monitor& monitor, Monitor::Phase phase) : monitor_(monitor), outer_(monitor.enter(phase)) {}
  PhaseScope(const PhaseScope&) = delete;
  PhaseScope& operator=(const PhaseScope&) = delete;
  ~PhaseScope() { monitor_.enter(outer_); }

 private:
  Monitor& monitor_;
  Monitor::Phase outer_;
};

/// A vector that is given a monitor to count its memory.
template <class T>
using Counted = std::pmr::vector<T>;

/// At least `count` elements of a buffer that is used again and again.
template <class T>
T* roomIn(Counted<T>& buffer, std::size_t count) {
  if (buffer.size() < count) buffer.resize(count);
  return buffer.data();
}

}  // namespace settle::checker
