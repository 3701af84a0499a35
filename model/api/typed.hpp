#pragma once

#include <stdexcept>
#include <string>

#include "model/api/place.hpp"
#include "model/api/schema.hpp"

namespace settle::api {

/// A value that does not fit its Go type.
class DecodeError : public std::runtime_error {
 public:
  explicit DecodeError(const std::string& cause, bool unmodelled = false)
      : std::runtime_error(cause), unmodelled_(unmodelled) {}

  /// Adds a step in front of the path, as the error passes outwards.
  void within(std::string_view step);
  [[nodiscard]] std::string text() const { return path_.empty() ? what() : path_ + ": " + what(); }
  [[nodiscard]] bool unmodelled() const { return unmodelled_; }

 private:
  std::string path_;
  bool unmodelled_;
};

/// Calls `read`, and notes the step in any DecodeError that it throws.
template <class Read>
Json within(std::string_view step, Read read) {
  try {
    return read();
  } catch (DecodeError& error) {
    error.within(step);
    throw;
  }
}

/// The value after a round trip through its Go type, with defaults. `known` is a value that has been through this
/// before: the parts equal to it are shared, and not looked at again. Throws DecodeError.
Json decodeTyped(const Schema& schema, const Json& value, const Json& known, bool strict = false);

/// What Go's zero value of the type encodes to, without defaults.
Json zeroOf(const Schema& schema);

/// Runs the checks of the tables on every part that differs from its old value.
void validateTyped(const Place& place);

}  // namespace settle::api
