#include "model/cel/compare.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace settle::cel {
namespace {

std::partial_ordering compareNumbers(const Value& left, const Value& right) {
  if (left.is(Type::Double) || right.is(Type::Double)) return left.real() <=> right.real();
  if (left.is(Type::Int) && right.is(Type::Int)) return left.integer() <=> right.integer();
  if (left.is(Type::Int) && left.integer() < 0) return std::partial_ordering::less;
  if (right.is(Type::Int) && right.integer() < 0) return std::partial_ordering::greater;
  const auto magnitude = [](const Value& number) {
    return number.is(Type::Int) ? static_cast<std::uint64_t>(number.integer()) : number.natural();
  };
  return magnitude(left) <=> magnitude(right);
}

bool equalLists(Context& context, const List& left, const List& right) {
  if (left.size() != right.size()) return false;
  if (left.json != nullptr && right.json != nullptr && left.json->items().data() == right.json->items().data() &&
      left.schema == right.schema) {
    return true;
  }
  // As in Kubernetes, the left operand decides whether order counts.
  if (isUnordered(left)) {
    ValueIndex index(context, context.items(left));
    const std::vector<Value> items = context.items(right);
    return std::all_of(items.begin(), items.end(), [&](const Value& item) { return index.position(item).has_value(); });
  }
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (!equal(context, context.item(left, i), context.item(right, i))) return false;
  }
  return true;
}

bool equalMaps(Context& context, const Map& left, const Map& right) {
  if (left.size() != right.size()) return false;
  if (left.json != nullptr && right.json != nullptr && left.json->members().data() == right.json->members().data() &&
      left.schema == right.schema) {
    return true;
  }
  for (std::size_t i = 0; i < left.size(); ++i) {
    const auto [key, value] = context.entry(left, i);
    const std::optional<Value> other = context.find(right, key);
    if (!other || !equal(context, value, *other)) return false;
  }
  return true;
}

/// The same for equal values, so it ignores the order of lists and the type of numbers.
std::size_t hashOf(Context& context, const Value& value) {
  const Context::Level level(context);
  const auto scramble = [](std::size_t hash) { return std::hash<double>{}(static_cast<double>(hash)); };
  if (value.isNumber()) return std::hash<double>{}(value.real());
  if (value.hasText()) {
    context.chargeBytes(value.text().size());
    return std::hash<std::string_view>{}(value.text());
  }
  std::size_t hash = 0;
  switch (value.type()) {
    case Type::Bool:
    case Type::Duration:
      return static_cast<std::size_t>(value.integer());
    case Type::Timestamp:
      return static_cast<std::size_t>(value.timestamp().seconds);
    case Type::List:
      for (const Value& item : context.items(value.list())) hash += scramble(hashOf(context, item));
      return hash;
    case Type::Map:
      for (std::size_t i = 0; i < value.map().size(); ++i) {
        const auto [key, member] = context.entry(value.map(), i);
        hash += scramble(hashOf(context, key) ^ scramble(hashOf(context, member)));
      }
      return hash;
    default:
      return hash;
  }
}

}  // namespace

std::optional<std::partial_ordering> compare(const Value& left, const Value& right) {
  if (left.isNumber() && right.isNumber()) return compareNumbers(left, right);
  if (left.type() != right.type()) return std::nullopt;
  switch (left.type()) {
    case Type::Bool:
    case Type::Duration:
      return left.integer() <=> right.integer();
    case Type::Timestamp:
      return left.timestamp() <=> right.timestamp();
    case Type::String:
    case Type::Bytes:
      return left.text() <=> right.text();
    default:
      return std::nullopt;
  }
}

bool equal(Context& context, const Value& left, const Value& right) {
  const Context::Level level(context);
  if (left.hasText()) {
    if (left.type() != right.type() || left.text().size() != right.text().size()) return false;
    context.chargeBytes(left.text().size());
    return left.text() == right.text();
  }
  if (const auto order = compare(left, right)) return std::is_eq(*order);
  if (left.type() != right.type()) return false;
  switch (left.type()) {
    case Type::List:
      return equalLists(context, left.list(), right.list());
    case Type::Map:
      return equalMaps(context, left.map(), right.map());
    case Type::Optional:
      if (left.content() == nullptr || right.content() == nullptr) return left.content() == right.content();
      return equal(context, *left.content(), *right.content());
    case Type::Quantity:
      return left.quantity() == right.quantity();
    default:
      return left.is(Type::Null);
  }
}

ValueIndex::ValueIndex(Context& context, std::span<const Value> values) : context_(context) {
  for (const Value& value : values) add(value);
}

std::optional<std::size_t> ValueIndex::position(const Value& value) {
  for (auto [at, end] = known_.equal_range(hashOf(context_, value)); at != end; ++at) {
    if (equal(context_, at->second.first, value)) return at->second.second;
  }
  return std::nullopt;
}

bool ValueIndex::add(const Value& value) {
  if (position(value)) return false;
  context_.charge(2 * Context::valueCost);
  known_.emplace(hashOf(context_, value), std::pair(value, known_.size()));
  return true;
}

bool isUnordered(const List& list) {
  if (list.schema == nullptr) return false;
  const std::string& type = (*list.schema)["x-kubernetes-list-type"].asString();
  return type == "set" || type == "map";
}

}  // namespace settle::cel
