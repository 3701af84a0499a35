#include "checker/visited.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>
#include <vector>

#include "checker/tables.hpp"

namespace settle::checker {
namespace {

/// On average, when the table grows. More would send many probes on to a second cache line.
constexpr std::size_t kStatesPerBucket = 8;
/// Below this, memory matters less than the time spent on rebuilding.
constexpr std::size_t kSmallTable = std::size_t{1} << 16U;
/// How many keys ahead of their use cache lines are asked for.
constexpr std::size_t kAhead = 64;
/// The same for lines that are in the processor already, but not in its nearest cache.
constexpr std::size_t kNear = 8;

/// Its high bits are well mixed. A general hash takes three times as many instructions for so few words.
inline std::uint64_t hashOf(const Word* key, auto words) {
  std::uint64_t hash = 0;
  for (std::size_t word = 0; word < words; ++word) {
    hash = (hash ^ key[word]) * kGoldenRatio;
    hash ^= hash >> 32U;
  }
  return hash * kGoldenRatio;
}

Probe probeOf(const Word* key, auto words, std::size_t buckets) {
  const std::uint64_t hash = hashOf(key, words);
  return {static_cast<std::uint32_t>((hash >> 32U) * buckets >> 32U), Tag(static_cast<std::uint8_t>(hash >> 24U))};
}

bool sameKey(const Word* left, const Word* right, auto words) {
  Word difference = 0;
  for (std::size_t word = 0; word < words; ++word) difference |= left[word] ^ right[word];
  return difference == 0;
}

// Threads take the pages as they come, since fresh ones take far longer than others.
void clear(std::span<std::byte> bytes, Crew& crew, Monitor& monitor) {
  std::atomic<std::size_t> next = 0;
  const auto clearPages = [&](unsigned /*member*/) {
    for (std::size_t at = 0; (at = next.fetch_add(Pages::kHugePage)) < bytes.size();) {
      monitor.poll();
      std::ranges::fill(bytes.subspan(at, std::min(Pages::kHugePage, bytes.size() - at)), std::byte{});
    }
  };
  if (bytes.size() <= Pages::kHugePage) {
    clearPages(0);
  } else {
    crew.run(clearPages);
  }
}

/// Takes each position through three steps, each `kAhead` positions behind the one before.
[[gnu::always_inline]] inline void staggered(std::size_t begin, std::size_t end, auto first, auto second, auto third) {
  const std::size_t secondEnd = std::max(end, begin + kAhead) - kAhead;
  const std::size_t thirdEnd = std::max(secondEnd, begin + kAhead) - kAhead;
  for (std::size_t at = begin; at < std::min(begin + 2 * kAhead, end); ++at) first(at);
  for (std::size_t at = begin; at < std::min(begin + kAhead, secondEnd); ++at) second(at);
  for (std::size_t at = begin; at < thirdEnd; ++at) {
    first(at + 2 * kAhead);
    second(at + kAhead);
    third(at);
  }
  for (std::size_t at = secondEnd; at < end; ++at) second(at);
  for (std::size_t at = thirdEnd; at < end; ++at) third(at);
}

struct Place {
  Index state;
  /// Where the key belongs, if it is absent.
  Bucket* bucket;
};

[[gnu::always_inline]] inline Place locate(std::span<Bucket> buckets, const Word* known, const Word* key, Probe probe,
                                           auto words) {
  for (std::size_t at = probe.home;; at = at + 1 == buckets.size() ? 0 : at + 1) {
    Bucket& bucket = buckets[at];
    for (unsigned places = bucket.match(probe.tag); places != 0; places &= places - 1) {
      const Index state = bucket.at(std::countr_zero(places));
      if (sameKey(known + std::size_t{state} * words, key, words)) return {state, &bucket};
    }
    if (!bucket.full()) return {kNoState, &bucket};
  }
}

}  // namespace

void Lookup::begin(const Word* all, std::size_t count) {
  keys = all;
  roomIn(probes, count);
  roomIn(states, count);
  roomIn(unsettled, count);
}

Visited::Visited(Monitor& monitor, std::size_t words, std::uint64_t maxStates)
    : monitor_(monitor), keys_(monitor), table_(monitor), maxStates_(std::min<std::uint64_t>(maxStates, kNoState)) {
  while (keys_.words() < words) keys_.widen();
  keys_.append();
  table_.grow(sizeof(Bucket));
  bucketCount_ = table_.size() / sizeof(Bucket);
  const Probe probe = probeOf(keys_[0], words, bucketCount_);
  buckets()[probe.home].add(probe.tag, 0);
}

// Three loops in one, each some keys behind the last, so that no load waits for memory: hash a key, pick the likely
// state from its bucket, compare the two keys. None of them branches on the data.
void Visited::glance(Lookup& lookup, std::size_t first, std::size_t count) const {
  withWords(keys_.words(), [&, table = buckets(), known = keys_[0], keys = lookup.keys, probes = lookup.probes.data(),
                            states = lookup.states.data(), unsettled = lookup.unsettled.data()](auto words) {
    const auto hash = [=](std::size_t at) {
      probes[at] = probeOf(keys + at * words, words, table.size());
      __builtin_prefetch(&table[probes[at].home], 0, 2);
    };
    const auto pick = [=](std::size_t at) {
      const Index state = table[probes[at].home].likeliest(probes[at].tag);
      states[at] = state;
      __builtin_prefetch(known + std::size_t{state} * words, 0, 2);
    };
    std::size_t left = 0;
    const auto compare = [=, &left](std::size_t at) {
      unsettled[left] = static_cast<std::uint32_t>(at);
      left += static_cast<std::size_t>(!sameKey(known + std::size_t{states[at]} * words, keys + at * words, words));
    };
    staggered(first, first + count, hash, pick, compare);
    lookup.unsettledCount = left;
  });
}

void Visited::find(Lookup& lookup) const {
  withWords(keys_.words(), [&](auto words) {
    for (const std::size_t at : std::span(lookup.unsettled).first(lookup.unsettledCount)) {
      lookup.states[at] = locate(buckets(), keys_[0], lookup.keys + at * words, lookup.probes[at], words).state;
    }
  });
}

void Visited::insert(Lookup& lookup) {
  if (keys_.size() + lookup.unsettledCount > bucketCount_ * kStatesPerBucket) {
    wantedStates_ = keys_.size() + lookup.unsettledCount;
    throw Pause{};
  }
  keys_.need(lookup.unsettledCount);
  const bool fitted = withWords(keys_.words(), [&](auto words) {
    // Copies stay in registers, which members do not beside atomic stores.
    const std::span<Bucket> table = buckets();
    const std::span<const std::uint32_t> unsettled = std::span(lookup.unsettled).first(lookup.unsettledCount);
    const Probe* probes = lookup.probes.data();
    const Word* keys = lookup.keys;
    Index* states = lookup.states.data();
    Word* known = keys_[0];
    Index count = size();
    const std::uint64_t most = maxStates_;
    std::size_t next = 0;
    for (; next < unsettled.size(); ++next) {
      __builtin_prefetch(&table[probes[unsettled[std::min(next + kNear, unsettled.size() - 1)]].home], 1);
      const std::size_t at = unsettled[next];
      auto [state, bucket] = locate(table, known, keys + at * words, probes[at], words);
      if (state == kNoState) {
        if (count >= most) break;
        state = count++;
        for (std::size_t word = 0; word < words; ++word) known[state * words + word] = keys[at * words + word];
        bucket->add(probes[at].tag, state);
      }
      states[at] = state;
    }
    keys_.resize(count);
    return next == unsettled.size();
  });
  if (!fitted) throw Stop{Ending::StateLimit};
}

void Visited::makeRoom(Crew& crew) {
  const std::size_t before = keys_.bytes().size();
  keys_.makeRoom();
  // Else the thread that holds the lock would wait for each fresh page alone.
  if (crew.size() > 1) clear(keys_.bytes().subspan(before), crew, monitor_);
  const std::size_t wanted = std::exchange(wantedStates_, 0);
  if (wanted == 0) return;
  // Tripling keeps a state of two words within 40 bytes, and rebuilds less than doubling does.
  std::size_t more = (bucketCount_ < kSmallTable ? 3 : 2) * bucketCount_;
  // Near the limit, leave room for the keys that would fill the new buckets.
  const std::size_t bytesPerBucket = sizeof(Bucket) + kStatesPerBucket * keys_.words() * sizeof(Word);
  while (more > bucketCount_ / 8 && !monitor_.fits(more * bytesPerBucket)) more /= 2;
  table_.grow(std::max(bucketCount_ + more, wanted / kStatesPerBucket + 1) * sizeof(Bucket));
  bucketCount_ = table_.size() / sizeof(Bucket);
  rebuild(crew);
}

void Visited::widen(Crew& crew) {
  keys_.widen();
  rebuild(crew);
}

// The table is made anew from the keys, so an old and a new one are never held together. Each thread fills a range
// of buckets of its own.
void Visited::rebuild(Crew& crew) {
  clear(std::as_writable_bytes(buckets()), crew, monitor_);
  const std::size_t shares = bucketCount_ < kSmallTable ? 1 : crew.size();
  std::vector<std::vector<Index>> spilled(shares);
  const auto fillShare = [&](std::size_t share) {
    refill(bucketCount_ * share / shares, bucketCount_ * (share + 1) / shares, spilled[share]);
  };
  if (shares == 1) {
    fillShare(0);
  } else {
    crew.run(fillShare);
  }
  for (const auto& states : spilled) {
    for (const Index state : states) {
      const Probe probe = probeOf(keys_[state], keys_.words(), bucketCount_);
      locate(buckets(), keys_[0], keys_[state], probe, keys_.words()).bucket->add(probe.tag, state);
    }
  }
}

void Visited::refill(std::size_t firstBucket, std::size_t endBucket, std::vector<Index>& spilled) {
  constexpr std::size_t kChunk = 2048;
  const std::span<Bucket> table = buckets();
  struct Entry {
    Probe probe;
    Index state;
  };
  std::vector<Entry> entries(kChunk + kAhead);
  for (std::size_t first = 0; first < keys_.size(); first += kChunk) {
    monitor_.poll();
    const std::size_t count = withWords(keys_.words(), [&, known = keys_[0]](auto words) {
      std::size_t ours = 0;
      for (std::size_t state = first, end = std::min(first + kChunk, keys_.size()); state < end; ++state) {
        const Probe probe = probeOf(known + state * words, words, table.size());
        entries[ours] = {probe, static_cast<Index>(state)};
        ours += probe.home - firstBucket < endBucket - firstBucket;
      }
      return ours;
    });
    for (std::size_t at = 0; at < count; ++at) {
      __builtin_prefetch(&table[entries[at + kAhead].probe.home], 1);
      std::size_t bucket = entries[at].probe.home;
      while (bucket < endBucket && table[bucket].full()) ++bucket;
      if (bucket < endBucket) {
        table[bucket].add(entries[at].probe.tag, entries[at].state);
      } else {
        spilled.push_back(entries[at].state);
      }
    }
  }
}

}  // namespace settle::checker
