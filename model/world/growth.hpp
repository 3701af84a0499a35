#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "model/world/pool.hpp"

namespace settle::world {

/// Something that one step makes larger: a counter, a list, the objects of a generateName.
struct Growth {
  /// "status.count of Widget/a grows"
  std::string what;
  /// How far it has come, in units of Context::growthBound.
  std::uint32_t extent = 0;
};

/// Watches the fields that grow, to keep a counter from making every state new.
class GrowthMeter {
 public:
  explicit GrowthMeter(Pool& pool) : pool_(pool) {}

  /// The field that has grown furthest, of those that are greater in `after`. Without one, `what` is empty.
  const Growth& measure(KeyId owner, Doc before, Doc after);

 private:
  Pool& pool_;
  std::map<std::pair<KeyId, std::string>, std::set<std::int64_t>> sizes_;
  Cache<3, Growth> measured_;
};

}  // namespace settle::world
