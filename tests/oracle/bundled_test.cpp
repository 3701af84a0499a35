// The scenarios, controllers and traces that come with settle.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>

#include "app/cli/command_line.hpp"
#include "app/load/load.hpp"
#include "controllers/bundled.hpp"
#include "model/objects/standin.hpp"
#include "tests/oracle/mutants.hpp"
#include "tests/oracle/support.hpp"
#include "tests/support/catch.hpp"

namespace settle::test {
namespace {

struct Bundled {
  std::string title;
  Scenario scenario;
};

/// Every variant whose name starts so, with a limit on states in place of its own limits. Of a matrix, the first case.
std::vector<Bundled> bundled(std::string_view variants, std::uint64_t mostStates) {
  const Registry registry = bundledControllers();
  std::vector<Bundled> all;
  for (const auto& file : findScenarios("scenarios")) {
    std::vector<std::string> names = variantNames(file);
    names.insert(names.begin(), "");
    for (const std::string& variant : names) {
      if (!variant.starts_with(variants)) continue;
      Scenario scenario = loadScenario(file, {.variant = variant, .registry = &registry}).cases.at(0).scenario;
      scenario.limits = {.states = mostStates};
      const std::string title = file.lexically_relative("scenarios").string();
      all.push_back({variant.empty() ? title : (title + " ").append(variant), std::move(scenario)});
    }
  }
  return all;
}

/// Hashes of the objects of each state, without their counters, times and made-up names.
struct Contents {
  std::set<std::uint64_t> whole;
  std::set<std::uint64_t> withoutOwners;
};

CheckResult checkAndWatch(Scenario scenario, Contents& contents) {
  const auto note = [&](api::View& view) {
    std::uint64_t whole = 0;
    std::uint64_t withoutOwners = 0;
    for (const api::Store& store : view.stores()) {
      for (const auto& kind : store.catalog.kinds()) {
        for (const Object& object : view.list(store.name, kind->id, nullptr)) {
          Json masked = rewriteStandIns(object, [](const StandIn&) { return "*"; });
          masked.eraseAt("metadata.generation").eraseAt("metadata.managedFields").eraseAt("status.observedGeneration");
          whole += masked.hash();
          withoutOwners += masked.eraseAt("metadata.ownerReferences").hash();
        }
      }
    }
    contents.whole.insert(whole);
    contents.withoutOwners.insert(withoutOwners);
    return std::vector<Work>();
  };
  scenario.actors.push_back({.name = "watcher", .plan = note});
  return check(scenario, {});
}

std::string fateOf(const Scenario& scenario, const std::string& mutant, const Contents& original) {
  Contents contents;
  try {
    const CheckResult result = checkAndWatch(mutated(scenario, mutant), contents);
    if (result.verdict != Verdict::Holds) return result.verdict == Verdict::Violated ? "caught" : "inconclusive";
  } catch (const InputError& error) {
    return "refused: " + error.cause();
  }
  const auto within = [](const auto& some, const auto& all) {
    return std::includes(all.begin(), all.end(), some.begin(), some.end());
  };
  if (within(contents.whole, original.whole)) return "same objects";
  const bool disowns = mutant.find("drops the owner") != std::string::npos;
  return disowns && within(contents.withoutOwners, original.withoutOwners) ? "same but for owners" : "survives";
}

std::set<std::string> knownSurvivors() {
  std::ifstream file("tests/oracle/survivors.txt");
  std::set<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.insert(line);
  return lines;
}

/// Orders things by a hash of their names, so that one more scenario leaves the rest of a sample as it was.
template <class Item, class Name>
void shuffle(std::vector<Item>& items, Name name) {
  const auto rank = [&](const Item& item) { return Json::array({setting("SETTLE_SEED", 1), name(item)}).hash(); };
  std::sort(items.begin(), items.end(), [&](const Item& left, const Item& right) { return rank(left) < rank(right); });
}

}  // namespace

TEST_CASE("reductions change no verdict of a bundled scenario", "[reductions]") {
  const std::uint64_t mostStates = setting("SETTLE_STATES", 10'000);
  std::vector<Bundled> all = bundled("", mostStates);
  std::size_t compared = 0;
  for (Bundled& one : all) {
    INFO(one.title);
    const CheckResult reduced = check(one.scenario, {.all = true});
    if (!reduced.inconclusive.empty()) continue;
    one.scenario.limits.states = 5 * mostStates;
    const CheckResult whole = check(one.scenario, {.all = true, .reduce = false});
    if (!whole.inconclusive.empty()) continue;
    CHECK(verdictsOf(whole) == verdictsOf(reduced));
    ++compared;
  }
  if (setting("SETTLE_STATES", 0) > 0) std::cout << "compared " << compared << " of " << all.size() << '\n';
  CHECK(compared >= all.size() / 2);
}

TEST_CASE("every committed trace reproduces its violation", "[traces]") {
  const Registry registry = bundledControllers();
  std::size_t replayed = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("traces")) {
    if (entry.path().extension() != ".json") continue;
    std::stringstream text;
    const int exit = runCommandLine({"replay", entry.path().string()}, registry, {text, text, text});
    INFO(entry.path() << '\n' << text.str());
    CHECK(exit == 1);
    ++replayed;
  }
  CHECK(replayed > 0);
}

TEST_CASE("a mutant of a fixed controller is caught, or harmless for a known reason", "[mutants]") {
  const bool all = setting("SETTLE_ALL_MUTANTS", 0) != 0;
  constexpr std::size_t sample = 24;
  constexpr std::size_t sampleOfOne = 4;
  const std::uint64_t mostStates = setting("SETTLE_STATES", all ? 20'000 : 5'000);
  const std::set<std::string> known = knownSurvivors();
  std::vector<Bundled> scenarios = bundled("fixed", mostStates);
  shuffle(scenarios, [](const Bundled& one) { return one.title; });
  std::multiset<std::string> fates;
  for (Bundled& one : scenarios) {
    INFO(one.title);
    Contents original;
    if (!all && fates.size() >= sample) break;
    if (checkAndWatch(one.scenario, original).verdict != Verdict::Holds) {
      if (all) std::cout << "too large\t" << one.title << '\n';
      continue;
    }
    one.scenario.limits.states = 5 * mostStates;
    std::set<std::string> names;
    CHECK(check(collectingMutants(one.scenario, names), {}).verdict != Verdict::Violated);
    std::vector<std::string> mutants(names.begin(), names.end());
    shuffle(mutants, [](const std::string& name) { return name; });
    if (!all) mutants.resize(std::min(mutants.size(), sampleOfOne));
    for (const std::string& mutant : mutants) {
      const std::string line = one.title + " | " + mutant;
      const std::string fate = *fates.insert(fateOf(one.scenario, mutant, original));
      if (all) std::cout << fate << '\t' << line << '\n' << std::flush;
      INFO(line);
      CHECK((fate != "survives" || known.contains(line)));
    }
  }
  CHECK(fates.count("caught") > fates.size() / 4);
}

}  // namespace settle::test
