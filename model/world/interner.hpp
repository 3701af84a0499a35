#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <utility>
#include <vector>

namespace settle::world {

template <class Id>
constexpr std::uint32_t indexOf(Id id) {
  return static_cast<std::uint32_t>(id);
}

std::size_t hashBytes(std::span<const std::byte> bytes);

/// Numbers distinct values from 0 up. References to them stay valid.
template <class T, class Id, class Hash>
class Interner {
 public:
  Id intern(const T& value) {
    if (values_.size() * 2 >= buckets_.size()) grow();
    const auto hash = static_cast<std::uint32_t>(Hash{}(value));
    Bucket& bucket = buckets_[seek(value, hash)];
    if (bucket.count == 0) {
      values_.push_back(value);
      bucket = {hash, static_cast<std::uint32_t>(values_.size())};
    }
    return static_cast<Id>(bucket.count - 1);
  }

  const T& operator[](Id id) const { return values_[indexOf(id)]; }
  [[nodiscard]] std::size_t size() const { return values_.size(); }

 private:
  struct Bucket {
    std::uint32_t hash = 0;
    /// The id plus one.
    std::uint32_t count = 0;
  };

  [[nodiscard]] std::size_t seek(const T& value, std::uint32_t hash) const {
    const std::size_t mask = buckets_.size() - 1;
    std::size_t at = hash & mask;
    while (buckets_[at].count != 0 && (buckets_[at].hash != hash || !(values_[buckets_[at].count - 1] == value))) {
      at = (at + 1) & mask;
    }
    return at;
  }

  void grow() {
    const auto old = std::exchange(buckets_, std::vector<Bucket>(buckets_.empty() ? 16 : buckets_.size() * 2));
    for (const Bucket& bucket : old) {
      if (bucket.count != 0) buckets_[seek(values_[bucket.count - 1], bucket.hash)] = bucket;
    }
  }

  std::deque<T> values_;
  std::vector<Bucket> buckets_;
};

template <std::size_t N>
struct Ids : std::array<std::uint32_t, N> {
  /// That of std::array calls memcmp, which costs more than the rest of a look-up.
  bool operator==(const Ids& other) const {
    std::uint32_t difference = 0;
    for (std::size_t index = 0; index < N; ++index) difference |= (*this)[index] ^ other[index];
    return difference == 0;
  }
};

template <class... Id>
constexpr Ids<sizeof...(Id)> ids(Id... id) {
  return {indexOf(id)...};
}

struct IdsHash {
  template <std::size_t N>
  std::size_t operator()(const Ids<N>& all) const {
    std::uint64_t hash = 0;
    for (const std::uint32_t id : all) {
      hash = (hash + id) * 0x9E3779B97F4A7C15U;
      hash ^= hash >> 32U;
    }
    return hash;
  }
};

/// The results of a pure function of N ids. References to them stay valid.
template <std::size_t N, class Result>
class Cache {
 public:
  /// `compute` may use this cache too, and may throw.
  template <class Compute>
  const Result& get(const Ids<N>& arguments, Compute compute) {
    const std::uint32_t index = arguments_.intern(arguments);
    if (index == results_.size()) results_.emplace_back();
    Known& known = results_[index];
    if (!known.computed) known = {compute(), true};
    return known.result;
  }

 private:
  struct Known {
    Result result{};
    bool computed = false;
  };
  Interner<Ids<N>, std::uint32_t, IdsHash> arguments_;
  std::deque<Known> results_;
};

}  // namespace settle::world
