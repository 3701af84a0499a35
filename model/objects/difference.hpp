#pragma once

#include <string>
#include <vector>

#include "model/objects/json.hpp"

namespace settle {

struct Difference {
  /// As Json::at takes it, unless a key has dots.
  std::string path;
  Json before;
  Json after;
};

/// The deepest places at which two values differ. Lists of different lengths differ as wholes.
std::vector<Difference> differences(const Json& before, const Json& after);

/// The first of them in words: "spec.size was 2 and is now 3".
std::string describeDifference(const Json& before, const Json& after);

}  // namespace settle
