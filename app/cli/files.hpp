#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace settle::cli {

/// Writes all of it or changes nothing, making folders as needed. Throws InputError.
void writeFile(const std::filesystem::path& file, std::string_view content);

/// A name for a file or folder, as near to the text as is safe: one part of a path, neither hidden nor too long.
std::string fileNameFor(std::string_view text);

}  // namespace settle::cli
