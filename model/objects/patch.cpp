// Follows https://github.com/evanphx/json-patch/tree/v4.12.0, which the API server uses.
#include "model/objects/patch.hpp"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "model/objects/text.hpp"

namespace settle {
namespace {

using Pointer = std::vector<std::string>;

// Copies share structure, so a few dozen of them could describe more than any memory holds.
constexpr std::size_t copiedBytesLimit = std::size_t{3} << 20U;

Pointer parsePointer(const Json& pointer) {
  const std::string& text = pointer.asString();
  if (!pointer.isString() || (!text.empty() && text.front() != '/')) {
    throw JsonError(fmt::format("{} is not a JSON pointer", pointer.dump()));
  }
  Pointer segments;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '/') {
      segments.emplace_back();
    } else if (text[index] == '~' && (text[index + 1] == '0' || text[index + 1] == '1')) {
      segments.back() += text[++index] == '0' ? '~' : '/';
    } else {
      segments.back() += text[index];
    }
  }
  return segments;
}

std::size_t position(const std::string& segment, std::size_t size) {
  const auto written = parseInteger<std::int64_t>(segment);
  std::int64_t index = written.value_or(0);
  if (index < 0) index += static_cast<std::int64_t>(size);
  if (!written || index < 0 || std::cmp_greater_equal(index, size)) {
    throw JsonError(fmt::format("the list has no position '{}'", segment));
  }
  return static_cast<std::size_t>(index);
}

const Json& child(const Json& parent, const std::string& segment) {
  return parent.isArray() ? parent[position(segment, parent.size())] : parent[segment];
}

Json& editChild(Json& parent, const std::string& segment) {
  return parent.isArray() ? parent.edit(position(segment, parent.size())) : parent.edit(segment);
}

Json& parentOf(Json& document, const Pointer& pointer) {
  if (pointer.empty()) throw JsonError("the path is empty");
  Json* value = &document;
  for (std::size_t index = 0; index + 1 < pointer.size(); ++index) {
    const Json& next = child(*value, pointer[index]);
    if (!next.isArray() && !next.isObject())
      throw JsonError(fmt::format("there is no map or list '{}'", pointer[index]));
    value = &editChild(*value, pointer[index]);
  }
  return *value;
}

Json read(Json& document, const Pointer& pointer) { return child(parentOf(document, pointer), pointer.back()); }

bool deeperThan(const Json& value, std::int64_t levels) {
  if (levels < 0) return true;
  for (const Json& item : value.items()) {
    if (deeperThan(item, levels - 1)) return true;
  }
  for (const auto& member : value.members()) {
    if (deeperThan(member.second, levels - 1)) return true;
  }
  return false;
}

void checkDepth(const Pointer& pointer, const Json& value) {
  if (deeperThan(value, Json::maxDepth - static_cast<std::int64_t>(pointer.size()))) {
    throw JsonError(fmt::format("nested more than {} levels deep", Json::maxDepth));
  }
}

void add(Json& document, const Pointer& pointer, Json value) {
  checkDepth(pointer, value);
  Json& parent = parentOf(document, pointer);
  if (!parent.isArray()) {
    parent.set(pointer.back(), std::move(value));
    return;
  }
  const std::size_t index = pointer.back() == "-" ? parent.size() : position(pointer.back(), parent.size() + 1);
  std::vector<Json> items(parent.items().begin(), parent.items().end());
  items.insert(items.begin() + static_cast<std::ptrdiff_t>(index), std::move(value));
  parent = Json::arrayOf(std::move(items));
}

void remove(Json& document, const Pointer& pointer) {
  Json& parent = parentOf(document, pointer);
  if (parent.isArray()) {
    parent.erase(position(pointer.back(), parent.size()));
  } else if (parent.contains(pointer.back())) {
    parent.erase(pointer.back());
  } else {
    throw JsonError(fmt::format("there is no member '{}'", pointer.back()));
  }
}

void perform(Json& document, const Json& operation, std::size_t& copiedBytes) {
  const std::string& name = operation["op"].asString();
  const Pointer path = parsePointer(operation["path"]);
  const Json& value = operation["value"];
  if (name == "add") {
    add(document, path, value);
  } else if (name == "remove") {
    remove(document, path);
  } else if (name == "replace") {
    checkDepth(path, value);
    (path.empty() ? document : editChild(parentOf(document, path), path.back())) = value;
  } else if (name == "test") {
    if ((path.empty() ? document : read(document, path)) != value) throw JsonError("the value differs");
  } else if (name == "move" || name == "copy") {
    const Pointer from = parsePointer(operation["from"]);
    Json taken = read(document, from);
    if (name == "move") {
      remove(document, from);
    } else if (copiedBytes += taken.dump().size(); copiedBytes > copiedBytesLimit) {
      throw JsonError(fmt::format("the patch copies more than {} bytes", copiedBytesLimit));
    }
    add(document, path, std::move(taken));
  } else {
    throw JsonError("there is no such operation");
  }
}

}  // namespace

void MemberChanges::add(std::string_view key, Json value) {
  if (value.isNull()) {
    erased_.push_back(key);
  } else {
    written_.emplace_back(key, std::move(value));
  }
}

Json MemberChanges::appliedTo(Json map) && {
  map.eraseAll(std::move(erased_)).setAll(std::move(written_));
  return map;
}

Json mergePatch(const Json& target, const Json& patch) {
  if (patch.isArray()) {
    Json items = Json::array();
    for (const Json& item : patch.items()) items.push(mergePatch(nullptr, item));
    return items;
  }
  if (!patch.isObject()) return patch;
  MemberChanges changes;
  for (const auto& [key, value] : patch.members()) {
    changes.add(key, value.isNull() ? value : mergePatch(target[key], value));
  }
  return std::move(changes).appliedTo(target.isObject() ? target : Json::object());
}

Json mergePatchBetween(const Json& from, const Json& to) {
  if (!from.isObject() || !to.isObject()) return to;
  std::vector<Json::Member> patch;
  for (const auto& [key, value] : to.members()) {
    if (!from.contains(key) || from[key] != value) patch.emplace_back(key, mergePatchBetween(from[key], value));
  }
  for (const auto& member : from.members()) {
    if (!to.contains(member.first)) patch.emplace_back(member.first, nullptr);
  }
  return Json::objectOf(std::move(patch));
}

Json jsonPatch(const Json& target, const Json& operations) {
  if (!operations.isArray()) throw JsonError("a JSON patch is a list of operations");
  Json document = target;
  std::size_t copiedBytes = 0;
  for (const Json& operation : operations.items()) {
    try {
      perform(document, operation, copiedBytes);
    } catch (const JsonError& error) {
      throw JsonError(
          fmt::format("{} at {} does not apply: {}", operation["op"].dump(), operation["path"].dump(), error.what()));
    }
  }
  return document;
}

}  // namespace settle
