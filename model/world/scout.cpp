#include "model/world/scout.hpp"

#include "model/world/dice.hpp"

namespace settle::world {

void scout(World& world, GrowthProbe& growth) {
  constexpr std::uint64_t runs = 12;
  // A generous budget of edits must not keep the search from starting.
  constexpr std::size_t mostSteps = 10'000;
  std::uint64_t run = 0;
  world.refining([&] {
    Stepper stepper(world);
    for (; run < runs && !growth.foundEndless(); ++run) {
      Walk walk(stepper);
      const bool withFaults = run >= runs / 2;
      if (run > 0) wander(walk, 0, run, withFaults, [&] { return walk.steps().size() < mostSteps; });
      if (!withFaults) growth.follow(walk);
    }
  });
}

}  // namespace settle::world
