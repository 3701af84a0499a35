#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "model/runtime/call.hpp"

/// What a real cluster leaves open, and the world fixes until a controller is seen to depend on it: the order of a
/// cached list, and which error tells of a call that did or did not take effect.
namespace settle::world {

/// The names that traces give to steps which take these liberties.
inline constexpr const char* unorderedList = "unordered list";
inline constexpr const char* timeoutWithoutEffect = "timeout without effect";
inline constexpr const char* errorAfterEffect = "error after effect";

api::Response internalError();
api::Response timeoutError();
/// Whether the words of either are anywhere in the value.
bool mentionsError(const Json& value);

/// Each rotation of a list, forwards and backwards. So up to three items, that is every order. Order 0 is as it was.
std::size_t countOrders(std::size_t items);
Json inOrder(const Json& items, std::size_t order);

using Rerun = std::function<Next(std::span<const Exchange>)>;

/// Whether a controller, which does `next` after the history, does something else if the lists at these places come in
/// other orders.
bool dependsOnOrder(std::span<const Exchange> history, std::span<const std::size_t> lists, const Next& next,
                    const Rerun& rerun);
/// The same, if the two errors change places. Passing their words on is no dependence.
bool tellsErrorsApart(std::span<const Exchange> history, std::size_t firstMention, const Next& next,
                      const Rerun& rerun);

}  // namespace settle::world
