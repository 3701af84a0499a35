// https://github.com/kubernetes/apiextensions-apiserver/blob/v0.34.3/pkg/apiserver/validation/formats.go
// https://github.com/kubernetes/kube-openapi/tree/master/pkg/validation/strfmt
#include "model/api/formats.hpp"

#include <arpa/inet.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <string>

#include "model/api/schema.hpp"
#include "model/objects/base64.hpp"
#include "model/objects/formats.hpp"
#include "model/objects/text.hpp"

namespace settle::api {
namespace {

constexpr std::string_view malformed = "does not have the format that the schema names";

bool isAddress(int family, std::string_view text) {
  in6_addr address{};
  return text.find('\0') == std::string_view::npos && inet_pton(family, std::string(text).c_str(), &address) == 1;
}

std::string_view unless(bool valid) { return valid ? "" : malformed; }

template <const std::string_view& Pattern>
std::string_view patternFault(std::string_view text) {
  static const RE2 expression{std::string(Pattern)};
  return unless(RE2::FullMatch(std::string(text), expression));
}

constexpr std::string_view uuid = "(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}";
constexpr std::string_view uuid3 = "(?i)[0-9a-f]{8}-?[0-9a-f]{4}-?3[0-9a-f]{3}-?[0-9a-f]{4}-?[0-9a-f]{12}";
constexpr std::string_view uuid4 = "(?i)[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}";
constexpr std::string_view uuid5 = "(?i)[0-9a-f]{8}-?[0-9a-f]{4}-?5[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}";
constexpr std::string_view mac =
    R"((?i)[0-9a-f]{2}([:-][0-9a-f]{2}){5}(([:-][0-9a-f]{2}){2})?|[0-9a-f]{4}(\.[0-9a-f]{4}){2,3})";
constexpr std::string_view email = R"([^@\s]+@[^@\s]+|[^@<]*<[^@\s]+@[^@\s]+>)";
constexpr std::string_view uri = R"(\*|/[^\x00-\x1f]*|[a-zA-Z][a-zA-Z0-9+.-]*:[^\x00-\x1f]*)";
constexpr std::string_view hexColor = "(?i)#?([0-9a-f]{3}){1,2}";
constexpr std::string_view objectId = "(?i)[0-9a-f]{24}";

constexpr std::array<std::pair<std::string_view, NameRule>, 19> formats{{
    {"datetime", [](std::string_view text) { return unless(parseSchemaDateTime(text).has_value()); }},
    {"date", [](std::string_view text) { return unless(parseSchemaDate(text).has_value()); }},
    {"duration", [](std::string_view text) { return unless(parseSchemaDuration(text).has_value()); }},
    {"byte", [](std::string_view text) { return unless(decodeBase64(text).has_value()); }},
    {"hostname", [](std::string_view text) { return dnsSubdomainFault(lowerCase(std::string(text))); }},
    {"ipv4", ipv4Fault},
    {"ipv6", ipv6Fault},
    {"cidr", cidrFault},
    {"k8sshortname", dnsLabelFault},
    {"k8slongname", dnsSubdomainFault},
    {"uuid", patternFault<uuid>},
    {"uuid3", patternFault<uuid3>},
    {"uuid4", patternFault<uuid4>},
    {"uuid5", patternFault<uuid5>},
    {"mac", patternFault<mac>},
    {"email", patternFault<email>},
    {"uri", patternFault<uri>},
    {"hexcolor", patternFault<hexColor>},
    {"bsonobjectid", patternFault<objectId>},
}};

std::string withoutDashes(std::string_view format) {
  std::string name(format);
  std::erase(name, '-');
  return name;
}

}  // namespace

std::string_view ipv4Fault(std::string_view text) { return isAddress(AF_INET, text) ? "" : "must be an IPv4 address"; }

std::string_view ipv6Fault(std::string_view text) { return isAddress(AF_INET6, text) ? "" : "must be an IPv6 address"; }

std::string_view ipFault(std::string_view text) {
  return isAddress(AF_INET, text) || isAddress(AF_INET6, text) ? "" : "must be an IP address";
}

std::string_view cidrFault(std::string_view text) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  const std::string_view address = text.substr(0, slash);
  const auto bits = parseInteger<unsigned>(text.substr(std::min(slash + 1, text.size())));
  const bool valid = bits && ipFault(address).empty() && *bits <= (isAddress(AF_INET, address) ? 32U : 128U);
  return valid ? "" : "must be a range of addresses, such as 10.0.0.0/8";
}

std::string_view routableFault(std::string_view text) {
  constexpr std::array<std::string_view, 5> local{"127.", "169.254.", "224.0.0.", "fe80:", "ff02:"};
  const bool special =
      text == "0.0.0.0" || text == "::" || text == "::1" ||
      std::any_of(local.begin(), local.end(), [&](std::string_view prefix) { return text.starts_with(prefix); });
  return special ? "may not be unspecified, loopback or link-local" : ipFault(text);
}

std::string_view backstepFault(std::string_view path) {
  const std::vector<std::string> steps = split(path, '/');
  return std::find(steps.begin(), steps.end(), "..") == steps.end() ? "" : "must not contain '..'";
}

NameRule ruleOfFormat(std::string_view format) {
  const std::string name = withoutDashes(format);
  const auto* const found =
      std::find_if(formats.begin(), formats.end(), [&](const auto& each) { return each.first == name; });
  return found == formats.end() ? nullptr : found->second;
}

bool isUnmodelledFormat(std::string_view format) {
  const std::string name = withoutDashes(format);
  return name == "isbn" || name == "isbn10" || name == "isbn13" || name == "creditcard" || name == "ssn" ||
         name == "rgbcolor";
}

}  // namespace settle::api
