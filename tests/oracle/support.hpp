#pragma once

#include <cstdlib>
#include <map>
#include <string>

#include "model/world/check.hpp"

namespace settle::test {

/// The environment's number of that name, which asks for a longer form of a test.
inline std::uint64_t setting(const char* name, std::uint64_t byDefault) {
  const char* text = std::getenv(name);
  return text == nullptr ? byDefault : std::stoull(text);
}

/// "name: verdict" for each property, on a line of its own.
inline std::string verdictsOf(const CheckResult& result) {
  std::string text;
  for (const PropertyResult& property : result.properties) {
    const bool holds = property.verdict == Verdict::Holds;
    text += property.name + (holds ? ": holds\n" : property.verdict == Verdict::Violated ? ": violated\n" : ": ?\n");
  }
  return text;
}

}  // namespace settle::test
