// Follows https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/util/validation/validation.go
#include "model/objects/names.hpp"

#include <algorithm>

namespace settle {
namespace {

constexpr std::size_t labelLimit = 63;
constexpr std::size_t subdomainLimit = 253;
constexpr std::size_t portNameLimit = 15;

bool isLower(char character) { return character >= 'a' && character <= 'z'; }
bool isLowerOrDigit(char character) { return isLower(character) || (character >= '0' && character <= '9'); }
bool isAlphanumeric(char character) { return isLowerOrDigit(character) || (character >= 'A' && character <= 'Z'); }
bool isKeyCharacter(char character) {
  return isAlphanumeric(character) || character == '-' || character == '_' || character == '.';
}

bool isDnsWord(std::string_view text) {
  return !text.empty() && isLowerOrDigit(text.front()) && isLowerOrDigit(text.back()) &&
         std::all_of(text.begin(), text.end(), [](char each) { return isLowerOrDigit(each) || each == '-'; });
}

}  // namespace

std::string_view dnsLabelFault(std::string_view text) {
  if (text.size() > labelLimit) return "must be no more than 63 characters";
  return isDnsWord(text) ? "" : "must be lower case letters, digits and '-', and start and end with a letter or digit";
}

std::string_view letterLabelFault(std::string_view text) {
  return text.empty() || isLower(text.front()) ? dnsLabelFault(text) : "must start with a lower case letter";
}

std::string_view dnsSubdomainFault(std::string_view text) {
  if (text.size() > subdomainLimit) return "must be no more than 253 characters";
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t dot = std::min(text.find('.', start), text.size());
    if (!isDnsWord(text.substr(start, dot - start))) {
      return "must be lower case letters, digits, '-' and '.', and start and end with a letter or digit";
    }
    start = dot + 1;
  }
  return "";
}

std::string_view qualifiedNameFault(std::string_view text) {
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    if (!dnsSubdomainFault(text.substr(0, slash)).empty()) return "the part before '/' must be a DNS subdomain";
    text.remove_prefix(slash + 1);
  }
  return text.empty() ? "the name part must not be empty" : labelValueFault(text);
}

std::string_view labelValueFault(std::string_view text) {
  if (text.size() > labelLimit) return "must be no more than 63 characters";
  const bool valid = text.empty() || (isAlphanumeric(text.front()) && isAlphanumeric(text.back()) &&
                                      std::all_of(text.begin(), text.end(), isKeyCharacter));
  return valid ? "" : "must be letters, digits, '-', '_' and '.', and start and end with a letter or digit";
}

std::string_view pathSegmentFault(std::string_view text) {
  if (text == "." || text == "..") return "may not be '.' or '..'";
  return text.find_first_of("/%") == std::string_view::npos ? "" : "may not contain '/' or '%'";
}

std::string_view configKeyFault(std::string_view text) {
  if (text.size() > subdomainLimit) return "must be no more than 253 characters";
  if (text == "." || text.starts_with("..")) return "must not be '.' or start with '..'";
  const bool valid = !text.empty() && std::all_of(text.begin(), text.end(), isKeyCharacter);
  return valid ? "" : "must be letters, digits, '-', '_' and '.'";
}

std::string_view portNameFault(std::string_view text) {
  if (text.size() > portNameLimit) return "must be no more than 15 characters";
  if (std::none_of(text.begin(), text.end(), isLower)) return "must contain a lower case letter";
  return text.find("--") == std::string_view::npos ? dnsLabelFault(text) : "must not contain '--'";
}

}  // namespace settle
