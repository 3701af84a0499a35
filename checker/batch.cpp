#include "checker/batch.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace settle::checker {
namespace {

constexpr std::uint64_t kEmpty = Tables::Snapshot::kEmpty;
/// Columns are handled in groups of this many states, which compilers turn into vector instructions.
constexpr std::size_t kLanes = 16;
/// A little more than a batch, so that columns do not all fall in the same sets of the cache.
constexpr std::size_t kStride = Batch::kSize + kLanes;

void unpackRun(const std::uint32_t* __restrict half, Run run, std::size_t count, Code* __restrict codes) {
  const std::uint32_t mask = run.mask << run.to;
  for (std::size_t first = 0; first < count; first += kLanes) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      codes[first + lane] |= half[first + lane] >> run.from << run.to & mask;
    }
  }
}

[[gnu::always_inline]] inline std::uint64_t entryOf(Tables::Snapshot table, std::uint32_t key) {
  const std::uint64_t entry = table.guess(key);
  if (lowOf(entry) == key) [[likely]] {
    return entry;
  }
  return table.find(key);
}

[[gnu::always_inline]] inline std::uint64_t entryThrough(Tables::Snapshot view, Tables::Snapshot node, Code code) {
  const std::uint64_t mapped = entryOf(view, code);
  return mapped == kEmpty ? kEmpty : entryOf(node, highOf(mapped));
}

}  // namespace

Batch::Batch(Memo& memo, Monitor& monitor)
    : memo_(memo),
      monitor_(monitor),
      keys_(&monitor),
      halves_(&monitor),
      codes_(&monitor),
      columns_(&monitor),
      offered_(&monitor),
      walking_(&monitor),
      misses_(&monitor),
      found_(&monitor),
      selected_(&monitor),
      successors_(&monitor),
      lookup_(monitor) {}

void Batch::load(const Visited& visited, Index first, std::size_t count) {
  const Rows& keys = visited.keys();
  std::copy_n(keys[first], count * keys.words(), roomIn(keys_, count * keys.words()));
  prepare(count, keys.words());
}

void Batch::load(const Visited& visited, std::span<const Index> states) {
  const Rows& keys = visited.keys();
  Word* copy = roomIn(keys_, states.size() * keys.words());
  withWords(keys.words(), [&](auto words) {
    for (const Index state : states) {
      for (std::size_t word = 0; word < words; ++word) *copy++ = keys[state][word];
    }
  });
  prepare(states.size(), keys.words());
}

void Batch::prepare(std::size_t count, std::size_t words) {
  size_ = count;
  words_ = words;
  std::uint32_t* halves = roomIn(halves_, 2 * words * kStride);
  for (std::size_t word = 0; word < words; ++word, halves += 2 * kStride) {
    for (std::size_t at = 0; at < count; ++at) {
      const Word bits = keys_[at * words + word];
      halves[at] = lowOf(bits);
      halves[kStride + at] = highOf(bits);
    }
  }
  const std::size_t slots = memo_.layout().fields().size();
  roomIn(codes_, (slots + 1) * kStride);
  columns_.assign(slots, nullptr);
  roomIn(walking_, count);
  misses_.clear();
}

const Code* Batch::unpack(std::uint32_t slot) {
  if (slot >= columns_.size()) return codes_.data();
  Code* codes = &codes_[(slot + 1) * kStride];
  std::fill_n(codes, size_, 0);
  for (const Run& run : memo_.layout().fields()[slot]) unpackRun(&halves_[run.half * kStride], run, size_, codes);
  return columns_[slot] = codes;
}

/// Takes `count` states one level down: `descend(i)` gives the position of the i-th, and the entry that it reaches.
/// Returns how many are still at a node.
template <class Descend>
std::size_t Batch::advance(Memo::Question question, std::size_t count, const Descend& descend) {
  Item* walking = walking_.data();
  Item* found = found_.data();
  std::size_t walkingCount = 0;
  std::size_t foundCount = foundCount_;
  for (std::size_t at = 0; at < count; ++at) {
    const auto [from, entry] = descend(at);
    if (entry == kEmpty) [[unlikely]] {
      misses_.push_back({question, from});
      continue;
    }
    const Memo::Branch branch = highOf(entry);
    walking[walkingCount] = found[foundCount] = Item(from, branch);
    walkingCount += static_cast<std::size_t>(Memo::isNode(branch));
    foundCount += branch / Memo::kLeaf;
  }
  foundCount_ = foundCount;
  return walkingCount;
}

void Batch::walk(Memo::Question question, Marks waitsFor) {
  roomIn(found_, foundCount_ + size_);
  const Tables::Cell* trees = memo_.trees().cells();
  const Tables::Cell* views = memo_.views().cells();
  const std::uint64_t root = Tables::Snapshot(trees, question.table).find(question.key);
  const auto position = [](std::size_t at) { return static_cast<std::uint32_t>(at); };

  std::size_t count = 0;
  if (waitsFor != 0 || !Memo::isNode(highOf(root))) {
    count = advance(question, size_, [&, offered = offered_.data()](std::size_t at) {
      const bool waits = waitsFor != 0 && (offered[at] & waitsFor) != 0;
      return std::pair(position(at), waits ? pairOf(Memo::kNothing, 0) : root);
    });
  } else {
    // Most rules are disabled by their first read, which is the same for all states.
    const Tables::Snapshot node(trees, highOf(root));
    const std::uint64_t label = Tables::label(trees, highOf(root));
    const Code* codes = column(highOf(label));
    if (lowOf(label) == 0) {
      count =
          advance(question, size_, [=](std::size_t at) { return std::pair(position(at), entryOf(node, codes[at])); });
    } else {
      const Tables::Snapshot view(views, lowOf(label));
      count = advance(question, size_,
                      [=](std::size_t at) { return std::pair(position(at), entryThrough(view, node, codes[at])); });
    }
  }

  while (count != 0) {
    count = advance(question, count, [this, trees, views, walking = walking_.data()](std::size_t at) {
      const Item item = walking[at];
      const Tables::Snapshot node(trees, item.what());
      const std::uint64_t label = Tables::label(trees, item.what());
      const Code code = column(highOf(label))[item.from()];
      if (lowOf(label) == 0) return std::pair(item.from(), entryOf(node, code));
      return std::pair(item.from(), entryThrough({views, lowOf(label)}, node, code));
    });
  }
}

void Batch::resolveMisses() {
  if (misses_.empty()) return;
  Item* found = roomIn(found_, foundCount_ + misses_.size());
  const auto lock = monitor_.lockSystem();
  for (const Miss& miss : misses_) {
    const Memo::Branch leaf = memo_.learn(miss.question, &keys_[miss.from * words_]);
    if (leaf != Memo::kNothing) found[foundCount_++] = Item(miss.from, leaf);
  }
  misses_.clear();
}

/// A leaf names the first step of an answer; this adds the others, for the items from `first` on.
void Batch::addSiblings(std::size_t first) {
  const Step* steps = memo_.steps();
  while (first < foundCount_) {
    const std::size_t end = foundCount_;
    Item* found = roomIn(found_, end + (end - first));
    std::size_t count = end;
    for (; first < end; ++first) {
      const Item item = found[first];
      found[count] = Item(item.from(), item.what() + 1);
      count += static_cast<std::size_t>(steps[item.what()].more);
    }
    foundCount_ = count;
  }
}

std::span<const Item> Batch::fire() {
  const std::vector<RuleInfo>& rules = memo_.rules();
  const auto fireRules = [&](bool waiting) {
    const std::size_t first = foundCount_;
    for (std::uint32_t rule = 0; rule < rules.size(); ++rule) {
      if ((rules[rule].waitsFor != 0) == waiting) walk(Memo::about(Rule{rule}), rules[rule].waitsFor);
    }
    resolveMisses();
    addSiblings(first);
  };
  foundCount_ = 0;
  fireRules(false);
  if (std::ranges::any_of(rules, [](const RuleInfo& rule) { return rule.waitsFor != 0; })) {
    offered_.assign(size_, 0);
    const Step* steps = memo_.steps();
    for (const Item item : std::span(found_).first(foundCount_)) {
      const Step& step = steps[item.what()];
      offered_[item.from()] |= step.marks * static_cast<Marks>(step.faults == 0);
    }
    fireRules(true);
  }
  return std::span(found_).first(foundCount_);
}

std::span<const Item> Batch::observe(Observer observer) {
  foundCount_ = 0;
  walk(memo_.about(observer), 0);
  resolveMisses();
  return std::span(found_).first(foundCount_);
}

std::uint32_t Batch::missedWrite(Tables::Id view, Code code) {
  const auto lock = monitor_.lockSystem();
  return memo_.learnWrite(view, code);
}

Lookup& Batch::glanceAtSuccessors(const Visited& visited, std::span<const Item> items) {
  Word* successors = roomIn(successors_, items.size() * words_);
  withWords(words_, [&](auto words) {
    const Step* steps = memo_.steps();
    const Tables::Cell* views = memo_.views().cells();
    const Word* patterns = memo_.layout().patterns()[0];
    const Word* stepBits = memo_.stepBits()[0];
    const Word* keys = keys_.data();
    Word* next = successors;
    for (const Item item : items) {
      const Step& step = steps[item.what()];
      for (std::size_t word = 0; word < words; ++word) {
        next[word] = (keys[item.from() * words + word] & ~patterns[step.clears * words + word]) |
                     stepBits[item.what() * words + word];
      }
      if (step.maps != 0) {
        const auto maps = memo_.list(step.maps);
        for (std::size_t at = 0; at < maps.size(); at += 2) {
          const Code code = column(maps[at])[item.from()];
          const std::uint64_t entry = entryOf({views, maps[at + 1]}, code);
          const std::size_t pattern = entry == kEmpty ? missedWrite(maps[at + 1], code) : highOf(entry);
          for (std::size_t word = 0; word < words; ++word) next[word] |= patterns[pattern * words + word];
        }
      }
      next += words;
    }
  });
  visited.glance(successors, items.size(), lookup_);
  return lookup_;
}

std::span<const Index> Batch::findSuccessors(const Visited& visited, std::span<const Item> items) {
  visited.find(glanceAtSuccessors(visited, items));
  return std::span(lookup_.states).first(items.size());
}

}  // namespace settle::checker
