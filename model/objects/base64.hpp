#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace settle {

std::string encodeBase64(std::string_view bytes);
/// As Go's StdEncoding: the padding is required, and line breaks are skipped. Nothing for other text.
std::optional<std::string> decodeBase64(std::string_view text);

}  // namespace settle
