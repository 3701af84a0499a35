#include <set>
#include <string>

#include "app/load/load.hpp"
#include "model/world/check.hpp"
#include "tests/support/catch.hpp"

namespace settle {
namespace {

TEST_CASE("every run of the built-in controllers ends as the scenarios beside this file expect") {
  const auto files = findScenarios("tests/kubernetes");
  REQUIRE(!files.empty());
  for (const auto& file : files) {
    std::vector<std::string> variants = variantNames(file);
    variants.emplace_back();
    for (const std::string& variant : variants) {
      DYNAMIC_SECTION(file.filename().string() << " " << variant) {
        const LoadedScenario loaded = loadScenario(file, {.variant = variant, .sets = {"limits.states=500000"}});
        const CheckResult result = check(loaded.cases.front().scenario, {.all = true});
        std::set<std::string> violated;
        for (const PropertyResult& property : result.properties) {
          if (property.verdict == Verdict::Violated) violated.insert(property.name);
        }
        CHECK(result.inconclusive.empty());
        CHECK(violated == loaded.expectedViolations);
      }
    }
  }
}

}  // namespace
}  // namespace settle
