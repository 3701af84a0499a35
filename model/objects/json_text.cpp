// Json to and from text: the one file that pays for nlohmann/json's header.
#include <fmt/core.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <ostream>

#include "model/objects/json.hpp"

namespace settle {
namespace {

Json fromLibrary(const nlohmann::json& value, int depth) {
  if (depth > Json::maxDepth) throw JsonError(fmt::format("nested more than {} levels deep", Json::maxDepth));
  if (value.is_object()) {
    std::vector<Json::Member> members;
    members.reserve(value.size());
    for (const auto& member : value.items()) members.emplace_back(member.key(), fromLibrary(member.value(), depth + 1));
    return Json::objectOf(std::move(members));
  }
  if (value.is_array()) {
    std::vector<Json> items;
    items.reserve(value.size());
    for (const auto& item : value) items.push_back(fromLibrary(item, depth + 1));
    return Json::arrayOf(std::move(items));
  }
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>();
  const bool beyondInt64 =
      value.is_number_unsigned() && value.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max();
  if (value.is_number_float() || beyondInt64) return value.get<double>();
  if (value.is_number()) return value.get<std::int64_t>();
  return nullptr;
}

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
  try {
    return fromLibrary(nlohmann::json::parse(text), 0);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    throw JsonError(std::string(message.substr(message.find("] ") + 2)));
  }
}

std::string Json::dump(int indent) const {
  return toLibrary(*this).dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::ostream& operator<<(std::ostream& out, const Json& value) { return out << value.dump(); }

}  // namespace settle
