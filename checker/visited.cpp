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

/// Its high bits are well mixed. A general hash takes three times as many instructions for so few words.
inline std::uint64_t hashOf(const Word* key, auto words) {
  std::uint64_t hash = 0;
  for (std::size_t word = 0; word < words; ++word) {
    hash = (hash ^ key[word]) * kGoldenRatio;
    hash ^= hash >> 32U;
  }
  return hash * kGoldenRatio;
}

std::uint8_t tagOf(std::uint64_t hash) {
  const auto byte = static_cast<std::uint8_t>(hash >> 24U);
  return byte + static_cast<std::uint8_t>(byte == 0);
}

std::size_t homeOf(std::uint64_t hash, std::size_t buckets) { return (hash >> 32U) * buckets >> 32U; }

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

struct Place {
  Index state;
  /// Where the key belongs, if it is absent.
  Bucket* bucket;
};

[[gnu::always_inline]] inline Place locate(std::span<Bucket> buckets, const Word* known, const Word* key,
                                           std::uint64_t hash, auto words) {
  for (std::size_t at = homeOf(hash, buckets.size());; at = at + 1 == buckets.size() ? 0 : at + 1) {
    Bucket& bucket = buckets[at];
    for (unsigned places = bucket.match(tagOf(hash)); places != 0; places &= places - 1) {
      const Index state = bucket.at(std::countr_zero(places));
      if (sameKey(known + std::size_t{state} * words, key, words)) return {state, &bucket};
    }
    if (!bucket.full()) return {kNoState, &bucket};
  }
}

}  // namespace

void Lookup::begin(const Word* all, std::size_t count) {
  keys = all;
  roomIn(hashes, count);
  roomIn(states, count);
  roomIn(unsettled, count);
}

Visited::Visited(Monitor& monitor, std::size_t words, std::uint64_t maxStates)
    : monitor_(monitor), keys_(monitor), table_(monitor), maxStates_(std::min<std::uint64_t>(maxStates, kNoState)) {
  while (keys_.words() < words) keys_.widen();
  keys_.append();
  table_.grow(sizeof(Bucket));
  bucketCount_ = table_.size() / sizeof(Bucket);
  const std::uint64_t hash = hashOf(keys_[0], words);
  buckets()[homeOf(hash, bucketCount_)].add(tagOf(hash), 0);
}

// Three loops in one, each some keys behind the last, so that no load waits for memory: hash a key, pick the likely
// state from its bucket, compare the two keys. None of them branches on the data.
void Visited::glance(Lookup& lookup, std::size_t first, std::size_t count) const {
  const Word* keys = lookup.keys + first * keys_.words();
  std::uint64_t* hashes = lookup.hashes.data() + first;
  Index* states = lookup.states.data() + first;
  std::uint32_t* unsettled = lookup.unsettled.data();
  lookup.unsettledCount = withWords(keys_.words(), [=, table = buckets(), known = keys_[0]](auto words) {
    std::size_t left = 0;
    for (std::size_t lead = 0; lead < count + 2 * kAhead; ++lead) {
      if (lead < count) {
        hashes[lead] = hashOf(keys + lead * words, words);
        __builtin_prefetch(&table[homeOf(hashes[lead], table.size())], 0, 2);
      }
      if (const std::size_t at = lead - kAhead; at < count) {
        const Bucket* bucket = &table[homeOf(hashes[at], table.size())];
        const unsigned places = bucket->match(tagOf(hashes[at])) | 1U << (Bucket::kPlaces - 1);
        states[at] = bucket->at(std::countr_zero(places));
        __builtin_prefetch(known + std::size_t{states[at]} * words, 0, 2);
      }
      if (const std::size_t at = lead - 2 * kAhead; at < count) {
        unsettled[left] = static_cast<std::uint32_t>(first + at);
        left += !sameKey(known + std::size_t{states[at]} * words, keys + at * words, words);
      }
    }
    return left;
  });
}

void Visited::find(Lookup& lookup) const {
  withWords(keys_.words(), [&](auto words) {
    for (const std::size_t at : std::span(lookup.unsettled).first(lookup.unsettledCount)) {
      lookup.states[at] = locate(buckets(), keys_[0], lookup.keys + at * words, lookup.hashes[at], words).state;
    }
  });
}

void Visited::insert(Lookup& lookup) {
  if (keys_.size() + lookup.unsettledCount > bucketCount_ * kStatesPerBucket) {
    wantedStates_ = keys_.size() + lookup.unsettledCount;
    throw Pause{};
  }
  keys_.need(lookup.unsettledCount);
  withWords(keys_.words(), [&, table = buckets(), known = keys_[0]](auto words) {
    for (const std::size_t at : std::span(lookup.unsettled).first(lookup.unsettledCount)) {
      const Word* key = lookup.keys + at * words;
      const std::uint64_t hash = lookup.hashes[at];
      auto [state, bucket] = locate(table, known, key, hash, words);
      if (state == kNoState) {
        if (keys_.size() >= maxStates_) throw Stop{Ending::StateLimit};
        state = keys_.append(key, words);
        bucket->add(tagOf(hash), state);
      }
      lookup.states[at] = state;
    }
  });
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
      const std::uint64_t hash = hashOf(keys_[state], keys_.words());
      locate(buckets(), keys_[0], keys_[state], hash, keys_.words()).bucket->add(tagOf(hash), state);
    }
  }
}

void Visited::refill(std::size_t firstBucket, std::size_t endBucket, std::vector<Index>& spilled) {
  constexpr std::size_t kChunk = 2048;
  const std::span<Bucket> table = buckets();
  struct Entry {
    std::uint32_t home;
    Index state;
    std::uint8_t tag;
  };
  std::vector<Entry> entries(kChunk + kAhead);
  for (std::size_t first = 0; first < keys_.size(); first += kChunk) {
    monitor_.poll();
    const std::size_t count = withWords(keys_.words(), [&, known = keys_[0]](auto words) {
      std::size_t ours = 0;
      for (std::size_t state = first, end = std::min(first + kChunk, keys_.size()); state < end; ++state) {
        const std::uint64_t hash = hashOf(known + state * words, words);
        const std::size_t home = homeOf(hash, table.size());
        entries[ours] = {static_cast<std::uint32_t>(home), static_cast<Index>(state), tagOf(hash)};
        ours += home - firstBucket < endBucket - firstBucket;
      }
      return ours;
    });
    for (std::size_t at = 0; at < count; ++at) {
      __builtin_prefetch(&table[entries[at + kAhead].home], 1);
      std::size_t bucket = entries[at].home;
      while (bucket < endBucket && table[bucket].full()) ++bucket;
      if (bucket < endBucket) {
        table[bucket].add(entries[at].tag, entries[at].state);
      } else {
        spilled.push_back(entries[at].state);
      }
    }
  }
}

}  // namespace settle::checker
