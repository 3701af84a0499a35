#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "app/load/node.hpp"

namespace settle::load {

/// As parseYaml, with places, and with keys as they were written.
std::vector<Node> parseDocuments(std::string_view bytes, const std::string& file);

/// A file that cannot be read is reported at `namedAt`.
std::string readBytes(const std::filesystem::path& file, const Location& namedAt);
std::vector<Node> readDocuments(const std::filesystem::path& file, const Location& namedAt);

/// The value that kubectl gives a scalar without quotes. It follows YAML 1.1: `yes` is true, and `010` is 8.
Json typedScalar(const std::string& text);

/// Reads keys without quotes as kubectl does, all the way down: `on` becomes "true", and `0x10` becomes "16".
void typeKeys(Node& node);

}  // namespace settle::load
