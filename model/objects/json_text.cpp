// Json to and from text: the one file that pays for nlohmann/json's header.
#include <fmt/core.h>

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

nlohmann::json toLibrary(const Json& value) {
  nlohmann::json result;
  switch (value.type()) {
    case Json::Type::Null:
      break;
    case Json::Type::Bool:
      return value.asBool();
    case Json::Type::Int:
      return value.asInt();
    case Json::Type::Double:
      return value.asDouble();
    case Json::Type::String:
      return value.asString();
    case Json::Type::Array:
      result = nlohmann::json::array();
      for (const Json& item : value.items()) result.push_back(toLibrary(item));
      break;
    case Json::Type::Object:
      result = nlohmann::json::object();
      for (const auto& [key, member] : value.members()) result.emplace(key, toLibrary(member));
      break;
  }
  return result;
}

}  // namespace

Json Json::parse(std::string_view text) {
  JsonBuilder builder;
  nlohmann::json::sax_parse(text, &builder);
  return builder.take();
}

std::string Json::dump(int indent) const {
  return toLibrary(*this).dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::ostream& operator<<(std::ostream& out, const Json& value) { return out << value.dump(); }

}  // namespace settle
