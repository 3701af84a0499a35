#pragma once

#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/objects/json.hpp"

/// The targets for libFuzzer, as docs/fuzzing.md describes them.
namespace settle::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  /// Any exception that leaves it is a finding.
  void (*run)(std::string_view input);
  Seeds (*seeds)();
};

std::span<const Target> targets();

/// These read the project's own files, from its root.
Seeds expressionSeeds();
Seeds selectorSeeds();
Seeds requestSeeds();
Seeds definitionSeeds();
Seeds protobufSeeds();
Seeds fileSeeds();
Seeds scenarioSeeds();
Seeds traceSeeds();

/// Changes JSON value by value, since nearly every change to its bytes would end in the JSON parser.
class Mutator {
 public:
  /// Those that are JSON give the parts that it grafts in.
  explicit Mutator(const Seeds& seeds);

  Json mutate(Json document, unsigned seed);

 private:
  void collect(const std::string& key, const Json& value);
  void change(Json& value, const std::string& key);
  /// Swaps two items, cuts the list short, or puts in an item of the donor. Neither is empty.
  void rearrange(Json& list, const Json& donor);
  std::size_t below(std::size_t count) { return random_() % count; }

  /// Sorted by key.
  std::vector<Json::Member> parts_;
  std::minstd_rand random_;
};

}  // namespace settle::fuzz
