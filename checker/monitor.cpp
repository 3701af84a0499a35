#include "checker/monitor.hpp"

#include <utility>

namespace settle::checker {
namespace {

constexpr std::chrono::milliseconds kReportEvery{200};
constexpr std::chrono::milliseconds kWeighEvery{1};
constexpr std::uint64_t kHeldBackShare = 16;

}  // namespace

Monitor::Monitor(const Options& options) : options_(options), nextReport_(Clock::now() + kReportEvery) {}

Monitor::Clock::time_point Monitor::checkTime() {
  if (recalled_) throw Pause{};
  if (options_.interrupt != nullptr && *options_.interrupt) throw Stop{Ending::Interrupted};
  const auto now = Clock::now();
  if (options_.deadline && now >= *options_.deadline && phase_ != Phase::Tracing) throw Stop{Ending::Timeout};
  if (options_.onProgress && std::this_thread::get_id() == caller_ && now >= nextReport_) {
    nextReport_ = now + kReportEvery;
    const auto lock = lockSystem();
    options_.onProgress(
        {.states = states_, .transitions = transitions_, .bytes = bytes_ + systemBytes_, .stage = stage_});
  }
  return now;
}

void Monitor::poll() { checkTime(); }

void Monitor::pollSystem() {
  const auto now = checkTime();
  if (now < nextWeighing_) return;
  nextWeighing_ = now + kWeighEvery;
  weighSystem();
  if (!fits(0)) throw Stop{Ending::MemoryLimit};
}

void Monitor::weighSystem() {
  if (options_.systemBytes) systemBytes_ = options_.systemBytes(bytes_);
  notePeak();
}

Monitor::Phase Monitor::enter(Phase phase) { return std::exchange(phase_, phase); }

bool Monitor::fits(std::uint64_t bytes) const {
  if (!options_.maxBytes || phase_ == Phase::Tracing) return true;
  const std::uint64_t heldBack = phase_ == Phase::Exploring ? *options_.maxBytes / kHeldBackShare : 0;
  return bytes_ + systemBytes_ + bytes <= *options_.maxBytes - heldBack;
}

void Monitor::charge(std::uint64_t bytes) {
  bytes_ += bytes;
  if (!fits(0)) {
    refund(bytes);
    throw Stop{Ending::MemoryLimit};
  }
  notePeak();
}

void Monitor::notePeak() {
  const std::uint64_t total = bytes_ + systemBytes_;
  std::uint64_t peak = peak_;
  while (peak < total && !peak_.compare_exchange_weak(peak, total)) {
  }
}

void Monitor::noteCounts(std::uint64_t states, std::uint64_t transitions) {
  states_.store(states, std::memory_order_relaxed);
  transitions_.store(transitions, std::memory_order_relaxed);
}

void* Monitor::do_allocate(std::size_t bytes, std::size_t alignment) {
  charge(bytes);
  return std::pmr::new_delete_resource()->allocate(bytes, alignment);
}

void Monitor::do_deallocate(void* block, std::size_t bytes, std::size_t alignment) {
  std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  refund(bytes);
}

}  // namespace settle::checker
