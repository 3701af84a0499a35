#include "model/world/roster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <vector>

namespace settle::world {
namespace {

/// Each key costs a new start, so those beyond this many take any worker.
constexpr std::size_t mostKeysApart = 16;

}  // namespace

std::string workerName(const Instance& instance, std::size_t worker) {
  return worker == 0 ? instance.name : fmt::format("{}/{}", instance.name, worker + 1);
}

void allowWorker(Context& context, const std::string& name) {
  std::size_t number = 0;
  std::from_chars(name.data() + (name.rfind('/') + 1), name.data() + name.size(), number);
  if (number > 1) context.details.require(Detail::LateWorkers, number - 1);
}

std::size_t Roster::assign(Draft& draft, const Instance& instance, KeyId key, std::span<const std::size_t> idle) {
  const Context& context = draft.context;
  if (context.veils == Veils::Off || instance.reconciles.size() == 1) {
    std::vector<std::size_t> offered;
    std::ranges::copy_if(idle, std::back_inserter(offered), [&](std::size_t worker) {
      return worker == idle.front() || context.details.keeps(Detail::LateWorkers, worker);
    });
    return offered[draft.choose(offered.size())];
  }
  std::set<Key>& keys = keys_[instance.controllerId];
  const auto place = keys.find(context.pool[key]);
  if (place == keys.end()) {
    if (context.veils != Veils::On || !context.scouting || keys.size() == mostKeysApart) return idle.front();
    keys.insert(context.pool[key]);
    throw Refined{};
  }
  const std::size_t own = static_cast<std::size_t>(std::distance(keys.begin(), place)) % instance.reconciles.size();
  return std::ranges::binary_search(idle, own) ? own : idle.front();
}

}  // namespace settle::world
