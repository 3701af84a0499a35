#include "checker/shortcut.hpp"

namespace settle::checker {
namespace {

/// A larger cache would not stay near the processor.
constexpr unsigned kMostBits = 16;
/// After a trial that failed, the cache rests for this many times as long.
constexpr std::size_t kRestPerTrial = 32;

}  // namespace

void Shortcut::score(std::size_t states, std::size_t slow) {
  states_ += states;
  slow_ += slow;
  if (!inUse_) {
    if (states_ < rest_) return;
    // To drop a state at the root is cheaper still than to look it up here.
    inUse_ = slow_ > states_ / 4;
  } else if (slow_ < std::size_t{1} << bits_) {
    return;
  } else if (bits_ < kMostBits && slow_ > states_ / 32) {
    bits_ += 2;
    cells_.clear();
  } else if (slow_ > states_ / 3) {
    inUse_ = false;
    rest_ = kRestPerTrial * states_;
  }
  states_ = slow_ = 0;
}

}  // namespace settle::checker
