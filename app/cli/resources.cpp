#include "app/cli/resources.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace settle::cli {
namespace {

namespace fs = std::filesystem;

/// None where the file is missing, or says "max" or -1.
std::optional<std::uint64_t> numberIn(const fs::path& file, int skippedWords = 0) {
  std::ifstream in(file);
  for (std::string word; skippedWords > 0; --skippedWords) in >> word;
  std::int64_t number = 0;
  return in >> number && number >= 0 ? std::optional<std::uint64_t>(number) : std::nullopt;
}

std::optional<std::uint64_t> numberAfter(const fs::path& file, std::string_view label) {
  std::ifstream in(file);
  std::uint64_t number = 0;
  for (std::string word; in >> word;) {
    if (word == label && in >> number) return number;
  }
  return std::nullopt;
}

/// The folders of the process's control group and of those above it, each of which may set a limit. See
/// https://docs.kernel.org/admin-guide/cgroup-v2.html; in version 1 each controller has a tree of its own.
std::vector<fs::path> controlGroups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream in(root / "proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(std::getline(std::getline(in, id, ':'), controllers, ':'), group);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    folders.push_back(root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller));
    for (const fs::path& part : fs::path(group).relative_path()) folders.push_back(folders.back() / part);
  }
  return folders;
}

/// Cached files count as used, but the kernel gives them up before it kills.
std::optional<std::uint64_t> roomIn(const fs::path& group, const char* limitFile, const char* usageFile,
                                    const std::string& prefix) {
  const auto limit = numberIn(group / limitFile);
  if (!limit) return std::nullopt;
  std::uint64_t used = numberIn(group / usageFile).value_or(0);
  for (const char* cache : {"inactive_file", "active_file"}) {
    used -= std::min(used, numberAfter(group / "memory.stat", prefix + cache).value_or(0));
  }
  return *limit - std::min(*limit, used);
}

/// Resident, and backed by no file.
std::uint64_t ownBytes() {
  std::uint64_t size = 0;
  std::uint64_t resident = 0;
  std::uint64_t shared = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> shared;
  return (resident - std::min(resident, shared)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace

unsigned availableCores(const fs::path& root) {
  std::uint64_t cores = std::thread::hardware_concurrency();
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
#endif
  const auto limit = [&](std::optional<std::uint64_t> quota, std::optional<std::uint64_t> period) {
    if (quota && period && *period > 0) cores = std::min(cores, (*quota + *period - 1) / *period);
  };
  for (const fs::path& group : controlGroups(root, "cpu")) {
    limit(numberIn(group / "cpu.max"), numberIn(group / "cpu.max", 1));
    limit(numberIn(group / "cpu.cfs_quota_us"), numberIn(group / "cpu.cfs_period_us"));
  }
  return static_cast<unsigned>(std::max<std::uint64_t>(cores, 1));
}

std::uint64_t availableMemory(const fs::path& root) {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const auto limit = [&](std::optional<std::uint64_t> room) { bytes = std::min(bytes, room.value_or(bytes)); };
  if (const auto kibibytes = numberAfter(root / "proc/meminfo", "MemAvailable:")) limit(*kibibytes * 1024);
  for (const fs::path& group : controlGroups(root, "memory")) {
    limit(roomIn(group, "memory.max", "memory.current", ""));
    limit(roomIn(group, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"));
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    // These count address space, of which stacks, libraries and the allocator reserve much that is never used.
    if (rlimit own{}; getrlimit(resource, &own) == 0) limit(own.rlim_cur / 2);
  }
  return bytes;
}

unsigned usableThreads(std::optional<unsigned> wanted, const fs::path& root) {
  // A thread's stack and its arena in the allocator take this much address space.
  constexpr std::uint64_t bytesPerThread = std::uint64_t{128} << 20U;
  return static_cast<unsigned>(
      std::clamp<std::uint64_t>(availableMemory(root) / bytesPerThread, 1, wanted.value_or(availableCores(root))));
}

std::function<std::uint64_t()> memoryMeter(std::uint64_t othersBytes) {
  return [before = ownBytes(), othersBytes] {
    std::uint64_t bytes = ownBytes();
    for (const std::uint64_t part : {before, othersBytes}) bytes -= std::min(bytes, part);
    return bytes;
  };
}

void releaseFreeMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace settle::cli
