#include "checker/space.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include <vector>

namespace settle::checker {
namespace {

/// Fewer jobs are done before other threads would wake.
constexpr std::size_t kLeastSharedJobs = 3;

/// Hands out jobs, takes back those that were given up, and keeps the reason to end early.
class Agenda {
 public:
  explicit Agenda(std::size_t jobs) : jobs_(jobs) {}

  [[nodiscard]] std::size_t left() const { return jobs_ - std::min(next_.load(), jobs_) + returned_.size(); }

  void work(Monitor& monitor, Batch& batch, const Space::Job& run) {
    std::optional<std::size_t> job = takeReturned();
    try {
      for (; job; job = takeReturned()) perform(monitor, batch, run, *job);
      for (job = next_++; *job < jobs_; job = next_++) perform(monitor, batch, run, *job);
      return;
    } catch (const Pause&) {
      const std::scoped_lock lock(mutex_);
      if (job) returned_.push_back(*job);
    } catch (const Stop& stop) {
      const std::scoped_lock lock(mutex_);
      stop_ = stop;
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
    monitor.recall(true);
  }

  void throwIfEnded() const {
    if (failure_) std::rethrow_exception(failure_);
    if (stop_) throw Stop{stop_->ending};
  }

 private:
  static void perform(Monitor& monitor, Batch& batch, const Space::Job& run, std::size_t job) {
    monitor.poll();
    run(batch, job);
  }

  std::optional<std::size_t> takeReturned() {
    const std::scoped_lock lock(mutex_);
    if (returned_.empty()) return std::nullopt;
    const std::size_t job = returned_.back();
    returned_.pop_back();
    return job;
  }

  std::size_t jobs_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  std::vector<std::size_t> returned_;
  std::optional<Stop> stop_;
  std::exception_ptr failure_;
};

}  // namespace

Space::Space(Memo& memo, Monitor& monitor, const Options& options, bool keepEdges)
    : memo_(memo),
      monitor_(monitor),
      mergedStage_(options.exactStages),
      statesAlone_(options.statesAlone),
      onSharing_(options.onSharing),
      visited_(monitor, memo.stepBits().words(), options.maxStates.value_or(kNoState)),
      levels_({Level{.end = 1}}, &monitor),
      crew_(options.threads) {
  if (keepEdges) edges_.emplace(monitor);
  for (unsigned member = 0; member < crew_.size(); ++member) batches_.emplace_back(memo, monitor);
}

const Level& Space::levelOf(Index state) const { return *std::ranges::upper_bound(levels_, state, {}, &Level::end); }

void Space::makeRoom() {
  if (memo_.takeWishToWiden()) {
    visited_.prepareToWiden();
    memo_.widen();
    visited_.widen(crew_);
  }
  memo_.refresh();
  visited_.makeRoom(crew_);
  if (edges_) edges_->makeRoom();
}

void Space::forEach(std::size_t jobs, const Job& job) {
  Agenda agenda(jobs);
  const bool alone = threads() == 1;
  while (agenda.left() != 0) {
    makeRoom();
    const auto work = [&](unsigned member) { agenda.work(monitor_, batches_[member], job); };
    if (alone || agenda.left() < kLeastSharedJobs) {
      work(0);
    } else {
      if (onSharing_) onSharing_(visited_.size());
      crew_.run(work);
    }
    monitor_.recall(false);
    agenda.throwIfEnded();
  }
}

void Space::forEachBatch(Index begin, Index end, const RangeJob& job) {
  // Threads need several jobs each to end together.
  const std::size_t size =
      threads() == 1 ? Batch::kSize
                     : std::clamp<std::size_t>((end - begin) / (8 * threads()), Batch::kSize / 16, Batch::kSize);
  forEach((end - begin + size - 1) / size, [&](Batch& batch, std::size_t number) {
    const auto first = static_cast<Index>(begin + number * size);
    const std::size_t count = std::min<std::size_t>(size, end - first);
    batch.load(visited_, first, count);
    job(batch, first, count);
  });
}

}  // namespace settle::checker
