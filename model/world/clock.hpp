#pragma once

#include <chrono>

#include "model/world/draft.hpp"

namespace settle::world {

/// Deadlines. For each duration that controllers ask about, the state has the latest time since which so long has
/// passed, and the earliest that someone is waiting on. A fair step moves the first up to the second.
class Clock {
 public:
  explicit Clock(Context& context) : context_(context), part_(context.layout.part("deadlines")) {}

  /// If not, the deadline is pending from now on.
  bool elapsed(Draft& draft, const std::string& since, std::chrono::seconds duration);
  /// The rule that lets a short or a long deadline pass.
  bool pass(Draft& draft, bool longOnes);

 private:
  Context& context_;
  Part part_;
};

}  // namespace settle::world
