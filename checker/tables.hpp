#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "checker/monitor.hpp"
#include "checker/pages.hpp"

namespace settle::checker {

/// Two numbers in one word.
constexpr std::uint64_t pairOf(std::uint32_t high, std::uint32_t low) { return std::uint64_t{high} << 32U | low; }
constexpr std::uint32_t highOf(std::uint64_t pair) { return static_cast<std::uint32_t>(pair >> 32U); }
constexpr std::uint32_t lowOf(std::uint64_t pair) { return static_cast<std::uint32_t>(pair); }

/// A product with this has well-mixed high bits.
constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

/// Many tables from number to number, most of them tiny, in one block of memory. A key's first place is given by its
/// low bits, so a table of dense keys is a flat array, and a sparse one a hash table. One thread may insert while
/// others read.
class Tables {
 public:
  using Cell = std::atomic<std::uint64_t>;
  /// Below 2^30.
  using Id = std::uint32_t;

  /// A table as it was at some moment.
  class Snapshot {
   public:
    /// No entry: an entry is pairOf(value, key), and the key and the value are never both all ones.
    static constexpr std::uint64_t kEmpty = ~std::uint64_t{0};

    Snapshot(const Cell* cells, Id table) : Snapshot(cells, cells[table].load(std::memory_order_acquire)) {}

    /// The entry in the key's first place, which is usually the key's own.
    [[nodiscard]] std::uint64_t guess(std::uint32_t key) const {
      return entries_[key & mask_].load(std::memory_order_acquire);
    }

   private:
    friend Tables;
    Snapshot(const Cell* cells, std::uint64_t head) : entries_(cells + highOf(head)), mask_(lowOf(head)) {}

    const Cell* entries_;
    std::uint32_t mask_;
  };

  explicit Tables(Monitor& monitor) : cells_(monitor) {}

  [[nodiscard]] const Cell* cells() const { return cells_.data(); }
  /// What the table was made with.
  static std::uint64_t label(const Cell* cells, Id table) { return cells[table + 1].load(std::memory_order_relaxed); }
  /// The key's entry, or kEmpty.
  static std::uint64_t find(Snapshot table, std::uint32_t key);
  [[nodiscard]] std::optional<std::uint32_t> find(Id table, std::uint32_t key) const;

  /// The first table has the id 0.
  Id make(std::uint64_t label = 0);
  /// The key must be absent.
  void insert(Id table, std::uint32_t key, std::uint32_t value);
  /// The key may be present.
  void assign(Id table, std::uint32_t key, std::uint32_t value);

  void clear() { cells_.resize(0); }
  void makeRoom() { cells_.makeRoom(); }

 private:
  std::uint32_t allocate(std::size_t count);
  void place(std::uint64_t head, std::uint64_t entry);
  void grow(Id table);

  /// A table is its head, pairOf(first entry, entries - 1), its label, and room for one entry. Once it has outgrown
  /// that room, the cell before its entries counts them.
  Array<Cell> cells_;
};

}  // namespace settle::checker
