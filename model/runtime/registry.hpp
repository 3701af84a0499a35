#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "model/runtime/operator.hpp"

namespace settle {

/// An operator that scenarios can name in `use`.
struct OperatorType {
  struct Option {
    std::string name;
    /// A given value must have this type.
    Json byDefault;
    std::string description;
    /// If not empty, the only values allowed.
    std::vector<std::string> choices;
  };
  std::string name;
  std::string description;
  std::vector<Option> options;
  /// Gets a map with a value for every option.
  std::function<Operator(const Json& options)> make;
};

class Registry {
 public:
  void add(OperatorType type) { types_.push_back(std::move(type)); }
  [[nodiscard]] const std::vector<OperatorType>& types() const { return types_; }

 private:
  std::vector<OperatorType> types_;
};

}  // namespace settle
