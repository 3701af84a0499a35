#include "model/api/schema.hpp"

#include <algorithm>

namespace settle::api {

const Schema::Field* Schema::field(std::string_view name) const {
  const auto found = std::lower_bound(fields.begin(), fields.end(), name,
                                      [](const Field& each, std::string_view sought) { return each.name < sought; });
  return found != fields.end() && found->name == name ? &*found : nullptr;
}

const Schema* Schema::member(std::string_view name) const {
  if (const Field* declared = field(name)) return declared->schema;
  return type == Type::Any ? &any() : element;
}

Json Schema::identityOf(const Json& item) const {
  if (keys.empty()) return item;
  Json identity = Json::object();
  for (const std::string& key : keys) {
    const Field* declared = element->field(key);
    if (item.contains(key)) {
      identity.set(key, item[key]);
    } else if (declared != nullptr && !declared->fallback.isNull()) {
      identity.set(key, declared->fallback);
    } else if (declared != nullptr && declared->always) {
      identity.set(key, declared->schema->type == Type::String ? Json("") : Json(0));
    }
  }
  return identity;
}

const Schema& Schema::any() {
  static const Schema schema;
  return schema;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string lowerCase(std::string text) {
  for (char& each : text) each = each >= 'A' && each <= 'Z' ? static_cast<char>(each - 'A' + 'a') : each;
  return text;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) text.append(&piece == pieces.data() ? "" : separator).append(piece);
  return text;
}

}  // namespace settle::api
