#include "app/report/folding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

#include "app/report/words.hpp"

namespace settle::report {
namespace {

using Type = Step::Type;

/// How many lines of steps leave room for the cause and the verdicts on one screen.
constexpr std::size_t lineBudget = 24;

enum class Weight : std::uint8_t { Noise, Routine, Related, Telling, Essential };

bool failedWrite(const Step& step) { return step.type == Type::Write && step.response && !step.response->ok(); }

/// Many controllers create what may exist, and delete what may not, at every reconcile.
bool makesSure(const Step& step) {
  return step.response &&
         (step.response->body["reason"] == "AlreadyExists" || step.response->body["reason"] == "NotFound");
}

/// The StatefulSet controller's own records tell a reader nothing.
bool isBookkeeping(const Step::Change& change) { return change.key.kind == "ControllerRevision"; }

/// Whether a reconcile fails right after this call did.
bool blamed(const Step& step) { return endsInFailure(step) && step.response && !step.response->ok(); }

bool disturbs(const Step& step) { return step.type == Type::Edit || step.faults > 0 || !step.name.fault.empty(); }

class Folder {
 public:
  Folder(const Trace& trace, const Story& story)
      : steps_(trace.steps), lines_(story.lines), loopStart_(trace.loopStart.value_or(steps_.size())) {
    findBringUp();
    findStakes(trace);
    for (std::size_t index = 0; index < steps_.size(); ++index) weights_.push_back(weigh(index));
    if (!trace.loopStart && !steps_.empty()) weights_.back() = Weight::Essential;
    weighReconciles(trace.loopStart.has_value());
  }

  [[nodiscard]] std::vector<Passage> passages(Weight least) const {
    std::vector<Passage> passages;
    std::set<std::size_t> showSteps;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      if (weights_[index] >= least && steps_[index].type != Type::Dequeue && !onlyEnds(index)) {
        showSteps.insert(lines_[index].reconcile.value_or(index));
      }
    }
    std::size_t hiddenFrom = 0;
    const auto closeFold = [&](std::size_t end) {
      if (hiddenFrom < end) summarise(hiddenFrom, end, passages);
      hiddenFrom = end;
    };
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      if (index == loopStart_ || (index == bringUpEnd_ && settles_)) closeFold(index);
      const std::size_t start = lines_[index].reconcile.value_or(index);
      const bool idle = !showSteps.contains(start) && !writing_.contains(start);
      if (weights_[index] < least || (idle && start != index)) continue;
      closeFold(index);
      hiddenFrom = index + 1;
      Passage passage{.first = index, .last = index, .line = lines_[index]};
      if (isBuiltInWork(steps_[index]) && index + 1 < steps_.size() && passage.line.changes.size() > 1)
        passage.line.changes.resize(1);
      if (idle && ends_.contains(index)) absorbEnding(passage, ends_.at(index));
      if (onlyEnds(index) && steps_[index].type != Type::Dequeue && !blamed(steps_[index]))
        passage.line.action = passage.line.result = "";
      if (!lastPasses_.contains(start) && steps_[ends_.contains(start) ? ends_.at(start) : index].ending == "done") {
        passage.line.ending = "";
      }
      passages.push_back(std::move(passage));
    }
    closeFold(steps_.size());
    return passages;
  }

 private:
  void findBringUp() {
    const auto first = std::find_if(steps_.begin(), steps_.end(),
                                    [](const Step& step) { return step.type == Type::Settled || disturbs(step); });
    settles_ = first != steps_.end() && first->type == Type::Settled;
    bringUpEnd_ = static_cast<std::size_t>(first - steps_.begin());
    // If nothing disturbs the bring-up, the bring-up is the story.
    if (first == steps_.end()) bringUpEnd_ = 0;
    if (settles_) ++bringUpEnd_;
  }

  /// The objects that the cause names, that the run ends on, or that edits and faults touch.
  void findStakes(const Trace& trace) {
    atStake_.insert(trace.cause.object);
    std::string clues = trace.cause.summary;
    for (const cel::Clue& clue : trace.cause.clues) clues += clue.expression + " " + clue.value.dump();
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      const bool closing = index >= loopStart_ || (!trace.loopStart && index + 1 == steps_.size());
      if (disturbs(step) || endsInFailure(step) || (closing && !step.changes.empty()))
        atStake_.insert(step.name.object);
      for (const Step::StaleRead& read : step.stale) atStake_.insert(nameOf(read.key));
      for (const Step::Change& change : step.changes) {
        const auto quoted = [&](char quote) {
          return clues.find(quote + change.key.name + quote) != std::string::npos;
        };
        if (quoted('"') || quoted('\'')) atStake_.insert(nameOf(change.key));
      }
    }
    atStake_.erase("");
  }

  [[nodiscard]] Weight weigh(std::size_t index) const {
    const Step& step = steps_[index];
    const bool atStake = atStake_.contains(step.name.object);

    const bool acts = !step.changes.empty() || (failedWrite(step) && (atStake || !makesSure(step)));
    if (disturbs(step) || !step.stale.empty() || step.name.choice) return Weight::Essential;
    if (index >= loopStart_ && acts) return isBuiltInWork(step) ? Weight::Related : Weight::Essential;
    if (index < bringUpEnd_ && settles_) return Weight::Noise;
    if (step.type == Type::Process || step.type == Type::Store) {
      return index > bringUpEnd_ && bringUpEnd_ > 0 ? Weight::Related : Weight::Noise;
    }
    if (!acts) return Weight::Noise;
    if (index < bringUpEnd_) return atStake ? Weight::Related : Weight::Routine;
    if (isBuiltInWork(step)) {
      const bool createsOrRemoves = !step.changes.empty() && (!step.changes[0].before || !step.changes[0].after);
      return atStake && createsOrRemoves ? Weight::Related : Weight::Routine;
    }
    if (atStake) return Weight::Telling;
    return bringUpEnd_ == 0 || failedWrite(step) ? Weight::Routine : Weight::Related;
  }

  /// A reconcile's start and end show if any of its steps does. For liveness so do those of each key's last one: what
  /// it left undone is the bug.
  void weighReconciles(bool liveness) {
    std::map<std::pair<std::string, std::string>, std::size_t> latest;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const auto start = lines_[index].reconcile;
      if (!start) continue;
      weights_[*start] = std::max(weights_[*start], weights_[index]);
      if (!steps_[index].changes.empty()) writing_.insert(*start);
      if (steps_[index].ending.empty()) continue;
      ends_[*start] = index;
      latest[{steps_[index].name.actor, steps_[index].reconciling}] = *start;
    }
    for (const auto& [item, start] : latest) {
      if (!liveness || (settles_ && start < bringUpEnd_)) continue;
      lastPasses_.insert(start);
      weights_[start] = std::max(weights_[start], start >= loopStart_ ? Weight::Essential : Weight::Telling);
    }
    for (const auto& [start, end] : ends_) {
      if (steps_[end].ending != "done" || lastPasses_.contains(start)) {
        if (weights_[end] < weights_[start] && steps_[end].changes.empty()) endingsOnly_.insert(end);
        weights_[end] = std::max(weights_[end], weights_[start]);
      }
    }
  }

  [[nodiscard]] bool onlyEnds(std::size_t index) const { return endingsOnly_.contains(index); }

  void absorbEnding(Passage& passage, std::size_t end) const {
    const Line& last = lines_[end];
    if (blamed(steps_[end])) {
      passage.line.changes.push_back(fmt::format("{}: {}", last.action, last.result));
    }
    passage.line.ending = "changes nothing, and " + last.ending;
    passage.line.log = last.log;
    passage.line.where = last.where;
    passage.line.tone = last.tone;
  }

  /// Adds a line for the steps from `first` up to `end`, unless they changed nothing.
  void summarise(std::size_t first, std::size_t end, std::vector<Passage>& passages) const {
    std::vector<std::size_t> acting;
    std::vector<std::string> actors;
    std::map<std::string, std::vector<std::string>> deeds;
    std::set<std::string> mentioned;
    for (std::size_t index = first; index < end; ++index) {
      for (const Step::Change& change : steps_[index].changes) {
        if (isBookkeeping(change)) continue;
        if (acting.empty() || acting.back() != index) acting.push_back(index);
        addOnce(actors, lines_[index].actor);
        const char* deed = change.after ? "updates" : "removes";
        if (!change.before) deed = "creates";
        const std::string name = printable(nameOf(change.key));
        if (mentioned.insert(name).second || !change.after || !change.before) addOnce(deeds[deed], name);
      }
    }
    if (acting.empty()) return;
    Passage passage{.first = acting.front(), .last = acting.back(), .folded = true};
    passage.line.actor = actors.size() == 1 ? actors.front() : "";
    std::vector<std::string> told;
    told.reserve(deeds.size());
    for (const auto& [deed, names] : deeds) told.push_back(deed + " " + listed(names, deeds.size() == 1 ? 3 : 1));
    passage.line.action = (actors.size() == 1 ? "" : "routine work ") + joined(told, "; ");
    if (first == 0 && end <= bringUpEnd_) {
      passage.first = 0;
      passage.last = end - 1;
      passage.line = {.action = bringUp(end)};
    }
    passages.push_back(std::move(passage));
  }

  [[nodiscard]] std::string bringUp(std::size_t end) const {
    std::vector<std::string> kinds;
    std::map<std::string, std::set<Key>> made;
    for (std::size_t index = 0; index < end; ++index) {
      for (const Step::Change& change : steps_[index].changes) {
        if (change.before || isBookkeeping(change)) continue;
        addOnce(kinds, change.key.kind);
        made[change.key.kind].insert(change.key);
      }
    }
    std::stable_sort(kinds.begin(), kinds.end(), [&](const std::string& left, const std::string& right) {
      return made[left].size() > made[right].size();
    });
    for (std::string& kind : kinds)
      kind = printable(made[kind].size() == 1 ? kind : fmt::format("{} ×{}", kind, made[kind].size()));
    return kinds.empty() ? "bring-up" : "bring-up: creates " + listed(kinds, 3);
  }

  const std::vector<Step>& steps_;
  const std::vector<Line>& lines_;
  std::size_t loopStart_;
  std::size_t bringUpEnd_ = 0;
  /// Whether the bring-up came to rest before anything disturbed it.
  bool settles_ = false;
  std::set<std::string> atStake_;
  std::vector<Weight> weights_;
  /// These three name a reconcile by its first step.
  std::map<std::size_t, std::size_t> ends_;
  std::set<std::size_t> writing_;
  std::set<std::size_t> lastPasses_;
  /// Steps that show only because a reconcile ends with them.
  std::set<std::size_t> endingsOnly_;
};

std::size_t heightOf(const std::vector<Passage>& passages) {
  std::size_t height = 0;
  for (const Passage& passage : passages) {
    const Line& line = passage.line;
    height += 1 + (line.changes.size() > 1 ? std::min<std::size_t>(line.changes.size(), 3) : 0) +
              std::min<std::size_t>(line.staleness.size(), 3) + (line.ending.empty() || line.action.empty() ? 0 : 1);
  }
  return height;
}

}  // namespace

std::vector<Passage> fold(const Trace& trace, const Story& story) {
  const Folder folder(trace, story);
  // Routine work shows only in a run so short that folding it would save nothing.
  if (auto passages = folder.passages(Weight::Routine); heightOf(passages) <= lineBudget / 2) return passages;
  if (auto passages = folder.passages(Weight::Related); heightOf(passages) <= lineBudget) return passages;
  return folder.passages(Weight::Telling);
}

std::vector<Passage> unfolded(const Story& story) {
  std::vector<Passage> passages;
  passages.reserve(story.lines.size());
  for (const Line& line : story.lines)
    passages.push_back({.first = passages.size(), .last = passages.size(), .line = line});
  return passages;
}

}  // namespace settle::report
