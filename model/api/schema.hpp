#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/objects/json.hpp"

namespace settle::api {

class Place;
/// What an OpenAPI schema asks of a value besides its shape.
struct Constraints;

/// The shape of a value: of a Go type for a built-in kind, of an OpenAPI schema for a custom one.
struct Schema {
  enum class Type : std::uint8_t {
    Any,
    Struct,
    Map,
    List,
    String,
    Int32,
    Int64,
    Number,
    Bool,
    IntOrString,
    Quantity,
    Bytes,
    Time,
    MicroTime,
  };
  struct Field {
    std::string name;
    const Schema* schema = nullptr;
    /// The default, or null.
    Json fallback;
    /// A pointer tells a zero from nothing.
    bool pointer = false;
    /// Written even if it is zero: there is no omitempty.
    bool always = false;
    bool required = false;
    /// Behind a feature gate that is off by default, and so dropped.
    bool gated = false;
    bool unmodelled = false;
  };

  Type type = Type::Any;
  /// Sorted by name.
  std::vector<Field> fields;
  /// A list's items, a map's values, or a struct's undeclared members. Null if a struct has none.
  const Schema* element = nullptr;

  /// One manager owns all of it. A list that is not atomic is a map with these keys or, without any, a set.
  bool atomic = false;
  std::vector<std::string> keys;
  /// How a strategic merge patch treats it.
  bool merges = false;
  bool replaces = false;
  std::string mergeKey;

  std::vector<std::string> choices;
  std::int64_t least = std::numeric_limits<std::int64_t>::min();
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  /// A field in which the items of a list must differ.
  std::string unique;
  /// The defaults and the checks that a table cannot state. They run after those of the parts.
  void (*complete)(Json& value) = nullptr;
  void (*check)(const Place& place) = nullptr;

  std::shared_ptr<const Constraints> constraints;

  /// Null if it is not declared.
  [[nodiscard]] const Field* field(std::string_view name) const;
  /// The schema of a member, declared or not. Null if there can be no such member.
  [[nodiscard]] const Schema* member(std::string_view name) const;
  /// The values of a list item's keys, defaults included, or the item itself in a set.
  [[nodiscard]] Json identityOf(const Json& item) const;

  static const Schema& any();
};

/// Schemas point at each other, so they live where they never move.
using SchemaPool = std::deque<Schema>;

/// The pieces between separators. The empty text has none.
std::vector<std::string> split(std::string_view text, char separator);
std::string lowerCase(std::string text);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

}  // namespace settle::api
