// Kubernetes' quantity, semver and format libraries:
// https://github.com/kubernetes/apiserver/tree/v0.34.3/pkg/cel/library
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "model/cel/library/library.hpp"
#include "model/objects/base64.hpp"
#include "model/objects/formats.hpp"
#include "model/objects/names.hpp"

namespace settle::cel {
namespace {

/// Quantities and versions take far longer to read than a step does.
constexpr std::size_t costOfParsing = 200;

/// What compareTo(), isLessThan() or isGreaterThan() answers.
Value answer(const Call& call, std::strong_ordering order) {
  if (call.name == "isLessThan") return std::is_lt(order);
  if (call.name == "isGreaterThan") return std::is_gt(order);
  return Value::ofInt(static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order)));
}

Value toQuantity(const Call& call) {
  call.context.charge(costOfParsing + call.text(0).size());
  std::optional<Quantity> quantity = Quantity::parse(call.text(0));
  if (call.name == "isQuantity") return quantity.has_value();
  if (quantity) return Value(call.context.keep(std::move(*quantity)));
  return call.context.fail("'{}' is no quantity, such as '500m' or '2Gi'", call.text(0));
}

Value addOrSubtract(const Call& call) {
  call.context.charge(costOfParsing);
  const Quantity other = call[1].is(Type::Int) ? Quantity(call.integer(1)) : call[1].quantity();
  return Value(call.context.keep(call.name == "add" ? call[0].quantity() + other : call[0].quantity() - other));
}

Value asInteger(const Call& call) {
  const auto integer = call[0].quantity().asInteger();
  if (call.name == "isInteger") return integer.has_value();
  return integer ? Value(*integer) : Failure{"cannot convert value to integer"};
}

Value approximate(const Call& call) {
  call.context.charge(costOfParsing);
  return call[0].quantity().approximate();
}

/// Major, minor and patch, then the identifiers of the pre-release.
std::vector<std::string_view> partsOf(std::string_view version) {
  std::vector<std::string_view> parts;
  while (!version.empty()) {
    parts.push_back(version.substr(0, version.find_first_of(parts.size() < 3 ? ".-" : ".")));
    version.remove_prefix(std::min(parts.back().size() + 1, version.size()));
  }
  return parts;
}

/// Without a leading "v" or leading zeros, and with all three numbers.
std::string normalized(std::string version) {
  static const re2::RE2 parts(R"(v?0*(\d+)(?:\.0*(\d+)(?:\.0*(\d.*))?)?)");
  std::array<std::string, 3> numbers;
  if (!re2::RE2::FullMatch(version, parts, numbers.data(), &numbers[1], &numbers[2])) return version;
  std::replace(numbers.begin(), numbers.end(), std::string(), std::string("0"));
  return fmt::format("{}.{}.{}", numbers[0], numbers[1], numbers[2]);
}

/// The value leaves the build out, as no comparison looks at it. https://semver.org
Value toSemver(const Call& call) {
  static const re2::RE2 shape = [] {
    const std::string number = R"((?:0|[1-9]\d{0,17}))";
    const std::string identifier = fmt::format(R"((?:{}|\d*[-a-zA-Z][-a-zA-Z\d]*))", number);
    return re2::RE2(
        fmt::format(R"({0}\.{0}\.{0}(?:-{1}(?:\.{1})*)?(?:\+[-a-zA-Z\d]+(?:\.[-a-zA-Z\d]+)*)?)", number, identifier));
  }();
  call.context.charge(costOfParsing + call.text(0).size());
  std::string version(call.text(0));
  if (call.has(1) && call[1].boolean()) version = normalized(version);
  const bool valid = re2::RE2::FullMatch(version, shape);
  if (call.name == "isSemver") return valid;
  if (valid) return call.context.text(version.substr(0, version.find('+')), Type::Semver);
  return call.context.fail("'{}' is no semantic version, such as '1.2.3'", call.text(0));
}

Value compareVersions(const Call& call) {
  call.context.charge(call.text(0).size() + call.text(1).size());
  const std::vector<std::string_view> left = partsOf(call.text(0));
  const std::vector<std::string_view> right = partsOf(call.text(1));
  // Numbers come before words, and shorter numbers before longer ones.
  const auto rank = [](std::string_view part) {
    const bool number = part.find_first_not_of("0123456789") == std::string_view::npos;
    return std::pair(number ? part.size() : std::string_view::npos, part);
  };
  const auto [mine, theirs] = std::mismatch(left.begin(), left.end(), right.begin(), right.end());
  if (mine != left.end() && theirs != right.end()) return answer(call, rank(*mine) <=> rank(*theirs));
  // A release comes after its pre-releases, and a longer pre-release after a shorter one.
  const bool release = std::min(left.size(), right.size()) == 3;
  return answer(call, release ? right.size() <=> left.size() : left.size() <=> right.size());
}

template <std::size_t Index>
Value versionNumber(const Call& call) {
  return Value::ofInt(std::stoll(std::string(partsOf(call.text(0))[Index])));
}

/// As for a generateName, which may end in a dash.
template <NameRule Rule>
std::string_view prefixFault(std::string_view text) {
  if (text.size() < 2 || !text.ends_with('-')) return Rule(text);
  return Rule(std::string(text.substr(0, text.size() - 2)) + "a");
}

std::string_view uuidFault(std::string_view text) {
  static const re2::RE2 shape("[[:xdigit:]]{8}(?:-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}");
  return re2::RE2::FullMatch(std::string(text), shape) ? "" : "does not match the UUID format";
}

struct NamedFormat {
  std::string_view function;
  NameRule rule;
};

using Text = std::string_view;
constexpr auto formats = std::to_array<NamedFormat>({
    {"format.dns1123Label", dnsLabelFault},
    {"format.dns1123Subdomain", dnsSubdomainFault},
    {"format.dns1035Label", letterLabelFault},
    {"format.dns1123LabelPrefix", prefixFault<dnsLabelFault>},
    {"format.dns1123SubdomainPrefix", prefixFault<dnsSubdomainFault>},
    {"format.dns1035LabelPrefix", prefixFault<letterLabelFault>},
    {"format.qualifiedName", qualifiedNameFault},
    {"format.labelValue", labelValueFault},
    {"format.uuid", uuidFault},
    {"format.uri", [](Text text) -> Text { return isUrl(text) ? "" : "invalid URI"; }},
    {"format.byte", [](Text text) -> Text { return !text.empty() && decodeBase64(text) ? "" : "invalid base64"; }},
    {"format.date", [](Text text) -> Text { return parseSchemaDate(text) ? "" : "invalid date"; }},
    {"format.datetime", [](Text text) -> Text { return parseSchemaDateTime(text) ? "" : "invalid datetime"; }},
});

const NamedFormat* formatOf(std::string_view function) {
  return std::find_if(formats.begin(), formats.end(),
                      [&](const NamedFormat& each) { return each.function == function; });
}

Value namedFormat(const Call& call) {
  const NamedFormat* format = formatOf(fmt::format("format.{}", call.text(0)));
  return format == formats.end() ? Value::none() : call.context.some(Value(format->function, Type::Format));
}

Value validate(const Call& call) {
  call.context.charge(call.text(1).size());
  const std::string_view fault = formatOf(call.text(0))->rule(call.text(1));
  return fault.empty() ? Value::none() : call.context.some(call.context.list({Value(fault)}));
}

}  // namespace

std::vector<Overload> kubernetesFunctions() {
  using enum Style;
  using of::string;
  constexpr Types quantity = only(Type::Quantity);
  constexpr Types semver = only(Type::Semver);
  std::vector<Overload> all{
      {"quantity", Function, {string}, toQuantity},
      {"isQuantity", Function, {string}, toQuantity},
      {"sign", Either, {quantity}, [](const Call& c) { return Value::ofInt(c[0].quantity().sign()); }},
      {"add", Method, {quantity, quantity | of::integer}, addOrSubtract},
      {"sub", Method, {quantity, quantity | of::integer}, addOrSubtract},
      {"isInteger", Method, {quantity}, asInteger},
      {"asInteger", Method, {quantity}, asInteger},
      {"asApproximateFloat", Method, {quantity}, approximate},
      {"major", Method, {semver}, versionNumber<0>},
      {"minor", Method, {semver}, versionNumber<1>},
      {"patch", Method, {semver}, versionNumber<2>},
      {"format.named", Function, {string}, namedFormat},
      {"validate", Method, {only(Type::Format), string}, validate},
  };
  for (const char* name : {"semver", "isSemver"}) {
    all.push_back({name, Function, {string}, toSemver});
    all.push_back({name, Function, {string, of::boolean}, toSemver});
  }
  for (const char* name : {"compareTo", "isLessThan", "isGreaterThan"}) {
    all.push_back({name, Method, {semver, semver}, compareVersions});
    all.push_back({name, Method, {quantity, quantity}, [](const Call& c) {
                     return answer(c, c[0].quantity() <=> c[1].quantity());
                   }});
  }
  for (const NamedFormat& format : formats) {
    all.push_back(
        {format.function, Function, {}, [](const Call& c) { return Value(formatOf(c.name)->function, Type::Format); }});
  }
  return all;
}

}  // namespace settle::cel
