// Strings, their extension, regular expressions and base64. Positions count code points.
// https://github.com/google/cel-spec/blob/master/doc/extensions/strings.md
#include <re2/re2.h>

#include <algorithm>
#include <limits>

#include "model/cel/convert.hpp"
#include "model/cel/library/library.hpp"
#include "model/objects/base64.hpp"
#include "model/objects/text.hpp"

namespace settle::cel {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// The byte after the code point that starts at `offset`.
std::size_t after(std::string_view text, std::size_t offset) {
  for (++offset; offset < text.size() && !startsCodePoint(text[offset]);) ++offset;
  return offset;
}

/// The byte at which a position lies. The end counts as one.
std::optional<std::size_t> offsetOf(std::string_view text, std::int64_t position) {
  std::size_t offset = 0;
  for (; position > 0 && offset < text.size(); --position) offset = after(text, offset);
  return position == 0 ? std::optional(offset) : std::nullopt;
}

Value outOfRange(const Call& call, std::size_t argument) {
  return call.context.fail("index out of range: {}", call.integer(argument));
}

/// At worst, a search compares the second argument at every place of the first.
void chargeSearch(const Call& call) {
  constexpr std::size_t comparedPerStep = 512;
  call.context.charge(call.text(0).size() * call.text(1).size() / comparedPerStep);
}

/// An optional count, of which a negative one means no limit.
std::int64_t limitAt(const Call& call, std::size_t argument) {
  return call.has(argument) && call.integer(argument) >= 0 ? call.integer(argument)
                                                           : std::numeric_limits<std::int64_t>::max();
}

Value contains(const Call& call) {
  chargeSearch(call);
  return call.text(0).find(call.text(1)) != nowhere;
}

Value charAt(const Call& call) {
  const auto offset = offsetOf(call.text(0), call.integer(1));
  if (!offset) return outOfRange(call, 1);
  return Value(call.text(0).substr(*offset, after(call.text(0), *offset) - *offset));
}

Value indexOfText(const Call& call) {
  chargeSearch(call);
  const std::string_view text = call.text(0);
  const bool forward = call.name == "indexOf";
  const auto start = call.has(2) ? offsetOf(text, call.integer(2)) : forward ? 0 : text.size();
  if (!start) return outOfRange(call, 2);
  const std::size_t found = forward ? text.find(call.text(1), *start) : text.rfind(call.text(1), *start);
  return found == nowhere ? Value::ofInt(-1) : Value::ofInt(countCodePoints(text.substr(0, found)));
}

Value substring(const Call& call) {
  const std::string_view text = call.text(0);
  const auto begin = offsetOf(text, call.integer(1));
  const auto end = call.has(2) ? offsetOf(text, call.integer(2)) : text.size();
  if (!begin || !end) return outOfRange(call, begin ? 2 : 1);
  if (*begin > *end) return call.context.fail("invalid substring range: {} to {}", call.integer(1), call.integer(2));
  return Value(text.substr(*begin, *end - *begin));
}

template <char From, char To>
Value changeCase(const Call& call) {
  std::string text(call.text(0));
  for (char& letter : text) {
    if (letter >= From && letter <= From + ('z' - 'a')) letter = static_cast<char>(letter - From + To);
  }
  return call.context.text(std::move(text));
}

Value replace(const Call& call) {
  chargeSearch(call);
  const std::string_view text = call.text(0);
  const std::string_view old = call.text(1);
  std::string result;
  std::size_t copied = 0;
  std::size_t found = text.find(old);
  for (std::int64_t left = limitAt(call, 3); left > 0 && found != nowhere; --left) {
    call.context.chargeBytes(Context::bytesPerStep + call.text(2).size());
    result.append(text.substr(copied, found - copied)).append(call.text(2));
    copied = found + old.size();
    found = text.find(old, old.empty() ? after(text, found) : copied);
  }
  result.append(text.substr(copied));
  return call.context.text(std::move(result));
}

Value split(const Call& call) {
  chargeSearch(call);
  std::string_view rest = call.text(0);
  const std::string_view separator = call.text(1);
  std::int64_t left = limitAt(call, 2);
  std::vector<Value> parts;
  if (left == 0 || (rest.empty() && separator.empty())) return call.context.list({});
  for (; left > 1; --left) {
    const std::size_t end = separator.empty() ? after(rest, 0) : rest.find(separator);
    if (end >= rest.size()) break;
    call.context.charge(Context::valueCost);
    parts.emplace_back(rest.substr(0, end));
    rest.remove_prefix(end + separator.size());
  }
  parts.emplace_back(rest);
  return call.context.list(std::move(parts));
}

Value join(const Call& call) {
  std::string text;
  std::string_view separator;
  for (const Value& item : call.items(0)) {
    if (!item.is(Type::String)) return call.context.fail("join() needs strings, but found {}", nameOf(item.type()));
    call.context.chargeBytes(separator.size() + item.text().size());
    text.append(separator).append(item.text());
    if (call.has(1)) separator = call.text(1);
  }
  return call.context.text(std::move(text));
}

Value trim(const Call& call) {
  // Unicode's White_Space.
  static const re2::RE2 padding(R"(^[\t-\r\x{85}\pZ]+|[\t-\r\x{85}\pZ]+$)");
  call.context.charge(call.text(0).size());
  std::string text(call.text(0));
  re2::RE2::GlobalReplace(&text, padding, "");
  return call.context.text(std::move(text));
}

Value reverseText(const Call& call) {
  const std::string_view text = call.text(0);
  std::string result(text.size(), '\0');
  for (std::size_t begin = 0; begin < text.size(); begin = after(text, begin)) {
    const std::size_t end = after(text, begin);
    text.copy(result.data() + (text.size() - end), end - begin, begin);
  }
  return call.context.text(std::move(result));
}

Value quote(const Call& call) {
  std::string text = "\"";
  for (const char letter : call.text(0)) {
    const std::size_t special = std::string_view("\a\b\f\n\r\t\v\\\"").find(letter);
    if (special != nowhere) text += '\\';
    text += special == nowhere ? letter : "abfnrtv\\\""[special];
  }
  return call.context.text(text + '"');
}

Value decode(const Call& call) {
  std::string text(call.text(0));
  std::optional<std::string> bytes = decodeBase64(text);
  if (!bytes && !text.ends_with('=')) bytes = decodeBase64(text.append((4 - (text.size() % 4)) % 4, '='));
  return bytes ? call.context.text(std::move(*bytes), Type::Bytes) : Failure{"the string is not valid base64"};
}

/// matches(), find() and findAll().
Value search(const Call& call) {
  const re2::RE2& pattern = call.context.pattern(call.text(1));
  if (!pattern.ok()) return call.context.fail("invalid regular expression: {}", pattern.error());
  const std::string_view text = call.text(0);
  const auto match = [&](std::size_t from, re2::StringPiece* found) {
    // At worst, every instruction runs at every byte. After a match, the search for the next has most likely not read
    // far, and findAll() must not cost the square of the text's size.
    constexpr std::size_t instructionsPerStep = 64;
    constexpr std::size_t unreadPerStep = 256;
    const std::size_t work = text.size() * static_cast<std::size_t>(pattern.ProgramSize()) / instructionsPerStep;
    call.context.charge(Context::valueCost + (from == 0 ? work : (text.size() - from) / unreadPerStep));
    return pattern.Match({text.data(), text.size()}, from, text.size(), re2::RE2::UNANCHORED, found,
                         found == nullptr ? 0 : 1);
  };
  if (call.name == "matches") return match(0, nullptr);
  re2::StringPiece found;
  if (call.name == "find") return Value(match(0, &found) ? std::string_view(found.data(), found.size()) : "");
  std::vector<Value> all;
  std::size_t lastEnd = nowhere;
  for (std::size_t from = 0; from <= text.size() && std::ssize(all) < limitAt(call, 2) && match(from, &found);) {
    const std::size_t end = static_cast<std::size_t>(found.data() - text.data()) + found.size();
    // As in Go, an empty match right after another match does not count.
    if (end != lastEnd) all.emplace_back(std::string_view(found.data(), found.size()));
    lastEnd = end;
    from = found.empty() ? after(text, end) : end;
  }
  return call.context.list(std::move(all));
}

}  // namespace

std::vector<Overload> stringFunctions() {
  using enum Style;
  using of::integer, of::string;
  return {
      {"contains", Method, {string, string}, contains},
      {"startsWith", Method, {string, string}, [](const Call& c) -> Value { return c.text(0).starts_with(c.text(1)); }},
      {"endsWith", Method, {string, string}, [](const Call& c) -> Value { return c.text(0).ends_with(c.text(1)); }},
      {"charAt", Method, {string, integer}, charAt},
      {"indexOf", Method, {string, string}, indexOfText},
      {"indexOf", Method, {string, string, integer}, indexOfText},
      {"lastIndexOf", Method, {string, string}, indexOfText},
      {"lastIndexOf", Method, {string, string, integer}, indexOfText},
      {"substring", Method, {string, integer}, substring},
      {"substring", Method, {string, integer, integer}, substring},
      {"lowerAscii", Method, {string}, changeCase<'A', 'a'>},
      {"upperAscii", Method, {string}, changeCase<'a', 'A'>},
      {"replace", Method, {string, string, string}, replace},
      {"replace", Method, {string, string, string, integer}, replace},
      {"split", Method, {string, string}, split},
      {"split", Method, {string, string, integer}, split},
      {"join", Method, {of::list}, join},
      {"join", Method, {of::list, string}, join},
      {"trim", Method, {string}, trim},
      {"reverse", Method, {string}, reverseText},
      {"strings.quote", Function, {string}, quote},
      {"base64.encode", Function, {of::bytes}, [](const Call& c) { return c.context.text(encodeBase64(c.text(0))); }},
      {"base64.decode", Function, {string}, decode},
  };
}

std::vector<Overload> patternFunctions() {
  std::vector<Overload> all{
      {"matches", Style::Either, {of::string, of::string}, search},
      {"find", Style::Method, {of::string, of::string}, search},
      {"findAll", Style::Method, {of::string, of::string}, search},
      {"findAll", Style::Method, {of::string, of::string, of::integer}, search},
  };
  for (Overload& overload : all) overload.takesPattern = true;
  return all;
}

}  // namespace settle::cel
