// Kubernetes' IP and CIDR libraries, which follow Go's net/netip:
// https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/cel/library/ip.go
#include <arpa/inet.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "model/cel/library/library.hpp"

namespace settle::cel {
namespace {

constexpr int version4Bits = 32;
constexpr int version6Bits = 128;

/// An address with a prefix length. That of a lone address is its width.
struct Network {
  std::array<std::uint8_t, 16> bytes{};
  int width = version4Bits;
  int prefix = version4Bits;

  bool operator==(const Network&) const = default;

  [[nodiscard]] Network masked(int length) const {
    Network result{bytes, width, length};
    for (int bit = length; bit < width; ++bit)
      result.bytes[bit / 8] &= static_cast<std::uint8_t>(~(0x80U >> (bit % 8)));
    return result;
  }
  [[nodiscard]] bool contains(const Network& other) const {
    return prefix <= other.prefix && masked(prefix) == other.masked(prefix);
  }
  [[nodiscard]] std::string address() const {
    std::array<char, INET6_ADDRSTRLEN> buffer{};
    std::string text =
        inet_ntop(width == version4Bits ? AF_INET : AF_INET6, bytes.data(), buffer.data(), buffer.size());
    // The C library writes ::102:304 as ::1.2.3.4.
    if (width == version4Bits || text.find('.') == std::string::npos) return text;
    return fmt::format("::{:x}:{:x}", (bytes[12] * 256) + bytes[13], (bytes[14] * 256) + bytes[15]);
  }
};

std::optional<Network> parseAddress(std::string_view text) {
  const bool version6 = text.find(':') != std::string_view::npos;
  Network network{.width = version6 ? version6Bits : version4Bits, .prefix = version6 ? version6Bits : version4Bits};
  if (text.find_first_not_of("0123456789abcdefABCDEF:.") != std::string_view::npos ||
      inet_pton(version6 ? AF_INET6 : AF_INET, std::string(text).c_str(), network.bytes.data()) != 1) {
    return std::nullopt;
  }
  constexpr std::array<std::uint8_t, 12> mapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  if (!std::equal(mapped.begin(), mapped.end(), network.bytes.begin())) return network;
  // CEL's specification refuses ::ffff:1.2.3.4, and takes ::ffff:102:304 for 1.2.3.4.
  if (text.find('.') != std::string_view::npos) return std::nullopt;
  return Network{.bytes = {network.bytes[12], network.bytes[13], network.bytes[14], network.bytes[15]}};
}

std::optional<Network> parseCidr(std::string_view text) {
  const std::size_t slash = text.find('/');
  std::optional<Network> network = parseAddress(text.substr(0, slash));
  if (!network || slash == std::string_view::npos) return std::nullopt;
  if (network->width == version4Bits && text.find(':') != std::string_view::npos) return std::nullopt;
  const std::string_view length = text.substr(slash + 1);
  std::from_chars(length.data(), length.data() + length.size(), network->prefix);
  const bool valid =
      length == std::to_string(network->prefix) && network->prefix >= 0 && network->prefix <= network->width;
  return valid ? network : std::nullopt;
}

/// Of an IP or a CIDR value, whose text is known to be good.
Network networkOf(const Value& value) {
  return (value.is(Type::Ip) ? parseAddress(value.text()) : parseCidr(value.text())).value_or(Network{});
}

Value cidrValue(Context& context, const Network& network) {
  return context.text(fmt::format("{}/{}", network.address(), network.prefix), Type::Cidr);
}

Value toIp(Context& context, const Value& value) {
  if (const auto network = parseAddress(value.text())) return context.text(network->address(), Type::Ip);
  return context.fail("'{}' is no IP address", value.text());
}

Value toCidr(Context& context, const Value& value) {
  if (const auto network = parseCidr(value.text())) return cidrValue(context, *network);
  return context.fail("'{}' is no CIDR, such as '10.0.0.0/8'", value.text());
}

template <Value (*Convert)(Context&, const Value&)>
Value contains(const Call& call) {
  const Value inner = Convert(call.context, call[1]);
  return inner.failed() ? inner : networkOf(call[0]).contains(networkOf(inner));
}

Value isCanonical(const Call& call) {
  const Value ip = toIp(call.context, call[0]);
  return ip.failed() ? ip : ip.text() == call.text(0);
}

bool within(const Call& call, std::initializer_list<std::string_view> ranges) {
  const Network address = networkOf(call[0]);
  call.context.charge(ranges.size() * Context::valueCost);
  return std::any_of(ranges.begin(), ranges.end(),
                     [&](std::string_view range) { return networkOf(Value(range, Type::Cidr)).contains(address); });
}

Value isGlobalUnicast(const Call& call) {
  return !within(call, {"0.0.0.0/32", "255.255.255.255/32", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4", "::/127",
                        "fe80::/10", "ff00::/8"});
}

Value isLinkLocalMulticast(const Call& call) {
  const Network address = networkOf(call[0]);
  if (address.width == version4Bits) return within(call, {"224.0.0.0/24"});
  return address.bytes[0] == 0xFF && address.bytes[1] % 16 == 2;
}

Value masked(const Call& call) {
  const Network network = networkOf(call[0]);
  return cidrValue(call.context, network.masked(network.prefix));
}

}  // namespace

std::vector<Overload> networkFunctions() {
  using enum Style;
  using of::string;
  constexpr Types ip = only(Type::Ip);
  constexpr Types cidr = only(Type::Cidr);
  return {
      {"ip", Function, {string}, [](const Call& c) { return toIp(c.context, c[0]); }},
      {"isIP", Function, {string}, [](const Call& c) -> Value { return parseAddress(c.text(0)).has_value(); }},
      {"ip.isCanonical", Function, {string}, isCanonical},
      {"family",
       Method,
       {ip},
       [](const Call& c) { return Value::ofInt(networkOf(c[0]).width == version4Bits ? 4 : 6); }},
      {"isUnspecified", Method, {ip}, [](const Call& c) -> Value { return within(c, {"0.0.0.0/32", "::/128"}); }},
      {"isLoopback", Method, {ip}, [](const Call& c) -> Value { return within(c, {"127.0.0.0/8", "::1/128"}); }},
      {"isLinkLocalUnicast",
       Method,
       {ip},
       [](const Call& c) -> Value { return within(c, {"169.254.0.0/16", "fe80::/10"}); }},
      {"isLinkLocalMulticast", Method, {ip}, isLinkLocalMulticast},
      {"isGlobalUnicast", Method, {ip}, isGlobalUnicast},
      {"cidr", Function, {string}, [](const Call& c) { return toCidr(c.context, c[0]); }},
      {"isCIDR", Function, {string}, [](const Call& c) -> Value { return parseCidr(c.text(0)).has_value(); }},
      {"containsIP", Method, {cidr, ip | string}, contains<toIp>},
      {"containsCIDR", Method, {cidr, cidr | string}, contains<toCidr>},
      {"ip", Method, {cidr}, [](const Call& c) { return Value(c.text(0).substr(0, c.text(0).find('/')), Type::Ip); }},
      {"masked", Method, {cidr}, masked},
      {"prefixLength", Method, {cidr}, [](const Call& c) { return Value::ofInt(networkOf(c[0]).prefix); }},
  };
}

}  // namespace settle::cel
