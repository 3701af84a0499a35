#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/objects/input_error.hpp"
#include "model/objects/json.hpp"

namespace settle {

/// The text of a file in UTF-8, without a byte-order mark. With such a mark it may be UTF-16, which is what `>` writes
/// in Windows PowerShell. Throws InputError.
std::string plainText(std::string_view bytes, const std::string& file);

/// The documents of a YAML or JSON text, without the empty ones. Scalars have the types that kubectl gives them, and
/// anchors and merge keys are expanded. Throws InputError, at a line of `file`, also for a duplicate key and past the
/// limits on size, nesting and aliases.
std::vector<Json> parseYaml(std::string_view text, const std::string& file = {});

}  // namespace settle
