#pragma once

#include <vector>

#include "model/runtime/actor.hpp"

namespace settle::cassandra {

/// What Cassandra itself does: each pod runs a CassandraNode, in a store that has that kind.
std::vector<Actor> ring();

}  // namespace settle::cassandra
