#pragma once

#include <cstdint>
#include <optional>

#include "model/world/simulate.hpp"

namespace settle::cli {

/// As `simulate`, with the runs cut into batches that threads take at once. The cuts and the order in which results
/// count do not depend on the threads. With `mostStates`, it ends after the batch in which the runs have passed through
/// so many.
CheckResult simulateInBatches(const Scenario& scenario, const SimulateOptions& options, unsigned threads,
                              std::optional<std::uint64_t> mostStates);

}  // namespace settle::cli
