#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "app/load/node.hpp"

namespace settle::load {

/// What may stand at one place of a scenario. The loader's checks, the paths of --set and the JSON Schema all come
/// from it.
struct Shape {
  enum class Type : std::uint8_t {
    /// Anything, such as a manifest or a patch.
    Data,
    /// A map of anything.
    Object,
    /// Anything, left as it was written.
    Verbatim,
    Text,
    Expression,
    Flag,
    Count,
    Word,
    List,
    /// Keys of the author's choosing.
    Names,
    Record,
    Either,
  };
  Type type = Type::Data;
  /// A record's fields, the choices of Either, or the one shape of a list's items or of the values of Names.
  std::vector<Shape> parts;
  std::vector<std::string> words;
  /// As a field of a record.
  std::string key;
  std::string description;
  bool required = false;

  /// The choice of this type, if it is an Either; else itself, if it has this type. May be null.
  [[nodiscard]] const Shape* as(Type wanted) const;
  /// Of a record. May be null.
  [[nodiscard]] const Shape* field(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] Json schema() const;
};

/// The keys of a scenario file.
const Shape& scenarioShape();

/// Fails at the first thing that the shape does not allow. Drops keys without a value, and makes text of a bool or a
/// number that stands where only text can. `path` names the node in messages.
void conform(Node& node, const Shape& shape, const std::string& path);

}  // namespace settle::load
