#include "app/load/shelf.hpp"

#include "app/load/documents.hpp"

namespace settle::load {
namespace {

/// What it holds counts against the memory of every search.
constexpr std::size_t mostShelvedBytes = std::size_t{32} << 20U;

std::size_t bytesOf(const std::vector<Node>& nodes) {
  std::size_t bytes = 0;
  for (const Node& node : nodes) bytes += sizeof(Node) + node.key.size() + node.text().size() + bytesOf(node.children);
  return bytes;
}

}  // namespace

std::vector<Node> Shelf::read(const std::filesystem::path& file, const Location& namedAt) {
  std::string bytes = readBytes(file, namedAt);
  std::unique_lock lock(mutex_);
  if (const auto known = files_.find(file.string()); known != files_.end() && known->second.bytes == bytes) {
    return known->second.documents;
  }
  lock.unlock();
  std::vector<Node> documents = parseDocuments(bytes, file.string());
  const std::size_t size = (2 * bytes.size()) + bytesOf(documents);
  if (size > mostShelvedBytes) return documents;
  lock.lock();
  held_ += size;
  if (held_ > mostShelvedBytes) {
    files_.clear();
    held_ = size;
  }
  files_[file.string()] = {std::move(bytes), documents};
  return documents;
}

}  // namespace settle::load
