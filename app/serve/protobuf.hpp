#pragma once

#include <string_view>

#include "model/objects/json.hpp"

namespace settle::live {

/// Reads the few protobuf bodies that kubectl's own commands send, such as `kubectl create configmap`, which no
/// setting turns into JSON. Throws Rejection, saying what to do instead, for any other kind or field.
Json parseProtobuf(std::string_view body);

}  // namespace settle::live
