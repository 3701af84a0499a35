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
  return Tables::find(table, key);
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
  plain_.count = viewed_.count = 0;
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
/// The states may come from the start of a list of walkers whose count has been set to 0.
template <class Descend>
void Batch::advance(Memo::Question question, std::size_t count, const Descend& descend) {
  Item* plain = &plain_.items[plain_.count];
  Item* viewed = &viewed_.items[viewed_.count];
  Item* found = found_.data() + foundCount_;
  for (std::size_t at = 0; at < count; ++at) {
    const auto [from, entry] = descend(at);
    if (entry == kEmpty) [[unlikely]] {
      misses_.push_back({question, from});
      continue;
    }
    const Memo::Branch branch = highOf(entry);
    *plain = *viewed = *found = Item(from, branch);
    plain += static_cast<std::size_t>(branch - 1 < Memo::kViewed - 1);
    viewed += branch / Memo::kViewed % 2;
    found += branch / Memo::kLeaf;
  }
  plain_.count = static_cast<std::size_t>(plain - plain_.items.data());
  viewed_.count = static_cast<std::size_t>(viewed - viewed_.items.data());
  foundCount_ = static_cast<std::size_t>(found - found_.data());
}

/// Takes all states down from a root node. Most rules are disabled in most states by their first read, so a
/// cheaper loop drops those states before the others take the step.
template <class Drops, class EntryFor>
void Batch::leaveRoot(Memo::Question question, const Code* codes, Drops drops, EntryFor entryFor) {
  std::uint32_t* kept = kept_.data();
  std::size_t count = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0, size = size_; at < size; ++at) {
    const bool dropped = drops(codes[at]);
    kept[count] = static_cast<std::uint32_t>(at);
    count += static_cast<std::size_t>(!dropped);
  }
  advance(question, count, [=](std::size_t at) { return std::pair(kept[at], entryFor(codes[kept[at]])); });
}

void Batch::startWalk(Memo::Question question, Marks waitsFor) {
  const Tables::Cell* trees = memo_.trees().cells();
  const std::uint64_t root = entryOf({trees, question.table}, question.key);
  if (waitsFor != 0 || !Memo::isNode(highOf(root))) {
    advance(question, size_, [&, offered = offered_.data()](std::size_t at) {
      const bool waits = waitsFor != 0 && (offered[at] & waitsFor) != 0;
      return std::pair(static_cast<std::uint32_t>(at), waits ? pairOf(Memo::kNothing, 0) : root);
    });
    return;
  }
  const Tables::Snapshot node(trees, Memo::targetOf(highOf(root)));
  const std::uint64_t label = Tables::label(trees, Memo::targetOf(highOf(root)));
  const Code* codes = column(columns_, highOf(label));
  const auto endsAt = [node](std::uint32_t edge) { return node.guess(edge) == pairOf(Memo::kNothing, edge); };
  if (lowOf(label) == 0) {
    leaveRoot(question, codes, endsAt, [node](Code code) { return entryOf(node, code); });
    return;
  }

  const Tables::Snapshot view(memo_.views().cells(), lowOf(label));
  const auto endsThroughView = [=](Code code) {
    const std::uint64_t mapped = view.guess(code);
    return (static_cast<int>(lowOf(mapped) == code) & static_cast<int>(endsAt(highOf(mapped)))) != 0;
  };
  leaveRoot(question, codes, endsThroughView, [=](Code code) { return entryThrough(view, node, code); });
}

void Batch::walk(Memo::Question question, Marks waitsFor) {
  roomIn(found_, foundCount_ + size_);
  const Tables::Cell* trees = memo_.trees().cells();
  const Tables::Cell* views = memo_.views().cells();
  const auto stepDown = [&](Walkers& walkers, auto entryFor) {
    advance(question, std::exchange(walkers.count, 0),
            [=, this, items = walkers.items.data(), columns = std::span(columns_)](std::size_t at) {
              const Item item = items[at];
              const std::uint64_t label = Tables::label(trees, item.what());
              const Code* codes = column(columns, highOf(label));
              return std::pair(item.from(), entryFor({trees, item.what()}, lowOf(label), codes[item.from()]));
            });
  };
  startWalk(question, waitsFor);
  while (plain_.count + viewed_.count != 0) {
    stepDown(plain_, [](Tables::Snapshot node, Tables::Id, Code code) { return entryOf(node, code); });
    stepDown(viewed_, [views](Tables::Snapshot node, Tables::Id view, Code code) {
      return entryThrough({views, view}, node, code);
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

std::span<const Item> Batch::fire(const std::function<bool(const RuleRecord&)>& wanted) {
  const std::vector<RuleInfo>& rules = memo_.rules();
  const std::vector<RuleRecord>& records = memo_.records();
  Marks awaited = 0;
  for (std::size_t rule = 0; rule < rules.size(); ++rule) {
    if (rules[rule].waitsFor != 0 && wanted(records[rule])) awaited |= rules[rule].waitsFor;
  }
  const auto fireRules = [&](bool waiting) {
    const std::size_t first = foundCount_;
    for (std::uint32_t rule = 0; rule < rules.size(); ++rule) {
      if ((rules[rule].waitsFor != 0) != waiting) continue;
      if (wanted(records[rule]) || (!waiting && (records[rule].offers & awaited) != 0)) {
        walk(Memo::about(Rule{rule}), rules[rule].waitsFor);
      }
    }
    resolveMisses();
    addSiblings(first);
  };
  foundCount_ = 0;
  fireRules(false);
  if (awaited != 0) {
    offered_.assign(size_, 0);
    const Step* steps = memo_.steps();
    for (const Item item : std::span(found_).first(foundCount_)) {
      const Step& step = steps[item.what()];
      offered_[item.from()] |= step.marks & -static_cast<Marks>(step.faults == 0);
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
          const Code code = column(columns_, maps[at])[item.from()];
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
