#include "app/serve/store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "model/objects/time.hpp"

namespace settle::live {
namespace {

std::size_t sizeOf(const Json& value) {
  std::size_t size = sizeof(Json) + value.asString().size();
  for (const Json& item : value.items()) size += sizeOf(item);
  for (const auto& [key, member] : value.members()) size += key.size() + sizeOf(member);
  return size;
}

std::int64_t epochSeconds() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

std::string now(std::int64_t plusSeconds) { return formatTimestamp({.seconds = epochSeconds() + plusSeconds}); }

std::optional<std::int64_t> secondsSince(const Json& time) {
  const auto then = parseTimestamp(time.asString());
  return then ? std::optional(epochSeconds() - then->seconds) : std::nullopt;
}

std::vector<Change> Collection::changesAfter(std::uint64_t version) const {
  std::vector<Change> changes;
  auto entry =
      std::partition_point(log_.begin(), log_.end(), [&](const auto& one) { return one.first.version <= version; });
  for (; entry != log_.end(); ++entry) changes.push_back(entry->first);
  return changes;
}

void Collection::visitAt(std::uint64_t version, const ObjectName& last,
                         const std::function<bool(const Object&)>& visit) const {
  std::map<ObjectName, Object> earlier;
  for (const Change& change : changesAfter(version)) earlier.emplace(change.name, change.before);
  auto present = objects_.upper_bound(last);
  auto past = earlier.upper_bound(last);
  while (present != objects_.end() || past != earlier.end()) {
    const bool undone = past != earlier.end() && (present == objects_.end() || past->first <= present->first);
    if (undone && present != objects_.end() && present->first == past->first) ++present;
    const Object& object = undone ? (past++)->second : (present++)->second;
    if (object && !visit(object)) return;
  }
}

void Collection::apply(const Change& change) {
  if (change.removed) {
    objects_.erase(change.name);
  } else {
    objects_[change.name] = change.after;
  }
  log_.emplace_back(change, sizeOf(change.after));
  bytes_ += log_.back().second;
  while (log_.size() > changesKept || (bytes_ > bytesKept && log_.size() > 1)) {
    forgotten_ = log_.front().first.version;
    bytes_ -= log_.front().second;
    log_.pop_front();
  }
  changed_.notify_all();
}

Object Store::get(const Key& key) {
  const auto& objects = collection(key.kind).objects();
  const auto found = objects.find({key.ns, key.name});
  return found == objects.end() ? Object() : found->second;
}

std::vector<Object> Store::list(const std::string& kind, const std::string& ns) {
  if (nextListing_) return std::move(*nextListing_);
  std::vector<Object> result;
  collection(kind).visitAt(version_, {ns, ""}, [&](const Object& object) {
    if (!ns.empty() && object.ns() != ns) return false;
    result.push_back(object);
    return true;
  });
  return result;
}

Object Store::record(const Key& key, Object object, bool removed) {
  object.setAt("metadata.resourceVersion", std::to_string(++version_));
  const Change change{version_, {key.ns, key.name}, get(key), object, removed};
  collection(key.kind).apply(change);
  if (key.kind == "Service") {
    for (const Json& held : api::allocationsOf(change.before)) allocated_.extract(held);
    for (const Json& held : api::allocationsOf(removed ? Object() : object)) allocated_.insert(held);
  }
  listener_(key, change);
  return object;
}

Object Store::put(const Key& key, Object object) { return record(key, std::move(object), false); }

Object Store::erase(const Key& key, Object last) { return record(key, std::move(last), true); }

std::function<bool(const Json&)> Store::allocated() {
  return [this](const Json& value) { return allocated_.contains(value); };
}

std::string Store::newUid(const Key& /*key*/) {
  const std::string digits = fmt::format("{:016x}{:016x}", random_(), random_());
  return fmt::format("{}-{}-4{}-8{}-{}", digits.substr(0, 8), digits.substr(8, 4), digits.substr(13, 3),
                     digits.substr(17, 3), digits.substr(20));
}

std::string Store::newNameSuffix(const std::string& /*prefix*/) {
  constexpr std::string_view alphabet = "bcdfghjklmnpqrstvwxz2456789";
  std::string suffix(5, ' ');
  for (char& character : suffix) character = alphabet[random_() % alphabet.size()];
  return suffix;
}

std::string Store::timestamp(const std::string& /*kind*/, std::int64_t secondsFromNow) { return now(secondsFromNow); }

std::optional<api::Response> Store::mutate(const api::Request& request, Object& object, const Object& old) {
  for (const Admission& webhook : webhooks_) {
    if (auto refusal = webhook.mutate ? webhook.mutate(request, object, old, {}) : std::nullopt) return refusal;
  }
  return std::nullopt;
}

std::optional<api::Response> Store::validate(const api::Request& request, const Object& object, const Object& old) {
  for (const Admission& webhook : webhooks_) {
    if (auto refusal = webhook.validate ? webhook.validate(request, object, old, {}) : std::nullopt) return refusal;
  }
  return std::nullopt;
}

api::Response Store::listOnly(const api::Catalog& catalog, const api::Request& request, std::vector<Object> objects) {
  nextListing_ = std::move(objects);
  api::Response response = api::handle(catalog, *this, request);
  nextListing_.reset();
  return response;
}

void Store::wakeWatches() {
  for (auto& [kind, collection] : collections_) collection.changed().notify_all();
}

Stores::Stores(std::vector<api::Store> stores) : catalogs_(std::move(stores)) {
  for (const api::Store& store : catalogs_) {
    const bool cluster = store.catalog.isCluster();
    stores_.try_emplace(store.name, cluster, [this, cluster](const Key& key, const Change& change) {
      if (cluster && key.kind == "CustomResourceDefinition") changedDefinitions_.push_back(change);
      for (const Store::Listener& listener : listeners_) listener(key, change);
    });
  }
}

const api::Catalog& Stores::catalog(const std::string& store) const {
  return api::storeNamed(catalogs_, store).catalog;
}

api::Response Stores::send(const api::Request& request) {
  api::Store& store = *std::find_if(catalogs_.begin(), catalogs_.end(),
                                    [&](const api::Store& one) { return one.name == request.key.store; });
  api::Response response = api::handle(store.catalog, stores_.at(store.name), request);
  for (const Change& change : std::exchange(changedDefinitions_, {})) {
    if (change.removed) {
      store.catalog.undefine(change.after);
    } else if (change.after["spec"] != change.before["spec"]) {
      store.catalog.define(change.after);
    }
    stores_.at(store.name).wakeWatches();
  }
  return response;
}

void Stores::close() {
  closed_ = true;
  for (auto& [name, store] : stores_) store.wakeWatches();
}

}  // namespace settle::live
