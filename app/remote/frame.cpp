#include "app/remote/frame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <limits>

#include "model/objects/standin.hpp"
#include "model/objects/time.hpp"
#include "model/runtime/client.hpp"

namespace settle::remote {
namespace {

// In seconds since 1970. The frames' times lie far from the stand-ins', and from any that a person would write.
constexpr std::int64_t unordered = 3'155'760'000;    // 2070
constexpr std::int64_t standIns = 3'187'296'000;     // 2071
constexpr std::int64_t eraStart = 4'102'444'800;     // 2100
constexpr std::int64_t firstOrigin = 5'680'281'600;  // 2150
constexpr std::int64_t laterOrigin = 8'217'551'131;  // 2230, on another day and at another hour
constexpr std::int64_t eraEnd = 13'569'465'600;      // 2400
constexpr std::int64_t greatAge = 1'500'000'000;
constexpr std::uint32_t shiftBy = 1001;
/// A point, a digit for the sign, and ten for the seconds.
constexpr std::size_t offsetLength = 12;

/// Gets a time and its fraction, with the point. Gives what to write in their place, or nothing to leave them.
using Retime = std::function<std::optional<std::string>(std::int64_t seconds, std::string_view fraction)>;

std::optional<std::string> retimedText(std::string_view text, const Retime& retime) {
  constexpr std::size_t date = 10;
  constexpr std::size_t dateAndTime = 19;
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = text.find('T', date); at != std::string_view::npos; at = text.find('T', at + 1)) {
    const std::size_t start = at - date;
    const std::size_t zone = text.find_first_not_of(".0123456789", start + dateAndTime);
    if (start < copied || zone == std::string_view::npos || text[zone] != 'Z' || text[at - 3] != '-') continue;
    const auto time = parseTimestamp(std::string(text.substr(start, dateAndTime)) + "Z");
    if (!time) continue;
    const auto other = retime(time->seconds, text.substr(start + dateAndTime, zone - start - dateAndTime));
    if (!other) continue;
    result.append(text.substr(copied, start - copied)).append(*other);
    copied = zone + 1;
  }
  if (copied == 0) return std::nullopt;
  return result.append(text.substr(copied));
}

/// None if nothing changes, so that unchanged parts stay shared.
std::optional<Json> retimedPart(const Json& value, const Retime& retime) {
  if (value.isString()) return retimedText(value.asString(), retime);
  std::optional<Json> result;
  const auto visit = [&](const auto& place, const Json& part) {
    auto other = retimedPart(part, retime);
    if (!other) return;
    if (!result) result = value;
    result->edit(place) = std::move(*other);
  };
  for (std::size_t index = 0; index < value.items().size(); ++index) visit(index, value[index]);
  for (const auto& [key, member] : value.members()) visit(key, member);
  return result;
}

Json retimed(const Json& value, const Retime& retime) { return retimedPart(value, retime).value_or(value); }

/// A MicroTime must have its six digits; every other fraction goes.
std::string timeText(std::int64_t seconds, std::string_view fraction, std::int64_t offset = 0) {
  std::string text = formatTimestamp({seconds});
  text.pop_back();
  if (offset != 0) return fmt::format("{}.{}{:010}Z", text, offset > 0 ? 1 : 2, std::abs(offset));
  return text + (fraction.size() == std::string_view(".000000").size() ? ".000000Z" : "Z");
}

std::int64_t offsetIn(std::string_view fraction) {
  if (fraction.size() != offsetLength) return 0;
  return (fraction[1] == '1' ? 1 : -1) * std::stoll(std::string(fraction.substr(2)));
}

std::optional<Moment> momentAt(std::int64_t seconds) {
  if (seconds == unordered) return 0;
  if (seconds <= standIns || seconds >= standIns + StandIn::ordinalLimit) return std::nullopt;
  return static_cast<Moment>(seconds - standIns);
}

std::int64_t secondsOf(Moment moment) { return moment == 0 ? unordered : standIns + moment; }

bool inEra(std::int64_t seconds) { return seconds >= eraStart && seconds < eraEnd; }

Json shift(const Json& value, bool forth) {
  return rewriteStandIns(value, [&](const StandIn& standIn) {
    if (standIn.fixed() || standIn.type == StandIn::Type::Time) return standIn.text();
    return standIn.at(forth ? standIn.ordinal + shiftBy : std::max(standIn.ordinal, shiftBy) - shiftBy).text();
  });
}

/// Finds, for each pair of times at the same place in two calls, the stand-in that both were made from.
class Unifier {
 public:
  Unifier(Outcome first, Outcome second, Moment latest)
      : first_(std::move(first)), second_(std::move(second)), latest_(latest) {}

  std::optional<Unified> run() {
    if (first_.conduct->times.size() != second_.conduct->times.size()) return std::nullopt;
    std::size_t index = 0;
    result_.call = retimed(first_.conduct->call, [&](std::int64_t seconds, std::string_view fraction) {
      const auto base = inEra(seconds) ? baseOf(index++) : std::nullopt;
      if (!base) return std::optional<std::string>();
      return std::optional(timeText(secondsOf(*base), fraction, seconds - first_.frame.seconds.at(*base)));
    });
    if (second_.frame.withTimes(result_.call) != second_.conduct->call) return std::nullopt;
    return std::move(result_);
  }

 private:
  std::optional<Moment> baseOf(std::size_t index) {
    const std::int64_t one = first_.conduct->times[index];
    const std::int64_t other = second_.conduct->times[index];
    // Each known time that lies equally far from both would do. People add round numbers, and most often nothing.
    const auto known = [&](std::int64_t unit) -> std::optional<Moment> {
      for (const auto& [moment, seconds] : first_.frame.seconds) {
        const std::int64_t offset = one - seconds;
        if (offset % unit == 0 && other - second_.frame.seconds.at(moment) == offset) return moment;
      }
      return std::nullopt;
    };
    if (const auto same = known(std::numeric_limits<std::int64_t>::max())) return same;
    if (wasOnTheClock(first_, one) && wasOnTheClock(second_, other)) return mint(index, 0);
    for (const std::int64_t unit : {5, 1}) {
      if (const auto base = known(unit)) return base;
      const std::int64_t offset = one - first_.clock;
      if (offset % unit == 0 && other - second_.clock == offset) return mint(index, offset);
    }
    return std::nullopt;
  }

  static bool wasOnTheClock(const Outcome& outcome, std::int64_t time) {
    return time >= outcome.frame.setting.origin() && time <= outcome.clock;
  }

  Moment mint(std::size_t index, std::int64_t offset) {
    latest_ = momentsOf(timeAfter({}, textOf(latest_))).front();
    for (Outcome* outcome : {&first_, &second_})
      outcome->frame.seconds[latest_] = outcome->conduct->times[index] - offset;
    result_.nows.push_back({latest_, index, offset});
    return latest_;
  }

  Outcome first_;
  Outcome second_;
  Moment latest_;
  Unified result_;
};

}  // namespace

std::int64_t Setting::origin() const { return later ? laterOrigin : firstOrigin; }

Ages Setting::ages(const Past& past) const {
  Ages result;
  std::int64_t next = 1;
  for (auto time = past.rbegin(); time != past.rend(); ++time) {
    next = std::max({next, time->second.least, aged && aged->first == time->first ? aged->second : 0});
    result[time->first] = next++;
  }
  // An upper bound wins over the room that later times need: they then lie in the future, still in their order.
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();
  for (auto& [moment, age] : result) {
    // Unequal gaps show which time another was computed from.
    if (old) age = std::max(age, greatAge - (std::int64_t{moment} * 7));
    age = std::min({age, limit, past.at(moment).most.value_or(limit)});
    limit = age - 1;
  }
  return result;
}

Json Frame::withTimes(const Json& value) const {
  return retimed(value, [&](std::int64_t time, std::string_view fraction) -> std::optional<std::string> {
    const auto moment = momentAt(time);
    const auto found = moment ? seconds.find(*moment) : seconds.end();
    if (found == seconds.end()) return std::nullopt;
    return timeText(found->second + offsetIn(fraction), fraction);
  });
}

Json Frame::realise(const Json& value) const { return withTimes(setting.shifted ? shift(value, true) : value); }

std::vector<std::int64_t> Frame::signature(const std::vector<Moment>& moments) const {
  std::vector<std::int64_t> result{setting.shifted ? 1 : 0};
  for (const Moment moment : moments) result.push_back(seconds.contains(moment) ? seconds.at(moment) : 0);
  return result;
}

Conduct Conduct::of(const Json& call, bool shifted) {
  Conduct conduct{.call = shifted ? shift(call, false) : call, .whole = call};
  for (const char* text : {"error", "panic"}) {
    if (call.contains(text)) conduct.call.set(text, true);
  }
  if (call["requeueAfter"].asInt() > 0) conduct.call.set("requeueAfter", true);
  conduct.call = retimed(conduct.call, [&](std::int64_t seconds, std::string_view fraction) {
    if (!inEra(seconds)) return std::optional<std::string>();
    conduct.times.push_back(seconds);
    return std::optional(timeText(seconds, fraction));
  });
  return conduct;
}

std::optional<Unified> unify(const Outcome& first, const Outcome& second, Moment latest) {
  return Unifier(first, second, latest).run();
}

std::vector<Moment> momentsOf(const Json& value) {
  std::vector<Moment> moments;
  retimed(value, [&](std::int64_t seconds, std::string_view) {
    if (const auto moment = momentAt(seconds)) moments.push_back(*moment);
    return std::optional<std::string>();
  });
  std::sort(moments.begin(), moments.end());
  moments.erase(std::unique(moments.begin(), moments.end()), moments.end());
  return moments;
}

std::string textOf(Moment moment) { return timeText(secondsOf(moment), ""); }

}  // namespace settle::remote
