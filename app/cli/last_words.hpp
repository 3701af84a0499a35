#pragma once

#include <functional>
#include <mutex>
#include <utility>

#include "model/objects/input_error.hpp"

namespace settle::cli {

/// The reports that a command still owes if a controller never comes back, and the process has to end from outside.
class LastWords {
 public:
  using Speech = std::function<void(const InputError& cause)>;

  /// The speech stands for as long as this lives. It is given on another thread.
  class Promise {
   public:
    /// `words` may be null.
    Promise(LastWords* words, Speech speech) : words_(words) { set(std::move(speech)); }
    Promise(const Promise&) = delete;
    Promise& operator=(const Promise&) = delete;
    ~Promise() { set({}); }

   private:
    void set(Speech speech) {
      if (words_ == nullptr) return;
      const std::scoped_lock lock(words_->mutex_);
      words_->speech_ = std::move(speech);
    }

    LastWords* words_;
  };

  void say(const InputError& cause) {
    const std::scoped_lock lock(mutex_);
    if (speech_) speech_(cause);
  }

 private:
  std::mutex mutex_;
  Speech speech_;
};

}  // namespace settle::cli
