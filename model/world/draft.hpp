#pragma once

#include <any>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/world/context.hpp"
#include "model/world/trace.hpp"
#include "model/world/tree_memo.hpp"

namespace settle::world {

/// One state, as one rule reads it. Nothing is read twice, nor through a map once its whole is known.
class Reads {
 public:
  Reads(Context& context, checker::Reader& reader) : context_(context), reader_(reader) {}

  Value read(Part part, Map through);
  /// The part's value, if no further read is needed for it.
  [[nodiscard]] std::optional<Value> known(Part part) const;

 private:
  struct Seen {
    Part part;
    Map through;
    Value value;
  };
  Context& context_;
  checker::Reader& reader_;
  std::vector<Seen> seen_;
};

/// Runs a step once for each way that its choices can go.
class Choices {
 public:
  std::size_t choose(std::size_t count);
  /// Moves on to the next way. False if there is none.
  bool advance();

  /// For Draft::once.
  std::any common;

 private:
  std::vector<std::pair<std::size_t, std::size_t>> takenAndCount_;
  std::size_t depth_ = 0;
};

/// What a step tells of itself, when asked to.
struct Story {
  Step step;
  /// How the stand-ins were renumbered after it.
  std::vector<Renaming> renamings;
  /// By the name of each property that this very step violates.
  std::map<std::string, Cause> causes;
  std::optional<InputError> error;
  /// Growth::what.
  std::string growth;
};

/// A question to the state.
struct Look {
  Part part{};
  Op through;
  bool operator==(const Look&) const = default;
};
using Looks = std::vector<std::pair<Look, Value>>;

/// One step in the making: it sees the state with its own changes applied, and ends as an outcome for the checker.
class Draft {
 public:
  /// For Op::ordinals, a look at all parts.
  static constexpr Part everywhere{~0U};

  /// Without choices it is a rehearsal, which takes the first way at each: no fault, no lag.
  Draft(Context& shared, Reads& reads, Choices* choices) : context(shared), reads_(reads), choices_(choices) {}

  Value look(Part part, Op through = {});
  const Table& table(Part part, Op through = {}) { return context.pool[look(part, through)]; }
  std::int64_t number(Part part, Op through = {}) { return context.pool.numberIn(look(part, through)); }
  /// None if the key is not there.
  std::optional<Doc> pick(Part part, KeyId key);

  void change(Part part, Op op);
  void set(Part part, Value value);
  void setNumber(Part part, std::int64_t number) { set(part, context.pool.number(number)); }
  /// Says that the state may have lost its last copy of the stand-ins in this, for closeGaps().
  void release(Doc doc);
  /// The parts that hold stand-ins of this family, or may.
  std::vector<Part> holders(const StandIn& family);

  Outlook::Epoch epoch();

  std::size_t choose(std::size_t count) { return count > 1 && choices_ != nullptr ? choices_->choose(count) : 0; }
  /// What the first way of this step computed before its first choice or change. A step may ask for one such thing.
  template <class Compute>
  auto once(Compute compute) {
    if (choices_ == nullptr) return compute();
    if (!choices_->common.has_value()) choices_->common = compute();
    return std::any_cast<decltype(compute())>(choices_->common);
  }
  [[nodiscard]] bool rehearsing() const { return choices_ == nullptr; }
  /// A copy that goes on as a rehearsal, and is thrown away.
  [[nodiscard]] Draft rehearsal() const;

  /// Marks the step as growing, and makes it a dead end if that passes the bound.
  void noteGrowth(const Growth& growth);
  checker::Outcome finish();

  Context& context;
  checker::Outcome outcome;
  std::vector<checker::Duty> waiting;
  /// The families that have a stand-in above the present, for renumber().
  std::vector<StandIn> minted;
  std::vector<StandIn> released;
  bool heartbeat = false;
  /// Another way of the same step does all that this one does.
  bool pointless = false;
  /// Null in a search.
  Story* story = nullptr;
  /// While set, it collects the looks.
  Looks* looks = nullptr;

 private:
  /// The part is `map` of `base`, or of what the state has.
  struct Pending {
    Part part{};
    std::optional<Value> base;
    Map map{};
  };

  Pending& pending(Part part);
  void place(Part part, Entry entry);
  Value lookEverywhere(Op ordinals);
  Value lookAt(Part part, Op through);

  Reads& reads_;
  Choices* choices_;
  std::vector<Pending> pending_;
  std::vector<std::pair<Part, Entry>> placed_;
};

/// The results of a function of up to four ids and of what it looks at. It outlasts the checker's memo, and is finer.
template <class Result>
class LookMemo {
 public:
  /// `compute` must not change the draft.
  template <class Compute>
  const Result& get(const Ids<4>& arguments, Draft& draft, Compute compute) {
    const auto ask = [&](Look look) { return draft.look(look.part, look.through); };
    return memo_.get(arguments, ask, [&](Looks& looks) {
      const Recording recording(draft, looks);
      return compute();
    });
  }

 private:
  class Recording {
   public:
    Recording(Draft& draft, Looks& looks) : draft_(draft) { draft.looks = &looks; }
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording() { draft_.looks = nullptr; }

   private:
    Draft& draft_;
  };

  TreeMemo<Look, Result> memo_;
};

}  // namespace settle::world
