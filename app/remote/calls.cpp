#include "app/remote/calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "model/objects/difference.hpp"

namespace settle::remote {
namespace {

using Items = std::vector<Json>;

std::string below(const std::string& path, const std::string& key) { return path.empty() ? key : path + "." + key; }

/// Lets `arrange` reorder each list, the inner ones first.
Json arranged(const Json& value, const std::string& path,
              const std::function<void(const std::string& path, Items&)>& arrange) {
  if (value.isArray()) {
    Items items;
    for (const Json& item : value.items()) items.push_back(arranged(item, path + "[]", arrange));
    arrange(path, items);
    return Json::arrayOf(std::move(items));
  }
  if (!value.isObject()) return value;
  std::vector<Json::Member> members;
  for (const auto& [key, member] : value.members())
    members.emplace_back(key, arranged(member, below(path, key), arrange));
  return Json::objectOf(std::move(members));
}

void sortByText(Items& items) {
  std::sort(items.begin(), items.end(), [](const Json& left, const Json& right) { return left.dump() < right.dump(); });
}

Json allSorted(const Json& value) {
  return arranged(value, "", [](const std::string&, Items& items) { sortByText(items); });
}

/// For two values that are the same once all their lists are sorted.
void findReordered(const Json& one, const Json& other, const std::string& path, std::set<std::string>& found) {
  if (one == other) return;
  for (const auto& [key, member] : one.members()) findReordered(member, other[key], below(path, key), found);
  for (std::size_t index = 0; index < one.items().size(); ++index) {
    const auto isMatch = [wanted = allSorted(one[index])](const Json& item) { return allSorted(item) == wanted; };
    const bool inPlace = isMatch(other[index]);
    if (!inPlace) found.insert(path);
    findReordered(one[index], inPlace ? other[index] : *std::ranges::find_if(other.items(), isMatch), path + "[]",
                  found);
  }
}

bool inTemplate(const std::string& path) { return path.find("emplate.") != std::string::npos; }

Json withBody(Json call, Json body) { return call.setAt("request.body", std::move(body)); }

}  // namespace

bool LooseLists::learn(const Json& call, const Json& other) {
  const Json& body = call.at("request.body");
  const Json& otherBody = other.at("request.body");
  // The operations of a JSON patch depend on their order.
  if (!body.isObject() || !otherBody.isObject()) return false;
  if (withBody(call, allSorted(body)) != withBody(other, allSorted(otherBody))) return false;
  std::set<std::string> found;
  findReordered(body, otherBody, "", found);
  const std::size_t known = paths_.size();
  for (const std::string& path : found) paths_.emplace(call.at("request.kind").asString(), path);
  return paths_.size() > known;
}

Json LooseLists::sorted(const Json& call) const {
  const std::string& kind = call.at("request.kind").asString();
  const auto first = paths_.lower_bound({kind, ""});
  if (first == paths_.end() || first->first != kind || !call.at("request.body").isObject()) return call;
  return withBody(call, arranged(call.at("request.body"), "", [&](const std::string& path, Items& items) {
                    if (paths_.contains({kind, path})) sortByText(items);
                  }));
}

Json LooseLists::reversedInTemplates(const Json& call) const {
  const std::string& kind = call.at("request.kind").asString();
  const auto concerned = [&](const auto& entry) { return entry.first == kind && inTemplate(entry.second); };
  if (std::ranges::none_of(paths_, concerned) || !call.at("request.body").isObject()) return call;
  return withBody(call, arranged(call.at("request.body"), "", [&](const std::string& path, Items& items) {
                    if (inTemplate(path) && paths_.contains({kind, path})) std::ranges::reverse(items);
                  }));
}

std::vector<std::string> LooseLists::notes() const {
  std::vector<std::string> notes;
  notes.reserve(paths_.size());
  for (const auto& [kind, path] : paths_) {
    notes.push_back(fmt::format("the order of {} in a {} varies from run to run; {}", path, kind,
                                inTemplate(path) ? "the search tries two orders" : "it is taken as sorted"));
  }
  return notes;
}

std::string shapeOf(const Json& call) {
  const std::string& type = call["type"].asString();
  if (type == "choose") return fmt::format("a choice among {}", call["count"].asInt());
  if (type == "finish") {
    if (call.contains("panic")) return "a panic";
    if (call.contains("error")) return "an error";
    return call.contains("requeueAfter") ? "a requeue" : "its end";
  }
  const Json& request = call["request"];
  std::string shape = request["verb"].asString();
  const auto add = [&](char separator, const Json& part) {
    if (!part.asString().empty()) shape.append(1, separator).append(part.asString());
  };
  add(' ', request["subresource"]);
  add(' ', request["kind"]);
  add('/', request["namespace"]);
  add('/', request.contains("name") ? request["name"] : request.at("body.metadata.name"));
  return shape;
}

std::string describeChange(const Json& before, const Json& after) {
  const std::string shape = shapeOf(before);
  if (shape != shapeOf(after)) return fmt::format("`{}` becomes `{}`", shape, shapeOf(after));
  const char* part = before.at("request.body") != after.at("request.body") ? "request.body" : "request";
  return fmt::format("in `{}`, {}", shape,
                     before["request"] == after["request"] ? describeDifference(before, after)
                                                           : describeDifference(before.at(part), after.at(part)));
}

}  // namespace settle::remote
