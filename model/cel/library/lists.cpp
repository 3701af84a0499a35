// CEL's lists, sets and math extensions (https://github.com/google/cel-go/tree/v0.26.0/ext), and Kubernetes' lists
// library (https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/cel/library/lists.go).
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "model/cel/compare.hpp"
#include "model/cel/library/library.hpp"

namespace settle::cel {
namespace {

/// A failure unless the two have an order. It charges for comparing them.
std::optional<Value> incomparable(Context& context, const Value& left, const Value& right) {
  if (left.hasText()) context.chargeBytes(left.text().size());
  const auto order = compare(left, right);
  if (!order)
    return context.fail("no such overload: cannot order {} and {}", nameOf(left.type()), nameOf(right.type()));
  if (*order == std::partial_ordering::unordered) return Failure{"NaN cannot be ordered"};
  return std::nullopt;
}

bool less(const Value& left, const Value& right) { return compare(left, right) == std::partial_ordering::less; }

/// The first of the least, or of the greatest.
Value extreme(const Call& call, std::span<const Value> values) {
  if (values.empty()) return call.context.fail("{}() of an empty list", call.name);
  const bool least = call.name == "min" || call.name == "math.least";
  Value best = values.front();
  for (const Value& value : values) {
    if (const auto failure = incomparable(call.context, value, best)) return *failure;
    if (least ? less(value, best) : less(best, value)) best = value;
  }
  return best;
}

Value extremeItem(const Call& call) { return extreme(call, call.items(0)); }
Value extremeArgument(const Call& call) { return extreme(call, call.arguments); }

Value extremeNumber(const Call& call) {
  const Value best = extremeItem(call);
  return best.isNumber() || best.failed() ? best : call.context.fail("{}() needs numbers", call.name);
}

Value isSorted(const Call& call) {
  const std::vector<Value> items = call.items(0);
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (const auto failure = incomparable(call.context, items[i - 1], items[i])) return *failure;
    if (less(items[i], items[i - 1])) return false;
  }
  return true;
}

Value sort(const Call& call) {
  std::vector<Entry> pairs;
  for (const Value& item : call.items(0)) pairs.emplace_back(item, item);
  return sortedByKey(call.context, std::move(pairs));
}

Value sum(const Call& call) {
  std::optional<Value> total;
  for (const Value& item : call.items(0)) {
    if ((!item.isNumber() && !item.is(Type::Duration)) || (total && item.type() != total->type())) {
      return Failure{"no such overload: sum() needs numbers of one type, or durations"};
    }
    total = total ? add(call.context, *total, item) : item;
    if (total->failed()) break;
  }
  return total.value_or(Value::ofInt(0));
}

Value indexOf(const Call& call) {
  const List& list = call[0].list();
  const bool forward = call.name == "indexOf";
  for (std::size_t step = 0; step < list.size(); ++step) {
    const std::size_t index = forward ? step : list.size() - 1 - step;
    if (equal(call.context, call.context.item(list, index), call[1])) return Value::ofInt(index);
  }
  return Value::ofInt(-1);
}

Value slice(const Call& call) {
  const List& list = call[0].list();
  const std::int64_t begin = call.integer(1);
  const std::int64_t end = call.integer(2);
  if (begin < 0 || begin > end || std::cmp_greater(end, list.size())) {
    return call.context.fail("cannot slice({}, {}) a list of size {}", begin, end, list.size());
  }
  std::vector<Value> items;
  for (std::int64_t i = begin; i < end; ++i) items.push_back(call.context.item(list, static_cast<std::size_t>(i)));
  return call.context.list(std::move(items));
}

void flattenInto(std::vector<Value>& flat, Context& context, const List& list, std::int64_t depth) {
  const Context::Level level(context);
  for (const Value& item : context.items(list)) {
    if (depth > 0 && item.is(Type::List)) {
      flattenInto(flat, context, item.list(), depth - 1);
    } else {
      context.charge(Context::valueCost);
      flat.push_back(item);
    }
  }
}

Value flatten(const Call& call) {
  const std::int64_t depth = call.has(1) ? call.integer(1) : 1;
  if (depth < 0) return Failure{"flatten() needs a depth that is not negative"};
  std::vector<Value> flat;
  flattenInto(flat, call.context, call[0].list(), depth);
  return call.context.list(std::move(flat));
}

Value distinct(const Call& call) {
  ValueIndex seen(call.context);
  std::vector<Value> kept;
  for (const Value& item : call.items(0)) {
    if (seen.add(item)) kept.push_back(item);
  }
  return call.context.list(std::move(kept));
}

Value reverse(const Call& call) {
  const std::vector<Value> items = call.items(0);
  return call.context.list({items.rbegin(), items.rend()});
}

Value range(const Call& call) {
  const auto count = static_cast<std::size_t>(std::clamp<std::int64_t>(call.integer(0), 0, Context::costLimit));
  call.context.charge(count * Context::valueCost);
  std::vector<Value> items(count);
  for (std::size_t i = 0; i < count; ++i) items[i] = Value::ofInt(i);
  return call.context.list(std::move(items));
}

/// How many items of one argument are in the other.
std::size_t countWithin(const Call& call, std::size_t sought, std::size_t within) {
  ValueIndex index(call.context, call.items(within));
  const std::vector<Value> items = call.items(sought);
  return static_cast<std::size_t>(
      std::count_if(items.begin(), items.end(), [&](const Value& item) { return index.position(item).has_value(); }));
}

bool allWithin(const Call& call, std::size_t sought, std::size_t within) {
  return countWithin(call, sought, within) == call[sought].list().size();
}

Value absolute(const Call& call) {
  if (call[0].is(Type::Double)) return std::abs(call[0].real());
  if (call[0].is(Type::Uint)) return call[0];
  if (call.integer(0) == std::numeric_limits<std::int64_t>::min()) return Failure{"integer overflow"};
  return std::abs(call.integer(0));
}

std::uint64_t bitsOf(const Value& value) {
  return value.is(Type::Int) ? static_cast<std::uint64_t>(value.integer()) : value.natural();
}

/// An int or a uint, as the first argument is.
Value withBits(const Call& call, std::uint64_t bits) { return call[0].is(Type::Int) ? Value::ofInt(bits) : bits; }

Value sign(const Call& call) {
  const double number = call[0].real();
  const int result = static_cast<int>(number > 0) - static_cast<int>(number < 0);
  if (call[0].is(Type::Double)) return std::isnan(number) ? number : static_cast<double>(result);
  return withBits(call, static_cast<std::uint64_t>(result));
}

template <class Operation>
Value bitwise(const Call& call) {
  return withBits(call, Operation{}(bitsOf(call[0]), bitsOf(call[1])));
}

Value shift(const Call& call) {
  const std::int64_t distance = call.integer(1);
  if (distance < 0) return call.context.fail("{}() needs a distance that is not negative", call.name);
  if (distance >= std::numeric_limits<std::uint64_t>::digits) return withBits(call, 0);
  return withBits(call, call.name.ends_with("Left") ? bitsOf(call[0]) << distance : bitsOf(call[0]) >> distance);
}

}  // namespace

Value sortedByKey(Context& context, std::vector<Entry> pairs) {
  for (const auto& [item, key] : pairs) {
    if (const auto failure = incomparable(context, pairs.front().second, key)) return *failure;
    context.charge(std::bit_width(pairs.size()) *
                   (1 + (key.hasText() ? key.text().size() / Context::bytesPerStep : 0)));
  }
  std::stable_sort(pairs.begin(), pairs.end(),
                   [](const Entry& left, const Entry& right) { return less(left.second, right.second); });
  std::vector<Value> items;
  items.reserve(pairs.size());
  for (const auto& [item, key] : pairs) items.push_back(item);
  return context.list(std::move(items));
}

std::vector<Overload> listFunctions() {
  using enum Style;
  using of::integer, of::list;
  return {
      {"min", Method, {list}, extremeItem},
      {"max", Method, {list}, extremeItem},
      {"sum", Method, {list}, sum},
      {"isSorted", Method, {list}, isSorted},
      {"sort", Method, {list}, sort},
      {"indexOf", Method, {list, of::any}, indexOf},
      {"lastIndexOf", Method, {list, of::any}, indexOf},
      {"slice", Method, {list, integer, integer}, slice},
      {"flatten", Method, {list}, flatten},
      {"flatten", Method, {list, integer}, flatten},
      {"distinct", Method, {list}, distinct},
      {"reverse", Method, {list}, reverse},
      {"lists.range", Function, {integer}, range},
      {"sets.contains", Function, {list, list}, [](const Call& c) -> Value { return allWithin(c, 1, 0); }},
      {"sets.intersects", Function, {list, list}, [](const Call& c) -> Value { return countWithin(c, 1, 0) > 0; }},
      {"sets.equivalent",
       Function,
       {list, list},
       [](const Call& c) -> Value { return allWithin(c, 1, 0) && allWithin(c, 0, 1); }},
  };
}

std::vector<Overload> mathFunctions() {
  using enum Style;
  using of::integer, of::natural, of::number, of::real;
  std::vector<Overload> all{
      {"math.ceil", Function, {real}, [](const Call& c) -> Value { return std::ceil(c[0].real()); }},
      {"math.floor", Function, {real}, [](const Call& c) -> Value { return std::floor(c[0].real()); }},
      {"math.round", Function, {real}, [](const Call& c) -> Value { return std::round(c[0].real()); }},
      {"math.trunc", Function, {real}, [](const Call& c) -> Value { return std::trunc(c[0].real()); }},
      {"math.sqrt", Function, {number}, [](const Call& c) -> Value { return std::sqrt(c[0].real()); }},
      {"math.isNaN", Function, {real}, [](const Call& c) -> Value { return std::isnan(c[0].real()); }},
      {"math.isInf", Function, {real}, [](const Call& c) -> Value { return std::isinf(c[0].real()); }},
      {"math.isFinite", Function, {real}, [](const Call& c) -> Value { return std::isfinite(c[0].real()); }},
      {"math.abs", Function, {number}, absolute},
      {"math.sign", Function, {number}, sign},
      {"math.bitNot", Function, {integer | natural}, [](const Call& c) { return withBits(c, ~bitsOf(c[0])); }},
      {"math.bitShiftLeft", Function, {integer | natural, integer}, shift},
      {"math.bitShiftRight", Function, {integer | natural, integer}, shift},
  };
  for (const Types type : {integer, natural}) {
    all.push_back({"math.bitAnd", Function, {type, type}, bitwise<std::bit_and<>>});
    all.push_back({"math.bitOr", Function, {type, type}, bitwise<std::bit_or<>>});
    all.push_back({"math.bitXor", Function, {type, type}, bitwise<std::bit_xor<>>});
  }
  for (const char* name : {"math.least", "math.greatest"}) {
    all.push_back({name, Function, {of::list}, extremeNumber});
    all.push_back(
        {.name = name, .style = Function, .parameters = {number}, .function = extremeArgument, .variadic = true});
  }
  return all;
}

}  // namespace settle::cel
