#pragma once

#include <string_view>
#include <vector>

#include "model/cel/evaluator.hpp"

namespace settle::cel {

/// The few subexpressions that gave the tree its value or its error.
std::vector<Clue> explain(const Node& root, std::string_view source, Evaluator& evaluator, Context& context);

}  // namespace settle::cel
