#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "model/objects/time.hpp"

namespace settle {

// The string formats of OpenAPI schemas, as Kubernetes reads them:
// https://github.com/kubernetes/kube-openapi/tree/master/pkg/validation/strfmt

/// As Go writes durations, or in words: "3 days", "1w2d".
std::optional<std::chrono::nanoseconds> parseSchemaDuration(std::string_view text);
/// "2024-02-29", as its midnight in UTC.
std::optional<Timestamp> parseSchemaDate(std::string_view text);
/// RFC 3339, in either case.
std::optional<Timestamp> parseSchemaDateTime(std::string_view text);

}  // namespace settle
