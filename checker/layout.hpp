#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "checker/monitor.hpp"
#include "checker/pages.hpp"
#include "checker/system.hpp"
#include "checker/tables.hpp"

namespace settle::checker {

/// Numbers the values of one slot densely. A slot's first value has the code 0.
using Code = std::uint32_t;

/// Neighbouring bits of a code that lie side by side in one half of a word: they are `half >> from & mask`, and
/// start at bit `to` of the code.
struct Run {
  std::uint32_t half = 0;
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::uint32_t mask = 0;
};

inline std::uint32_t halfOf(const Word* key, std::size_t half) { return lowOf(key[half / 2] >> (half % 2 * 32)); }

/// How states are packed into keys. A slot that outgrows its bits takes the next free bit of the key, wherever that
/// is, so the keys made before stay right. Threads may use `fields` and `patterns`; the rest needs the system's lock.
class Layout {
 public:
  Layout(Monitor& monitor, std::span<const Value> initial);

  /// The runs of each slot at the last `publish`, which is enough to read the keys made until then.
  [[nodiscard]] const std::vector<std::vector<Run>>& fields() const { return published_; }
  [[nodiscard]] const Rows& patterns() const { return patterns_; }

  [[nodiscard]] Code codeIn(const Word* key, Slot slot) const;
  [[nodiscard]] Value valueOf(Slot slot, Code code) const;
  /// The pattern that has the bits which stand for this value.
  std::uint32_t patternOf(Slot slot, Value value);
  /// The pattern that has all the bits of these slots. `publish` keeps it so.
  std::uint32_t maskOf(const std::vector<Slot>& slots);
  [[nodiscard]] std::vector<std::uint64_t> valueCounts() const;

  /// Whether a slot was refused a bit since the last call, because the keys are full.
  bool takeWishToWiden();
  void prepareToWiden() { patterns_.prepareToWiden(); }
  void widen() { patterns_.widen(); }
  void makeRoom();
  void publish();

 private:
  struct Entry {
    Value value;
    std::uint32_t pattern;
  };

  struct Dictionary {
    Tables::Id codes;
    Counted<Entry> entries;
    std::vector<Run> runs;
    unsigned width = 0;
  };

  Dictionary& dictionaryOf(Slot slot);
  void addBit(Dictionary& dictionary);
  void fillMask(std::uint32_t pattern, const std::vector<Slot>& slots);

  Monitor& monitor_;
  std::vector<Value> initial_;
  std::vector<Dictionary> dictionaries_;
  std::vector<std::vector<Run>> published_;
  std::pmr::map<std::vector<Slot>, std::uint32_t> masks_;
  Tables codes_;
  Rows patterns_;
  std::uint32_t bits_ = 0;
  std::uint32_t publishedBits_ = 0;
  bool wishesToWiden_ = false;
};

}  // namespace settle::checker
