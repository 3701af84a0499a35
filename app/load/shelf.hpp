#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "app/load/node.hpp"

namespace settle::load {

/// Keeps parsed files, for the scenarios and variants that share a large CRD. Threads may share it.
class Shelf {
 public:
  /// As readDocuments. The file is read each time, and parsed if it is new or has changed.
  std::vector<Node> read(const std::filesystem::path& file, const Location& namedAt);

 private:
  struct Parsed {
    std::string bytes;
    std::vector<Node> documents;
  };

  std::mutex mutex_;
  std::map<std::string, Parsed> files_;
  /// Roughly, in bytes.
  std::size_t held_ = 0;
};

}  // namespace settle::load
