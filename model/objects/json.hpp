#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace settle {

class JsonError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A JSON value whose copies share structure and remember their hash. The search keeps many thousands of objects that
/// differ in one field, and copies, compares and interns them at every step.
///
/// Reading never fails and never changes the value: what is missing is null, and a value of another type reads as the
/// fallback. A path is keys joined by dots, with numbers for list positions: "spec.containers.0.image".
class Json {
 public:
  enum class Type : std::uint8_t { Null, Bool, Int, Double, String, Array, Object };
  using Member = std::pair<std::string, Json>;

  // NOLINTBEGIN(google-explicit-constructor): literals convert, as they do in JSON itself.
  Json() = default;
  Json(std::nullptr_t) {}
  template <std::same_as<bool> T>
  Json(T value) : type_(Type::Bool), bits_(value ? 1 : 0) {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Json(T value) : type_(Type::Int), bits_(static_cast<std::int64_t>(value)) {}
  Json(double value);
  Json(std::string value);
  Json(std::string_view value);
  Json(const char* value);
  // NOLINTEND(google-explicit-constructor)
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  static Json array(std::initializer_list<Json> items = {});
  static Json arrayOf(std::vector<Json> items);
  static Json object(std::initializer_list<Member> members = {});
  /// Of members with the same key, the last stays.
  static Json objectOf(std::vector<Member> members);
  /// Throws JsonError, also for nesting deeper than maxDepth.
  static Json parse(std::string_view text);
  static constexpr int maxDepth = 200;

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool isNull() const { return type_ == Type::Null; }
  [[nodiscard]] bool isBool() const { return type_ == Type::Bool; }
  [[nodiscard]] bool isInt() const { return type_ == Type::Int; }
  [[nodiscard]] bool isNumber() const { return type_ == Type::Int || type_ == Type::Double; }
  [[nodiscard]] bool isString() const { return type_ == Type::String; }
  [[nodiscard]] bool isArray() const { return type_ == Type::Array; }
  [[nodiscard]] bool isObject() const { return type_ == Type::Object; }

  [[nodiscard]] bool asBool(bool fallback = false) const { return isBool() ? bits_ != 0 : fallback; }
  [[nodiscard]] std::int64_t asInt(std::int64_t fallback = 0) const { return isInt() ? bits_ : fallback; }
  [[nodiscard]] double asDouble(double fallback = 0) const;
  [[nodiscard]] const std::string& asString() const;
  [[nodiscard]] std::span<const Json> items() const;
  /// Sorted by key.
  [[nodiscard]] std::span<const Member> members() const;
  /// The number of items or members.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] bool contains(std::string_view key) const;

  const Json& operator[](std::string_view key) const;
  const Json& operator[](std::size_t index) const;
  [[nodiscard]] const Json& at(std::string_view path) const;

  /// Writers make what is missing on the way, and throw JsonError on a value of another type.
  Json& set(std::string_view key, Json value);
  Json& setAt(std::string_view path, Json value);
  /// As set() and erase() for each in turn, but the other members move once, not once for each. A key must not be a
  /// view of this value's own.
  Json& setAll(std::vector<Member> members);
  Json& eraseAll(std::vector<std::string_view> keys);
  Json& push(Json item);
  /// Erasing what is not there does nothing.
  Json& erase(std::string_view key);
  Json& erase(std::size_t index);
  Json& eraseAt(std::string_view path);
  /// A part to change in place. Do not use the reference after this value has been copied, hashed or changed otherwise.
  Json& edit(std::string_view key);
  Json& edit(std::size_t index);
  Json& editAt(std::string_view path);

  /// On one line, or indented by so many spaces.
  [[nodiscard]] std::string dump(int indent = -1) const;
  /// The same in every run.
  [[nodiscard]] std::uint64_t hash() const;
  /// An integer and a double are never equal.
  friend bool operator==(const Json& left, const Json& right);
  friend std::ostream& operator<<(std::ostream& out, const Json& value);

 private:
  struct Node;
  Node& own(Type type);

  Type type_ = Type::Null;
  std::int64_t bits_ = 0;
  std::shared_ptr<Node> node_;
};

struct JsonHash {
  std::size_t operator()(const Json& value) const { return value.hash(); }
};

}  // namespace settle
