#include "model/world/clock.hpp"

#include <algorithm>

#include "model/objects/time.hpp"

namespace settle::world {

bool Clock::elapsed(Draft& draft, const std::string& since, std::chrono::seconds duration) {
  if (duration.count() <= 0 || draft.rehearsing()) return true;
  requireDuration(duration);
  Pool& pool = context_.pool;
  for (const Entry entry : draft.table(part_)) {
    const Json& deadline = pool[entry.doc];
    if (deadline["seconds"].asInt() >= duration.count() && deadline["passed"].asString() >= since) return true;
  }
  const KeyId key = pool.field(std::to_string(duration.count()));
  const Entry* earlier = find(draft.table(part_), key);
  Json own = earlier != nullptr ? pool[earlier->doc] : Json::object({{"seconds", duration.count()}});
  if (earlier != nullptr) draft.release(earlier->doc);
  // No step can have let it pass if nobody has asked before, although it may have.
  const bool passed = own["awaited"] != since && duration < context_.scenario.longTimers && draft.choose(2) == 1;

  if (passed) {
    own.set("passed", since);
    if (own["awaited"].asString() < since) own.erase("awaited");
    if (draft.story != nullptr) draft.story->step.name.choice = 1;
  } else if (!own.contains("awaited") || since < own["awaited"].asString()) {
    own.set("awaited", since);
  }
  draft.change(part_, Op::put(key, pool.doc(own)));
  return passed;
}

void Clock::requireDuration(std::chrono::seconds duration) {
  if (duration >= context_.scenario.longTimers && longDurations_.insert(duration).second) throw Refined{};
}

bool Clock::goBy(Draft& draft) {
  if (longDurations_.empty()) return false;
  Pool& pool = context_.pool;
  const std::int64_t seconds =
      std::next(longDurations_.begin(), static_cast<std::ptrdiff_t>(draft.choose(longDurations_.size())))->count();
  const KeyId key = pool.field(std::to_string(seconds));
  draft.release(draft.pick(part_, key).value_or(Doc{}));
  draft.change(
      part_,
      Op::put(key, pool.doc(Json::object({{"seconds", seconds}, {"passed", StandIn{StandIn::Type::Time}.text()}}))));
  draft.outcome.transient = true;
  draft.outcome.marks |= mark::working;
  if (draft.story != nullptr)
    draft.story->step = {.name = {.actor = "clock", .action = timeGoesBy, .choice = seconds},
                         .type = Step::Type::Timer};
  return true;
}

bool Clock::pass(Draft& draft, bool longOnes) {
  Pool& pool = context_.pool;
  const auto durationOf = [&](Entry entry) { return std::chrono::seconds(pool[entry.doc]["seconds"].asInt()); };
  Table due;
  for (const Entry entry : pool.byName(draft.table(part_))) {
    if (!pool[entry.doc].contains("awaited")) continue;
    draft.waiting.push_back(context_.duty(part_, entry.key));
    if ((durationOf(entry) >= context_.scenario.longTimers) == longOnes) due.push_back(entry);
  }
  if (due.empty()) return false;
  const Entry entry = due[draft.choose(due.size())];
  Json deadline = pool[entry.doc];
  deadline.set("passed", deadline["awaited"]).erase("awaited");
  draft.release(entry.doc);
  draft.change(part_, Op::put(entry.key, pool.doc(deadline)));
  draft.outcome.serves = {context_.duty(part_, entry.key)};
  if (draft.story != nullptr) {
    draft.story->step = {.name = {"clock", formatDuration(durationOf(entry)) + " pass"}, .type = Step::Type::Timer};
  }
  return true;
}

// Any later question is about a time that the state holds, or about a new one. So a mark can move down to the latest
// time that is held, and says nothing if a longer duration has passed since then too.
void Clock::tidy(Draft& draft) {
  const StandIn time{StandIn::Type::Time};
  if (std::ranges::none_of(draft.released, [&](const StandIn& one) { return one.sameFamily(time); })) return;
  Table deadlines = draft.table(part_);
  if (deadlines.empty()) return;
  Pool& pool = context_.pool;
  std::set<std::string> held;
  for (const Part part : draft.holders(time)) {
    if (part == part_) continue;
    for (const Entry entry : draft.table(part, Op::ordinals(time))) held.insert(time.at(indexOf(entry.key)).text());
  }
  std::ranges::sort(deadlines, std::greater{}, [&](Entry entry) { return pool[entry.doc]["seconds"].asInt(); });
  Table kept;
  std::string covered;
  for (const Entry entry : deadlines) {
    Json deadline = pool[entry.doc];
    const auto above = held.upper_bound(deadline["passed"].asString());
    deadline.erase("passed");
    if (above != held.begin() && *std::prev(above) > covered) deadline.set("passed", covered = *std::prev(above));
    if (deadline.contains("passed") || deadline.contains("awaited")) put(kept, {entry.key, pool.doc(deadline)});
  }
  draft.set(part_, pool.table(kept));
}

}  // namespace settle::world
