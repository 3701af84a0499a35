#include "checker/edges.hpp"

#include <algorithm>
#include <limits>

namespace settle::checker {

Edges::Degrees::Degrees(const Step* steps, std::span<const Item> items, std::size_t count) : states(count) {
  std::size_t sum = 0;
  for (const Item item : items) {
    const Step& step = steps[item.what()];
    const unsigned isEdge = static_cast<unsigned>(step.lasting) & static_cast<unsigned>(step.leads);
    edges[item.from()] += isEdge;
    moves[item.from()] |= step.lasting;
    sum += isEdge;
  }
  total = sum;
}

Edges::Edges(Monitor& monitor) : nodes_(monitor), targets_(monitor), swept_(monitor) {
  targets_.append(kOnlyDeadEnds + 1);
}

void Edges::cover(Index end) {
  swept_.reserve(end + 1);
  nodes_.reserve(end + 1);
  nodes_.resize(end);
}

void Edges::need(std::size_t edges) {
  if (targets_.size() + edges > std::numeric_limits<std::uint32_t>::max()) throw Stop{Ending::StateLimit};
  targets_.need(edges);
}

void Edges::declare(Index first, const Degrees& degrees, std::uint32_t place) {
  std::uint32_t* targets = targets_.data();
  std::fill_n(targets + place, degrees.total, kNoState);
  for (std::size_t at = 0; at < degrees.states; ++at) {
    if (degrees.edges[at] == 0) {
      nodes_[first + at].firstEdge = degrees.moves[at] ? kOnlyDeadEnds : kRests;
      continue;
    }
    nodes_[first + at].firstEdge = place;
    place += degrees.edges[at];
    targets[place - 1] = kNoState | kLast;
  }
}

void Edges::connect(Index first, const Step* steps, std::span<const Item> items, const Index* targets) {
  std::array<std::uint32_t, Batch::kSize> connected{};
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (!steps[items[at].what()].lasting) continue;
    const std::uint32_t from = items[at].from();
    std::uint32_t* edges = &targets_[nodes_[first + from].firstEdge];
    // An earlier stage has connected the edges with fewer faults.
    std::uint32_t free = connected[from];
    while ((edges[free] & ~kLast) != kNoState) ++free;
    edges[free] = (edges[free] & kLast) | targets[at];
    connected[from] = free + 1;
  }
}

void Edges::forget(Index begin, Index end) {
  for (Index state = begin; state < end; ++state) nodes_[state].firstEdge = kUnexpanded;
}

Index Edges::beginSweep() {
  for (std::size_t state = 0; state < swept_.size(); ++state) {
    const bool complete = swept_[state].load(std::memory_order_relaxed) == Swept::Complete;
    swept_[state].store(complete ? Swept::Complete : Swept::No, std::memory_order_relaxed);
  }
  swept_.resize(nodes_.size() + 1);
  swept_[nodes_.size()] = Swept::Incomplete;
  return static_cast<Index>(nodes_.size());
}

}  // namespace settle::checker
