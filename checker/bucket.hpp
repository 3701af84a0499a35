#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#if defined(__SSE2__) && defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace settle::checker {

/// The number of a state, in the order of discovery.
using Index = std::uint32_t;

/// Bit i of the result tells whether byte i of the sixteen equals `byte`.
inline unsigned matchBytesPortably(std::uint64_t low, std::uint64_t high, std::uint8_t byte) {
  const auto match = [byte](std::uint64_t word) {
    constexpr std::uint64_t kLowBits = 0x7F7F7F7F7F7F7F7F;
    const std::uint64_t difference = word ^ (std::uint64_t{0x0101010101010101} * byte);
    const std::uint64_t topBitIfZero = ~(((difference & kLowBits) + kLowBits) | difference | kLowBits);
    return static_cast<unsigned>(topBitIfZero * 0x0002040810204081 >> 56U);
  };
  return match(low) | match(high) << 8U;
}

/// The same with vector instructions that every x86-64 processor has.
inline unsigned matchBytes(std::uint64_t low, std::uint64_t high, std::uint8_t byte) {
#if defined(__SSE2__) && defined(__x86_64__)
  const __m128i bytes = _mm_set_epi64x(static_cast<long long>(high), static_cast<long long>(low));
  const __m128i wanted = _mm_set1_epi32(static_cast<int>(0x01010101U * byte));
  return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, wanted)));
#else
  return matchBytesPortably(low, high, byte);
#endif
}

/// One cache line of the visited set: up to twelve states, each with a tag, which is a byte of its hash and never 0.
/// One thread may add while others read. All zeros is an empty bucket.
class alignas(64) Bucket {
 public:
  static constexpr unsigned kPlaces = 12;

  /// A bit for each place that has this tag.
  [[nodiscard]] unsigned match(std::uint8_t tag) const {
    return matchBytes(tags_[0].load(std::memory_order_acquire), tags_[1].load(std::memory_order_acquire), tag) &
           ((1U << kPlaces) - 1);
  }

  /// State 0 for a place that is empty.
  [[nodiscard]] Index at(unsigned place) const { return states_[place].load(std::memory_order_acquire); }
  [[nodiscard]] bool full() const { return size() == kPlaces; }

  void add(std::uint8_t tag, Index state) {
    const unsigned place = size();
    states_[place].store(state, std::memory_order_release);
    increase(tags_[place / 8], std::uint64_t{tag} << (place % 8 * 8));
    increase(tags_[1], std::uint64_t{1} << kSizeShift);
  }

 private:
  static constexpr unsigned kSizeShift = 56;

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
