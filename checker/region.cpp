#include "checker/region.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace settle::checker {

Region::Region(Space& space, Batch& batch, const Components& components, std::span<const Components::Extent> extents,
               unsigned stage)
    : space_(space),
      batch_(batch),
      steps_(space.memo().steps()),
      offset_(extents.front().begin),
      states_(std::span(components.states).subspan(offset_, extents.back().end - offset_)),
      firstArc_(states_.size() + 1, &space.monitor()),
      arcs_(&space.monitor()) {
  std::array<const Components::Extent*, Batch::kSize> homes{};
  const Components::Extent* home = extents.data();
  for (Vertex first = 0; first < size(); first += Batch::kSize) {
    space.monitor().poll();
    const std::size_t count = std::min<std::size_t>(Batch::kSize, size() - first);
    for (std::size_t at = 0; at < count; ++at) {
      home += static_cast<int>(first + at == vertexAt(home->end));
      homes[at] = home;
    }
    addArcs(first, std::span(homes).first(count), stage);
  }
}

/// For a batch of vertices, each of which has its component in `homes`.
void Region::addArcs(Vertex first, std::span<const Components::Extent* const> homes, unsigned stage) {
  batch_.load(space_.visited(), states_.subspan(first, homes.size()));
  const auto items = batch_.fire([](const RuleRecord& rule) { return rule.bearsOnCycles; });
  const auto isEdge = [](const Step& step) { return step.lasting && step.leads; };
  const auto hasOnlyDuties = [&](const Step& step) { return step.duties != 0 && !isEdge(step); };

  // Each vertex's arcs are filled in from their end.
  std::array<std::size_t, Batch::kSize> next{};
  for (const Item item : items) {
    const Step& step = steps_[item.what()];
    next[item.from()] += static_cast<std::size_t>(isEdge(step) || hasOnlyDuties(step));
  }
  next[0] += arcs_.size();
  std::partial_sum(next.data(), next.data() + homes.size(), next.data());
  std::copy_n(next.data(), homes.size(), &firstArc_[first + 1]);
  arcs_.resize(next[homes.size() - 1]);

  for (const Item item : batch_.select(items, hasOnlyDuties)) arcs_[--next[item.from()]] = {item.what(), Arc::kAway};
  const auto edges = batch_.select(items, isEdge);
  const auto targets = batch_.findSuccessors(space_.visited(), edges);
  const Edges::Graph graph = space_.edges()->graph();
  for (const Index target : targets) __builtin_prefetch(&graph.position(target));
  for (std::size_t at = 0; at < edges.size(); ++at) {
    const std::uint32_t from = edges[at].from();
    const std::uint32_t position = graph.position(targets[at]);
    const bool inHome = position - homes[from]->begin < homes[from]->end - homes[from]->begin;
    // A state that is not among the components has an old position, or none.
    const bool stays = inHome && states_[vertexAt(position)] == targets[at];
    const Vertex to = stays ? vertexAt(position) : Arc::kAway;
    const unsigned faults = steps_[edges[at].what()].faults;
    const bool later = faults != 0 && space_.stageAfter(space_.levelOf(states_[first + from]).stage, faults) > stage;
    arcs_[--next[from]] = {edges[at].what(), later ? Arc::kAway : to};
    if (steps_[edges[at].what()].acyclic && stays && !later) space_.noteCyclic();
  }
}

Counted<ListId> Region::observe(Observer observer, std::span<const Vertex> vertices) const {
  Counted<ListId> subjects(size(), &space_.monitor());
  std::array<Index, Batch::kSize> states{};
  for (std::size_t first = 0; first < vertices.size(); first += Batch::kSize) {
    space_.monitor().poll();
    const auto some = vertices.subspan(first, std::min(Batch::kSize, vertices.size() - first));
    std::ranges::transform(some, states.begin(), [&](Vertex vertex) { return states_[vertex]; });
    batch_.load(space_.visited(), std::span(states).first(some.size()));
    for (const Item item : batch_.observe(observer)) subjects[some[item.from()]] = item.what();
  }
  return subjects;
}

}  // namespace settle::checker
