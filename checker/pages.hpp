#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "checker/monitor.hpp"

namespace settle::checker {

/// Zeroed memory from the operating system: on huge pages once it is large, and grown without a copy where possible.
class Pages {
 public:
  static constexpr std::size_t kHugePage = std::size_t{2} << 20U;

  explicit Pages(Monitor& monitor) : monitor_(monitor) {}
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  /// To at least this size. Keeps the contents, but not their address.
  void grow(std::size_t bytes);
  /// The same, with room to spare, so that growing little by little takes linear time.
  void growAmply(std::size_t bytes);
  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  Monitor& monitor_;
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

/// An array that one thread appends to while others read it. It moves only in `reserve` and `makeRoom`.
template <class T>
class Array {
 public:
  explicit Array(Monitor& monitor) : pages_(monitor) { reserve(1); }

  [[nodiscard]] T* data() const { return static_cast<T*>(pages_.data()); }
  T& operator[](std::size_t index) const { return data()[index]; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// With the room that is not in use.
  [[nodiscard]] std::span<std::byte> bytes() const { return {static_cast<std::byte*>(pages_.data()), pages_.size()}; }

  /// Throws Pause unless this many more elements fit.
  void need(std::size_t count) {
    if ((size_ + count) * sizeof(T) <= pages_.size()) return;
    wanted_ = std::max(wanted_, size_ + count);
    throw Pause{};
  }

  /// Returns the index of the first new element.
  std::size_t append(std::size_t count) {
    need(count);
    return std::exchange(size_, size_ + count);
  }

  /// Grows to what `need` was refused.
  void makeRoom() { reserve(std::exchange(wanted_, 0)); }

  void reserve(std::size_t count) {
    if (count * sizeof(T) > pages_.size()) pages_.growAmply(count * sizeof(T));
  }

  /// Elements that were never in use are zero.
  void resize(std::size_t count) {
    reserve(count);
    size_ = count;
  }

 private:
  Pages pages_;
  std::size_t size_ = 0;
  std::size_t wanted_ = 0;
};

using Word = std::uint64_t;

/// An array of keys, or of masks for keys, which all have the same number of words.
class Rows {
 public:
  explicit Rows(Monitor& monitor) : array_(monitor) {}

  [[nodiscard]] std::size_t words() const { return words_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<std::byte> bytes() const { return array_.bytes(); }
  Word* operator[](std::size_t row) const { return array_.data() + row * words_; }

  void need(std::size_t rows) { array_.need(rows * words_); }
  /// Returns the index of a new row of zeros.
  std::uint32_t append() {
    std::fill_n(array_.data() + array_.append(words_), words_, 0);
    return static_cast<std::uint32_t>(size_++);
  }
  /// Rows that `need` has made room for keep what was written to them.
  void resize(std::size_t rows) { array_.resize((size_ = rows) * words_); }
  void makeRoom() { array_.makeRoom(); }

  /// After this, `widen` cannot fail.
  void prepareToWiden() { array_.reserve(size_ * (words_ + 1)); }
  /// Adds a word of zeros to each row.
  void widen();

 private:
  Array<Word> array_;
  std::size_t words_ = 1;
  std::size_t size_ = 0;
};

/// Calls `body` with the number of words, as a constant if it is a common one, so that loops over words vanish.
template <class Body>
auto withWords(std::size_t words, const Body& body) {
  switch (words) {
    case 1:
      return body(std::integral_constant<std::size_t, 1>{});
    case 2:
      return body(std::integral_constant<std::size_t, 2>{});
    case 3:
      return body(std::integral_constant<std::size_t, 3>{});
    default:
      return body(words);
  }
}

}  // namespace settle::checker
