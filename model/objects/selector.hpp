#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "model/objects/json.hpp"

namespace settle {

class SelectorError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A label selector. Both ways of making one throw SelectorError.
class Selector {
 public:
  /// From the text form, "app=web,tier in (a,b)". The empty text selects everything.
  static Selector parse(std::string_view text);
  /// From a LabelSelector, {matchLabels, matchExpressions}. Null selects nothing, and {} everything.
  static Selector fromJson(const Json& selector);

  [[nodiscard]] bool matches(const Json& labels) const;
  [[nodiscard]] std::string text() const;

  enum class Test : std::uint8_t { In, NotIn, Exists, DoesNotExist, GreaterThan, LessThan };
  struct Requirement {
    std::string key;
    Test test = Test::In;
    std::vector<std::string> values;
  };

 private:
  std::vector<Requirement> requirements_;
  bool selectsNothing_ = false;
};

}  // namespace settle
