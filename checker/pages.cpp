#include "checker/pages.hpp"

#include <sys/mman.h>

#include <cstring>
#include <memory>

namespace settle::checker {
namespace {

constexpr std::size_t kSmallUnit = std::size_t{16} << 10U;
constexpr std::size_t kHugePage = Pages::kHugePage;

/// Null if the operating system refuses. A block that can hold a huge page starts on one.
void* mapBlock(std::size_t bytes) {
  const std::size_t slack = bytes >= kHugePage ? kHugePage : 0;
  void* mapped = mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  if (slack == 0) return mapped;
  void* block = mapped;
  std::size_t left = bytes + slack;
  std::align(kHugePage, bytes, block, left);
  if (block != mapped) munmap(mapped, bytes + slack - left);
  munmap(static_cast<char*>(block) + bytes, left - bytes);
  return block;
}

void moveBlock(void* from, std::size_t fromBytes, void* to, [[maybe_unused]] std::size_t toBytes) {
#ifdef __linux__
  if (mremap(from, fromBytes, toBytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) == MAP_FAILED) {
    throw Stop{Ending::MemoryLimit};
  }
#else
  std::memcpy(to, from, fromBytes);
  munmap(from, fromBytes);
#endif
}

}  // namespace

Pages::~Pages() {
  if (data_ != nullptr) munmap(data_, size_);
  monitor_.refund(size_);
}

void Pages::grow(std::size_t bytes) {
  const std::size_t unit = bytes >= kHugePage ? kHugePage : kSmallUnit;
  bytes = (bytes + unit - 1) / unit * unit;
  if (bytes <= size_) return;
  monitor_.charge(bytes - size_);
  void* block = mapBlock(bytes);
  if (block == nullptr) {
    monitor_.refund(bytes - size_);
    throw Stop{Ending::MemoryLimit};
  }
  if (data_ != nullptr) moveBlock(data_, size_, block, bytes);
#ifdef MADV_HUGEPAGE
  if (bytes >= kHugePage) madvise(block, bytes, MADV_HUGEPAGE);
#endif
  data_ = block;
  size_ = bytes;
}

void Pages::growAmply(std::size_t bytes) {
  const std::size_t ample =
      size_ < kHugePage ? std::min(4 * size_, kHugePage) : size_ + std::max(size_ / 8, 2 * kHugePage);
  grow(monitor_.fits(ample - size_) ? std::max(bytes, ample) : bytes);
}

void Rows::widen() {
  const std::size_t narrow = words_++;
  array_.resize(size_ * words_);
  for (std::size_t row = size_; row-- > 0;) {
    std::memmove((*this)[row], array_.data() + row * narrow, narrow * sizeof(Word));
    (*this)[row][narrow] = 0;
  }
}

}  // namespace settle::checker
