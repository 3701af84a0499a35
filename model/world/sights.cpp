#include "model/world/sights.hpp"

#include <algorithm>

#include "model/world/details.hpp"

namespace settle::world {
namespace {

/// A veil is a member of this name: [the sight, the object's resourceVersion if that is in sight, its number among the
/// object's veils, fixed stand-ins...]. The number tells the items of a list apart, which share a sight. The stand-ins
/// are the generated names and uids behind it, which must not be given out again.
/// No text has this byte, so the name sorts last, and no object has it by chance.
constexpr std::string_view veilKey = "\xFF";

std::optional<std::uint32_t> placeOf(const Json& value) {
  const auto members = value.members();
  if (members.empty() || members.back().first != veilKey) return std::nullopt;
  return indexOf(members.back().second[0].asInt());
}

const Json& versionBehind(const Json& value) { return value[veilKey][1]; }

}  // namespace

Sights::Id Sights::add(Sight sight) {
  sights_.push_back(std::move(sight));
  return indexOf(sights_.size() - 1);
}

// What is the same in every version of an object is shown from the start. So is what caches themselves go by.
Sights::Id Sights::rootOf(const Viewer& viewer) {
  const Ids<4> name =
      ids(viewer.process, viewer.controller ? *viewer.controller + 1 : 0, viewer.collection, viewer.live);
  if (const auto known = roots_.find(name); known != roots_.end()) return known->second;
  std::optional<Id> inCache;
  if (viewer.controller && !viewer.live)
    inCache = rootOf({viewer.process, std::nullopt, viewer.collection, viewer.watched});
  const std::uint32_t before = learned_;
  const Id root = roots_[name] = add({.top = indexOf(sights_.size()), .inCache = inCache});
  for (const char* key : {"apiVersion", "kind"}) show(root, key);
  const Id metadata = show(root, "metadata");
  for (const char* key : {"name", "namespace"}) show(metadata, key);
  if (!viewer.controller) {
    rootsOfCaches_.insert(root);
    showWhole(show(metadata, "labels"));
  }
  if (!viewer.controller && viewer.watched) {
    for (const char* key : {"generateName", "ownerReferences", "uid"}) showWhole(show(metadata, key));
  }
  learned_ = before;
  return root;
}

Sights::Id Sights::show(Id place, std::string_view key) {
  Sight& sight = sights_[place];
  if (const auto known = sight.members.find(key); known != sight.members.end()) return known->second;
  Sight member{sight.top, sight.path};
  member.path.emplace_back(key);
  if (sight.inCache) member.inCache = show(*sight.inCache, key);
  ++learned_;
  return sight.members[std::string(key)] = add(std::move(member));
}

// Conditions are such items. A controller that reads one of them need not see the others change.
Sights::Id Sights::itemOf(Id list, const std::string& type) {
  Sight& sight = sights_[list];
  if (const auto known = sight.itemsByType.find(type); known != sight.itemsByType.end()) return known->second;
  const std::uint32_t before = learned_;
  const Id item =
      add({sight.top, sight.path, sight.inCache ? std::optional(itemOf(*sight.inCache, type)) : std::nullopt});
  show(item, "type");
  learned_ = before;
  return sight.itemsByType[type] = item;
}

void Sights::showWhole(Id place) {
  Sight& sight = sights_[place];
  if (!std::exchange(sight.whole, true)) ++learned_;
  if (sight.inCache) showWhole(*sight.inCache);
  // While the place had a veil, a look at it might have shown these. What is seen must not depend on which came first.
  if (!rootsOfCaches_.contains(sight.top)) showIdentityOf(place);
}

void Sights::showAllIn(const Json& value) {
  if (const auto place = placeOf(value)) showWhole(*place);
  for (const Json& item : value.items()) showAllIn(item);
  for (const auto& member : value.members()) showAllIn(member.second);
}

// The server takes the uid in an update for a precondition too.
void Sights::showIdentityOf(Id place) {
  const Id metadata = show(sights_[place].top, "metadata");
  for (const char* key : {"resourceVersion", "uid"}) show(metadata, key);
}

void Sights::restartIfLearned(std::uint32_t before) {
  if (learned_ == before) return;
  objects_ = {};
  answers_ = {};
  throw Refined{};
}

void Sights::seesMember(const Json& object, std::string_view key) {
  const std::uint32_t before = learned_;
  if (const auto place = placeOf(object)) show(*place, key);
  restartIfLearned(before);
}

void Sights::seesMembers(const Json& object) {
  const std::uint32_t before = learned_;
  if (const auto place = placeOf(object)) showWhole(*place);
  restartIfLearned(before);
}

void Sights::seesCompared(const Json& left, const Json& right) {
  const std::uint32_t before = learned_;
  showCompared(left, right);
  restartIfLearned(before);
}

// Two veils hide the same only at one place in one version. A history tells all its versions apart; a cache may not.
void Sights::showCompared(const Json& left, const Json& right) {
  if (left.type() != right.type()) return;
  const auto place = placeOf(left);
  if (left[veilKey] != right[veilKey] || (place && rootsOfCaches_.contains(sights_[*place].top))) {
    for (const auto one : {place, placeOf(right)}) {
      if (one) showWhole(*one);
    }
    return;
  }
  if (place) showIdentityOf(*place);
  for (std::size_t index = 0; index < left.items().size(); ++index) showCompared(left[index], right[index]);
  for (const auto& [key, member] : left.members()) showCompared(member, right[key]);
}

void Sights::requireWhole(const Viewer& viewer) {
  const Id root = rootOf(viewer);
  const std::uint32_t before = learned_;
  showWhole(root);
  restartIfLearned(before);
}

void Sights::requireUnveiled(const Json& value) {
  const std::uint32_t before = learned_;
  showAllIn(value);
  restartIfLearned(before);
}

/// Shows what is behind each veil, unless it is still in its place and comes from this version.
void Sights::showUnlessFrom(const Json& value, const Json& version, std::vector<std::string>& path) {
  if (const auto place = placeOf(value)) {
    showIdentityOf(*place);
    if (versionBehind(value).isNull()) return;
    if (versionBehind(value) != version || sights_[*place].path != path) showWhole(*place);
  }
  // The items of a list may have moved.
  for (const Json& item : value.items()) showAllIn(item);
  for (const auto& [key, member] : value.members()) {
    path.push_back(key);
    showUnlessFrom(member, version, path);
    path.pop_back();
  }
}

void Sights::requireSendable(const Call& call, bool updatesMayBeVeiled) {
  const std::string& subresource = call.detail["subresource"].asString();
  if (!updatesMayBeVeiled || call.type != Call::Type::Api || call.detail["verb"] != "update" ||
      (!subresource.empty() && subresource != "status")) {
    requireUnveiled(call.detail);
    return;
  }
  const std::uint32_t before = learned_;
  std::vector<std::string> path;
  showUnlessFrom(call.detail["body"], call.detail.at("body.metadata.resourceVersion"), path);
  restartIfLearned(before);
}

bool Sights::hasVeil(const Json& value) {
  return placeOf(value) || std::ranges::any_of(value.members(), hasVeil, &Json::Member::second);
}

Json Sights::completed(const Json& body, const Json& stored) const {
  if (!body.isObject()) return body;
  std::vector<Json::Member> members;
  for (const auto& [key, member] : body.members()) {
    if (key != veilKey) members.emplace_back(key, completed(member, stored[key]));
  }
  if (const auto place = placeOf(body)) {
    for (const Json::Member& member : stored.members()) {
      if (!sights_[*place].members.contains(member.first)) members.push_back(member);
    }
  }
  return Json::objectOf(std::move(members));
}

Json Sights::veil(Id place, const Json& value, Origin& origin) {
  const Sight& sight = sights_[place];
  if (sight.whole) return value;
  if (value.isArray()) {
    std::vector<Json> items;
    for (const Json& item : value.items()) {
      items.push_back(veil(item["type"].isString() ? itemOf(place, item["type"].asString()) : place, item, origin));
    }
    return Json::arrayOf(std::move(items));
  }
  if (!value.isObject()) return value;
  std::vector<Json::Member> members;
  Json hidden = Json::array();
  for (const auto& [key, member] : value.members()) {
    if (const auto inner = sight.members.find(key); inner != sight.members.end()) {
      members.emplace_back(key, veil(inner->second, member, origin));
    } else {
      hidden.push(key).push(member);
    }
  }
  Json cover = Json::array({place, origin.version, origin.veils++});
  for (const StandIn& standIn : standInsOf(hidden)) {
    if (standIn.fixed()) cover.push(standIn.text());
  }
  members.emplace_back(veilKey, std::move(cover));
  return Json::objectOf(std::move(members));
}

Json Sights::veilObject(Id root, const Json& object) {
  const Sight& metadata = sights_[sights_[root].members.at("metadata")];
  const bool versioned = metadata.whole || metadata.members.contains("resourceVersion");
  Origin origin{versioned ? object.at("metadata.resourceVersion") : Json()};
  return veil(root, object, origin);
}

Doc Sights::veiled(const Viewer& viewer, Doc object) {
  const Id root = rootOf(viewer);
  return objects_.get(ids(root, object), [&] { return pool_.doc(veilObject(root, pool_[object])); });
}

Doc Sights::veiledAnswer(const Viewer& viewer, Doc answer, bool list) {
  const Id root = rootOf(viewer);
  return answers_.get(ids(root, answer, list), [&] {
    api::Response response = responseOf(pool_, answer);
    if (!response.ok()) return answer;
    if (!list) return answerOf(pool_, {response.code, veilObject(root, response.body)});
    Json items = Json::array();
    for (const Json& item : response.body["items"].items()) items.push(veilObject(root, item));
    return answerOf(pool_, {response.code, response.body.set("items", items)});
  });
}

}  // namespace settle::world
