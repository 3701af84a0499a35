#include "checker/layout.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace settle::checker {
namespace {

void scatter(Code code, const std::vector<Run>& runs, Word* key) {
  for (const Run& run : runs) key[run.half / 2] |= Word{code >> run.to & run.mask} << (run.half % 2 * 32 + run.from);
}

}  // namespace

Layout::Layout(Monitor& monitor, std::span<const Value> initial)
    : monitor_(monitor),
      initial_(initial.begin(), initial.end()),
      masks_(&monitor),
      codes_(monitor),
      patterns_(monitor) {
  patterns_.append();
}

Code Layout::codeIn(const Word* key, Slot slot) const {
  const auto index = static_cast<std::size_t>(slot);
  if (index >= dictionaries_.size()) return 0;
  Code code = 0;
  for (const Run& run : dictionaries_[index].runs) code |= (halfOf(key, run.half) >> run.from & run.mask) << run.to;
  return code;
}

Value Layout::valueOf(Slot slot, Code code) const {
  const auto index = static_cast<std::size_t>(slot);
  if (index < dictionaries_.size()) return dictionaries_[index].entries[code].value;
  return index < initial_.size() ? initial_[index] : Value{};
}

Layout::Dictionary& Layout::dictionaryOf(Slot slot) {
  while (dictionaries_.size() <= static_cast<std::size_t>(slot)) {
    const Value first = valueOf(static_cast<Slot>(dictionaries_.size()), 0);
    const Tables::Id codes = codes_.make();
    codes_.insert(codes, static_cast<std::uint32_t>(first), 0);
    dictionaries_.push_back({.codes = codes, .entries = Counted<Entry>({{first, 0}}, &monitor_)});
  }
  return dictionaries_[static_cast<std::size_t>(slot)];
}

void Layout::addBit(Dictionary& dictionary) {
  if (bits_ == patterns_.words() * 64) {
    wishesToWiden_ = true;
    throw Pause{};
  }
  const Run bit{.half = bits_ / 32, .from = bits_ % 32, .to = dictionary.width, .mask = 1};
  Run* last = dictionary.runs.empty() ? nullptr : &dictionary.runs.back();
  if (last != nullptr && last->half == bit.half && last->from + (bit.to - last->to) == bit.from) {
    last->mask = last->mask * 2 + 1;
  } else {
    dictionary.runs.push_back(bit);
  }
  ++dictionary.width;
  ++bits_;
}

std::uint32_t Layout::patternOf(Slot slot, Value value) {
  Dictionary& dictionary = dictionaryOf(slot);
  Counted<Entry>& entries = dictionary.entries;
  if (const auto code = codes_.find(dictionary.codes, static_cast<std::uint32_t>(value))) return entries[*code].pattern;

  // Whatever can throw comes before the value is entered.
  const auto code = static_cast<Code>(entries.size());
  if (code >> dictionary.width != 0) addBit(dictionary);
  if (entries.size() == entries.capacity()) entries.reserve(2 * entries.size());
  patterns_.need(1);
  codes_.insert(dictionary.codes, static_cast<std::uint32_t>(value), code);
  entries.push_back({value, patterns_.append()});
  scatter(code, dictionary.runs, patterns_[entries.back().pattern]);
  return entries.back().pattern;
}

void Layout::fillMask(std::uint32_t pattern, const std::vector<Slot>& slots) {
  for (const Slot slot : slots) {
    const auto index = static_cast<std::size_t>(slot);
    if (index < dictionaries_.size()) scatter(~Code{0}, dictionaries_[index].runs, patterns_[pattern]);
  }
}

std::uint32_t Layout::maskOf(const std::vector<Slot>& slots) {
  if (const auto known = masks_.find(slots); known != masks_.end()) return known->second;
  const std::uint32_t pattern = patterns_.append();
  fillMask(pattern, slots);
  masks_.emplace(slots, pattern);
  return pattern;
}

std::vector<std::uint64_t> Layout::valueCounts() const {
  std::vector<std::uint64_t> counts(std::max(initial_.size(), dictionaries_.size()), 1);
  for (std::size_t slot = 0; slot < dictionaries_.size(); ++slot) counts[slot] = dictionaries_[slot].entries.size();
  return counts;
}

bool Layout::takeWishToWiden() { return std::exchange(wishesToWiden_, false); }

void Layout::makeRoom() {
  codes_.makeRoom();
  patterns_.makeRoom();
}

void Layout::publish() {
  if (std::exchange(publishedBits_, bits_) == bits_) return;
  published_.resize(dictionaries_.size());
  for (std::size_t slot = 0; slot < dictionaries_.size(); ++slot) published_[slot] = dictionaries_[slot].runs;
  for (const auto& [slots, pattern] : masks_) fillMask(pattern, slots);
}

}  // namespace settle::checker
