#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "app/serve/store.hpp"

/// The Kubernetes REST API, apart from how HTTP is spoken.
namespace settle::live {

/// As in Kubernetes.
inline constexpr std::size_t bodyLimit = std::size_t{3} << 20U;

struct HttpRequest {
  std::string method;
  std::string path;
  std::multimap<std::string, std::string> query;
  std::string accept;
  std::string contentType;
  std::string userAgent;
  std::string body;

  /// Empty if it is not given.
  [[nodiscard]] std::string parameter(const std::string& name) const;
  [[nodiscard]] bool flag(const std::string& name) const;
  /// Throws Rejection for anything but a whole number.
  [[nodiscard]] std::optional<std::int64_t> number(const std::string& name) const;
};

struct HttpReply {
  int code = 200;
  std::string body;
  std::string contentType = "application/json";
  /// For a watch. Waits a second at most, and gives what is to be sent next, or none at the end.
  std::function<std::optional<std::string>()> stream;
};

/// Ends a request with a Status.
class Rejection : public std::runtime_error {
 public:
  Rejection(int code, const char* reason, const std::string& message)
      : std::runtime_error(message), code_(code), reason_(reason) {}

  [[nodiscard]] Json status() const { return api::Response::failure(code_, reason_, what()).body; }
  [[nodiscard]] HttpReply reply() const { return {code_, status().dump()}; }

 private:
  int code_;
  const char* reason_;
};

inline Rejection badRequest(const std::string& message) { return {400, "BadRequest", message}; }
inline Rejection invalidOptions(const std::string& message) { return {422, "Invalid", message}; }
inline Rejection noSuchResource() { return {404, "NotFound", "the server could not find the requested resource"}; }

/// Takes the stores' lock itself.
HttpReply answer(Stores& stores, const HttpRequest& http);

/// What precedes the API's paths for a store. It is empty for the main one.
std::string pathOfStore(const std::string& store);

}  // namespace settle::live
