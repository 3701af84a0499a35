#include "checker/tables.hpp"

namespace settle::checker {
namespace {

/// Smaller tables grow at each collision, so that all their keys are in their first places.
constexpr std::uint32_t kLeastProbedMask = 15;
constexpr std::size_t kMostCells = std::size_t{1} << 30U;

/// Odd, so that a probe reaches every place, and scattered, so that it leaves a run of dense keys at once.
std::uint32_t strideOf(std::uint32_t key) { return highOf(key * kGoldenRatio) | 1U; }

}  // namespace

std::uint64_t Tables::find(Snapshot table, std::uint32_t key) {
  for (std::uint32_t at = key;; at += strideOf(key)) {
    const std::uint64_t entry = table.guess(at);
    if (lowOf(entry) == key || entry == Snapshot::kEmpty) return entry;
    if (table.mask_ < kLeastProbedMask) return Snapshot::kEmpty;
  }
}

std::optional<std::uint32_t> Tables::find(Id table, std::uint32_t key) const {
  const std::uint64_t entry = find(Snapshot(cells(), table), key);
  if (entry == Snapshot::kEmpty) return std::nullopt;
  return highOf(entry);
}

std::uint32_t Tables::allocate(std::size_t count) {
  if (cells_.size() + count > kMostCells) throw Stop{Ending::MemoryLimit};
  const std::size_t first = cells_.append(count);
  for (std::size_t at = first; at < first + count; ++at) cells_[at].store(Snapshot::kEmpty, std::memory_order_relaxed);
  return static_cast<std::uint32_t>(first);
}

Tables::Id Tables::make(std::uint64_t label) {
  const Id table = allocate(3);
  cells_[table].store(pairOf(table + 2, 0), std::memory_order_relaxed);
  cells_[table + 1].store(label, std::memory_order_relaxed);
  return table;
}

void Tables::insert(Id table, std::uint32_t key, std::uint32_t value) {
  for (;; grow(table)) {
    const std::uint64_t head = cells_[table];
    const std::uint32_t mask = lowOf(head);
    const bool collides = Snapshot(cells(), table).guess(key) != Snapshot::kEmpty;
    const std::uint32_t mostEntries = collides ? mask / 8 : mask - mask / 8;
    if (mask < kLeastProbedMask ? !collides : cells_[highOf(head) - 1] < mostEntries) {
      place(head, pairOf(value, key));
      return;
    }
  }
}

void Tables::assign(Id table, std::uint32_t key, std::uint32_t value) {
  if (!find(table, key)) {
    insert(table, key, value);
    return;
  }
  const std::uint64_t head = cells_[table];
  Cell* entries = &cells_[highOf(head)];
  std::uint32_t at = key;
  while (lowOf(entries[at & lowOf(head)]) != key) at += strideOf(key);
  entries[at & lowOf(head)].store(pairOf(value, key), std::memory_order_release);
}

void Tables::place(std::uint64_t head, std::uint64_t entry) {
  Cell* entries = &cells_[highOf(head)];
  const std::uint32_t mask = lowOf(head);
  std::uint32_t at = lowOf(entry);
  while (entries[at & mask] != Snapshot::kEmpty) at += strideOf(lowOf(entry));
  entries[at & mask].store(entry, std::memory_order_release);
  if (mask != 0) entries[-1].store(entries[-1] + 1, std::memory_order_relaxed);
}

// The old entries stay where they are, for threads that are reading them.
void Tables::grow(Id table) {
  const std::uint64_t old = cells_[table];
  const std::uint32_t size = lowOf(old) + 1;
  const std::uint32_t counter = allocate(2 * std::size_t{size} + 1);
  cells_[counter].store(0, std::memory_order_relaxed);
  const std::uint64_t head = pairOf(counter + 1, 2 * size - 1);
  for (std::uint32_t at = 0; at < size; ++at) {
    if (const std::uint64_t entry = cells_[highOf(old) + at]; entry != Snapshot::kEmpty) place(head, entry);
  }
  cells_[table].store(head, std::memory_order_release);
}

}  // namespace settle::checker
