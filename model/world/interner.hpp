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

struct BytesHash {
  template <class T>
  std::size_t operator()(const std::vector<T>& all) const {
    return hashBytes(std::as_bytes(std::span(all)));
  }
};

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

/// A number for each of some tuples of ids. Both lie in the bucket, so a look-up touches memory in one place.
template <std::size_t N>
class IdMap {
 public:
  /// `make` gives the number of a new tuple. It may use this map too, and may throw.
  template <class Make>
  std::uint32_t get(const Ids<N>& key, Make make) {
    if (const std::uint32_t known = seek(key).number; known != none) return known;
    const std::uint32_t number = make();
    if (++size_ * 2 > buckets_.size()) grow();
    seek(key) = {key, number};
    return number;
  }

 private:
  static constexpr std::uint32_t none = ~0U;

  struct Bucket {
    Ids<N> key{};
    std::uint32_t number = none;
  };

  Bucket& seek(const Ids<N>& key) {
    std::size_t at = IdsHash{}(key)&mask_;
    while (buckets_[at].number != none && !(buckets_[at].key == key)) at = (at + 1) & mask_;
    return buckets_[at];
  }

  void grow() {
    const auto old = std::exchange(buckets_, std::vector<Bucket>(buckets_.size() * 2));
    mask_ = buckets_.size() - 1;
    for (const Bucket& bucket : old) {
      if (bucket.number != none) seek(bucket.key) = bucket;
    }
  }

  std::size_t mask_ = 15;
  std::size_t size_ = 0;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(mask_ + 1);
};

/// The results of a pure function of N ids. References to them stay valid.
template <std::size_t N, class Result>
class Cache {
 public:
  /// `compute` may use this cache too, and may throw.
  template <class Compute>
  const Result& get(const Ids<N>& arguments, Compute compute) {
    return results_[places_.get(arguments, [&] {
      results_.push_back(compute());
      return indexOf(results_.size() - 1);
    })];
  }

 private:
  IdMap<N> places_;
  std::deque<Result> results_;
};

}  // namespace settle::world
