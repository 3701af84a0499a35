#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "model/objects/json.hpp"

namespace settle::cel {

/// A syntax or evaluation error. what() is the cause alone; the offset and length, in bytes, say where it lies.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause, std::size_t offset = 0, std::size_t length = 0)
      : std::runtime_error(cause), offset_(offset), length_(length) {}

  [[nodiscard]] std::size_t offset() const { return offset_; }
  [[nodiscard]] std::size_t length() const { return length_; }
  /// The cause, then the line of `source` that it lies in, with a mark under the place.
  [[nodiscard]] std::string pointAt(std::string_view source) const;

 private:
  std::size_t offset_;
  std::size_t length_;
};

/// An evaluation went past a limit, so the expression's value is unknown. Nothing in the expression absorbs this.
class LimitError : public Error {
 public:
  using Error::Error;
};

/// The names that an expression may use besides CEL's own.
struct Declarations {
  struct Function {
    std::string name;
    std::size_t fewestArguments = 0;
    std::size_t mostArguments = 0;
  };
  std::vector<std::string> variables;
  std::vector<Function> functions;
  /// If false, an unknown name is an error only where it is evaluated.
  bool checked = true;
};

struct Bindings {
  /// A map from the variables' names to their values.
  Json variables;
  /// Answers the declared functions. An Error that it throws gets the place of the call; other exceptions pass through.
  std::function<Json(std::string_view function, std::span<const Json> arguments)> call;
  /// A map from some variables' names to their OpenAPI schemas, which type them as in a CRD's validation rules. Strings
  /// of format date-time and date become timestamps, duration durations, and byte bytes; `type: number` is always a
  /// double. Lists of x-kubernetes-list-type set or map compare without order, and `+` merges them. Properties are
  /// named with Kubernetes' escapes (`__dash__`, `__namespace__`), and one that is null counts as absent.
  Json schemas;
  /// Variables that are optionals, as oldSelf is under optionalOldSelf: none if `variables` lacks them or has null.
  std::vector<std::string> optionals;
};

/// A subexpression that decided the result, with its value or its error.
struct Clue {
  std::string expression;
  Json value;
  std::string error;
};

/// A compiled expression. Copies are cheap, and may be evaluated from several threads.
class Program {
 public:
  /// Throws Error.
  static Program compile(std::string_view source, const Declarations& declarations);

  [[nodiscard]] const std::string& source() const;
  /// Throws Error.
  [[nodiscard]] Json evaluate(const Bindings& bindings) const;
  /// Why the expression is false or fails: the operands of the deciding comparisons, and the items that they were
  /// about.
  [[nodiscard]] std::vector<Clue> explain(const Bindings& bindings) const;
  /// Whether the expression mentions the variable.
  [[nodiscard]] bool uses(std::string_view variable) const;

  /// Whether the lists that a declared function gives are only counted or quantified over, perhaps after filter or map.
  [[nodiscard]] bool ignoresOrderOf(std::string_view function) const;

  struct LiteralArgument {
    std::string value;
    std::size_t offset = 0;
    std::size_t length = 0;
  };
  /// The string literals that stand as the first argument of calls to a declared function.
  [[nodiscard]] std::vector<LiteralArgument> firstArguments(std::string_view function) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace settle::cel
