#pragma once

#include "model/api/rules.hpp"

/// What the LimitRanges of a namespace do to its pods and claims.
namespace settle::api {

/// Gives a new pod's containers the requests and limits that they lack.
void admitByLimitRanges(const Context& context, Object& pod);
/// These throw Refusal.
void limitPod(const Context& context, const Object& pod);
void limitClaim(const Context& context, const Object& claim);

}  // namespace settle::api
