#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "checker/fairness.hpp"
#include "checker/search.hpp"

namespace settle::checker {

struct Loop {
  std::vector<Move> moves;
  unsigned faults = 0;
  Subject subject{};
  /// Where the subject stands among those that the loop could be about, in an order that ignores their numbers.
  std::size_t subjectRank = 0;
};

/// A short fair cycle of the pattern, from `entry` back to it, within a fair part that the judge has found.
Loop loopThrough(ComponentJudge& judge, const Pattern& pattern, std::span<const Vertex> part, Vertex entry);

/// Fewer faults, then fewer steps, then by name.
bool isBetter(const Memo& memo, const Loop& left, const Loop& right);

}  // namespace settle::checker
