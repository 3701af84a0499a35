#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#if defined(__SSE2__) && defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace settle::checker {

/// The number of a state, in the order of discovery.
using Index = std::uint32_t;

/// A byte of a state's hash, in the form that comparisons want.
struct Tag {
  Tag() = default;
  explicit Tag(std::uint8_t byte) : fourTimes(0x01010101U * byte) {}
  [[nodiscard]] std::uint64_t byte() const { return fourTimes & 0xFFU; }

  std::uint32_t fourTimes = 0;
};

/// Bit i of the result tells whether byte i of the sixteen equals the tag.
inline unsigned matchBytesPortably(std::uint64_t low, std::uint64_t high, Tag tag) {
  const auto match = [byte = tag.byte()](std::uint64_t word) {
    constexpr std::uint64_t kLowBits = 0x7F7F7F7F7F7F7F7F;
    const std::uint64_t difference = word ^ (std::uint64_t{0x0101010101010101} * byte);
    const std::uint64_t topBitIfZero = ~(((difference & kLowBits) + kLowBits) | difference | kLowBits);
    return static_cast<unsigned>(topBitIfZero * 0x0002040810204081 >> 56U);
  };
  return match(low) | match(high) << 8U;
}

/// The same with vector instructions that every x86-64 processor has.
inline unsigned matchBytes(std::uint64_t low, std::uint64_t high, Tag tag) {
#if defined(__SSE2__) && defined(__x86_64__)
  const __m128i bytes = _mm_set_epi64x(static_cast<long long>(high), static_cast<long long>(low));
  const __m128i wanted = _mm_set1_epi32(static_cast<int>(tag.fourTimes));
  return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, wanted)));
#else
  return matchBytesPortably(low, high, tag);
#endif
}

/// One cache line of the visited set: up to twelve states, each with a tag. An empty place has state 0 and tag 0.
/// One thread may add while others read. All zeros is an empty bucket.
class alignas(64) Bucket {
 public:
  static constexpr unsigned kPlaces = 12;

  /// A bit for each place that has this tag.
  [[nodiscard]] unsigned match(Tag tag) const { return matchAll(tag) & ((1U << kPlaces) - 1); }
  /// The first state with this tag, or any if there is none.
  [[nodiscard]] Index likeliest(Tag tag) const { return at(std::countr_zero(matchAll(tag) | 1U << (kPlaces - 1))); }

  [[nodiscard]] Index at(unsigned place) const { return states_[place].load(std::memory_order_acquire); }
  [[nodiscard]] bool full() const { return size() == kPlaces; }

  void add(Tag tag, Index state) {
    const unsigned place = size();
    states_[place].store(state, std::memory_order_release);
    increase(tags_[place / 8], tag.byte() << (place % 8 * 8));
    increase(tags_[1], std::uint64_t{1} << kSizeShift);
  }

 private:
  static constexpr unsigned kSizeShift = 56;

  [[nodiscard]] unsigned matchAll(Tag tag) const {
    return matchBytes(tags_[0].load(std::memory_order_acquire), tags_[1].load(std::memory_order_acquire), tag);
  }

  [[nodiscard]] unsigned size() const {
    return static_cast<unsigned>(tags_[1].load(std::memory_order_acquire) >> kSizeShift);
  }

  static void increase(std::atomic<std::uint64_t>& word, std::uint64_t amount) {
    word.store(word.load(std::memory_order_relaxed) + amount, std::memory_order_release);
  }

  /// Twelve tags; the last byte counts them.
  std::array<std::atomic<std::uint64_t>, 2> tags_;
  std::array<std::atomic<Index>, kPlaces> states_;
};

static_assert(sizeof(Bucket) == 64);

}  // namespace settle::checker
