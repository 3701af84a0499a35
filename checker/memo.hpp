#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "checker/layout.hpp"
#include "checker/monitor.hpp"
#include "checker/pages.hpp"
#include "checker/search.hpp"
#include "checker/system.hpp"
#include "checker/tables.hpp"

namespace settle::checker {

/// Names a list of numbers in the memo. Equal lists have equal ids, and the empty one has 0.
using ListId = std::uint32_t;

/// An outcome, ready to be applied to keys. The waiting duties of a rule are kept as one more, which is not `real`.
struct Step {
  Marks marks = 0;
  /// In the first step of an answer: the marks of its outcomes without faults.
  Marks offers = 0;
  /// The layout's pattern of the bits that it overwrites.
  std::uint32_t clears = 0;
  /// A slot and a table in Memo::views, from code to pattern, for each write through a map.
  ListId maps = 0;
  ListId duties = 0;
  Subject subject{};
  Move move;
  std::uint8_t faults = 0;
  bool real = false;
  /// It is real and no dead end.
  bool leads = false;
  /// It is real and not transient.
  bool lasting = false;
  bool acyclic = false;
  /// The next step belongs to the same answer.
  bool more = false;
};

/// What a rule has done in any state so far. Passes over expanded states skip the rules that cannot matter to them.
struct RuleRecord {
  /// The marks of its outcomes without faults.
  Marks offers = 0;
  unsigned mostFaults = 0;
  /// It has had duties, or an outcome that is not transient.
  bool bearsOnCycles = false;
};

/// What the system answered, as one decision tree for each rule and observer. A node is a table from the code of what
/// was read to a branch; its label is pairOf(slot, view). A view other than 0 is a table from the slot's code to the
/// code of a map's value. Threads read all this without a lock; `learn` and `learnWrite` need the system's.
class Memo {
 public:
  /// kNothing; a node, plus kViewed if it has a view; or kLeaf plus a rule's first step or an observer's subjects.
  using Branch = std::uint32_t;
  static constexpr Branch kNothing = 0;
  static constexpr Branch kViewed = 1U << 30U;
  static constexpr Branch kLeaf = 1U << 31U;
  static bool isNode(Branch branch) { return static_cast<std::int32_t>(branch) > 0; }
  static std::uint32_t targetOf(Branch branch) { return branch & (kViewed - 1); }

  /// Where a tree's root hangs.
  struct Question {
    Tables::Id table;
    std::uint32_t key;

    [[nodiscard]] std::uint64_t id() const { return pairOf(table, key); }
  };

  /// Waiting duties matter only to cycles.
  Memo(System& system, Monitor& monitor, bool keepsWaiting);

  [[nodiscard]] static Question about(Rule rule) { return {kRules, static_cast<std::uint32_t>(rule)}; }
  [[nodiscard]] Question about(Observer observer) const { return {observers_, static_cast<std::uint32_t>(observer)}; }
  [[nodiscard]] const std::vector<RuleInfo>& rules() const { return rules_; }
  /// One for each rule, as of the last `refresh`.
  [[nodiscard]] const std::vector<RuleRecord>& records() const { return publishedRecords_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Tables& trees() const { return trees_; }
  [[nodiscard]] const Tables& views() const { return views_; }
  [[nodiscard]] const Step* steps() const { return steps_.data(); }
  /// For each step, the bits of the values that it writes outright.
  [[nodiscard]] const Rows& stepBits() const { return stepBits_; }
  [[nodiscard]] std::span<const std::uint32_t> list(ListId id) const { return {&lists_[id] + 1, lists_[id]}; }
  /// At each id: the length of the list, then its numbers.
  [[nodiscard]] const std::uint32_t* lists() const { return lists_.data(); }
  /// The bits of all the slots that the tree reads, on any path that this thread has seen. Its root must be a node.
  [[nodiscard]] const Word* supportOf(Question question) const;
  /// Changes when branches or keys come to mean something else.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }
  /// The order in which traces prefer moves.
  [[nodiscard]] bool precedes(const Move& left, const Move& right) const;

  /// The end of the tree for this state; the system is asked if the tree does not reach that far.
  Branch learn(Question question, const Word* key);
  /// The pattern that a view of a write gives for this code.
  std::uint32_t learnWrite(Tables::Id view, Code code);

  /// Call while no thread works: forgets the trees of an old revision, and grows what ran out.
  void refresh();
  bool takeWishToWiden() { return layout_.takeWishToWiden(); }
  void widen();

 private:
  class Recorder;

  /// A map's values get dense codes too, so that the nodes which branch on them are flat arrays.
  struct ReadView {
    Tables::Id view;
    Tables::Id codesOfValues;
    Counted<Value> values;
  };

  struct ListHash {
    std::size_t operator()(const Counted<std::uint32_t>& list) const;
  };

  static constexpr Tables::Id kRules = 0;

  void startRevision();
  template <class Call>
  auto ask(const Call& call);
  ReadView& readViewOf(Slot slot, Map map);
  Tables::Id writeViewOf(Slot slot, Map map);
  Code noteRead(ReadView& view, Code code, Value value);
  Code edgeAt(Tables::Id node, const Word* key);
  Branch extend(Question question, Question end, const Word* key);
  void extendSupport(Question question);
  [[nodiscard]] Tables::Id supportsOf(Question question) const;
  Branch compile(Rule rule, const Effects& effects);
  std::uint32_t sharedAnswer(std::uint32_t first);
  void compileWrites(const std::vector<Write>& writes, Step& step, Word* bits);
  template <class Id>
  ListId listOf(const std::vector<Id>& ids);
  ListId internList();

  System& system_;
  Monitor& monitor_;
  bool keepsWaiting_;
  Layout layout_;
  std::vector<RuleInfo> rules_;
  std::uint64_t revision_ = 0;
  std::uint64_t generation_ = 0;
  Tables trees_;
  Tables::Id observers_ = 0;
  /// Tables from a question's key to the layout's mask of its `slotsRead_`.
  Tables::Id ruleSupports_ = 0;
  Tables::Id observerSupports_ = 0;
  std::unordered_map<std::uint64_t, std::vector<Slot>> slotsRead_;
  Array<Step> steps_;
  Rows stepBits_;
  /// From all that is in the steps of an answer to the first of them.
  std::pmr::unordered_map<Counted<std::uint32_t>, std::uint32_t, ListHash> answers_;

  // These outlive a revision.
  std::vector<RuleRecord> records_;
  std::vector<RuleRecord> publishedRecords_;
  Tables views_;
  std::pmr::unordered_map<std::uint64_t, ReadView> readViews_;
  std::pmr::unordered_map<std::uint64_t, Tables::Id> writeViews_;
  Array<std::uint32_t> lists_;
  std::pmr::unordered_map<Counted<std::uint32_t>, ListId, ListHash> listIds_;

  // Buffers of a miss.
  struct Read {
    Slot slot;
    bool mapped;
    Map map;
    Code code;
    Value value;
  };
  std::vector<Read> reads_;
  std::vector<Tables::Id> path_;
  std::vector<Slot> written_;
  Counted<std::uint32_t> newList_;
};

}  // namespace settle::checker
