#pragma once

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/kubernetes/actors.hpp"

namespace settle::kubernetes {

/// Objects by namespace, then name.
using Objects = std::span<const Object>;

namespace detail {
inline constexpr const char* containerStatuses = "container-statuses";
inline constexpr const char* endpoints = "endpoints";
inline constexpr const char* revisionHistory = "revision-history";
inline constexpr const char* serviceAccounts = "service-accounts";
}  // namespace detail

struct Condition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
};

/// What a built-in controller has while it plans: lazy reads of one cluster, and the writes that it offers.
class Cluster {
 public:
  Cluster(api::View& view, const std::string& store, const Settings& settings, std::string_view fieldManager)
      : view_(view), store_(store), settings_(settings), fieldManager_(fieldManager) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] bool live() const { return settings_.live; }
  [[nodiscard]] bool shows(const char* detail) const;
  [[nodiscard]] bool runs(const char* actor) const { return !settings_.disabled.contains(actor); }
  [[nodiscard]] const api::Catalog& catalog() const;
  [[nodiscard]] Key keyOf(const Object& object) const;

  /// Reads once; the result lasts as long as this Cluster. The work must not depend on the order of generated names.
  Objects list(std::string_view kind, api::Projection projection);
  /// For work that does.
  std::vector<Object> listInOrder(const std::string& kind, api::Projection projection) {
    return view_.list(store_, kind, projection);
  }
  /// Null if there is none.
  const Object& find(std::string_view kind, api::Projection projection, std::string_view ns, std::string_view name);
  bool test(const api::Query& query, const Json& variables) { return query.test(view_, variables, store_); }
  std::string now(const Object& object) { return view_.timestamp(object.kind()); }
  /// A search has no clock: there the delay may end at any moment, as every actor may wait.
  bool delayIsOver(const Json& since, std::int64_t seconds);

  /// Sets a condition in `conditions`, which are to be written to `object`. Says whether that changed anything.
  bool setCondition(const Object& object, Json& conditions, const Condition& condition);

  /// The result is good until the next offer.
  Work& offer(std::string what, api::Request request);
  Work& create(std::string what, const Object& object);
  void patch(std::string what, const Object& object, Json mergePatch, std::string subresource = {});
  void patchMetadata(std::string what, const Object& object, std::string_view field, Json value);
  void removeFinalizer(std::string what, const Object& object, std::string_view finalizer);
  /// Offers to write these fields of the status, unless it has them. A zero and a missing field are alike.
  bool writeStatus(std::string what, const Object& object, const Json& fields);
  void remove(std::string what, const Object& object, Json options = {});

  std::vector<Work> takeWork() { return std::move(work_); }

 private:
  struct Listing {
    std::string kind;
    api::Projection projection;
    std::vector<Object> objects;
  };

  api::View& view_;
  const std::string& store_;
  const Settings& settings_;
  std::string_view fieldManager_;
  std::deque<Listing> listings_;
  std::vector<Work> work_;
};

/// For projections: the object's kind and name, whether it is terminating, and the fields at these paths.
Object pick(const Object& object, std::initializer_list<std::string_view> paths);

/// A projection that keeps all that a scenario's expression may ask about.
Object withoutBookkeeping(const Object& object);

Objects inNamespace(Objects objects, std::string_view ns);

bool contains(const Json& list, const Json& item);

/// Null for zero, as Kubernetes leaves such counts out.
Json unlessZero(std::int64_t count);

/// The value of a field that is a number or a percentage of `total`.
std::int64_t scaled(const Json& numberOrPercent, std::int64_t total, bool roundUp);

/// The number that the whole text spells, or the fallback.
std::int64_t numberIn(std::string_view text, std::int64_t fallback);

}  // namespace settle::kubernetes
