#pragma once

#include <cstddef>
#include <cstdint>

#include "checker/memo.hpp"
#include "checker/monitor.hpp"
#include "checker/pages.hpp"

namespace settle::checker {

/// One thread's cache of where one tree ended for recent states, by their bits in the slots that the tree reads. A
/// tree of many reads in few slots then costs one look-up. The cache keeps its own score, and rests where it does not
/// pay. Entries stay right as the mask of those bits grows: no path read a slot, and no key had a bit, that came later.
class Shortcut {
 public:
  /// Neither a leaf nor kNothing.
  static constexpr Memo::Branch kUnknown = 1;

  /// The entries, under one mask. A value, so that loops keep it in registers.
  template <class Words>
  struct Entries {
    [[nodiscard]] Memo::Branch find(const Word* key) const {
      const Word* entry = placeOf(key);
      Word difference = 0;
      for (std::size_t word = 0; word < words; ++word) difference |= entry[word] ^ (key[word] & mask[word]);
      const Memo::Branch end = lowOf(entry[words]);
      return difference == 0 ? end : kUnknown;
    }

    void put(const Word* key, Memo::Branch end) const {
      Word* entry = placeOf(key);
      for (std::size_t word = 0; word < words; ++word) entry[word] = key[word] & mask[word];
      entry[words] = end;
    }

    [[nodiscard]] Word* placeOf(const Word* key) const {
      Word hash = 0;
      for (std::size_t word = 0; word < words; ++word) hash = (hash ^ (key[word] & mask[word])) * kGoldenRatio;
      return cells + (hash >> shift) * (words + 1);
    }

    Word* cells;
    const Word* mask;
    Words words;
    unsigned shift;
  };

  explicit Shortcut(Monitor& monitor) : cells_(&monitor) {}

  [[nodiscard]] bool inUse() const { return inUse_; }
  /// Only while it is in use.
  template <class Words>
  Entries<Words> entries(const Word* mask, Words words) {
    if (cells_.empty()) cells_.assign((words + 1) << bits_, kUnknown);
    return {cells_.data(), mask, words, 64 - bits_};
  }

  /// Notes a walk of `states`, of which `slow` got past the root, or past the cache if that is in use.
  void score(std::size_t states, std::size_t slow);

 private:
  static constexpr unsigned kLeastBits = 8;

  Counted<Word> cells_;
  unsigned bits_ = kLeastBits;
  bool inUse_ = false;
  /// Since the last decision.
  std::size_t states_ = 0;
  std::size_t slow_ = 0;
  /// The states to let pass before the cache is tried.
  std::size_t rest_ = std::size_t{1} << kLeastBits;
};

}  // namespace settle::checker
