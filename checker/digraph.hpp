#pragma once

#include <cstdint>
#include <span>

#include "checker/monitor.hpp"

namespace settle::checker {

/// Vertices are numbered from 0.
using Vertex = std::uint32_t;

struct Link {
  Vertex from = 0;
  Vertex to = 0;
};

constexpr std::uint64_t kUnreachable = ~std::uint64_t{0};

/// For each vertex, the number of its strongly connected component.
Counted<std::uint32_t> strongComponents(Monitor& monitor, Vertex vertices, std::span<const Link> links);

/// For each vertex, the least cost of a way from it to `goal`, or kUnreachable. Each link has a cost.
Counted<std::uint64_t> distancesTo(Monitor& monitor, Vertex goal, Vertex vertices, std::span<const Link> links,
                                   std::span<const std::uint64_t> costs);

}  // namespace settle::checker
