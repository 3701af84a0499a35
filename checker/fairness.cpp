#include "checker/fairness.hpp"

#include <numeric>
#include <set>

namespace settle::checker {
namespace {

/// Calls `test` on the vertices until it is true, with an eye on the limits.
template <class Test>
bool anyVertex(const Region& region, std::span<const Vertex> vertices, const Test& test) {
  constexpr std::size_t kPollEvery = std::size_t{1} << 14U;
  for (std::size_t at = 0; at < vertices.size(); ++at) {
    if ((at + 1) % kPollEvery == 0) region.space().monitor().poll();
    if (test(vertices[at])) return true;
  }
  return false;
}

template <class Body>
void forEachVertex(const Region& region, std::span<const Vertex> vertices, const Body& body) {
  anyVertex(region, vertices, [&](Vertex vertex) {
    body(vertex);
    return false;
  });
}

template <class Test>
bool anyArc(const Region& region, std::span<const Vertex> vertices, const Test& test) {
  return anyVertex(region, vertices, [&](Vertex vertex) { return std::ranges::any_of(region.arcsOf(vertex), test); });
}

}  // namespace

void Debts::reset(const Region& region, Vertex vertex) {
  duties_.clear();
  for (const Arc arc : region.arcsOf(vertex)) {
    for (const std::uint32_t duty : region.dutiesOf(arc)) {
      if (!contains(duties_, duty)) duties_.push_back(duty);
    }
  }
}

bool isPending(const Region& region, Vertex vertex, std::uint32_t duty) {
  return std::ranges::any_of(region.arcsOf(vertex), [&](Arc arc) { return contains(region.dutiesOf(arc), duty); });
}

bool Pattern::admits(Vertex vertex) const {
  return !named || contains(region.space().memo().list(subjects[vertex]), *named);
}

bool Pattern::allows(Arc arc) const {
  const Step& step = region.stepOf(arc);
  const Marks forbidden = goal.avoids | (step.subject == repeated ? goal.unlessSameSubject : 0);
  return arc.to != Arc::kAway && (step.marks & forbidden) == 0 && admits(arc.to);
}

bool Pattern::repeats(Arc arc) const {
  const Step& step = region.stepOf(arc);
  return (step.marks & goal.repeats) != 0 && (!repeated || step.subject == repeated);
}

ComponentJudge::ComponentJudge(const Region& region) : region_(region), vertices_(&region.space().monitor()) {}

void ComponentJudge::turnTo(const Components::Extent& extent) {
  vertices_.resize(extent.end - extent.begin);
  std::iota(vertices_.begin(), vertices_.end(), region_.vertexAt(extent.begin));
  complete_ = extent.complete;
  servable_.clear();
}

bool ComponentJudge::rests() const {
  return vertices_.size() == 1 && region_.space().edges()->graph().rests(region_.stateOf(vertices_.front()));
}

bool ComponentJudge::canServe(std::uint32_t duty) {
  for (const auto& [known, servable] : servable_) {
    if (known == duty) return servable;
  }
  const auto serves = [&](Arc arc) { return region_.stepOf(arc).real && contains(region_.dutiesOf(arc), duty); };
  return servable_.emplace_back(duty, anyArc(region_, vertices_, serves)).second;
}

/// Of the cycle through all of `part` that takes every arc which is `inside`.
template <class Inside>
Fairness ComponentJudge::fairnessOf(std::span<const Vertex> part, const Inside& inside) {
  debts_.reset(region_, part.front());
  const bool allPaid = anyVertex(region_, part, [&](Vertex vertex) {
    debts_.drop([&](std::uint32_t duty) {
      bool pending = false;
      for (const Arc arc : region_.arcsOf(vertex)) {
        if (!contains(region_.dutiesOf(arc), duty)) continue;
        if (inside(arc)) return true;
        pending = true;
      }
      return !pending;
    });
    return debts_.duties().empty();
  });
  if (allPaid) return Fairness::Fair;
  if (std::ranges::any_of(debts_.duties(), [&](std::uint32_t duty) { return canServe(duty); })) return Fairness::Unfair;
  return complete_ ? Fairness::Fair : Fairness::Undecided;
}

Fairness ComponentJudge::fairness() {
  return rests() ? Fairness::Fair : fairnessOf(vertices_, [](Arc arc) { return arc.to != Arc::kAway; });
}

void ComponentJudge::forEachBadPart(const CycleGoal& goal, std::span<const ListId> subjects, const Visit& visit) {
  const Pattern any{region_, goal, subjects};
  if (goal.observer && !anyVertex(region_, vertices_, [&](Vertex vertex) { return subjects[vertex] != 0; })) return;
  if (rests()) {
    if (goal.repeats == 0) visit(any, vertices_, Fairness::Fair);
    return;
  }

  // Each choice of the subjects to follow is tried; an empty optional where the goal follows none.
  std::set<std::optional<Subject>> repeated;
  std::set<std::optional<std::uint32_t>> named;
  forEachVertex(region_, vertices_, [&](Vertex vertex) {
    for (const Arc arc : region_.arcsOf(vertex)) {
      if (!any.repeats(arc) || !any.allows(arc)) continue;
      repeated.insert(goal.unlessSameSubject != 0 ? std::optional(region_.stepOf(arc).subject) : std::nullopt);
    }
    if (goal.observer && goal.throughout) {
      for (const std::uint32_t subject : region_.space().memo().list(subjects[vertex])) named.emplace(subject);
    }
  });
  if (goal.repeats == 0) repeated.emplace();
  if (named.empty()) named.emplace();
  for (const auto& stepSubject : repeated) {
    for (const auto& stateSubject : named) split({region_, goal, subjects, stateSubject, stepSubject}, visit);
  }
}

void ComponentJudge::split(const Pattern& pattern, const Visit& visit) {
  Monitor& monitor = region_.space().monitor();
  monitor.poll();
  const Vertex base = vertices_.front();
  const auto size = static_cast<Vertex>(vertices_.size());
  Counted<Link> links(&monitor);
  forEachVertex(region_, vertices_, [&](Vertex vertex) {
    if (!pattern.admits(vertex)) return;
    for (const Arc arc : region_.arcsOf(vertex)) {
      if (pattern.allows(arc)) links.push_back({vertex - base, arc.to - base});
    }
  });
  if (links.empty()) return;
  const Counted<std::uint32_t> partOf = strongComponents(monitor, size, links);

  // Sorts the vertices by part, by counting.
  Counted<std::uint32_t> starts(std::ranges::max(partOf) + 2, &monitor);
  for (const std::uint32_t part : partOf) ++starts[part];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Counted<Vertex> sorted(size, &monitor);
  for (Vertex at = size; at-- > 0;) sorted[--starts[partOf[at]]] = base + at;

  forEachVertex(region_, vertices_, [&](Vertex vertex) {
    const std::uint32_t number = partOf[vertex - base];
    if (sorted[starts[number]] != vertex) return;
    const auto part = std::span(sorted).subspan(starts[number], starts[number + 1] - starts[number]);
    const auto inside = [&](Arc arc) { return pattern.allows(arc) && partOf[arc.to - base] == number; };
    const auto closes = [&](Arc arc) { return inside(arc) && (pattern.goal.repeats == 0 || pattern.repeats(arc)); };
    const auto isNamed = [&](Vertex member) { return pattern.subjects[member] != 0; };
    if (!anyArc(region_, part, closes) || (pattern.goal.observer && !anyVertex(region_, part, isNamed))) return;
    if (const Fairness fairness = fairnessOf(part, inside); fairness != Fairness::Unfair)
      visit(pattern, part, fairness);
  });
}

}  // namespace settle::checker
