#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/api/catalog.hpp"
#include "model/api/request.hpp"

namespace settle::api {

/// What the API server stands on: one store's objects, and the counters and the clock, which a search replaces with
/// finite stand-ins. The server treats what it gets from them as opaque, and reads no more than a request needs.
class Storage {
 public:
  virtual ~Storage() = default;

  /// Null if there is none.
  virtual Object get(const Key& key) = 0;
  /// By namespace, then name. The empty namespace means all.
  virtual std::vector<Object> list(const std::string& kind, const std::string& ns) = 0;
  /// Gives the object its next resourceVersion, stores it, and returns it as stored.
  virtual Object put(const Key& key, Object object) = 0;
  /// `last` is the object as the watch event shows it. Returns it with the resourceVersion of its removal.
  virtual Object erase(const Key& key, Object last) = 0;

  /// A test for whether a stored Service holds an address or port (allocationsOf), valid until the next write. By
  /// default it lists them all.
  virtual std::function<bool(const Json&)> allocated();

  virtual std::string newUid(const Key& key) = 0;
  /// Five characters to append to a generateName.
  virtual std::string newNameSuffix(const std::string& prefix) = 0;
  /// `current` is 0 for a new object.
  virtual std::int64_t nextGeneration(const Key& key, std::int64_t current) = 0;
  /// The time so many seconds from now, in RFC 3339, for a field of an object of this kind.
  virtual std::string timestamp(const std::string& kind, std::int64_t secondsFromNow) = 0;
  /// Whether objects of this kind carry managedFields. `applying` is true for a server-side apply, which needs them.
  virtual bool tracksFields(const std::string& kind, bool applying) = 0;

  /// Admission webhooks. `object` is null in a delete, `old` in a create. A response is a refusal.
  virtual std::optional<Response> mutate(const Request& /*request*/, Object& /*object*/, const Object& /*old*/) {
    return std::nullopt;
  }
  virtual std::optional<Response> validate(const Request& /*request*/, const Object& /*object*/,
                                           const Object& /*old*/) {
    return std::nullopt;
  }
};

/// The API server. A request that fails or changes nothing neither puts nor erases.
Response handle(const Catalog& catalog, Storage& storage, const Request& request);

/// A list request's selectors, for caches and watches. Throws SelectorError for a bad or unsupported one.
bool selects(const Kind& kind, const Request& request, const Object& object);

/// The cluster IP and the node ports that a Service holds.
std::vector<Json> allocationsOf(const Object& service);

/// The answer to a get of a missing object, for caches.
Response notFound(const Kind& kind, std::string_view name);

}  // namespace settle::api
