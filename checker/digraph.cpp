#include "checker/digraph.hpp"

#define BOOST_ALLOW_DEPRECATED_HEADERS
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <boost/graph/strong_components.hpp>
#include <boost/iterator/transform_iterator.hpp>
#include <boost/property_map/function_property_map.hpp>
#include <cstddef>
#include <utility>

namespace settle::checker {
namespace {

template <class EdgeProperty>
using Graph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, EdgeProperty, boost::no_property,
                                                 Vertex, std::uint32_t>;

/// Charges for the memory that Boost takes on its own.
class Lease {
 public:
  Lease(Monitor& monitor, std::size_t bytes) : monitor_(monitor), bytes_(bytes) { monitor.charge(bytes); }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { monitor_.refund(bytes_); }

 private:
  Monitor& monitor_;
  std::size_t bytes_;
};

/// The property map through which an algorithm writes its results. It is also where limits can stop the algorithm.
template <class T>
auto polling(Monitor& monitor, Counted<T>& results, std::uint32_t& uses) {
  constexpr std::uint32_t kPollEvery = 1U << 16U;
  return boost::make_function_property_map<Vertex, T&>([&monitor, &results, &uses](Vertex vertex) -> T& {
    if (++uses % kPollEvery == 0) monitor.poll();
    return results[vertex];
  });
}

/// Reversing changes no component, and turns ways to a goal into ways from it.
std::pair<Vertex, Vertex> reversed(const Link& link) { return {link.to, link.from}; }

}  // namespace

Counted<std::uint32_t> strongComponents(Monitor& monitor, Vertex vertices, std::span<const Link> links) {
  constexpr std::size_t kBytesPerVertex = 64;  // Most of it is the stack of a deep descent.
  const Lease lease(monitor, vertices * kBytesPerVertex + links.size() * sizeof(Vertex));
  const Graph<boost::no_property> graph(
      boost::edges_are_unsorted_multi_pass, boost::make_transform_iterator(links.data(), &reversed),
      boost::make_transform_iterator(links.data() + links.size(), &reversed), vertices);
  Counted<std::uint32_t> components(vertices, &monitor);
  std::uint32_t uses = 0;
  boost::strong_components(graph, polling(monitor, components, uses));
  return components;
}

Counted<std::uint64_t> distancesTo(Monitor& monitor, Vertex goal, Vertex vertices, std::span<const Link> links,
                                   std::span<const std::uint64_t> costs) {
  constexpr std::size_t kBytesPerVertex = 20;
  const Lease lease(monitor, vertices * kBytesPerVertex + links.size() * (sizeof(Vertex) + sizeof(std::uint64_t)));
  const Graph<std::uint64_t> graph(
      boost::edges_are_unsorted_multi_pass, boost::make_transform_iterator(links.data(), &reversed),
      boost::make_transform_iterator(links.data() + links.size(), &reversed), costs.data(), vertices);
  Counted<std::uint64_t> distances(vertices, &monitor);
  std::uint32_t uses = 0;
  boost::dijkstra_shortest_paths_no_color_map(graph, goal,
                                              boost::weight_map(boost::get(boost::edge_bundle, graph))
                                                  .distance_map(polling(monitor, distances, uses))
                                                  .distance_inf(kUnreachable));
  return distances;
}

}  // namespace settle::checker
