#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

/// What the machine, the container and the process's own limits leave for a search. `root` holds proc/ and sys/.
namespace settle::cli {

unsigned availableCores(const std::filesystem::path& root = "/");

std::uint64_t availableMemory(const std::filesystem::path& root = "/");

/// The threads that were asked for, or one for each core; but no more than there is memory for.
unsigned usableThreads(std::optional<unsigned> wanted, const std::filesystem::path& root = "/");

/// Measures the memory that the process has taken since this call, less what other work in it may hold.
std::function<std::uint64_t()> memoryMeter(std::uint64_t othersBytes = 0);

/// Returns to the system what the allocator has kept of finished work, which a meter would count.
void releaseFreeMemory();

}  // namespace settle::cli
