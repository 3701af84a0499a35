// Json to and from text: the one file that pays for nlohmann/json's header.
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <ostream>

#include "model/objects/json.hpp"

namespace settle {
namespace {

/// Makes a value from the parser's events, with no tree of the library's in between.
class JsonBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override {
    return value > std::numeric_limits<std::int64_t>::max() ? add(static_cast<double>(value)) : add(value);
  }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }

  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_array() override {
    std::vector<Json> items;
    items.reserve(parts_.size() - starts_.back());
    for (Json::Member& part : std::span(parts_).subspan(starts_.back())) items.push_back(std::move(part.second));
    return close(Json::arrayOf(std::move(items)));
  }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool key(std::string& name) override {
    key_ = name;
    return true;
  }
  bool end_object() override {
    const auto members = std::span(parts_).subspan(starts_.back());
    return close(Json::objectOf({std::move_iterator(members.begin()), std::move_iterator(members.end())}));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();
    throw JsonError(std::string(message.substr(message.find("] ") + 2)));
  }

  Json take() { return std::move(parts_.front().second); }

 private:
  bool add(Json value) {
    if (starts_.size() > Json::maxDepth)
      throw JsonError(fmt::format("nested more than {} levels deep", Json::maxDepth));
    parts_.emplace_back(std::exchange(key_, {}), std::move(value));
    return true;
  }

  bool open() {
    add(nullptr);
    starts_.push_back(parts_.size());
    return true;
  }

  bool close(Json whole) {
    parts_.resize(starts_.back());
    starts_.pop_back();
    parts_.back().second = std::move(whole);
    return true;
  }

  /// Each list or map that is open has a place here, and after that what it holds so far.
  std::vector<Json::Member> parts_;
  std::vector<std::size_t> starts_;
  std::string key_;
};

/// Lays out a value as the library would, which writes only its own trees. It spells doubles and escapes.
struct JsonWriter {
  int indent = -1;
  std::string text;

  void write(const Json& value, int depth) {
    switch (value.type()) {
      case Json::Type::Null:
        text += "null";
        break;
      case Json::Type::Bool:
        text += value.asBool() ? "true" : "false";
        break;
      case Json::Type::Int:
        text += std::to_string(value.asInt());
        break;
      case Json::Type::Double:
        text += nlohmann::json(value.asDouble()).dump();
        break;
      case Json::Type::String:
        quote(value.asString());
        break;
      case Json::Type::Array:
        enclose('[', value.items(), ']', depth);
        break;
      case Json::Type::Object:
        enclose('{', value.members(), '}', depth);
        break;
    }
  }

  void write(const Json::Member& member, int depth) {
    quote(member.first);
    text += ':';
    if (indent >= 0) text += ' ';
    write(member.second, depth);
  }

  template <class Part>
  void enclose(char opening, std::span<const Part> parts, char closing, int depth) {
    text += opening;
    for (const Part& part : parts) {
      if (&part != parts.data()) text += ',';
      breakLine(depth + 1);
      write(part, depth + 1);
    }
    if (!parts.empty()) breakLine(depth);
    text += closing;
  }

  void breakLine(int depth) {
    if (indent >= 0) text.append(1, '\n').append(static_cast<std::size_t>(depth) * indent, ' ');
  }

  void quote(const std::string& string) {
    if (std::ranges::all_of(string, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
      ((text += '"') += string) += '"';
    } else {
      text += nlohmann::json(string).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
  }
};

}  // namespace

Json Json::parse(std::string_view text) {
  JsonBuilder builder;
  nlohmann::json::sax_parse(text, &builder);
  return builder.take();
}

std::string Json::dump(int indent) const {
  JsonWriter writer{indent};
  writer.write(*this, 0);
  return std::move(writer.text);
}

std::ostream& operator<<(std::ostream& out, const Json& value) { return out << value.dump(); }

}  // namespace settle
