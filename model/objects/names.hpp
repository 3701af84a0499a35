#pragma once

#include <string_view>

namespace settle {

/// The shapes of name that Kubernetes knows. Each says what is wrong with the text, or gives "" if nothing is.
using NameRule = std::string_view (*)(std::string_view text);

std::string_view dnsLabelFault(std::string_view text);
/// A DNS label that starts with a letter (RFC 1035).
std::string_view letterLabelFault(std::string_view text);
std::string_view dnsSubdomainFault(std::string_view text);
/// The key of a label or an annotation, or a finalizer: "name" or "example.com/name".
std::string_view qualifiedNameFault(std::string_view text);
std::string_view labelValueFault(std::string_view text);
std::string_view pathSegmentFault(std::string_view text);
std::string_view configKeyFault(std::string_view text);
std::string_view portNameFault(std::string_view text);

}  // namespace settle
