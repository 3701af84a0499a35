#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "model/api/schema.hpp"
#include "model/objects/names.hpp"

namespace settle::api {

/// A field under validation: its value, the value that it had before, and the list that collects what is wrong.
/// It refers to all three, and must not outlive them.
class Place {
 public:
  enum class Fault : std::uint8_t {
    Invalid,
    Required,
    Forbidden,
    Duplicate,
    NotSupported,
    NotFound,
    TooLong,
    TooMany,
    TypeInvalid,
  };

  /// `causes` becomes the list of that name in a Status.
  Place(Json& causes, const Schema& schema, const Json& value, const Json& old, std::string path = {});

  /// A field, or with dots a field further down.
  Place operator[](std::string_view path) const;
  /// A field whose name may hold dots.
  [[nodiscard]] Place member(std::string_view name) const;
  /// An entry of a map, which messages write in brackets.
  [[nodiscard]] Place entry(std::string_view key) const;
  /// The items of a list with keys have the old values of the same keys; others have none.
  [[nodiscard]] std::vector<Place> items() const;

  /// Another value, whose faults are reported at this place.
  [[nodiscard]] Place holding(const Json& other) const { return {*causes_, *schema_, other, old(), path_}; }
  /// The same value under another schema.
  [[nodiscard]] Place as(const Schema& schema) const { return {*causes_, schema, value(), old(), path_}; }

  [[nodiscard]] const Json& causes() const { return *causes_; }
  [[nodiscard]] const Json& value() const { return *value_; }
  [[nodiscard]] const Json& old() const { return *old_; }
  [[nodiscard]] const Schema& schema() const { return *schema_; }
  [[nodiscard]] const std::string& text() const { return value_->asString(); }
  [[nodiscard]] std::int64_t number() const { return value_->asInt(); }
  [[nodiscard]] bool present() const { return !value_->isNull(); }
  /// Two ways of writing one quantity are no change.
  [[nodiscard]] bool changed() const;
  /// Whether any field but these has changed.
  [[nodiscard]] bool changedBesides(const std::vector<std::string>& paths) const;

  void fail(Fault fault, std::string_view detail = {}) const;
  /// Each fails if the condition holds.
  void invalidIf(bool condition, std::string_view detail) const;
  void forbiddenIf(bool condition, std::string_view detail) const;
  void requiredIf(bool condition, std::string_view detail = {}) const;
  void conforms(NameRule rule) const;
  void conforms(NameRule rule, std::string_view text) const;
  void isOneOf(const std::vector<std::string>& choices) const;
  void isImmutable() const;
  /// Fails unless just one of these fields is there.
  void hasOneOf(const std::vector<std::string>& names) const;

 private:
  [[nodiscard]] Place child(std::string_view name, std::string path) const;

  Json* causes_;
  const Schema* schema_;
  const Json* value_;
  const Json* old_;
  std::string path_;
};

/// Whether two values of a schema mean the same.
bool equivalent(const Schema& schema, const Json& left, const Json& right);

/// Gives the field at `path` the value that it has in `source`, or removes it if it has none there.
void copyField(Json& target, const Json& source, std::string_view path);

using JsonSet = std::unordered_set<Json, JsonHash>;
JsonSet setOf(const Json& list);
/// Whether the list has the item.
bool has(const Json& list, const Json& item);

}  // namespace settle::api
