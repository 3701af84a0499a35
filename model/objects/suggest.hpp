#pragma once

#include <span>
#include <string>
#include <string_view>

namespace settle {

/// The candidate that `name` is most likely a misspelling of, or "" if none is near.
std::string closest(std::string_view name, std::span<const std::string> candidates);

/// The end of an error message: "; did you mean 'x'?", or "".
std::string didYouMean(std::string_view name, std::span<const std::string> candidates);

}  // namespace settle
