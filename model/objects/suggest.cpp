#include "model/objects/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace settle {
namespace {

constexpr std::size_t mostEdits = 3;
constexpr std::size_t longestName = 256;

bool alike(char left, char right) {
  return std::tolower(static_cast<unsigned char>(left)) == std::tolower(static_cast<unsigned char>(right));
}

/// Insertions, deletions, replacements and swaps of neighbours. Case is free.
std::size_t editsBetween(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> last(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (alike(from[i - 1], to[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && alike(from[i - 1], to[j - 2]) && alike(from[i - 2], to[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string closest(std::string_view name, std::span<const std::string> candidates) {
  if (name.size() > longestName) return {};
  std::size_t fewest = std::min(mostEdits, (name.size() + 1) / 3) + 1;
  std::string best;
  for (const std::string& candidate : candidates) {
    if (candidate == name || candidate.size() > name.size() + mostEdits) continue;
    if (const std::size_t edits = editsBetween(name, candidate); edits < fewest) {
      fewest = edits;
      best = candidate;
    }
  }
  return best;
}

std::string didYouMean(std::string_view name, std::span<const std::string> candidates) {
  const std::string best = closest(name, candidates);
  return best.empty() ? best : "; did you mean '" + best + "'?";
}

}  // namespace settle
