#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "checker/bucket.hpp"
#include "checker/crew.hpp"
#include "checker/monitor.hpp"
#include "checker/pages.hpp"

namespace settle::checker {

/// No state has this number, or a higher one.
constexpr Index kNoState = 0x7FFFFFF0;

/// Where to look for a key.
struct Probe {
  std::uint32_t home = 0;
  Tag tag;
};

/// One thread's look-up of many keys at once.
struct Lookup {
  explicit Lookup(Monitor& monitor) : probes(&monitor), states(&monitor), unsettled(&monitor) {}

  /// Makes room for the results.
  void begin(const Word* all, std::size_t count);

  const Word* keys = nullptr;
  Counted<Probe> probes;
  /// The result for each key.
  Counted<Index> states;
  /// The positions of the keys that a first glance did not find.
  Counted<std::uint32_t> unsettled;
  std::size_t unsettledCount = 0;
};

/// The exact set of states: their keys in the order of discovery, and a hash table of their numbers. It starts with
/// state 0, whose key is all zeros. One thread may insert while others look up.
class Visited {
 public:
  Visited(Monitor& monitor, std::size_t words, std::uint64_t maxStates);

  [[nodiscard]] Index size() const { return static_cast<Index>(keys_.size()); }
  [[nodiscard]] const Rows& keys() const { return keys_; }

  /// Begins to look up some of the keys, and settles most of those that are present. `find` or `insert` ends that.
  void glance(Lookup& lookup, std::size_t first, std::size_t count) const;
  /// Absent keys get kNoState.
  void find(Lookup& lookup) const;
  /// Adds the absent keys. Throws Pause before it changes anything, or Stop at the state that is one too many.
  void insert(Lookup& lookup);

  void makeRoom(Crew& crew);
  void prepareToWiden() { keys_.prepareToWiden(); }
  void widen(Crew& crew);

 private:
  [[nodiscard]] std::span<Bucket> buckets() const { return {static_cast<Bucket*>(table_.data()), bucketCount_}; }
  void rebuild(Crew& crew);
  void refill(std::size_t firstBucket, std::size_t endBucket, std::vector<Index>& spilled);

  Monitor& monitor_;
  Rows keys_;
  Pages table_;
  std::size_t bucketCount_ = 0;
  std::size_t wantedStates_ = 0;
  std::uint64_t maxStates_;
};

}  // namespace settle::checker
