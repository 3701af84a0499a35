#pragma once

#include <compare>
#include <optional>
#include <span>
#include <unordered_map>

#include "model/cel/context.hpp"

namespace settle::cel {

/// Nothing if the two types have no order between them. Numbers of all types have one.
std::optional<std::partial_ordering> compare(const Value& left, const Value& right);

/// CEL's `==`: numbers are equal across types, and values of other different types are unequal.
bool equal(Context& context, const Value& left, const Value& right);

/// Finds values by CEL's equality in constant time, so that work on sets stays linear.
class ValueIndex {
 public:
  explicit ValueIndex(Context& context, std::span<const Value> values = {});

  /// How many different values were added before this one; nothing if it was not added.
  std::optional<std::size_t> position(const Value& value);
  /// False if an equal value is already there.
  bool add(const Value& value);

 private:
  Context& context_;
  std::unordered_multimap<std::size_t, std::pair<Value, std::size_t>> known_;
};

/// Whether a schema makes it a list of type set or map.
bool isUnordered(const List& list);

}  // namespace settle::cel
