#include <algorithm>
#include <cstdint>
#include <functional>
#include <unordered_set>

#include "fuzz/fuzz.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace settle::fuzz {
namespace {

const Json& oddValues() {
  static const Json values = Json::parse(R"([null, true, false, 0, 1, -1, 2, 0.5, 1e300, -1e300, 2147483647,
      -2147483648, 4294967296, 9223372036854775807, -9223372036854775808, "", " ", "a", "0", "-1", "200%", "1e999",
      "9223372036854775807Ei", "2562048h", "\u0000", "é", "${1 / 0}", "${[]}", "${null}", [], [null], [[]], [{}], [""],
      {}, {"": null}, {"$patch": "delete"}, {"$patch": "replace"}, [{"$patch": "replace"}], {"$retainKeys": []}])");
  return values;
}

struct Spot {
  Json* value = nullptr;
  std::string key;
};

bool isList(const Spot& spot) { return spot.value->isArray(); }

void findSpots(Json& value, const std::string& key, std::vector<Spot>& spots) {
  spots.push_back({&value, key});
  for (std::size_t index = 0; index < value.size(); ++index) {
    const std::string inner = value.isObject() ? value.members()[index].first : key + "[]";
    findSpots(value.isObject() ? value.edit(inner) : value.edit(index), inner, spots);
  }
}

std::string withOtherBytes(std::string text) {
  const std::size_t size = text.size();
  text.resize(size + 16);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  return text;
}

}  // namespace

Mutator::Mutator(const Seeds& seeds) : parts_{{"", Json()}} {
  for (const std::string& seed : seeds) {
    if (seed.starts_with("{\"")) collect("", Json::parse(seed));
  }
  std::unordered_set<Json, JsonHash> seen;
  std::erase_if(parts_, [&](const auto& part) { return !seen.insert(Json::array({part.first, part.second})).second; });
  std::ranges::stable_sort(parts_, {}, &Json::Member::first);
}

void Mutator::collect(const std::string& key, const Json& value) {
  parts_.emplace_back(key, value);
  for (const Json& item : value.items()) collect(key + "[]", item);
  for (const auto& [name, member] : value.members()) collect(name, member);
}

Json Mutator::mutate(Json document, unsigned seed) {
  random_.seed(seed);
  std::vector<Spot> spots;
  // A small part, such as the steps of a trace, would else seldom have its turn beside a large one.
  if (below(2) == 0 && !document.members().empty()) {
    const std::string key = document.members()[below(document.size())].first;
    findSpots(document.edit(key), key, spots);
  } else {
    findSpots(document, "", spots);
  }
  // So would a long list beside its items.
  if (below(4) == 0 && std::ranges::any_of(spots, isList)) std::erase_if(spots, std::not_fn(isList));
  const Spot& spot = spots[below(spots.size())];
  change(*spot.value, spot.key);
  return document;
}

void Mutator::change(Json& value, const std::string& key) {
  const auto alike = std::ranges::equal_range(parts_, key, {}, &Json::Member::first);
  const Json donor = alike.empty() ? parts_[below(parts_.size())].second : alike.begin()[below(alike.size())].second;
  const std::size_t way = below(5);
  if (way == 0 && value.isString()) {
    value = withOtherBytes(value.asString());
  } else if (way == 0 && !value.empty()) {
    const std::size_t index = below(value.size());
    value.isArray() ? value.erase(index) : value.erase(std::string(value.members()[index].first));
  } else if (way <= 2 && value.isObject() && !donor.members().empty()) {
    const Json::Member& member = donor.members()[below(donor.size())];
    value.set(member.first, member.second);
  } else if (way <= 3 && !value.items().empty() && below(4) != 0) {
    rearrange(value, donor.items().empty() || way == 1 ? Json(value) : donor);
  } else {
    value = way % 2 == 1 ? donor : oddValues()[below(oddValues().size())];
  }
}

void Mutator::rearrange(Json& list, const Json& donor) {
  std::vector<Json> items(list.items().begin(), list.items().end());
  const std::size_t index = below(items.size());
  const std::size_t way = below(4);
  if (way == 0) {
    std::swap(items[index], items[below(items.size())]);
  } else if (way == 1) {
    items.resize(index + 1);
  } else {
    items.insert(items.begin() + static_cast<std::ptrdiff_t>(index + way - 2), donor[below(donor.size())]);
  }
  list = Json::arrayOf(std::move(items));
}

}  // namespace settle::fuzz
