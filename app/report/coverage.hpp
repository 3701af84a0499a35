#pragma once

#include <span>
#include <vector>

#include "model/objects/input_error.hpp"

namespace settle::report {

/// The API calls that no run made, in the C++ or Go source files of those that were made. Calls are recognised by their
/// spelling. A file that cannot be read, or that no longer fits the program, is left out.
std::vector<Location> callsNotReached(std::span<const Location> reached);

}  // namespace settle::report
