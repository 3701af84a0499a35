#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/objects/input_error.hpp"
#include "model/objects/json.hpp"
#include "model/objects/text.hpp"

namespace settle::load {

/// A file, or an argument of the command line.
struct Source {
  explicit Source(std::string called, std::string content = {});
  /// Of a place in the text.
  [[nodiscard]] Location locationAt(std::size_t offset) const;

  std::string name;
  std::string text;
  /// The offset of each line.
  std::vector<std::size_t> lineStarts{0};
};

struct Place {
  std::shared_ptr<const Source> source;
  int line = 0;
  int column = 0;

  [[nodiscard]] Location location() const { return {source ? source->name : "", line, column}; }
  /// In the source's text.
  [[nodiscard]] std::size_t offset() const;
};

/// JSON that keeps the order of its keys, and knows where each part was written.
struct Node {
  enum class Type : std::uint8_t { Scalar, List, Map };
  Type type = Type::Scalar;
  Json scalar;
  /// How a bool or a number was written, for places that want text.
  std::string spelling;
  std::vector<Node> children;
  Place place;
  /// In a map. A key stays as it was written, so that `on` and `n` can be names: see typeKeys.
  std::string key;
  bool keyIsPlain = false;
  Place keyPlace;

  static Node of(const Json& value, const Place& place);
  [[nodiscard]] Json json() const;

  [[nodiscard]] bool isMap() const { return type == Type::Map; }
  [[nodiscard]] bool isList() const { return type == Type::List; }
  [[nodiscard]] bool isScalar() const { return type == Type::Scalar; }
  [[nodiscard]] bool isNull() const { return isScalar() && scalar.isNull(); }
  explicit operator bool() const { return !isNull(); }
  [[nodiscard]] const std::string& text() const { return scalar.asString(); }
  /// The text of each item.
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::vector<std::string> keys() const;
  /// "a map", "the number 3", and so on.
  [[nodiscard]] std::string describe() const;

  /// A null node if there is none.
  const Node& operator[](std::string_view name) const;
  Node* find(std::string_view name);
  /// The member of that name, added as a null at `origin` if it is missing.
  Node& member(const std::string& name, const Place& origin);
  void erase(std::string_view name);
  /// Takes the other's value and place, and keeps its own key.
  void assign(Node other);
  /// Makes a bool or a number the text that was written.
  void makeText();

  /// Of its key, if it has one.
  [[nodiscard]] Location where() const { return (keyPlace.source ? keyPlace : place).location(); }
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(where(), cause); }
};

/// The message for a name that is none of the known ones, with the nearest of them.
std::string unknown(std::string_view what, const std::string& name, const std::vector<std::string>& known);

/// Fails unless the node's text is among the known names.
void requireKnown(const Node& node, std::string_view what, const std::vector<std::string>& known);

/// The one key of these that the map has. `what` names the map in the message.
const Node& exactlyOne(const Node& map, std::string_view what, const std::vector<std::string>& keys);

}  // namespace settle::load
