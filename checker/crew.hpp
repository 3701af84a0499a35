#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace settle::checker {

/// Threads that work together on one task at a time. They start when the first task needs them.
class Crew {
 public:
  using Task = std::function<void(unsigned member)>;

  explicit Crew(unsigned size) : size_(size == 0 ? 1 : size) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  [[nodiscard]] unsigned size() const { return size_; }
  /// Runs the task once for each member; the caller is member 0. When all have ended, rethrows what one threw.
  void run(const Task& task);

 private:
  void serve(unsigned member);
  void perform(unsigned member);

  unsigned size_;
  /// Fewer than the members once a thread has failed to start. The caller does the work of the others.
  unsigned mostThreads_ = size_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Null, in a new round, tells the threads to end.
  const Task* task_ = nullptr;
  std::uint64_t round_ = 0;
  unsigned busy_ = 0;
  std::exception_ptr failure_;
};

}  // namespace settle::checker
