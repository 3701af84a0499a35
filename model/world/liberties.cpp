#include "model/world/liberties.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <string>
#include <vector>

namespace settle::world {
namespace {

constexpr std::string_view internalReason = "InternalError";
constexpr std::string_view internalMessage = "Internal error occurred";
constexpr std::string_view timeoutReason = "Timeout";
constexpr std::string_view timeoutMessage = "Timeout: no answer came in time";

/// All that the world takes from it.
Json gistOf(const Next& next) {
  if (const Call* call = std::get_if<Call>(&next.what))
    return Json::array({static_cast<int>(call->type), call->detail});
  if (const Fold* fold = std::get_if<Fold>(&next.what)) return Json::array({"fold", fold->calls, fold->value});
  const auto& finish = std::get<Finish>(next.what);
  return Json::array({finish.error.empty(), finish.reason == "Conflict", finish.terminal, finish.panic.empty(),
                      finish.requeueAfter ? Json(finish.requeueAfter->count()) : Json()});
}

bool goesAnotherWay(std::span<const Exchange> history, const Json& expected, const Rerun& rerun) {
  try {
    return gistOf(rerun(history)) != expected;
  } catch (const BrokenController&) {
    return true;
  }
}

std::string withErrorsSwapped(std::string_view text) {
  if (text == internalReason) return std::string(timeoutReason);
  if (text == timeoutReason) return std::string(internalReason);
  std::string swapped;
  for (;;) {
    const std::size_t internal = text.find(internalMessage);
    const std::size_t at = std::min(internal, text.find(timeoutMessage));
    swapped += text.substr(0, at);
    if (at == std::string_view::npos) return swapped;
    swapped += at == internal ? timeoutMessage : internalMessage;
    text.remove_prefix(at + (at == internal ? internalMessage : timeoutMessage).size());
  }
}

Json withErrorsSwapped(const Json& value) {
  if (value.isString()) return withErrorsSwapped(std::string_view(value.asString()));
  if (!mentionsError(value)) return value;
  Json swapped = value;
  for (std::size_t index = 0; index < value.items().size(); ++index)
    swapped.edit(index) = withErrorsSwapped(value[index]);
  for (const auto& [key, member] : value.members()) swapped.set(key, withErrorsSwapped(member));
  return swapped;
}

bool isError(const api::Response& response, std::string_view message) {
  return !response.ok() && response.body["message"].asString() == message;
}

}  // namespace

api::Response internalError() { return api::Response::failure(500, internalReason, internalMessage); }
api::Response timeoutError() { return api::Response::failure(504, timeoutReason, timeoutMessage); }

bool mentionsError(const Json& value) {
  const std::string& text = value.asString();
  return text == internalReason || text == timeoutReason || text.find(internalMessage) != std::string::npos ||
         text.find(timeoutMessage) != std::string::npos || std::ranges::any_of(value.items(), mentionsError) ||
         std::ranges::any_of(value.members(), mentionsError, &Json::Member::second);
}

std::size_t countOrders(std::size_t items) { return items < 3 ? std::max<std::size_t>(items, 1) : 2 * items; }

Json inOrder(const Json& items, std::size_t order) {
  std::vector<Json> ordered(items.items().begin(), items.items().end());
  if (order % 2 == 1) std::ranges::reverse(ordered);
  std::ranges::rotate(ordered, ordered.begin() + static_cast<std::ptrdiff_t>(order / 2));
  return Json::arrayOf(std::move(ordered));
}

bool dependsOnOrder(std::span<const Exchange> history, std::span<const std::size_t> lists, const Next& next,
                    const Rerun& rerun) {
  const auto differsWithout = [&](std::span<const std::size_t> kept) {
    std::vector<Exchange> changed(history.begin(), history.end());
    for (const std::size_t place : lists) {
      if (std::ranges::count(kept, place) > 0) continue;
      Json& body = changed[place].answer.body;
      body.set("items", inOrder(body["items"], 1));
    }
    return goesAnotherWay(changed, gistOf(next), rerun);
  };
  // Two lists of one kind may be compared, which comes out the same if both are reversed.
  std::set<std::string> kinds;
  std::vector<std::size_t> firsts;
  for (const std::size_t place : lists) {
    if (kinds.insert(history[place].call->detail["kind"].asString()).second) firsts.push_back(place);
  }
  return !lists.empty() && (differsWithout({}) || (firsts.size() < lists.size() && differsWithout(firsts)));
}

bool tellsErrorsApart(std::span<const Exchange> history, std::size_t firstMention, const Next& next,
                      const Rerun& rerun) {
  std::vector<Exchange> changed(history.begin(), history.end());
  std::deque<Call> calls;
  for (Exchange& exchange : std::span(changed).subspan(firstMention)) {
    if (isError(exchange.answer, internalMessage)) {
      exchange.answer = timeoutError();
    } else if (isError(exchange.answer, timeoutMessage)) {
      exchange.answer = internalError();
    } else {
      exchange.answer.body = withErrorsSwapped(exchange.answer.body);
    }
    if (exchange.call == nullptr || &exchange == &changed[firstMention]) continue;
    Call& call = calls.emplace_back(*exchange.call);
    call.detail = withErrorsSwapped(call.detail);
    exchange.call = &call;
  }
  return goesAnotherWay(changed, withErrorsSwapped(gistOf(next)), rerun);
}

}  // namespace settle::world
