#include "app/cli/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

#include "app/report/words.hpp"
#include "model/objects/input_error.hpp"
#include "model/objects/json.hpp"

namespace settle::cli {
namespace {

namespace fs = std::filesystem;

std::error_code put(const fs::path& file, const char* mode, std::string_view content) {
  std::FILE* stream = std::fopen(file.c_str(), mode);
  if (stream == nullptr) return {errno, std::generic_category()};
  const int failure = std::fwrite(content.data(), 1, content.size(), stream) == content.size() ? 0 : errno;
  const bool closed = std::fclose(stream) == 0;
  return {failure != 0 || closed ? failure : errno, std::generic_category()};
}

std::error_code replace(const fs::path& file, std::string_view content) {
  std::error_code error;
  // Through a link, it is the file at its end that is replaced.
  const fs::path target = fs::weakly_canonical(fs::absolute(file), error);
  if (!error) fs::create_directories(target.parent_path(), error);
  if (error) return error;
  const fs::path draft = target.parent_path() / fmt::format(".settle-{}-{:08x}", getpid(), std::random_device()());
  error = put(draft, "wx", content);
  if (!error) fs::rename(draft, target, error);
  if (std::error_code ignored; error) fs::remove(draft, ignored);
  return error;
}

}  // namespace

void writeFile(const fs::path& file, std::string_view content) {
  std::error_code error;
  // A device or a pipe, such as /dev/stdout, must stay what it is.
  const bool stream =
      fs::is_other(fs::status(file, error)) || file.parent_path() == "/dev" || file.parent_path() == "/dev/fd";
  error = stream ? put(file, "a", content) : replace(file, content);
  if (error) throw InputError({file.string()}, "cannot write it: " + error.message());
}

std::string fileNameFor(std::string_view text) {
  constexpr std::size_t mostCharacters = 50;
  std::string name = report::clipped(report::printable(text), mostCharacters);
  for (char& character : name) {
    const auto byte = static_cast<unsigned char>(character);
    const bool innerDot = character == '.' && &character != name.data();
    if (byte < 0x80 && std::isalnum(byte) == 0 && character != '-' && !innerDot) character = '_';
  }
  // Different texts must not share a file.
  return name == text && !name.empty() ? name
                                       : fmt::format("{}-{:08x}", name, static_cast<std::uint32_t>(Json(text).hash()));
}

}  // namespace settle::cli
