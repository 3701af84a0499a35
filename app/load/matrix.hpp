#pragma once

#include <string>
#include <vector>

#include "app/load/node.hpp"

namespace settle::load {

struct Combination {
  std::string label;
  /// A map from the matrix's names to one value each; null without a matrix.
  Json values;
};

/// The scenario's combinations that `where` allows, the last name changing fastest. Without a matrix there is one.
std::vector<Combination> combinations(const Node& scenario);

/// The scenario with the values in place of each ${matrix.NAME}.
Node withMatrixValues(Node scenario, const Json& values);

}  // namespace settle::load
