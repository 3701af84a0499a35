#include "model/world/scenario.hpp"

namespace settle {

std::vector<BuiltinProperty> defaultBuiltins() {
  return {{.name = "settles"},
          {.name = "reconciles-succeed"},
          {.name = "deletes-finish"},
          {.name = "no-lost-wakeup"},
          {.name = "no-panic"},
          {.name = "nothing-outlives-its-owner", .enabled = false},
          {.name = "faults-leave-no-trace", .enabled = false}};
}

}  // namespace settle
