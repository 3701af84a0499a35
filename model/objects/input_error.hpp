#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace settle {

/// A place in a user's file. Lines and columns count from 1; 0 is unknown.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;

  [[nodiscard]] std::string text() const {
    return file + (line > 0 ? ":" + std::to_string(line) : "") + (column > 0 ? ":" + std::to_string(column) : "");
  }
};

/// Bad input or a broken controller: exit code 2.
class InputError : public std::runtime_error {
 public:
  InputError(Location where, const std::string& cause)
      : std::runtime_error(where.file.empty() ? cause : where.text() + ": " + cause),
        where_(std::move(where)),
        cause_(cause) {}

  [[nodiscard]] const Location& where() const { return where_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  Location where_;
  std::string cause_;
};

}  // namespace settle
