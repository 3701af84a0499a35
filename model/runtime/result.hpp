#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "model/api/request.hpp"

namespace settle {

/// As Go's `error`: false if all went well.
class Error {
 public:
  Error() = default;
  explicit Error(std::string message, std::string reason = "")
      : message_(message.empty() ? "error" : std::move(message)), reason_(std::move(reason)) {}
  static Error of(const api::Response& response) {
    return response.ok() ? Error() : Error(response.body["message"].asString(), response.body["reason"].asString());
  }

  explicit operator bool() const { return !message_.empty(); }
  [[nodiscard]] const std::string& message() const { return message_; }
  /// The reason in the API server's Status, if the error came from there.
  [[nodiscard]] const std::string& reason() const { return reason_; }
  [[nodiscard]] bool isNotFound() const { return reason_ == "NotFound"; }
  [[nodiscard]] bool isAlreadyExists() const { return reason_ == "AlreadyExists"; }
  [[nodiscard]] bool isConflict() const { return reason_ == "Conflict"; }
  [[nodiscard]] bool isInvalid() const { return reason_ == "Invalid"; }

 private:
  std::string message_;
  std::string reason_;
};

inline Error ignoreNotFound(const Error& error) { return error.isNotFound() ? Error() : error; }
inline Error ignoreAlreadyExists(const Error& error) { return error.isAlreadyExists() ? Error() : error; }

/// Go's `value, err`, for structured bindings.
template <class T>
struct Answer {
  T value{};
  Error error;
};

/// How a reconcile ends. `return {};` is done, and `return err;` retries unless `err` is empty.
struct Result {
  Result() = default;
  Result(Error failure) : error(std::move(failure)) {}  // NOLINT(google-explicit-constructor): `return err;`

  Error error;
  std::optional<std::chrono::milliseconds> requeueAfter;
  /// The error is not retried.
  bool terminal = false;
};

inline Result requeueAfter(std::chrono::milliseconds delay) {
  Result result;
  result.requeueAfter = delay;
  return result;
}

inline Result requeue() { return requeueAfter(std::chrono::milliseconds(0)); }

inline Result terminalError(Error error) {
  Result result(std::move(error));
  result.terminal = true;
  return result;
}

}  // namespace settle
