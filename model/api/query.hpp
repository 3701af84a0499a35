#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/api/view.hpp"
#include "model/cel/program.hpp"
#include "model/objects/input_error.hpp"

namespace settle::api {

/// A query went past the cost limit. Unlike after other errors, its value may well be true.
class QueryLimitError : public InputError {
 public:
  using InputError::InputError;
};

/// A CEL expression about the stores, with objects(kind), object(kind, name), exists(kind, name) and
/// condition(object, type). A kind may be written "store:Kind", and a name "namespace/name".
class Query {
 public:
  /// What the file around the expression adds to it.
  struct Context {
    /// A map of further variables, whose values never change.
    Json constants;
    /// Where the byte at an offset of the expression stands in the file. May be empty.
    std::function<Location(std::size_t offset)> locate;
  };

  /// Throws InputError, pointing into the expression, for bad syntax, an unknown name or an unknown kind.
  Query(std::string_view source, Location where, std::vector<std::string> variables, const std::vector<Store>& stores,
        Context context = {});

  /// `variables` is a map. Kinds without a store are sought in `home` first. Both throw InputError.
  [[nodiscard]] Json evaluate(View& view, const Json& variables, const std::string& home = mainStore) const;
  /// Also throws if the value is not a bool.
  [[nodiscard]] bool test(View& view, const Json& variables, const std::string& home = mainStore) const;
  [[nodiscard]] std::vector<cel::Clue> explain(View& view, const Json& variables,
                                               const std::string& home = mainStore) const;

  [[nodiscard]] const cel::Program& program() const { return program_; }
  [[nodiscard]] const Location& where() const { return where_; }

 private:
  [[nodiscard]] cel::Bindings bindingsFor(View& view, const Json& variables, const std::string& home) const;
  [[noreturn]] void fail(const cel::Error& error, std::string_view source) const;

  cel::Program program_;
  Location where_;
  Context context_;
  bool ignoresOrder_ = false;
};

}  // namespace settle::api
