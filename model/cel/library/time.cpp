// Timestamps and durations: https://github.com/google/cel-spec/blob/master/doc/langdef.md#datetime-functions
#include "model/cel/library/library.hpp"
#include "model/cel/library/zone.hpp"

namespace settle::cel {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t nanosPerSecond = 1'000'000'000;

/// The nanoseconds may be of any size and sign.
Value timestampAt(std::int64_t seconds, std::int64_t nanos) {
  constexpr std::int64_t startOfYear1 = -62'135'596'800;
  constexpr std::int64_t startOfYear10000 = 253'402'300'800;
  const std::int64_t carry = chrono::floor<chrono::seconds>(chrono::nanoseconds(nanos)).count();
  if (seconds < startOfYear1 - carry || seconds >= startOfYear10000 - carry) return Failure{"timestamp out of range"};
  return Timestamp{seconds + carry, static_cast<std::int32_t>(nanos - (carry * nanosPerSecond))};
}

Value moved(Timestamp time, std::int64_t nanos, int direction) {
  return timestampAt(time.seconds + (direction * (nanos / nanosPerSecond)),
                     time.nanos + (direction * (nanos % nanosPerSecond)));
}

Value between(const Call& call) {
  const Timestamp later = call[0].timestamp();
  const Timestamp earlier = call[1].timestamp();
  std::int64_t nanos = 0;
  if (__builtin_mul_overflow(later.seconds - earlier.seconds, nanosPerSecond, &nanos)) {
    return Failure{"duration out of range"};
  }
  return add(call.context, chrono::nanoseconds(nanos), chrono::nanoseconds(later.nanos - earlier.nanos));
}

Value timestampOf(const Call& call) {
  if (const auto time = parseTimestamp(call.text(0))) return timestampAt(time->seconds, time->nanos);
  return call.context.fail("'{}' is no timestamp, such as '2024-02-29T12:00:00Z'", call.text(0));
}

Value durationOf(const Call& call) {
  if (const auto duration = parseDuration(call.text(0))) return *duration;
  return call.context.fail("'{}' is no duration, such as '90s' or '1h30m', of at most 292 years", call.text(0));
}

Value partOfTimestamp(const Call& call) {
  chrono::sys_seconds time{chrono::seconds(call[0].timestamp().seconds)};
  if (call.has(1)) {
    constexpr std::size_t costOfReadingZone = 1000;
    call.context.charge(costOfReadingZone);
    const auto offset = offsetFromUtc(call.text(1), time);
    if (!offset) return call.context.fail("unknown time zone '{}'", call.text(1));
    time += *offset;
  }
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(time - day);
  if (call.name == "getFullYear") return Value::ofInt(static_cast<int>(date.year()));
  if (call.name == "getMonth") return Value::ofInt(static_cast<unsigned>(date.month()) - 1);
  if (call.name == "getDate") return Value::ofInt(static_cast<unsigned>(date.day()));
  if (call.name == "getDayOfMonth") return Value::ofInt(static_cast<unsigned>(date.day()) - 1);
  if (call.name == "getDayOfWeek") return Value::ofInt(chrono::weekday(day).c_encoding());
  if (call.name == "getDayOfYear") return Value::ofInt((day - chrono::sys_days(date.year() / 1 / 1)).count());
  if (call.name == "getHours") return Value::ofInt(clock.hours().count());
  if (call.name == "getMinutes") return Value::ofInt(clock.minutes().count());
  if (call.name == "getSeconds") return Value::ofInt(clock.seconds().count());
  return Value::ofInt(chrono::nanoseconds(call[0].timestamp().nanos) / chrono::milliseconds(1));
}

template <class Unit>
Value countOf(const Call& call) {
  return Value::ofInt(chrono::nanoseconds(call.integer(0)) / Unit(1));
}

}  // namespace

std::vector<Overload> timeFunctions() {
  using enum Style;
  using of::duration, of::timestamp;
  std::vector<Overload> all{
      {"timestamp", Function, {timestamp}, [](const Call& c) { return c[0]; }},
      {"timestamp", Function, {of::string}, timestampOf},
      {"timestamp", Function, {of::integer}, [](const Call& c) { return timestampAt(c.integer(0), 0); }},
      {"duration", Function, {duration}, [](const Call& c) { return c[0]; }},
      {"duration", Function, {of::string}, durationOf},
      {"+", Function, {timestamp, duration}, [](const Call& c) { return moved(c[0].timestamp(), c.integer(1), 1); }},
      {"+", Function, {duration, timestamp}, [](const Call& c) { return moved(c[1].timestamp(), c.integer(0), 1); }},
      {"-", Function, {timestamp, duration}, [](const Call& c) { return moved(c[0].timestamp(), c.integer(1), -1); }},
      {"-", Function, {timestamp, timestamp}, between},
      {"getHours", Method, {duration}, countOf<chrono::hours>},
      {"getMinutes", Method, {duration}, countOf<chrono::minutes>},
      {"getSeconds", Method, {duration}, countOf<chrono::seconds>},
      {"getMilliseconds", Method, {duration}, countOf<chrono::milliseconds>},
  };
  for (const char* name : {"getFullYear", "getMonth", "getDate", "getDayOfMonth", "getDayOfWeek", "getDayOfYear",
                           "getHours", "getMinutes", "getSeconds", "getMilliseconds"}) {
    all.push_back({name, Method, {timestamp}, partOfTimestamp});
    all.push_back({name, Method, {timestamp, of::string}, partOfTimestamp});
  }
  return all;
}

}  // namespace settle::cel
