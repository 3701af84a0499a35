#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/objects/input_error.hpp"
#include "model/objects/json.hpp"

namespace settle {

/// The documents of a YAML or JSON text, without the empty ones. Scalars have the types that kubectl gives them, and
/// anchors and merge keys are expanded. Throws InputError, at a line of `file`, also for a duplicate key and past the
/// limits on size, nesting and aliases.
std::vector<Json> parseYaml(std::string_view text, const std::string& file = {});

}  // namespace settle
