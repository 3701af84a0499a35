#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "model/world/verdicts.hpp"

namespace settle::world {

/// Tells growth that has no end from growth that has, by single runs: a search would have to follow it in every order.
class GrowthProbe {
 public:
  /// Values of Context::growthBound. What piles up has too many subsets to follow it blindly, so a search first stops
  /// at `probingBound`. Once growth is known to have no end, it need not be followed far.
  static constexpr std::uint32_t endlessBound = 3;
  static constexpr std::uint32_t probingBound = 6;
  static constexpr std::uint32_t searchBound = 24;

  GrowthProbe(World& world, std::span<const Claim* const> claims, Allowance& allowance)
      : world_(world), claims_(claims), allowance_(allowance) {}

  /// Goes on fairly from the end of the walk, to see whether something grows for ever.
  void follow(Walk& walk);
  /// The same for a walk that has passed the bound. Says what did.
  std::string examine(Walk walk);
  /// Whether repeating the last laps of growth passes `searchBound`, so that no search can be complete.
  bool outgrowsEverySearch(const checker::Finding& overgrown);

  [[nodiscard]] bool foundEndless() const { return endless_; }
  /// The counterexample of `settles` that such growth gives.
  [[nodiscard]] const std::optional<Trace>& trace() const { return trace_; }

 private:
  bool repeatsUntilOvergrown(const std::vector<checker::Move>& moves, std::size_t lapStart);

  World& world_;
  std::span<const Claim* const> claims_;
  Allowance& allowance_;
  bool endless_ = false;
  std::optional<Trace> trace_;
};

}  // namespace settle::world
