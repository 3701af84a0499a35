#include "model/world/clock.hpp"

#include "model/objects/time.hpp"

namespace settle::world {

bool Clock::elapsed(Draft& draft, const std::string& since, std::chrono::seconds duration) {
  if (duration.count() <= 0 || draft.rehearsing()) return true;
  requireDuration(duration);
  Pool& pool = context_.pool;
  const KeyId key = pool.field(std::to_string(duration.count()));
  Json own = Json::object({{"seconds", duration.count()}});
  for (const Entry entry : draft.table(part_)) {
    const Json& deadline = pool[entry.doc];
    if (deadline["seconds"].asInt() >= duration.count() && deadline["passed"].asString() >= since) return true;
    if (entry.key == key) own = deadline;
  }
  // No step can have let it pass if nobody has asked before, although it may have.
  const bool passed = own["awaited"] != since && duration < context_.scenario.longTimers && draft.choose(2) == 1;
  draft.release(pool.doc(own));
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

}  // namespace settle::world
