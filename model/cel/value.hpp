#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "model/objects/json.hpp"
#include "model/objects/quantity.hpp"
#include "model/objects/time.hpp"

namespace settle::cel {

enum class Type : std::uint8_t {
  Null,
  Bool,
  Int,
  Uint,
  Double,
  Duration,
  Timestamp,
  List,
  Map,
  Optional,
  Quantity,
  // These hold a text. From TypeName on it is canonical, so that equal values have equal texts.
  String,
  Bytes,
  TypeName,
  Url,
  Ip,
  Cidr,
  Semver,
  Format,
  Failure,
};

std::string_view nameOf(Type type);

class Value;
struct Node;
using Entry = std::pair<Value, Value>;

/// A list or a map: either JSON, whose parts become values only when they are read, or what an expression built.
template <class Part>
struct Collection {
  const Json* json = nullptr;
  /// A map's entries are sorted by key.
  const std::vector<Part>* built = nullptr;
  /// The OpenAPI schema, if there is one.
  const Json* schema = nullptr;

  [[nodiscard]] std::size_t size() const { return json != nullptr ? json->size() : built->size(); }
};
using List = Collection<Value>;
using Map = Collection<Entry>;

/// Errors are values, since `false && error` is false, and far too common in properties to be thrown.
struct Failure {
  std::string_view message;
  /// Null until the evaluator has seen it.
  const Node* place = nullptr;
};

/// A CEL value. It owns nothing: what it points to belongs to the bindings, the program or a Context.
class Value {
 public:
  Value() = default;
  // NOLINTBEGIN(google-explicit-constructor): functions return these as they are.
  template <std::same_as<bool> T>
  Value(T value) : type_(Type::Bool), data_(std::int64_t{value}) {}
  Value(std::int64_t value) : type_(Type::Int), data_(value) {}
  Value(std::uint64_t value) : type_(Type::Uint), data_(value) {}
  Value(double value) : type_(Type::Double), data_(value) {}
  Value(std::chrono::nanoseconds value) : type_(Type::Duration), data_(std::int64_t{value.count()}) {}
  Value(Timestamp value) : type_(Type::Timestamp), data_(value) {}
  Value(List value) : type_(Type::List), data_(value) {}
  Value(Map value) : type_(Type::Map), data_(value) {}
  Value(Failure value) : type_(Type::Failure), data_(value) {}
  // NOLINTEND(google-explicit-constructor)
  explicit Value(const Quantity* value) : type_(Type::Quantity), data_(value) {}
  explicit Value(std::string_view text, Type type = Type::String) : type_(type), data_(text) {}
  /// An optional, which is empty for a null pointer.
  explicit Value(const Value* content) : type_(Type::Optional), data_(content) {}

  static Value none() { return Value(static_cast<const Value*>(nullptr)); }
  template <std::integral T>
  static Value ofInt(T number) {
    return static_cast<std::int64_t>(number);
  }

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool is(Type type) const { return type_ == type; }
  [[nodiscard]] bool isBool(bool value) const { return is(Type::Bool) && boolean() == value; }
  [[nodiscard]] bool isNumber() const { return type_ >= Type::Int && type_ <= Type::Double; }
  [[nodiscard]] bool hasText() const { return type_ >= Type::String && type_ <= Type::Format; }
  [[nodiscard]] bool failed() const { return is(Type::Failure); }

  [[nodiscard]] bool boolean() const { return integer() != 0; }
  /// Also a duration's nanoseconds.
  [[nodiscard]] std::int64_t integer() const { return std::get<std::int64_t>(data_); }
  [[nodiscard]] std::uint64_t natural() const { return std::get<std::uint64_t>(data_); }
  /// Any number.
  [[nodiscard]] double real() const {
    if (is(Type::Double)) return std::get<double>(data_);
    return is(Type::Int) ? static_cast<double>(integer()) : static_cast<double>(natural());
  }
  [[nodiscard]] std::string_view text() const { return std::get<std::string_view>(data_); }
  [[nodiscard]] Timestamp timestamp() const { return std::get<Timestamp>(data_); }
  [[nodiscard]] const List& list() const { return std::get<List>(data_); }
  [[nodiscard]] const Map& map() const { return std::get<Map>(data_); }
  [[nodiscard]] const Value* content() const { return std::get<const Value*>(data_); }
  [[nodiscard]] const Quantity& quantity() const { return *std::get<const Quantity*>(data_); }
  [[nodiscard]] const Failure& failure() const { return std::get<Failure>(data_); }

 private:
  Type type_ = Type::Null;
  std::variant<std::int64_t, std::uint64_t, double, std::string_view, Timestamp, List, Map, const Value*,
               const Quantity*, Failure>
      data_;
};

}  // namespace settle::cel
