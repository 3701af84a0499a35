#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "model/cel/context.hpp"

namespace settle::cel {

/// A set of types.
using Types = std::uint32_t;
constexpr Types only(Type type) { return Types{1} << static_cast<unsigned>(type); }

/// Short names for the parameters in the tables of overloads.
namespace of {
inline constexpr Types boolean = only(Type::Bool);
inline constexpr Types integer = only(Type::Int);
inline constexpr Types natural = only(Type::Uint);
inline constexpr Types real = only(Type::Double);
inline constexpr Types number = integer | natural | real;
inline constexpr Types string = only(Type::String);
inline constexpr Types bytes = only(Type::Bytes);
inline constexpr Types list = only(Type::List);
inline constexpr Types map = only(Type::Map);
inline constexpr Types optional = only(Type::Optional);
inline constexpr Types duration = only(Type::Duration);
inline constexpr Types timestamp = only(Type::Timestamp);
inline constexpr Types any = ~Types{0};
}  // namespace of

/// A call whose arguments have the types that the overload asks for. A method's receiver is the first.
struct Call {
  Context& context;
  std::string_view name;
  std::span<const Value> arguments;

  const Value& operator[](std::size_t index) const { return arguments[index]; }
  [[nodiscard]] bool has(std::size_t index) const { return index < arguments.size(); }
  [[nodiscard]] std::string_view text(std::size_t index) const { return arguments[index].text(); }
  [[nodiscard]] std::int64_t integer(std::size_t index) const { return arguments[index].integer(); }
  [[nodiscard]] std::vector<Value> items(std::size_t index) const { return context.items(arguments[index].list()); }
};

enum class Style : std::uint8_t { Function, Method, Either };

struct Overload {
  std::string_view name;
  Style style;
  std::vector<Types> parameters;
  Value (*function)(const Call& call);
  /// The second argument is a regular expression, to be compiled with the program if it is constant.
  bool takesPattern = false;
  /// The last parameter may be repeated.
  bool variadic = false;

  [[nodiscard]] bool accepts(bool method, std::size_t count) const {
    return style != (method ? Style::Function : Style::Method) &&
           (variadic ? count >= parameters.size() : count == parameters.size());
  }
  [[nodiscard]] bool matches(std::span<const Value> arguments) const {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if ((only(arguments[i].type()) & (i < parameters.size() ? parameters[i] : parameters.back())) == 0) return false;
    }
    return true;
  }
};

/// Every operator and function, sorted by name.
std::span<const Overload> library();
std::span<const Overload> overloadsOf(std::string_view name);
/// Whether some functions are called `name.something`.
bool hasNamespace(std::string_view name);

std::vector<Overload> operators();
std::vector<Overload> conversions();
std::vector<Overload> optionalFunctions();
std::vector<Overload> stringFunctions();
std::vector<Overload> patternFunctions();
std::vector<Overload> formatFunctions();
std::vector<Overload> listFunctions();
std::vector<Overload> mathFunctions();
std::vector<Overload> timeFunctions();
std::vector<Overload> networkFunctions();
std::vector<Overload> urlFunctions();
std::vector<Overload> kubernetesFunctions();

/// `+` for two ints, uints, doubles or durations.
Value add(Context& context, const Value& left, const Value& right);
/// A list of the pairs' first values, in the order of their second.
Value sortedByKey(Context& context, std::vector<Entry> pairs);
/// Whether Go's url.ParseRequestURI takes it.
bool isUrl(std::string_view text);

}  // namespace settle::cel
