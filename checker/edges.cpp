#include "checker/edges.hpp"

#include <algorithm>

namespace settle::checker {

Edges::Degrees::Degrees(const Step* steps, std::span<const Item> items, std::size_t count) : states(count) {
  for (const Item item : items) {
    const Step& step = steps[item.what()];
    edges[item.from()] += static_cast<unsigned>(step.lasting) & static_cast<unsigned>(step.leads);
    moves[item.from()] |= step.lasting;
  }
  for (const std::uint32_t degree : std::span(edges).first(count)) further += degree > kLink + 1 ? degree - kLink : 0;
}

Edges::Edges(Monitor& monitor) : nodes_(monitor), further_(monitor), positions_(monitor), swept_(monitor) {}

void Edges::cover(Index end) {
  swept_.reserve(end + 1);
  positions_.reserve(end + 1);
  nodes_.reserve(end + 1);
  nodes_.resize(end);
}

void Edges::need(std::size_t edges) {
  if (further_.size() + edges >= kLast) throw Stop{Ending::StateLimit};
  further_.need(edges);
}

inline std::uint32_t& Edges::edge(Index state, std::uint32_t number) {
  Node& node = nodes_[state];
  return number < kLink || (node[kLink] & kLast) != 0 ? node[number] : further_[node[kLink] + number - kLink];
}

void Edges::declare(Index first, const Degrees& degrees, std::uint32_t place) {
  std::fill_n(further_.data() + place, degrees.further, kUnconnected);
  for (std::size_t at = 0; at < degrees.states; ++at) {
    const std::uint32_t degree = degrees.edges[at];
    Node& node = nodes_[first + at];
    node.fill(kUnconnected);
    if (degree == 0) {
      node[0] = degrees.moves[at] ? kOnlyDeadEnds : kRests;
    } else if (degree <= node.size()) {
      node[degree - 1] |= kLast;
    } else {
      node[kLink] = place;
      place += degree - kLink;
      further_[place - 1] |= kLast;
    }
  }
}

void Edges::connect(Index first, const Step* steps, std::span<const Item> items, const Index* targets) {
  std::array<std::uint32_t, Batch::kSize> connected{};
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (!steps[items[at].what()].lasting) continue;
    const std::uint32_t from = items[at].from();
    std::uint32_t* free = nullptr;
    // An earlier stage has connected the edges with fewer faults.
    do {
      free = &edge(first + from, connected[from]++);
    } while ((*free & ~kLast) != kUnconnected);
    *free = (*free & kLast) | (targets[at] + kFirstTarget);
  }
}

void Edges::forget(Index begin, Index end) {
  for (Index state = begin; state < end; ++state) nodes_[state][0] = kUnexpanded;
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
