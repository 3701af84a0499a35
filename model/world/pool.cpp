#include "model/world/pool.hpp"

#include <xxhash.h>

#include <algorithm>

namespace settle::world {
namespace {

template <class AnyTable>
auto lowerBound(AnyTable& table, KeyId key) {
  return std::lower_bound(table.begin(), table.end(), key,
                          [](Entry entry, KeyId sought) { return entry.key < sought; });
}

}  // namespace

std::size_t hashBytes(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

const Entry* find(const Table& table, KeyId key) {
  const auto found = lowerBound(table, key);
  return found != table.end() && found->key == key ? &*found : nullptr;
}

void put(Table& table, Entry entry) {
  const auto found = lowerBound(table, entry.key);
  if (found != table.end() && found->key == entry.key) {
    *found = entry;
  } else {
    table.insert(found, entry);
  }
}

std::size_t Pool::KeyHash::operator()(const Key& key) const {
  std::uint64_t hash = 0;
  for (const std::string* text : {&key.store, &key.kind, &key.ns, &key.name}) {
    hash = XXH3_64bits_withSeed(text->data(), text->size(), hash);
  }
  return hash;
}

Pool::Pool() {
  doc({});
  key({});
  table({});
}

Doc Pool::doc(const Json& json) {
  const Doc doc = docs_.intern(json);
  if (indexOf(doc) == docStandIns_.size()) docStandIns_.emplace_back();
  return doc;
}

KeyId Pool::key(const Key& key) {
  const KeyId id = keys_.intern(key);
  if (indexOf(id) < keyStandIns_.size()) return id;
  keyStandIns_.push_back(standInsOf(Json::array({key.ns, key.name})));
  names_.push_back({scopes_.intern({key.store, key.kind, key.ns}), keys_[id].name});
  return id;
}

Value Pool::number(std::int64_t number) { return number == 0 ? Value{} : table({{KeyId{}, doc(number)}}); }

std::int64_t Pool::numberIn(Value value) const { return value == Value{} ? 0 : docs_[tables_[value][0].doc].asInt(); }

Table Pool::byName(Table table) const {
  std::sort(table.begin(), table.end(), [&](Entry left, Entry right) {
    const Name& one = names_[indexOf(left.key)];
    const Name& other = names_[indexOf(right.key)];
    return one.scope == other.scope ? one.text < other.text : keys_[left.key] < keys_[right.key];
  });
  return table;
}

std::span<const StandIn> Pool::standIns(Doc doc) {
  auto& known = docStandIns_[indexOf(doc)];
  if (!known) {
    known = standInsOf(docs_[doc]);
    if (!aliases_.empty()) addAliased(docs_[doc], *known);
  }
  return *known;
}

void Pool::addAliased(const Json& value, std::vector<StandIn>& sorted) const {
  for (const Json& item : value.items()) addAliased(item, sorted);
  for (const auto& member : value.members()) addAliased(member.second, sorted);
  const auto alias = value.isString() ? aliases_.find(value.asString()) : aliases_.end();
  if (alias == aliases_.end()) return;
  const auto place = std::lower_bound(sorted.begin(), sorted.end(), alias->second);
  if (place == sorted.end() || *place != alias->second) sorted.insert(place, alias->second);
}

Doc answerOf(Pool& pool, const api::Response& response) {
  return pool.doc(Json::array({response.code, response.body}));
}

api::Response responseOf(const Pool& pool, Doc answer) {
  return {static_cast<int>(pool[answer][0].asInt()), pool[answer][1]};
}

}  // namespace settle::world
