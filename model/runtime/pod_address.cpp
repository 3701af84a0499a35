#include "model/runtime/pod_address.hpp"

#include <fmt/core.h>

#include "model/objects/json.hpp"

namespace settle {

std::string podAddress(const std::string& ns, const std::string& name) {
  const std::uint64_t hash = Json(ns + "/" + name).hash();
  return fmt::format("10.{}.{}.{}", 128 + ((hash >> 16U) % 128), (hash >> 8U) % 256, 1 + (hash % 254));
}

}  // namespace settle
