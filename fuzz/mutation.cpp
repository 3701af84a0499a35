#include <algorithm>
#include <cstdint>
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
  findSpots(document, "", spots);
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
  } else if (way <= 2 && value.isArray() && !donor.items().empty()) {
    value.push(donor[below(donor.size())]);
  } else {
    value = way % 2 == 1 ? donor : oddValues()[below(oddValues().size())];
  }
}

}  // namespace settle::fuzz
