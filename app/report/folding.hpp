#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "app/report/story.hpp"

namespace settle::report {

/// One step to show, or a run of steps told in one line. Steps that no passage holds changed nothing.
struct Passage {
  std::size_t first = 0;
  std::size_t last = 0;
  bool folded = false;
  /// For a reconcile that shows no step of its own, this has the ending too.
  Line line;
};

/// The steps that explain the violation, in about one screen. Edits, faults, stale reads and the controllers' writes in
/// a loop always show; the other steps show as far as there is room, those that touch the objects at stake first.
std::vector<Passage> fold(const Trace& trace, const Story& story);

/// Every step.
std::vector<Passage> unfolded(const Story& story);

}  // namespace settle::report
