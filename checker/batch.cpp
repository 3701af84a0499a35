#include "checker/batch.hpp"

#include <algorithm>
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
      varying_(&monitor),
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
  varying_.assign(words, 0);
  for (std::size_t word = 0; word < words && count > 0; ++word, halves += 2 * kStride) {
    const Word* keys = keys_.data() + word;
    Word varying = 0;
    for (std::size_t at = 0; at < count; ++at) {
      const Word bits = keys[at * words];
      halves[at] = lowOf(bits);
      halves[kStride + at] = highOf(bits);
      varying |= bits ^ keys[0];
    }
    varying_[word] = varying;
  }
  const std::size_t slots = memo_.layout().fields().size();
  roomIn(codes_, (slots + 1) * kStride);
  columns_.assign(slots, nullptr);
  plain_.count = viewed_.count = 0;
  misses_.clear();
  if (std::exchange(generation_, memo_.generation()) != memo_.generation()) shortcuts_.clear();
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

/// Fills `kept_` with the positions for which `keeps` is true, and returns their number.
template <class Keep>
std::size_t Batch::keep(Keep keeps) {
  std::uint32_t* kept = kept_.data();
  std::size_t count = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0, size = size_; at < size; ++at) {
    const bool wanted = keeps(at);
    kept[count] = static_cast<std::uint32_t>(at);
    count += static_cast<std::size_t>(wanted);
  }
  return count;
}

/// Most rules are disabled in most states by their first read. This keeps the other states, more cheaply than a step.
std::size_t Batch::dropAtRoot(Tables::Id root) {
  const Tables::Snapshot node(memo_.trees().cells(), root);
  const std::uint64_t label = Tables::label(memo_.trees().cells(), root);
  const Code* codes = column(columns_, highOf(label));
  const auto goesOn = [node](std::uint32_t edge) { return node.guess(edge) != pairOf(Memo::kNothing, edge); };
  if (lowOf(label) == 0) return keep([=](std::size_t at) { return goesOn(codes[at]); });

  const Tables::Snapshot view(memo_.views().cells(), lowOf(label));
  return keep([=](std::size_t at) {
    const std::uint64_t mapped = view.guess(codes[at]);
    return (static_cast<int>(lowOf(mapped) != codes[at]) | static_cast<int>(goesOn(highOf(mapped)))) != 0;
  });
}

/// Takes the first `count` states of `kept_` from the entry of a tree's root to its ends.
void Batch::descend(Memo::Question question, std::uint64_t root, std::size_t count) {
  const Tables::Cell* trees = memo_.trees().cells();
  const Tables::Cell* views = memo_.views().cells();
  const auto leaveRoot = [&, kept = kept_.data()](auto entryFor) {
    advance(question, count, [=](std::size_t at) { return std::pair(kept[at], entryFor(kept[at])); });
  };
  if (Memo::isNode(highOf(root))) {
    const Tables::Snapshot node(trees, Memo::targetOf(highOf(root)));
    const std::uint64_t label = Tables::label(trees, Memo::targetOf(highOf(root)));
    const Tables::Snapshot view(views, lowOf(label));
    const Code* codes = column(columns_, highOf(label));
    if (lowOf(label) == 0) {
      leaveRoot([=](std::uint32_t from) { return entryOf(node, codes[from]); });
    } else {
      leaveRoot([=](std::uint32_t from) { return entryThrough(view, node, codes[from]); });
    }
  } else {
    leaveRoot([root](std::uint32_t) { return root; });
  }

  const auto stepDown = [&](Walkers& walkers, auto entryFor) {
    advance(question, std::exchange(walkers.count, 0),
            [=, this, items = walkers.items.data(), columns = std::span(columns_)](std::size_t at) {
              const Item item = items[at];
              const std::uint64_t label = Tables::label(trees, item.what());
              const Code* codes = column(columns, highOf(label));
              return std::pair(item.from(), entryFor({trees, item.what()}, lowOf(label), codes[item.from()]));
            });
  };
  while (plain_.count + viewed_.count != 0) {
    stepDown(plain_, [](Tables::Snapshot node, Tables::Id, Code code) { return entryOf(node, code); });
    stepDown(viewed_, [views](Tables::Snapshot node, Tables::Id view, Code code) {
      return entryThrough({views, view}, node, code);
    });
  }
}

/// Returns how many states the shortcut did not know.
std::size_t Batch::walkByShortcut(Memo::Question question, std::uint64_t root, Shortcut& shortcut) {
  const Word* keys = keys_.data();
  const std::size_t unknown = withWords(words_, [&](auto words) {
    const auto entries = shortcut.entries(memo_.supportOf(question), words);
    Item* found = found_.data() + foundCount_;
    std::uint32_t* kept = kept_.data();
#pragma GCC unroll 4
    for (std::uint32_t at = 0, size = static_cast<std::uint32_t>(size_); at < size; ++at) {
      const Memo::Branch end = entries.find(keys + at * words);
      if (end == Shortcut::kUnknown) [[unlikely]] {
        *kept++ = at;
        continue;
      }
      *found = Item(at, end);
      found += end / Memo::kLeaf;
    }
    foundCount_ = static_cast<std::size_t>(found - found_.data());
    return static_cast<std::size_t>(kept - kept_.data());
  });
  if (unknown == 0) return 0;

  const std::size_t firstFound = foundCount_;
  const std::size_t firstMiss = misses_.size();
  descend(question, root, unknown);
  withWords(words_, [&](auto words) {
    // Another thread may have grown the tree meanwhile, so the support is read again.
    const auto entries = shortcut.entries(memo_.supportOf(question), words);
    for (const std::uint32_t at : std::span(kept_).first(unknown)) entries.put(keys + at * words, Memo::kNothing);
    for (const Item item : std::span(found_).first(foundCount_).subspan(firstFound)) {
      entries.put(keys + item.from() * words, Memo::kLeaf | item.what());
    }
    for (const Miss& miss : std::span(misses_).subspan(firstMiss)) {
      entries.put(keys + miss.from * words, Shortcut::kUnknown);
    }
  });
  return unknown;
}

/// If the states agree in all that the tree reads, one of them speaks for all. Returns whether it did.
bool Batch::walkAllAlike(Memo::Question question, std::uint64_t root) {
  const auto agree = [&] {
    const Word* support = memo_.supportOf(question);
    return std::ranges::none_of(varying_, [&](Word varying) { return (varying & *support++) != 0; });
  };
  if (size_ == 0 || !agree()) return false;
  const std::size_t firstFound = foundCount_;
  const std::size_t firstMiss = misses_.size();
  kept_[0] = 0;
  descend(question, root, 1);
  // Another thread may have grown the tree meanwhile.
  if (misses_.size() != firstMiss || !agree()) {
    foundCount_ = firstFound;
    misses_.resize(firstMiss);
    return false;
  }
  for (std::uint32_t at = 1; at < size_ && foundCount_ != firstFound; ++at)
    found_[foundCount_++] = Item(at, Memo::kLeaf | found_[firstFound].what());
  return true;
}

void Batch::walk(Memo::Question question) {
  const std::uint64_t root = entryOf({memo_.trees().cells(), question.table}, question.key);
  if (highOf(root) == Memo::kNothing) return;
  roomIn(found_, foundCount_ + size_);
  if (!Memo::isNode(highOf(root))) {
    descend(question, root, keep([](std::size_t) { return true; }));
  } else if (walkAllAlike(question, root)) {
    return;
  } else if (Shortcut& shortcut = shortcuts_.try_emplace(question.id(), monitor_).first->second; shortcut.inUse()) {
    shortcut.score(size_, walkByShortcut(question, root, shortcut));
  } else {
    const std::size_t count = dropAtRoot(Memo::targetOf(highOf(root)));
    descend(question, root, count);
    shortcut.score(size_, count);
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

void Batch::noteOffers(std::size_t leaves) {
  offered_.assign(size_, 0);
  for (const Item item : std::span(found_).first(leaves)) offered_[item.from()] |= memo_.steps()[item.what()].offers;
}

/// The first `offering` leaves are those of the rules that wait for nothing.
void Batch::walkUnlessOffered(Memo::Question question, Marks waitsFor, std::size_t offering) {
  const std::uint64_t root = entryOf({memo_.trees().cells(), question.table}, question.key);
  if (highOf(root) == Memo::kNothing) return;
  const std::size_t enabled =
      Memo::isNode(highOf(root)) ? dropAtRoot(Memo::targetOf(highOf(root))) : keep([](std::size_t) { return true; });
  if (enabled == 0) return;
  if (offered_.empty()) noteOffers(offering);
  const auto waits = [&](std::uint32_t at) { return (offered_[at] & waitsFor) != 0; };
  roomIn(found_, foundCount_ + size_);
  descend(question, root, enabled - std::ranges::remove_if(std::span(kept_).first(enabled), waits).size());
}

void Batch::findAnswers(const Wanted& wanted) {
  const std::vector<RuleInfo>& rules = memo_.rules();
  const std::vector<RuleRecord>& records = memo_.records();
  Marks awaited = 0;
  for (std::size_t rule = 0; rule < rules.size(); ++rule) {
    if (wanted(records[rule])) awaited |= rules[rule].waitsFor;
  }
  foundCount_ = 0;
  for (std::uint32_t rule = 0; rule < rules.size(); ++rule) {
    if (rules[rule].waitsFor != 0) continue;
    if (wanted(records[rule]) || (records[rule].offers & awaited) != 0) walk(Memo::about(Rule{rule}));
  }
  resolveMisses();
  offered_.clear();
  const std::size_t offering = foundCount_;
  for (std::uint32_t rule = 0; rule < rules.size(); ++rule) {
    if (rules[rule].waitsFor != 0 && wanted(records[rule]))
      walkUnlessOffered(Memo::about(Rule{rule}), rules[rule].waitsFor, offering);
  }
  resolveMisses();
}

std::span<const Item> Batch::observe(Observer observer) {
  foundCount_ = 0;
  walk(memo_.about(observer));
  resolveMisses();
  return std::span(found_).first(foundCount_);
}

[[gnu::noinline]] std::uint32_t Batch::patternOfWrite(Tables::Id view, Code code) {
  if (const auto known = memo_.views().find(view, code)) return *known;
  const auto lock = monitor_.lockSystem();
  return memo_.learnWrite(view, code);
}

Lookup& Batch::makeSuccessors(std::span<const Item> items) {
  Word* successors = roomIn(successors_, items.size() * words_);
  withWords(words_, [&](auto words) {
    const Step* steps = memo_.steps();
    const Tables::Cell* views = memo_.views().cells();
    const Word* patterns = memo_.layout().patterns()[0];
    const Word* stepBits = memo_.stepBits()[0];
    const Word* keys = keys_.data();
    const std::uint32_t* lists = memo_.lists();
    const std::span<const Code* const> columns = columns_;
    Word* next = successors;
    for (const Item item : items) {
      const Step& step = steps[item.what()];
      for (std::size_t word = 0; word < words; ++word) {
        next[word] = (keys[item.from() * words + word] & ~patterns[step.clears * words + word]) |
                     stepBits[item.what() * words + word];
      }
      const std::uint32_t* write = lists + step.maps + 1;
      for (const std::uint32_t* end = write + write[-1]; write != end; write += 2) {
        const Code code = column(columns, write[0])[item.from()];
        const std::uint64_t entry = Tables::Snapshot(views, write[1]).guess(code);
        const std::size_t pattern = lowOf(entry) == code ? highOf(entry) : patternOfWrite(write[1], code);
        for (std::size_t word = 0; word < words; ++word) next[word] |= patterns[pattern * words + word];
      }
      next += words;
    }
  });
  lookup_.begin(successors, items.size());
  return lookup_;
}

std::span<const Index> Batch::findSuccessors(const Visited& visited, std::span<const Item> items) {
  visited.glance(makeSuccessors(items), 0, items.size());
  visited.find(lookup_);
  return std::span(lookup_.states).first(items.size());
}

}  // namespace settle::checker
