// Operators, conversions and optionals: https://github.com/google/cel-spec/blob/master/doc/langdef.md
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>

#include "model/cel/compare.hpp"
#include "model/cel/convert.hpp"
#include "model/cel/library/library.hpp"
#include "model/objects/text.hpp"

namespace settle::cel {
namespace {

template <class Integer>
Value checked(Context& context, char symbol, Integer left, Integer right) {
  Integer result = 0;
  bool overflow = false;
  if (symbol == '+') {
    overflow = __builtin_add_overflow(left, right, &result);
  } else if (symbol == '-') {
    overflow = __builtin_sub_overflow(left, right, &result);
  } else if (symbol == '*') {
    overflow = __builtin_mul_overflow(left, right, &result);
  } else if (right == 0) {
    return Failure{symbol == '/' ? "division by zero" : "modulus by zero"};
  } else {
    overflow = left == std::numeric_limits<Integer>::min() && std::cmp_equal(right, -1);
    if (!overflow) result = symbol == '/' ? left / right : left % right;
  }
  return overflow ? context.fail("integer overflow") : result;
}

/// Both operands are of one type.
Value calculate(Context& context, char symbol, const Value& left, const Value& right) {
  if (left.is(Type::Int)) return checked(context, symbol, left.integer(), right.integer());
  if (left.is(Type::Uint)) return checked(context, symbol, left.natural(), right.natural());
  if (left.is(Type::Duration)) {
    const Value nanos = checked(context, symbol, left.integer(), right.integer());
    return nanos.failed() ? Value(Failure{"duration out of range"}) : std::chrono::nanoseconds(nanos.integer());
  }
  if (symbol == '+') return left.real() + right.real();
  if (symbol == '-') return left.real() - right.real();
  return symbol == '*' ? left.real() * right.real() : left.real() / right.real();
}

Value arithmetic(const Call& call) { return calculate(call.context, call.name.front(), call[0], call[1]); }

Value relation(const Call& call) {
  const std::partial_ordering order = compare(call[0], call[1]).value_or(std::partial_ordering::unordered);
  if (std::is_eq(order)) return call.name.ends_with('=');
  return call.name.front() == '<' ? std::is_lt(order) : std::is_gt(order);
}

Value joinTexts(const Call& call) {
  return call.context.text(std::string(call.text(0)).append(call.text(1)), call[0].type());
}

/// What tells the items of a list of type set or map apart.
Value identityOf(Context& context, const Json& schema, const Value& item) {
  const Json& keys = schema["x-kubernetes-list-map-keys"];
  if (keys.empty() || !item.is(Type::Map)) return item;
  std::vector<Value> parts;
  for (const Json& key : keys.items())
    parts.push_back(context.find(item.map(), Value(key.asString())).value_or(Value()));
  return context.list(std::move(parts));
}

/// In a list of type set or map, an item of the right operand takes the place of the one with its identity.
Value joinLists(const Call& call) {
  std::vector<Value> items = call.items(0);
  const std::vector<Value> more = call.items(1);
  items.insert(items.end(), more.begin(), more.end());
  if (!isUnordered(call[0].list())) return call.context.list(std::move(items));
  const Json* schema = call[0].list().schema;
  ValueIndex identities(call.context);
  std::vector<Value> merged;
  for (const Value& item : items) {
    const Value identity = identityOf(call.context, *schema, item);
    if (const auto position = identities.position(identity)) {
      merged[*position] = item;
    } else {
      identities.add(identity);
      merged.push_back(item);
    }
  }
  return call.context.list(std::move(merged), schema);
}

Value inList(const Call& call) {
  const List& list = call[1].list();
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (equal(call.context, call[0], call.context.item(list, i))) return true;
  }
  return false;
}

Value sizeOf(const Call& call) {
  if (call[0].is(Type::List)) return Value::ofInt(call[0].list().size());
  if (call[0].is(Type::Map)) return Value::ofInt(call[0].map().size());
  return Value::ofInt(call[0].is(Type::Bytes) ? call.text(0).size() : countCodePoints(call.text(0)));
}

Value same(const Call& call) { return call[0]; }

Value cannotConvert(const Call& call) {
  const std::string_view quote = call[0].hasText() ? "'" : "";
  return call.context.fail("cannot convert {0}{1}{0} to {2}", quote, display(call.context, call[0]), call.name);
}

template <class Integer>
Value toInteger(const Call& call) {
  const Value& value = call[0];
  if (value.is(Type::Int) && std::in_range<Integer>(value.integer())) return static_cast<Integer>(value.integer());
  if (value.is(Type::Uint) && std::in_range<Integer>(value.natural())) return static_cast<Integer>(value.natural());
  if (value.is(Type::Double)) {
    const double number = value.real();
    if (std::is_signed_v<Integer> ? std::abs(number) < 0x1p63 : number >= 0 && number < 0x1p64) {
      return static_cast<Integer>(number);
    }
  }
  if (value.is(Type::String)) {
    std::string_view text = value.text();
    if (std::is_signed_v<Integer> && text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    if (const auto number = parseInteger<Integer>(text)) return *number;
  }
  return cannotConvert(call);
}

Value parseDouble(const Call& call) {
  static const re2::RE2 shape(R"((?i)[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity)|nan)");
  const std::string text(call.text(0));
  const double number = std::strtod(text.c_str(), nullptr);
  const bool overflow = std::isinf(number) && text.find_first_of("iI") == std::string::npos;
  return overflow || !re2::RE2::FullMatch(text, shape) ? cannotConvert(call) : number;
}

Value parseBool(const Call& call) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"1", "t", "T", "true", "TRUE", "True", "0", "f", "F", "false", "FALSE", "False"});
  const auto* found = std::find(words.begin(), words.end(), call.text(0));
  return found == words.end() ? cannotConvert(call) : Value(found < words.begin() + (words.size() / 2));
}

/// As Go's %g.
Value doubleToString(const Call& call) {
  const double number = call[0].real();
  if (std::isinf(number)) return Value(number > 0 ? "+Inf" : "-Inf");
  if (std::isnan(number) || number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e6)) {
    return call.context.text(display(call.context, call[0]));
  }
  std::array<char, 32> digits{};
  return call.context.text(
      {digits.data(),
       std::to_chars(digits.data(), digits.data() + digits.size(), number, std::chars_format::scientific).ptr});
}

bool isZero(const Value& value) {
  if (value.isNumber()) return value.real() == 0;
  switch (value.type()) {
    case Type::Bool:
    case Type::Duration:
      return value.integer() == 0;
    case Type::String:
    case Type::Bytes:
      return value.text().empty();
    case Type::List:
      return value.list().size() == 0;
    case Type::Map:
      return value.map().size() == 0;
    case Type::Timestamp:
      return value.timestamp() == parseTimestamp("0001-01-01T00:00:00Z");
    default:
      return value.is(Type::Null);
  }
}

Value endOfList(const Call& call) {
  const List& list = call[0].list();
  if (list.size() == 0) return Value::none();
  return call.context.some(call.context.item(list, call.name == "first" ? 0 : list.size() - 1));
}

Value unwrap(const Call& call) {
  std::vector<Value> present;
  for (const Value& item : call.items(0)) {
    if (!item.is(Type::Optional)) return call.context.fail("{}() needs a list of optionals", call.name);
    if (item.content() != nullptr) present.push_back(*item.content());
  }
  return call.context.list(std::move(present));
}

}  // namespace

Value add(Context& context, const Value& left, const Value& right) { return calculate(context, '+', left, right); }

std::vector<Overload> operators() {
  using enum Style;
  std::vector<Overload> all{
      {"==", Function, {of::any, of::any}, [](const Call& c) -> Value { return equal(c.context, c[0], c[1]); }},
      {"!=", Function, {of::any, of::any}, [](const Call& c) -> Value { return !equal(c.context, c[0], c[1]); }},
      {"!", Function, {of::boolean}, [](const Call& c) -> Value { return !c[0].boolean(); }},
      {"-", Function, {of::integer}, [](const Call& c) { return calculate(c.context, '-', Value::ofInt(0), c[0]); }},
      {"-", Function, {of::real}, [](const Call& c) -> Value { return -c[0].real(); }},
      {"+", Function, {of::string, of::string}, joinTexts},
      {"+", Function, {of::bytes, of::bytes}, joinTexts},
      {"+", Function, {of::list, of::list}, joinLists},
      {"in", Function, {of::any, of::list}, inList},
      {"in",
       Function,
       {of::any, of::map},
       [](const Call& c) -> Value { return c.context.find(c[1].map(), c[0]).has_value(); }},
      {"size", Either, {of::string | of::bytes | of::list | of::map}, sizeOf},
  };
  const auto forSame = [&all](std::string_view symbol, std::initializer_list<Types> types, auto function) {
    for (const Types type : types) all.push_back({symbol, Function, {type, type}, function});
  };
  for (const char* symbol : {"+", "-"}) forSame(symbol, {of::integer, of::natural, of::real, of::duration}, arithmetic);
  for (const char* symbol : {"*", "/"}) forSame(symbol, {of::integer, of::natural, of::real}, arithmetic);
  forSame("%", {of::integer, of::natural}, arithmetic);
  for (const char* symbol : {"<", "<=", ">", ">="}) {
    forSame(symbol, {of::number, of::string, of::bytes, of::boolean, of::duration, of::timestamp}, relation);
  }
  return all;
}

std::vector<Overload> conversions() {
  using enum Style;
  constexpr Types printable =
      of::boolean | of::integer | of::natural | of::duration | of::timestamp | only(Type::Ip) | only(Type::Cidr);
  return {
      {"dyn", Function, {of::any}, same},
      {"type", Function, {of::any}, [](const Call& c) { return Value(nameOf(c[0].type()), Type::TypeName); }},
      {"bool", Function, {of::boolean}, same},
      {"bool", Function, {of::string}, parseBool},
      {"int", Function, {of::number | of::string}, toInteger<std::int64_t>},
      {"int", Function, {of::timestamp}, [](const Call& c) -> Value { return c[0].timestamp().seconds; }},
      {"int", Function, {of::duration}, [](const Call& c) -> Value { return c.integer(0); }},
      {"uint", Function, {of::number | of::string}, toInteger<std::uint64_t>},
      {"double", Function, {of::number}, [](const Call& c) -> Value { return c[0].real(); }},
      {"double", Function, {of::string}, parseDouble},
      {"bytes", Function, {of::string | of::bytes}, [](const Call& c) { return Value(c.text(0), Type::Bytes); }},
      {"string", Function, {of::string}, same},
      {"string", Function, {of::real}, doubleToString},
      {"string", Function, {printable}, [](const Call& c) { return c.context.text(display(c.context, c[0])); }},
      {"string",
       Function,
       {of::bytes},
       [](const Call& c) { return isUtf8(c.text(0)) ? Value(c.text(0)) : Failure{"the bytes are not valid UTF-8"}; }},
  };
}

std::vector<Overload> optionalFunctions() {
  using enum Style;
  return {
      {"optional.none", Function, {}, [](const Call&) { return Value::none(); }},
      {"optional.of", Function, {of::any}, [](const Call& c) { return c.context.some(c[0]); }},
      {"optional.ofNonZeroValue",
       Function,
       {of::any},
       [](const Call& c) { return isZero(c[0]) ? Value::none() : c.context.some(c[0]); }},
      {"hasValue", Method, {of::optional}, [](const Call& c) -> Value { return c[0].content() != nullptr; }},
      {"value",
       Method,
       {of::optional},
       [](const Call& c) {
         return c[0].content() != nullptr ? *c[0].content() : Failure{"the optional has no value"};
       }},
      {"first", Method, {of::list}, endOfList},
      {"last", Method, {of::list}, endOfList},
      {"optional.unwrap", Function, {of::list}, unwrap},
      {"unwrapOpt", Method, {of::list}, unwrap},
  };
}

}  // namespace settle::cel
