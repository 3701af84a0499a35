#include "app/report/coverage.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace settle::report {
namespace {

/// Compilers disagree on which line of a long call is the call's, so a call is all its lines.
struct Site {
  int first = 0;
  int last = 0;
};

/// A compiler cache or a prefix map makes paths relative to a folder of the build, which lies at or above the program.
std::string locate(const std::string& file) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (fs::path folder = fs::read_symlink("/proc/self/exe", ignored); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (fs::exists(folder / file, ignored)) return (folder / file).lexically_normal().string();
  }
  return file;
}

/// Without comments and the insides of literals, and with the lines where they were.
std::string codeOf(const std::string& file) {
  std::ifstream in(file);
  std::string source;
  std::getline(in, source, '\0');
  const RE2 prose(R"re((//[^\n]*|/\*(?s:.*?)\*/|R"\((?s:.*?)\)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|`[^`]*`))re");
  re2::StringPiece rest(source);
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, prose, &found);) {
    const auto start = source.begin() + (found.data() - source.data());
    std::replace_if(
        start, start + static_cast<std::ptrdiff_t>(found.size()), [](char byte) { return byte != '\n'; }, ' ');
  }
  return source;
}

std::string callPattern(const std::string& file, const std::string& code) {
  if (file.ends_with(".go")) {
    return R"((\.(?:Get|List|Create|Update|Patch|Apply|Delete|DeleteAllOf|CreateOrUpdate|CreateOrPatch)\()\s*(?:ctx|context\.))";
  }
  std::string clients = R"(\w*[cC]lient_?)";
  const RE2 declaration(R"(\bClient&? +(\w+)|\bauto +(\w+) = \w+\.(?:live|in)\([^()]*\);)");
  re2::StringPiece rest(code);
  for (std::string typed, deduced; RE2::FindAndConsume(&rest, declaration, &typed, &deduced);) {
    clients.append("|").append(typed).append(deduced);
  }
  return R"(\b((?:)" + clients + R"()(?:\s*\.(?:live|in)\([^()]*\))*\s*\.)" +
         R"((?:get|list|create|update|updateStatus|patch|patchStatus|apply|remove|send)\(|createOrUpdate\(|createIfMissing\())";
}

std::vector<Site> sitesIn(const std::string& file) {
  const std::string code = codeOf(file);
  const RE2 call(callPattern(file, code));
  std::vector<Site> sites;
  int line = 1;
  const char* counted = code.data();
  re2::StringPiece rest(code);
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, call, &found); counted = found.data()) {
    line += static_cast<int>(std::count(counted, found.data(), '\n'));
    const char* end = found.data() + found.size();
    for (int depth = 1; depth > 0 && *end != '\0'; ++end) depth += (*end == '(' ? 1 : 0) - (*end == ')' ? 1 : 0);
    sites.push_back({line, line + static_cast<int>(std::count(found.data(), end, '\n'))});
  }
  return sites;
}

}  // namespace

std::vector<Location> callsNotReached(std::span<const Location> reached) {
  std::map<std::string, std::set<int>> linesOf;
  for (const Location& where : reached) linesOf[where.file].insert(where.line);
  std::vector<Location> missed;
  for (const auto& [named, lines] : linesOf) {
    const std::string file = locate(named);
    std::set<int> unreached;
    std::size_t matched = 0;
    for (const Site& site : sitesIn(file)) {
      if (lines.lower_bound(site.first) == lines.upper_bound(site.last)) {
        unreached.insert(site.first);
      } else {
        ++matched;
      }
    }
    if (matched * 2 < lines.size()) continue;
    for (const int line : unreached) missed.push_back({file, line});
  }
  return missed;
}

}  // namespace settle::report
