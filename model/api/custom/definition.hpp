#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "model/api/rules.hpp"

namespace settle::api {

class DefinitionError : public std::invalid_argument {
 public:
  DefinitionError(std::string field, std::string cause, bool unmodelled = false)
      : std::invalid_argument(field + ": " + cause),
        field_(std::move(field)),
        cause_(std::move(cause)),
        unmodelled_(unmodelled) {}

  [[nodiscard]] const std::string& field() const { return field_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] bool unmodelled() const { return unmodelled_; }

 private:
  std::string field_;
  std::string cause_;
  bool unmodelled_;
};

/// The kind that a CustomResourceDefinition defines, without its id. Throws DefinitionError.
Kind compileDefinition(const Object& definition, bool redefined);

/// The schema of an object with nothing declared but its apiVersion, kind and metadata.
const Schema& schemaless();

}  // namespace settle::api
