#pragma once

#include <string_view>

#include "model/objects/names.hpp"

// Rules for texts, as in model/objects/names.hpp: each says what is wrong, or gives "".
namespace settle::api {

std::string_view ipv4Fault(std::string_view text);
std::string_view ipv6Fault(std::string_view text);
std::string_view ipFault(std::string_view text);
std::string_view cidrFault(std::string_view text);
/// An address at which something could be reached from elsewhere.
std::string_view routableFault(std::string_view text);
std::string_view backstepFault(std::string_view path);

/// The rule for a format of a CRD's schema. Null for one that Kubernetes does not check.
NameRule ruleOfFormat(std::string_view format);
/// Whether Kubernetes checks the format, and settle does not.
bool isUnmodelledFormat(std::string_view format);

}  // namespace settle::api
