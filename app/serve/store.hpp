#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <unordered_set>
#include <vector>

#include "model/api/server.hpp"
#include "model/world/scenario.hpp"

/// The model's stores, actors and operators, running against the clock.
namespace settle::live {

struct Change {
  std::uint64_t version = 0;
  ObjectName name;
  /// Null in a create.
  Object before;
  /// In a removal, the last of the object.
  Object after;
  bool removed = false;
};

/// The objects of one kind, and their recent past.
class Collection {
 public:
  static constexpr std::size_t changesKept = 10'000;
  static constexpr std::size_t bytesKept = std::size_t{64} << 20U;

  [[nodiscard]] const std::map<ObjectName, Object>& objects() const { return objects_; }
  /// Whether every change after this version is still known.
  [[nodiscard]] bool remembers(std::uint64_t version) const { return version >= forgotten_; }
  [[nodiscard]] bool hasChangesAfter(std::uint64_t version) const {
    return !log_.empty() && log_.back().first.version > version;
  }
  [[nodiscard]] std::vector<Change> changesAfter(std::uint64_t version) const;
  /// Visits the objects as they were at a version that it remembers, in order, from after `last`, while `visit` says
  /// true.
  void visitAt(std::uint64_t version, const ObjectName& last, const std::function<bool(const Object&)>& visit) const;
  void apply(const Change& change);

  /// Notified at each change.
  std::condition_variable& changed() { return changed_; }

 private:
  std::map<ObjectName, Object> objects_;
  /// Each with its size.
  std::deque<std::pair<Change, std::size_t>> log_;
  std::size_t bytes_ = 0;
  std::uint64_t forgotten_ = 0;
  std::condition_variable changed_;
};

/// One store's objects, with real counters and a real clock.
class Store final : public api::Storage {
 public:
  using Listener = std::function<void(const Key&, const Change&)>;
  Store(bool tracksFields, Listener listener) : tracksFields_(tracksFields), listener_(std::move(listener)) {}

  Object get(const Key& key) override;
  std::vector<Object> list(const std::string& kind, const std::string& ns) override;
  Object put(const Key& key, Object object) override;
  Object erase(const Key& key, Object last) override;
  std::function<bool(const Json&)> allocated() override;
  std::string newUid(const Key& key) override;
  std::string newNameSuffix(const std::string& prefix) override;
  std::int64_t nextGeneration(const Key& /*key*/, std::int64_t current) override { return current + 1; }
  std::string timestamp(const std::string& kind, std::int64_t secondsFromNow) override;
  bool tracksFields(const std::string& /*kind*/, bool applying) override { return tracksFields_ || applying; }
  std::optional<api::Response> mutate(const api::Request& request, Object& object, const Object& old) override;
  std::optional<api::Response> validate(const api::Request& request, const Object& object, const Object& old) override;

  /// The resourceVersion of the latest write.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  Collection& collection(const std::string& kind) { return collections_[kind]; }
  void addWebhooks(Admission admission) { webhooks_.push_back(std::move(admission)); }
  void wakeWatches();
  /// The API server's answer to a list request, if these were all the objects.
  api::Response listOnly(const api::Catalog& catalog, const api::Request& request, std::vector<Object> objects);

 private:
  Object record(const Key& key, Object object, bool removed);

  bool tracksFields_;
  Listener listener_;
  std::map<std::string, Collection> collections_;
  /// What the Services hold.
  std::unordered_multiset<Json, JsonHash> allocated_;
  std::vector<Admission> webhooks_;
  std::optional<std::vector<Object>> nextListing_;
  std::uint64_t version_ = 1;
  std::mt19937_64 random_{std::random_device()()};
};

/// All the stores of a scenario. Hold the lock around every use.
class Stores {
 public:
  explicit Stores(std::vector<api::Store> stores);
  Stores(const Stores&) = delete;
  Stores& operator=(const Stores&) = delete;

  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }
  /// The catalogs follow the CustomResourceDefinitions that are stored.
  [[nodiscard]] const std::vector<api::Store>& catalogs() const { return catalogs_; }
  [[nodiscard]] const api::Catalog& catalog(const std::string& store) const;
  Store& operator[](const std::string& store) { return stores_.at(store); }

  api::Response send(const api::Request& request);
  /// The listener is told of each change while it is being made, so it must not write.
  void listen(Store::Listener listener) { listeners_.push_back(std::move(listener)); }

  /// Ends all watches.
  void close();
  [[nodiscard]] bool closed() const { return closed_; }

 private:
  std::mutex mutex_;
  std::vector<api::Store> catalogs_;
  std::map<std::string, Store> stores_;
  std::vector<Store::Listener> listeners_;
  std::vector<Change> changedDefinitions_;
  bool closed_ = false;
};

/// The present in RFC 3339, to the second.
std::string now(std::int64_t plusSeconds = 0);
/// How long ago that was. None for text that is no time.
std::optional<std::int64_t> secondsSince(const Json& time);

}  // namespace settle::live
