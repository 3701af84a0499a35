#include "model/world/draft.hpp"

#include <algorithm>

namespace settle::world {

std::optional<Value> Reads::known(Part part) const {
  if (!context_.layout.publishedSlot(part)) return Value{};
  for (const Seen& seen : seen_) {
    if (seen.part == part && seen.through == Map{}) return seen.value;
  }
  return std::nullopt;
}

Value Reads::read(Part part, Map through) {
  if (const auto whole = known(part)) return context_.maps.apply(through, *whole);
  for (const Seen& seen : seen_) {
    if (seen.part == part && seen.through == through) return seen.value;
  }
  const checker::Slot slot = context_.layout.claimSlot(part);
  const Value value = through == Map{} ? reader_.read(slot) : reader_.read(slot, through);
  seen_.push_back({part, through, value});
  return value;
}

std::size_t Choices::choose(std::size_t count) {
  if (depth_ == takenAndCount_.size()) takenAndCount_.emplace_back(0, count);
  return takenAndCount_[depth_++].first;
}

bool Choices::advance() {
  depth_ = 0;
  while (!takenAndCount_.empty() && ++takenAndCount_.back().first == takenAndCount_.back().second) {
    takenAndCount_.pop_back();
  }
  return !takenAndCount_.empty();
}

Value Draft::look(Part part, Op through) {
  const Value value = part == everywhere ? lookEverywhere(through) : lookAt(part, through);
  const Look look{part, through};
  if (looks != nullptr && std::ranges::count(*looks, look, &Looks::value_type::first) == 0)
    looks->emplace_back(look, value);
  return value;
}

Value Draft::lookAt(Part part, Op through) {
  const auto found =
      std::find_if(pending_.begin(), pending_.end(), [&](const Pending& one) { return one.part == part; });
  const Pending changes = found == pending_.end() ? Pending{} : *found;
  const Map map = context.maps.then(changes.map, through);
  return changes.base ? context.maps.apply(map, *changes.base) : reads_.read(part, map);
}

Value Draft::lookEverywhere(Op ordinals) {
  Table all;
  for (const Part part : holders({static_cast<StandIn::Type>(ordinals.first), ordinals.second})) {
    for (const Entry entry : context.pool[lookAt(part, ordinals)]) put(all, entry);
  }
  return context.pool.table(all);
}

std::optional<Doc> Draft::pick(Part part, KeyId key) {
  const Table& picked = table(part, Op::pick(key));
  return picked.empty() ? std::nullopt : std::optional(picked.front().doc);
}

std::vector<Part> Draft::holders(const StandIn& family) {
  std::vector<Part> parts = context.layout.holders(family);
  for (const auto& [part, entry] : placed_) {
    const auto all = context.pool.standIns(entry.doc);
    if (std::any_of(all.begin(), all.end(), [&](const StandIn& one) { return one.sameFamily(family); }) &&
        std::find(parts.begin(), parts.end(), part) == parts.end()) {
      parts.push_back(part);
    }
  }
  return parts;
}

Draft::Pending& Draft::pending(Part part) {
  const auto found =
      std::find_if(pending_.begin(), pending_.end(), [&](const Pending& one) { return one.part == part; });
  return found != pending_.end() ? *found : pending_.emplace_back(Pending{part});
}

void Draft::place(Part part, Entry entry) {
  const auto all = context.pool.standIns(entry.doc);
  if (all.empty() && context.pool.standIns(entry.key).empty()) return;
  placed_.emplace_back(part, entry);
  for (const StandIn& one : all) {
    if (!one.fixed() && one.ordinal > StandIn::present && context.layout.isKnown(one)) {
      minted.push_back(one.at(StandIn::present));
    }
  }
}

void Draft::change(Part part, Op op) {
  Pending& changes = pending(part);
  changes.map = context.maps.then(changes.map, op);
  if (op.code == Op::Code::Put || op.code == Op::Code::Keep || op.code == Op::Code::Lower) {
    place(part, {KeyId{op.first}, Doc{op.second}});
  }
}

void Draft::release(Doc doc) {
  if (context.veils != Veils::On) return;
  const auto all = context.pool.standIns(doc);
  released.insert(released.end(), all.begin(), all.end());
}

void Draft::set(Part part, Value value) {
  for (const Entry entry : context.pool[reads_.known(part).value_or(Value{})]) {
    const Entry* kept = find(context.pool[value], entry.key);
    if (kept == nullptr || kept->doc != entry.doc) release(entry.doc);
  }
  pending(part) = {part, value};
  for (const Entry entry : context.pool[value]) place(part, entry);
}

// Each epoch may cost a new start, so a long run of edits has only a few.
Outlook::Epoch Draft::epoch() {
  constexpr std::int64_t last = 6;
  return indexOf(std::min(number(context.settled) + number(context.editsMade), last));
}

Draft Draft::rehearsal() const {
  Draft copy = *this;
  copy.choices_ = nullptr;
  copy.story = nullptr;
  copy.outcome = {};
  return copy;
}

void Draft::noteGrowth(const Growth& growth) {
  if (growth.what.empty() || outcome.deadEnd) return;
  outcome.marks |= mark::grows;
  if (story != nullptr) story->growth = growth.what;
  if (growth.extent < context.growthBound) return;
  outcome.marks |= mark::overgrown;
  outcome.deadEnd = true;
}

checker::Outcome Draft::finish() {
  for (const auto& [part, entry] : placed_) context.layout.noteHeld(part, entry);
  for (const auto& [part, base, map] : pending_) {
    const std::optional<Value> before = reads_.known(part);
    if (!base && !before) {
      outcome.writes.push_back({context.layout.claimSlot(part), map});
      continue;
    }
    const Value after = context.maps.apply(map, base ? *base : before.value_or(Value{}));
    if (after != before) outcome.writes.push_back({context.layout.claimSlot(part), after});
  }
  return std::move(outcome);
}

}  // namespace settle::world
