#pragma once

#include "model/runtime/registry.hpp"

namespace settle {

/// The operators that ship with settle.
Registry bundledControllers();

}  // namespace settle
