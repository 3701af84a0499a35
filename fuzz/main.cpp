// libFuzzer's entry points. SETTLE_FUZZ names the target, and a folder among the arguments is given its seeds.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "fuzz/fuzz.hpp"
#include "model/objects/text.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace settle::fuzz {
namespace {

const Target& pickTarget() {
  const char* name = std::getenv("SETTLE_FUZZ");
  for (const Target& target : targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  fmt::print(stderr, "Set SETTLE_FUZZ to one of these:\n");
  for (const Target& target : targets()) fmt::print("{}\n", target.name);
  std::exit(2);
}

const Target& target() {
  static const Target& picked = pickTarget();
  return picked;
}

const Seeds& seeds() {
  static const Seeds all = target().seeds();
  return all;
}

/// Ends the run after SETTLE_FUZZ_SECONDS of CPU time from the first mutation. libFuzzer's own clock also counts the
/// reading of the corpus, which for a slow target can take all the time there is.
void keepTime() {
  static const char* const seconds = std::getenv("SETTLE_FUZZ_SECONDS");
  static const std::clock_t start = std::clock();
  static std::uint64_t mutations = 0;
  // Asking for the CPU time takes as long as a quick target does.
  if (++mutations % 16 != 0 || seconds == nullptr) return;
  if ((std::clock() - start) / CLOCKS_PER_SEC < parseInteger<std::clock_t>(seconds).value_or(0)) return;
  fmt::print(stderr, "{}: {} mutations in {} s, and no finding\n", target().name, mutations, seconds);
  std::exit(0);
}

}  // namespace
}  // namespace settle::fuzz

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it so.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  settle::fuzz::target();
  for (const std::filesystem::path argument : std::span(*argv, *argc)) {
    if (!std::filesystem::is_directory(argument)) continue;
    for (const std::string& seed : settle::fuzz::seeds()) {
      std::ofstream(argument / fmt::format("seed-{:x}", settle::Json(seed).hash()), std::ios::binary) << seed;
    }
    break;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  settle::fuzz::target().run({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  static settle::fuzz::Mutator mutator(settle::fuzz::seeds());
  settle::fuzz::keepTime();
  if (size < 2 || data[0] != '{' || data[1] != '"' || seed % 16 == 0) return LLVMFuzzerMutate(data, size, most);
  try {
    const std::string text = mutator.mutate(settle::Json::parse({reinterpret_cast<char*>(data), size}), seed).dump();
    if (text.size() > most) return size;
    std::copy(text.begin(), text.end(), data);
    return text.size();
  } catch (const settle::JsonError&) {
    return LLVMFuzzerMutate(data, size, most);
  }
}
