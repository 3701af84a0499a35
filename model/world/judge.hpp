#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/world/cast.hpp"
#include "model/world/stores.hpp"

namespace settle::world {

/// Who makes a write.
struct Writer {
  std::string_view name;
  /// If it is a controller.
  const Instance* instance = nullptr;
  bool byTimer = false;
  KeyId reconciling{};
  /// Users make few writes, and built-in actors keep no counters.
  bool mayCount = instance != nullptr;
};

/// Evaluates the scenario's own properties, and keeps what they remember of the past.
class Judge {
 public:
  Judge(Context& context, Stores& stores);

  /// Marks the step with each transition property that the change violates, then updates `past`.
  void witness(Draft& draft, const Writer& writer, const api::Request& request, const Change& change);
  [[nodiscard]] checker::Marks markOf(const Property& property) const;

  /// The objects that a reconcile made for an object which is gone, each with that one's key as text. It knows of them
  /// only while `nothing-outlives-its-owner` is on.
  Table leftovers(Draft& draft);

  /// Whether the property's expression is true here. An evaluation error makes it false.
  bool isTrue(Draft& draft, const Property& property);
  /// Why it is not. Throws InputError for an evaluation error in an `always`.
  Cause explain(Draft& draft, const Property& property);

 private:
  struct Failure {
    Json variables;
    std::string object;
    std::optional<InputError> error;
  };

  std::optional<Failure> failureOf(Draft& draft, const Property& property);
  void noteMaker(Draft& draft, const Writer& writer, const Change& change);
  Json withPast(Draft& draft, const api::Query& query, Json variables);
  [[nodiscard]] std::uint32_t numberOf(const Property& property) const;

  Context& context_;
  Stores& stores_;
  Part past_;
  Part makers_;
  LookMemo<bool> truths_;
  LookMemo<Doc> nextMemos_;
};

}  // namespace settle::world
