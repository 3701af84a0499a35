#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/cel/context.hpp"

namespace settle::cel {

/// CEL's JSON mapping, except that ints stay numbers. Throws Error for a map with a key that is no string.
Json toJson(Context& context, const Value& value);

/// The value as `%s` formats it.
std::string display(Context& context, const Value& value);

/// Nothing for a fraction, or beyond the range of an int.
std::optional<std::int64_t> exactInteger(double number);

bool isUtf8(std::string_view text);
std::size_t countCodePoints(std::string_view text);

}  // namespace settle::cel
