#pragma once

#include <cstdint>
#include <span>

#include "checker/batch.hpp"
#include "checker/components.hpp"
#include "checker/digraph.hpp"
#include "checker/edges.hpp"
#include "checker/space.hpp"

namespace settle::checker {

struct Arc {
  /// In place of a vertex, for a step that is on no cycle.
  static constexpr Vertex kAway = ~Vertex{0};

  std::uint32_t step;
  Vertex to;
};

/// Some neighbouring components, with the labels on their steps. A vertex is a position among their states. It lasts
/// for one job, as the steps of the memo do.
class Region {
 public:
  /// Steps that a run cannot take within `stage` lead away.
  Region(Space& space, Batch& batch, const Components& components, std::span<const Components::Extent> extents,
         unsigned stage);

  [[nodiscard]] Space& space() const { return space_; }
  [[nodiscard]] Vertex size() const { return static_cast<Vertex>(states_.size()); }
  [[nodiscard]] Vertex vertexAt(std::uint32_t position) const { return position - offset_; }
  [[nodiscard]] Index stateOf(Vertex vertex) const { return states_[vertex]; }
  [[nodiscard]] std::span<const Arc> arcsOf(Vertex vertex) const {
    return {arcs_.data() + firstArc_[vertex], arcs_.data() + firstArc_[vertex + 1]};
  }
  [[nodiscard]] const Step& stepOf(Arc arc) const { return steps_[arc.step]; }
  [[nodiscard]] std::span<const std::uint32_t> dutiesOf(Arc arc) const {
    return space_.memo().list(stepOf(arc).duties);
  }

  /// For each vertex, the subjects that the observer names there. It is asked only about the `vertices`.
  [[nodiscard]] Counted<ListId> observe(Observer observer, std::span<const Vertex> vertices) const;

 private:
  void addArcs(Vertex first, std::span<const Components::Extent* const> homes, unsigned stage);

  Space& space_;
  Batch& batch_;
  const Step* steps_;
  std::uint32_t offset_;
  std::span<const Index> states_;
  Counted<std::size_t> firstArc_;
  Counted<Arc> arcs_;
};

}  // namespace settle::checker
