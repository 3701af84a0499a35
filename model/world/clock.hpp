#pragma once

#include <chrono>
#include <set>

#include "model/world/draft.hpp"

namespace settle::world {

/// How traces name the step of Clock::goBy, whose choice is the duration in seconds.
inline constexpr const char* timeGoesBy = "time goes by";

/// Deadlines. For each duration that controllers ask about, the state has the latest time since which so long has
/// passed, and the earliest that someone is waiting on. A fair step moves the first up to the second.
class Clock {
 public:
  explicit Clock(Context& context) : context_(context), part_(context.layout.part("deadlines")) {}

  /// If not, the deadline is pending from now on.
  bool elapsed(Draft& draft, const std::string& since, std::chrono::seconds duration);
  /// The rule that lets a short or a long deadline pass.
  bool pass(Draft& draft, bool longOnes);

  /// The rule that lets a long time go by although nobody waits for it, as before a user's next edit.
  bool goBy(Draft& draft);
  /// That rule offers the long durations that some run asks about. Throws Refined for a new one.
  void requireDuration(std::chrono::seconds duration);

  /// A reduction, for the end of a step: forgets what no time in the state can ask about.
  void tidy(Draft& draft);

 private:
  Context& context_;
  Part part_;
  std::set<std::chrono::seconds> longDurations_;
};

}  // namespace settle::world
