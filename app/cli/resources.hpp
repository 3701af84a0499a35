#pragma once

#include <cstdint>
#include <filesystem>

/// What the machine, the container and the process's own limits leave for a search. `root` holds proc/ and sys/.
namespace settle::cli {

unsigned availableCores(const std::filesystem::path& root = "/");

std::uint64_t availableMemory(const std::filesystem::path& root = "/");

}  // namespace settle::cli
