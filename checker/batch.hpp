#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <utility>

#include "checker/memo.hpp"
#include "checker/monitor.hpp"
#include "checker/pages.hpp"
#include "checker/shortcut.hpp"
#include "checker/visited.hpp"

namespace settle::checker {

/// A position in a batch, with the step, the list of subjects or the tree node that was found for the state there.
class Item {
 public:
  Item() = default;
  Item(std::uint32_t from, std::uint32_t what) : pair_(pairOf(what, from)) {}
  [[nodiscard]] std::uint32_t from() const { return lowOf(pair_); }
  [[nodiscard]] std::uint32_t what() const { return Memo::targetOf(highOf(pair_)); }
  [[nodiscard]] Item withNextStep() const {
    Item next;
    next.pair_ = pair_ + pairOf(1, 0);
    return next;
  }

 private:
  std::uint64_t pair_ = 0;
};

/// One thread's means to ask the memo about many states at once. Each tree is walked for all of them together, a
/// level at a time, so that the loops are short, free of unpredictable branches, and keep one tree in the cache.
class Batch {
 public:
  static constexpr std::size_t kSize = 8192;
  using Wanted = std::function<bool(const RuleRecord&)>;

  Batch(Memo& memo, Monitor& monitor);

  /// At most kSize states.
  void load(const Visited& visited, Index first, std::size_t count);
  void load(const Visited& visited, std::span<const Index> states);

  /// The steps of all the states, in no particular order. Valid until the next question.
  std::span<const Item> fire() {
    return fire([](const RuleRecord&) { return true; });
  }
  /// At least the steps of the rules that are `wanted`.
  std::span<const Item> fire(const Wanted& wanted) {
    return fire(wanted, [](const Step&) { return false; }).all;
  }

  struct Fired {
    std::span<const Item> all;
    std::span<const Item> selected;
  };
  /// Fires and selects in one pass over the steps, which moves the selected ones to the front.
  template <class Keep>
  Fired fire(const Wanted& wanted, Keep keep) {
    findAnswers(wanted);
    const Step* steps = memo_.steps();
    std::size_t selected = 0;
    // A leaf names the first step of an answer. Each round adds the next.
    for (std::size_t at = 0; at < foundCount_;) {
      const std::size_t end = foundCount_;
      Item* found = roomIn(found_, end + (end - at));
      std::size_t count = end;
      for (; at < end; ++at) {
        const Item item = found[at];
        const Step& step = steps[item.what()];
        found[count] = item.withNextStep();
        count += static_cast<std::size_t>(step.more);
        found[at] = std::exchange(found[selected], item);
        selected += static_cast<std::size_t>(keep(step));
      }
      foundCount_ = count;
    }
    return {std::span(found_).first(foundCount_), std::span(found_).first(selected)};
  }
  /// The lists of subjects, for the states that have any. Valid until the next question.
  std::span<const Item> observe(Observer observer);

  /// The items for which `keep(step)` is true. Valid until the next selection.
  template <class Keep>
  std::span<const Item> select(std::span<const Item> items, Keep keep) {
    Item* kept = roomIn(selected_, items.size());
    const Step* steps = memo_.steps();
    std::size_t count = 0;
    for (const Item item : items) {
      kept[count] = item;
      count += static_cast<std::size_t>(keep(steps[item.what()]));
    }
    return {kept, count};
  }

  /// Makes the states that these steps lead to, ready to be looked up.
  Lookup& makeSuccessors(std::span<const Item> items);
  /// The states that these steps lead to, or kNoState for those that are not visited.
  std::span<const Index> findSuccessors(const Visited& visited, std::span<const Item> items);

 private:
  struct Miss {
    Memo::Question question;
    std::uint32_t from;
  };

  struct Walkers {
    std::array<Item, kSize + 1> items;
    std::size_t count = 0;
  };

  void prepare(std::size_t count, std::size_t words);
  /// Loops pass their own copy of `columns_`, which stays in registers.
  const Code* column(std::span<const Code* const> columns, std::uint32_t slot) {
    return slot < columns.size() && columns[slot] != nullptr ? columns[slot] : unpack(slot);
  }
  const Code* unpack(std::uint32_t slot);
  void findAnswers(const Wanted& wanted);
  void walk(Memo::Question question);
  bool walkAllAlike(Memo::Question question, std::uint64_t root);
  void walkUnlessOffered(Memo::Question question, Marks waitsFor, std::size_t offering);
  template <class Descend>
  void advance(Memo::Question question, std::size_t count, const Descend& descend);
  template <class Keep>
  std::size_t keep(Keep keeps);
  std::size_t dropAtRoot(Tables::Id root);
  void descend(Memo::Question question, std::uint64_t root, std::size_t count);
  std::size_t walkByShortcut(Memo::Question question, std::uint64_t root, Shortcut& shortcut);
  void resolveMisses();
  void noteOffers(std::size_t leaves);
  std::uint32_t patternOfWrite(Tables::Id view, Code code);

  Memo& memo_;
  Monitor& monitor_;
  std::size_t size_ = 0;
  std::size_t words_ = 0;
  Counted<Word> keys_;
  /// The bits in which some of the keys differ.
  Counted<Word> varying_;
  /// The keys again, in one column for each half of a word.
  Counted<std::uint32_t> halves_;
  /// A column of zeros, then one for each slot.
  Counted<Code> codes_;
  /// The slots that have been unpacked so far.
  Counted<const Code*> columns_;
  /// For each state, the marks that keep waiting rules from firing. Empty until one of those needs it.
  Counted<Marks> offered_;
  /// For each question.
  std::unordered_map<std::uint64_t, Shortcut> shortcuts_;
  std::uint64_t generation_ = 0;
  /// The positions of the states that must go down a tree.
  std::array<std::uint32_t, kSize> kept_{};
  /// The states that are on their way down a tree. Those at nodes with a view are kept apart, to spare a branch.
  Walkers plain_;
  Walkers viewed_;
  Counted<Miss> misses_;
  Counted<Item> found_;
  std::size_t foundCount_ = 0;
  Counted<Item> selected_;
  Counted<Word> successors_;
  Lookup lookup_;
};

}  // namespace settle::checker
