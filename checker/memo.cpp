#include "checker/memo.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace settle::checker {
namespace {

template <class Id>
std::uint32_t numberOf(Id id) {
  return static_cast<std::uint32_t>(id);
}

}  // namespace

/// Notes each read that tells the system something new. It changes nothing in the memo, so no Pause is ever thrown
/// through the system's code.
class Memo::Recorder final : public Reader {
 public:
  Recorder(Memo& memo, const Word* key) : memo_(memo), key_(key) { memo_.reads_.clear(); }

  Value read(Slot slot) override {
    if (const Read* earlier = find(slot, false, Map{})) return earlier->value;
    const Code code = memo_.layout_.codeIn(key_, slot);
    return memo_.reads_.emplace_back(Read{slot, false, Map{}, code, memo_.layout_.valueOf(slot, code)}).value;
  }

  Value read(Slot slot, Map through) override {
    if (const Read* earlier = find(slot, true, through)) return earlier->value;
    const Code code = memo_.layout_.codeIn(key_, slot);
    const Value value = apply(slot, through, code);
    return memo_.reads_.emplace_back(Read{slot, true, through, code, value}).value;
  }

 private:
  [[nodiscard]] const Read* find(Slot slot, bool mapped, Map map) const {
    const auto found = std::ranges::find_if(
        memo_.reads_, [&](const Read& read) { return read.slot == slot && read.mapped == mapped && read.map == map; });
    return found == memo_.reads_.end() ? nullptr : &*found;
  }

  Value apply(Slot slot, Map map, Code code) {
    if (const auto view = memo_.readViews_.find(pairOf(numberOf(slot), numberOf(map)));
        view != memo_.readViews_.end()) {
      if (const auto mapped = memo_.views_.find(view->second.view, code)) return view->second.values[*mapped];
    }
    return memo_.system_.apply(map, memo_.layout_.valueOf(slot, code));
  }

  Memo& memo_;
  const Word* key_;
};

std::size_t Memo::ListHash::operator()(const Counted<std::uint32_t>& list) const {
  return XXH3_64bits(list.data(), list.size() * sizeof(std::uint32_t));
}

Memo::Memo(System& system, Monitor& monitor, bool keepsWaiting)
    : system_(system),
      monitor_(monitor),
      keepsWaiting_(keepsWaiting),
      layout_(monitor, system.initial()),
      trees_(monitor),
      steps_(monitor),
      stepBits_(monitor),
      answers_(&monitor),
      views_(monitor),
      readViews_(&monitor),
      writeViews_(&monitor),
      lists_(monitor),
      listIds_(&monitor),
      newList_(&monitor) {
  views_.make();     // View 0 stands for a plain read,
  lists_.append(1);  // and list 0 is empty.
  startRevision();
}

void Memo::startRevision() {
  rules_ = system_.rules();
  revision_ = system_.revision();
  records_.resize(rules_.size());
  trees_.clear();
  steps_.resize(0);
  stepBits_.resize(0);
  answers_.clear();
  trees_.make();
  observers_ = trees_.make();
  ruleSupports_ = trees_.make();
  observerSupports_ = trees_.make();
  slotsRead_.clear();
  ++generation_;
}

void Memo::refresh() {
  if (system_.revision() != revision_) startRevision();
  publishedRecords_ = records_;
  layout_.publish();
  layout_.makeRoom();
  trees_.makeRoom();
  steps_.makeRoom();
  stepBits_.makeRoom();
  views_.makeRoom();
  lists_.makeRoom();
}

void Memo::widen() {
  layout_.prepareToWiden();
  stepBits_.prepareToWiden();
  layout_.widen();
  stepBits_.widen();
  answers_.clear();
  ++generation_;
}

Tables::Id Memo::supportsOf(Question question) const {
  return question.table == kRules ? ruleSupports_ : observerSupports_;
}

const Word* Memo::supportOf(Question question) const {
  return layout_.patterns()[trees_.find(supportsOf(question), question.key).value()];
}

/// Adds the slots of `reads_`. This comes before a path with those reads can be seen in the tree.
void Memo::extendSupport(Question question) {
  std::vector<Slot>& known = slotsRead_[question.id()];
  for (const Read& read : reads_) {
    if (std::ranges::binary_search(known, read.slot)) continue;
    std::vector<Slot> slots = known;
    slots.insert(std::ranges::lower_bound(slots, read.slot), read.slot);
    trees_.assign(supportsOf(question), question.key, layout_.maskOf(slots));
    known = std::move(slots);
  }
}

bool Memo::precedes(const Move& left, const Move& right) const {
  return std::tie(rules_[numberOf(left.rule)].name, left.outcome) <
         std::tie(rules_[numberOf(right.rule)].name, right.outcome);
}

/// Every call of the system that starts in the search goes through here.
template <class Call>
auto Memo::ask(const Call& call) {
  monitor_.pollSystem();
  try {
    auto answer = call();
    // A new revision may read in another order, which would not fit the trees.
    if (system_.revision() != revision_) throw Pause{};
    return answer;
  } catch (...) {
    // While the lock is still held, so that no thread calls a system that has failed.
    monitor_.recall(true);
    throw;
  }
}

Memo::ReadView& Memo::readViewOf(Slot slot, Map map) {
  const std::uint64_t label = pairOf(numberOf(slot), numberOf(map));
  if (const auto found = readViews_.find(label); found != readViews_.end()) return found->second;
  return readViews_.emplace(label, ReadView{views_.make(label), views_.make(), Counted<Value>(&monitor_)})
      .first->second;
}

Tables::Id Memo::writeViewOf(Slot slot, Map map) {
  const std::uint64_t label = pairOf(numberOf(slot), numberOf(map));
  if (const auto found = writeViews_.find(label); found != writeViews_.end()) return found->second;
  return writeViews_.emplace(label, views_.make(label)).first->second;
}

/// Notes that the view's map gives `value` for the slot's `code`, and returns the code of that value.
Code Memo::noteRead(ReadView& view, Code code, Value value) {
  if (const auto known = views_.find(view.view, code)) return *known;
  std::optional<Code> mapped = views_.find(view.codesOfValues, numberOf(value));
  if (!mapped) {
    mapped = static_cast<Code>(view.values.size());
    view.values.push_back(value);
    views_.insert(view.codesOfValues, numberOf(value), *mapped);
  }
  views_.insert(view.view, code, *mapped);
  return *mapped;
}

Code Memo::edgeAt(Tables::Id node, const Word* key) {
  const std::uint64_t label = Tables::label(trees_.cells(), node);
  const Slot slot{highOf(label)};
  const Tables::Id view = lowOf(label);
  const Code code = layout_.codeIn(key, slot);
  if (view == 0) return code;
  if (const auto known = views_.find(view, code)) return *known;
  const Map map{lowOf(Tables::label(views_.cells(), view))};
  const Value value = ask([&] { return system_.apply(map, layout_.valueOf(slot, code)); });
  return noteRead(readViewOf(slot, map), code, value);
}

std::uint32_t Memo::learnWrite(Tables::Id view, Code code) {
  if (const auto known = views_.find(view, code)) return *known;
  const std::uint64_t label = Tables::label(views_.cells(), view);
  const Slot slot{highOf(label)};
  const Value value = ask([&] { return system_.apply(Map{lowOf(label)}, layout_.valueOf(slot, code)); });
  const std::uint32_t pattern = layout_.patternOf(slot, value);
  views_.insert(view, code, pattern);
  return pattern;
}

Memo::Branch Memo::learn(Question question, const Word* key) {
  path_.clear();
  Question end = question;
  while (const auto branch = trees_.find(end.table, end.key)) {
    if (!isNode(*branch)) return *branch;
    path_.push_back(targetOf(*branch));
    end = {path_.back(), edgeAt(path_.back(), key)};
  }
  return extend(question, end, key);
}

/// Asks the system, and hangs a chain of nodes for the reads beyond `path_` at the `end` of that path.
Memo::Branch Memo::extend(Question question, Question end, const Word* key) {
  Recorder recorder(*this, key);
  const bool isRule = question.table == kRules;
  Branch leaf = kNothing;
  if (isRule) {
    leaf = compile(Rule{question.key}, ask([&] { return system_.fire(Rule{question.key}, recorder); }));
  } else if (const ListId subjects = listOf(ask([&] { return system_.observe(Observer{question.key}, recorder); }))) {
    leaf = kLeaf | subjects;
  }

  bool sameReads = reads_.size() >= path_.size();
  Branch chain = leaf;
  for (std::size_t depth = reads_.size(); depth-- > 0;) {
    const Read& read = reads_[depth];
    ReadView* view = read.mapped ? &readViewOf(read.slot, read.map) : nullptr;
    const std::uint64_t label = pairOf(numberOf(read.slot), view != nullptr ? view->view : 0);
    if (depth < path_.size()) {
      sameReads = sameReads && label == Tables::label(trees_.cells(), path_[depth]);
      continue;
    }
    const Tables::Id node = trees_.make(label);
    trees_.insert(node, view != nullptr ? noteRead(*view, read.code, read.value) : read.code, chain);
    chain = view != nullptr ? node | kViewed : node;
  }
  if (!sameReads) {
    throw std::logic_error(
        fmt::format("{} is not deterministic: after reading the same values as before, it did not read the same slot",
                    isRule ? "rule " + rules_[question.key].name : fmt::format("observer {}", question.key)));
  }
  extendSupport(question);
  trees_.insert(end.table, end.key, chain);
  return leaf;
}

Memo::Branch Memo::compile(Rule rule, const Effects& effects) {
  const bool waits = keepsWaiting_ && !effects.waiting.empty();
  if (effects.outcomes.empty() && !waits) return kNothing;
  if (steps_.size() + effects.outcomes.size() + 2 >= kViewed) throw Stop{Ending::MemoryLimit};
  const auto add = [&](const Step& step) {
    RuleRecord& record = records_[numberOf(rule)];
    record.offers |= step.faults == 0 ? step.marks : 0;
    record.mostFaults = std::max<unsigned>(record.mostFaults, step.faults);
    record.bearsOnCycles |= step.lasting || step.duties != 0;
    stepBits_.need(1);
    steps_[steps_.append(1)] = step;
    return stepBits_.append();
  };
  const auto first = static_cast<Branch>(steps_.size());
  std::uint32_t position = 0;
  for (const Outcome& outcome : effects.outcomes) {
    const std::uint32_t index = add({.marks = outcome.marks,
                                     .duties = listOf(outcome.serves),
                                     .subject = outcome.subject,
                                     .move = {rule, position++},
                                     .faults = outcome.faults,
                                     .real = true,
                                     .leads = !outcome.deadEnd,
                                     .lasting = !outcome.transient,
                                     .acyclic = outcome.acyclic,
                                     .more = true});
    if (outcome.faults == 0) steps_[first].offers |= outcome.marks;
    if (!outcome.deadEnd) compileWrites(outcome.writes, steps_[index], stepBits_[index]);
  }
  if (waits) add({.duties = listOf(effects.waiting)});
  steps_[steps_.size() - 1].more = false;
  return kLeaf | sharedAnswer(first);
}

/// Many paths of a tree end in the same steps. One copy of those stays in the processor's cache where many would not.
std::uint32_t Memo::sharedAnswer(std::uint32_t first) {
  newList_.clear();
  for (std::size_t index = first; index < steps_.size(); ++index) {
    const Step& step = steps_[index];
    newList_.insert(newList_.end(),
                    {highOf(step.marks), lowOf(step.marks), step.clears, step.maps, step.duties, numberOf(step.subject),
                     numberOf(step.move.rule), step.faults, step.real, step.leads, step.lasting, step.acyclic});
    for (const Word bits : std::span(stepBits_[index], stepBits_.words()))
      newList_.insert(newList_.end(), {highOf(bits), lowOf(bits)});
  }
  const auto [answer, isNew] = answers_.try_emplace(newList_, first);
  if (!isNew) {
    steps_.resize(first);
    stepBits_.resize(first);
  }
  return answer->second;
}

void Memo::compileWrites(const std::vector<Write>& writes, Step& step, Word* bits) {
  written_.clear();
  newList_.clear();
  for (const Write& write : writes) {
    written_.push_back(write.slot);
    if (const Map* map = std::get_if<Map>(&write.change)) {
      newList_.insert(newList_.end(), {numberOf(write.slot), writeViewOf(write.slot, *map)});
      continue;
    }
    const Word* pattern = layout_.patterns()[layout_.patternOf(write.slot, std::get<Value>(write.change))];
    for (std::size_t word = 0; word < stepBits_.words(); ++word) bits[word] |= pattern[word];
  }
  std::ranges::sort(written_);
  if (std::ranges::adjacent_find(written_) != written_.end()) {
    throw std::logic_error(
        fmt::format("rule {} writes a slot twice in one step", rules_[numberOf(step.move.rule)].name));
  }
  step.maps = internList();
  step.clears = layout_.maskOf(written_);
}

template <class Id>
ListId Memo::listOf(const std::vector<Id>& ids) {
  newList_.clear();
  for (const Id id : ids) newList_.push_back(numberOf(id));
  return internList();
}

ListId Memo::internList() {
  if (newList_.empty()) return 0;
  if (const auto known = listIds_.find(newList_); known != listIds_.end()) return known->second;
  if (lists_.size() >= kViewed) throw Stop{Ending::MemoryLimit};
  const auto id = static_cast<ListId>(lists_.append(newList_.size() + 1));
  lists_[id] = static_cast<std::uint32_t>(newList_.size());
  std::ranges::copy(newList_, &lists_[id] + 1);
  listIds_.emplace(newList_, id);
  return id;
}

}  // namespace settle::checker
