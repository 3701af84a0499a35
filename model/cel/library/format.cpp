// string.format(): https://github.com/google/cel-spec/blob/master/doc/extensions/strings.md
#include <charconv>
#include <cmath>

#include "model/cel/convert.hpp"
#include "model/cel/library/library.hpp"

namespace settle::cel {
namespace {

constexpr int defaultPrecision = 6;
constexpr int precisionLimit = 1000;

/// Nothing if the clause does not take a value of that type.
std::optional<std::string> render(Context& context, char clause, int precision, const Value& value) {
  const bool hex = clause == 'x' || clause == 'X';
  if (clause == 's' || (clause == 'd' && value.isNumber())) return display(context, value);
  if ((clause == 'f' || clause == 'e') && value.isNumber()) {
    if (!std::isfinite(value.real())) return display(context, value);
    return fmt::format(fmt::runtime(clause == 'f' ? "{:.{}f}" : "{:.{}e}"), value.real(), precision);
  }
  if (hex && (value.is(Type::String) || value.is(Type::Bytes))) {
    std::string text;
    context.charge(value.text().size());
    for (const unsigned char byte : value.text()) {
      text += fmt::format(fmt::runtime(clause == 'x' ? "{:02x}" : "{:02X}"), byte);
    }
    return text;
  }
  if (!hex && clause != 'b' && clause != 'o') return std::nullopt;
  const std::string inBase{'{', ':', clause, '}'};
  if (value.is(Type::Uint)) return fmt::format(fmt::runtime(inBase), value.natural());
  const bool bit = clause == 'b' && value.is(Type::Bool);
  if (!value.is(Type::Int) && !bit) return std::nullopt;
  return fmt::format(fmt::runtime(inBase), value.integer());
}

Value format(const Call& call) {
  const std::vector<Value> values = call.items(1);
  std::string_view rest = call.text(0);
  std::string text;
  std::size_t used = 0;
  for (std::size_t percent = rest.find('%'); percent != std::string_view::npos; percent = rest.find('%')) {
    text += rest.substr(0, percent);
    rest.remove_prefix(percent + 1);
    if (rest.starts_with('%')) {
      text += '%';
      rest.remove_prefix(1);
      continue;
    }
    int precision = defaultPrecision;
    if (rest.starts_with('.')) {
      const auto [end, error] = std::from_chars(rest.data() + 1, rest.data() + rest.size(), precision);
      if (error != std::errc{} || precision < 0 || precision > precisionLimit) {
        return call.context.fail("format() needs a precision of 0 to {} after '%.'", precisionLimit);
      }
      rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    }
    if (rest.find_first_of("sdfexXbo") != 0) return Failure{"format() knows %s, %d, %f, %e, %x, %X, %o, %b and %%"};
    if (used == values.size()) return call.context.fail("format() needs more than {} values", used);
    const Value& value = values[used++];
    const std::optional<std::string> part = render(call.context, rest.front(), precision, value);
    if (!part) return call.context.fail("%{} cannot format a value of type {}", rest.front(), nameOf(value.type()));
    call.context.charge(part->size());
    text += *part;
    rest.remove_prefix(1);
  }
  const Value result = call.context.text(text.append(rest));
  return isUtf8(result.text()) ? result : Failure{"the bytes are not valid UTF-8"};
}

}  // namespace

std::vector<Overload> formatFunctions() { return {{"format", Style::Method, {of::string, of::list}, format}}; }

}  // namespace settle::cel
