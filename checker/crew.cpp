#include "checker/crew.hpp"

#include <system_error>
#include <utility>

namespace settle::checker {

Crew::~Crew() {
  {
    const std::scoped_lock lock(mutex_);
    task_ = nullptr;
    ++round_;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Crew::run(const Task& task) {
  try {
    while (threads_.size() + 1 < mostThreads_) threads_.emplace_back(&Crew::serve, this, threads_.size() + 1);
  } catch (const std::system_error&) {
    mostThreads_ = static_cast<unsigned>(threads_.size() + 1);
  }
  {
    const std::scoped_lock lock(mutex_);
    task_ = &task;
    busy_ = size_;
    ++round_;
  }
  changed_.notify_all();
  perform(0);
  for (unsigned member = mostThreads_; member < size_; ++member) perform(member);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return busy_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Crew::serve(unsigned member) {
  for (std::uint64_t done = 0;; ++done) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return round_ != done; });
      if (task_ == nullptr) return;
    }
    perform(member);
  }
}

void Crew::perform(unsigned member) {
  std::exception_ptr failure;
  try {
    (*task_)(member);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  if (failure) failure_ = std::move(failure);
  if (--busy_ == 0) changed_.notify_all();
}

}  // namespace settle::checker
