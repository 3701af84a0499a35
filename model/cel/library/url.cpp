// Kubernetes' URL library, which follows Go's net/url:
// https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/cel/library/urls.go
#include <arpa/inet.h>
#include <re2/re2.h>
#include <sys/socket.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "model/cel/library/library.hpp"

namespace settle::cel {
namespace {

struct Url {
  std::string scheme;
  std::string host;
  std::string path;
  std::string query;
};

/// Nothing if a % lacks its two digits.
std::optional<std::string> percentDecoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const std::string_view code = text.substr(i + 1, 2);
      if (std::from_chars(code.data(), code.data() + code.size(), byte, 16).ptr - code.data() != 2) return std::nullopt;
      i += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

/// A name or a bracketed IPv6 address, perhaps with a port.
bool isHost(const std::string& host) {
  static const re2::RE2 named(R"([^\[]*:\d*|[^\[:]*)");
  static const re2::RE2 bracketed(R"(\[([^%]*)(?:%25[^\[]+)?\](?::\d*)?)");
  std::string address;
  if (!re2::RE2::FullMatch(host, bracketed, &address)) return re2::RE2::FullMatch(host, named);
  in6_addr parsed{};
  return inet_pton(AF_INET6, address.c_str(), &parsed) == 1;
}

/// An absolute URL or an absolute path. A fragment counts as part of what comes before it.
std::optional<Url> parse(std::string_view text) {
  static const re2::RE2 control(R"([\x00-\x1f\x7f])");
  static const re2::RE2 parts(R"((?:([a-zA-Z][-+.a-zA-Z0-9]*):(?://([^/?]*))?)?([^?]*)(?:\?(.*))?)");
  static const re2::RE2 authority(
      R"((?:(?:[-\w.:~!$&'()*+,;=@]|%[[:xdigit:]]{2})*@)?((?:[-\w.:~!$&'()*+,;=\[\]<>"[:^ascii:]]|%25|%[89a-fA-F][[:xdigit:]])*))");
  const std::string whole(text);
  Url url;
  std::string server;
  if (re2::RE2::PartialMatch(whole, control) ||
      !re2::RE2::FullMatch(whole, parts, &url.scheme, &server, &url.path, &url.query) ||
      !re2::RE2::FullMatch(server, authority, &url.host) || !isHost(url.host)) {
    return std::nullopt;
  }
  if (!url.path.starts_with('/') && whole != "*") {
    if (url.scheme.empty()) return std::nullopt;
    url.path.clear();
  }
  if (!percentDecoded(url.path)) return std::nullopt;
  url.host = percentDecoded(url.host).value_or("");
  for (char& letter : url.scheme) letter = static_cast<char>(std::tolower(letter));
  return url;
}

Url urlOf(const Call& call) {
  constexpr std::size_t costPerByte = 4;
  call.context.charge(call.text(0).size() * costPerByte);
  const std::string_view text = call.text(0).substr(0, call.text(0).find('#'));
  if (!text.starts_with("//") || text.starts_with("///")) return parse(text).value_or(Url{});
  Url url = parse(fmt::format("any:{}", text)).value_or(Url{});
  url.scheme.clear();
  return url;
}

Value toUrl(const Call& call) {
  call.context.charge(call.text(0).size());
  const bool valid = isUrl(call.text(0));
  if (call.name == "isURL") return valid;
  if (valid) return Value(call.text(0), Type::Url);
  return call.context.fail("'{}' is neither an absolute URL nor an absolute path", call.text(0));
}

Value hostnameOrPort(const Call& call) {
  std::string host = urlOf(call).host;
  const std::size_t colon = host.ends_with(']') ? std::string::npos : host.rfind(':');
  if (call.name == "getPort") return call.context.text(colon == std::string::npos ? "" : host.substr(colon + 1));
  host.resize(std::min(colon, host.size()));
  return call.context.text(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);
}

/// As it was written if that is a valid encoding; otherwise encoded afresh.
Value escapedPath(const Call& call) {
  static const re2::RE2 encoded(R"([-\w.~$&+,/:;=@!'()*\[\]%]*)");
  const std::string path = urlOf(call).path;
  if (re2::RE2::FullMatch(path, encoded)) return call.context.text(path);
  std::string escaped;
  for (const char letter : percentDecoded(path).value_or("")) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("-_.~$&+,/:;=@").find(letter) != std::string_view::npos;
    escaped += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return call.context.text(std::move(escaped));
}

Value query(const Call& call) {
  std::string text = urlOf(call).query;
  std::replace(text.begin(), text.end(), '+', ' ');
  std::map<std::string, std::vector<Value>> values;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view pair = rest.substr(0, rest.find('&'));
    rest.remove_prefix(std::min(pair.size() + 1, rest.size()));
    const std::size_t equals = pair.find('=');
    const auto key = percentDecoded(pair.substr(0, equals));
    const auto value = percentDecoded(equals == std::string_view::npos ? "" : pair.substr(equals + 1));
    if (pair.empty() || pair.find(';') != std::string_view::npos || !key || !value) continue;
    values[*key].push_back(call.context.text(*value));
  }
  std::vector<Entry> entries;
  entries.reserve(values.size());
  for (auto& [key, list] : values) entries.emplace_back(call.context.text(key), call.context.list(std::move(list)));
  return call.context.map(std::move(entries));
}

}  // namespace

bool isUrl(std::string_view text) { return parse(text).has_value(); }

std::vector<Overload> urlFunctions() {
  using enum Style;
  constexpr Types url = only(Type::Url);
  return {
      {"url", Function, {of::string}, toUrl},
      {"isURL", Function, {of::string}, toUrl},
      {"getScheme", Method, {url}, [](const Call& c) { return c.context.text(urlOf(c).scheme); }},
      {"getHost", Method, {url}, [](const Call& c) { return c.context.text(urlOf(c).host); }},
      {"getHostname", Method, {url}, hostnameOrPort},
      {"getPort", Method, {url}, hostnameOrPort},
      {"getEscapedPath", Method, {url}, escapedPath},
      {"getQuery", Method, {url}, query},
  };
}

}  // namespace settle::cel
