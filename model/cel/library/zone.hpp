#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace settle::cel {

/// How far a zone is ahead of UTC at that time. The zone is "UTC", an offset such as "-02:30", or a name from the
/// system's time zone database. Nothing if there is no such zone.
std::optional<std::chrono::seconds> offsetFromUtc(std::string_view zone, std::chrono::sys_seconds time);

}  // namespace settle::cel
