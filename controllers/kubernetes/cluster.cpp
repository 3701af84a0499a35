#include "controllers/kubernetes/cluster.hpp"

#include <algorithm>
#include <utility>

#include "model/objects/text.hpp"
#include "model/objects/time.hpp"

namespace settle::kubernetes {
namespace {

bool isZero(const Json& value) {
  if (value.isArray() || value.isObject()) return value.empty();
  return value.isNull() || value == 0 || (value.isString() && value.asString().empty());
}

bool alike(const Json& stored, const Json& wanted) {
  if (!wanted.isObject()) return stored == wanted || (isZero(stored) && isZero(wanted));
  const auto members = wanted.members();
  return std::all_of(members.begin(), members.end(),
                     [&](const Json::Member& member) { return alike(stored[member.first], member.second); });
}

}  // namespace

bool Cluster::shows(const char* detail) const { return settings_.fullDetail || settings_.details.contains(detail); }

const api::Catalog& Cluster::catalog() const { return api::storeNamed(view_.stores(), store_).catalog; }

Key Cluster::keyOf(const Object& object) const {
  const api::Kind* kind = catalog().find(object["apiVersion"].asString(), object.kind());
  return {store_, kind != nullptr ? kind->id : object.kind(), object.ns(), object.name()};
}

Objects Cluster::list(std::string_view kind, api::Projection projection) {
  for (const Listing& listing : listings_) {
    if (listing.projection == projection && listing.kind == kind) return listing.objects;
  }
  const std::string id(kind);
  listings_.push_back({id, projection, view_.listImpartially(store_, id, projection)});
  return listings_.back().objects;
}

const Object& Cluster::find(std::string_view kind, api::Projection projection, std::string_view ns,
                            std::string_view name) {
  static const Object none;
  const Objects all = list(kind, projection);
  const auto found = std::partition_point(all.begin(), all.end(), [&](const Object& object) {
    return object.ns() == ns ? object.name() < name : object.ns() < ns;
  });
  return found != all.end() && found->ns() == ns && found->name() == name ? *found : none;
}

bool Cluster::delayIsOver(const Json& since, std::int64_t seconds) {
  if (!live() || seconds <= 0) return true;
  const auto start = parseTimestamp(since.asString());
  const auto present = parseTimestamp(view_.timestamp({}));
  return start && present && present->seconds - start->seconds >= seconds;
}

bool Cluster::setCondition(const Object& object, Json& conditions, const Condition& condition) {
  std::size_t index = 0;
  while (index < conditions.size() && conditions[index]["type"].asString() != condition.type) ++index;
  const Json old = conditions[index];
  const bool sameStatus = old["status"].asString() == condition.status;
  if (sameStatus && old["reason"].asString() == condition.reason && old["message"].asString() == condition.message) {
    return false;
  }
  Json entry = Json::object({{"type", condition.type}, {"status", condition.status}});
  entry.set("lastTransitionTime", sameStatus ? old["lastTransitionTime"] : Json(now(object)));
  if (!condition.reason.empty()) entry.set("reason", condition.reason);
  if (!condition.message.empty()) entry.set("message", condition.message);
  if (object.kind() == "Deployment") entry.set("lastUpdateTime", now(object));
  if (index == conditions.size()) conditions.push(Json());
  conditions.edit(index) = std::move(entry);
  return true;
}

Work& Cluster::offer(std::string what, api::Request request) {
  request.key.store = store_;
  request.fieldManager = fieldManager_;
  work_.push_back({.what = std::move(what), .request = std::move(request)});
  return work_.back();
}

Work& Cluster::create(std::string what, const Object& object) {
  return offer(std::move(what), {.verb = api::Verb::Create, .key = keyOf(object), .body = object});
}

void Cluster::patch(std::string what, const Object& object, Json mergePatch, std::string subresource) {
  offer(std::move(what), {.verb = api::Verb::Patch,
                          .key = keyOf(object),
                          .subresource = std::move(subresource),
                          .body = std::move(mergePatch)});
}

void Cluster::patchMetadata(std::string what, const Object& object, std::string_view field, Json value) {
  Json body;
  body.edit("metadata").set(field, value.empty() ? Json() : std::move(value));
  patch(std::move(what), object, std::move(body));
}

void Cluster::removeFinalizer(std::string what, const Object& object, std::string_view finalizer) {
  Object changed = object;
  changed.removeFinalizer(finalizer);
  patchMetadata(std::move(what), object, "finalizers", changed.metadata()["finalizers"]);
}

bool Cluster::writeStatus(std::string what, const Object& object, const Json& fields) {
  if (alike(object["status"], fields)) return false;
  patch(std::move(what), object, Json::object({{"status", fields}}), "status");
  return true;
}

void Cluster::remove(std::string what, const Object& object, Json options) {
  offer(std::move(what), {.verb = api::Verb::Delete, .key = keyOf(object), .body = std::move(options)});
}

Object pick(const Object& object, std::initializer_list<std::string_view> paths) {
  Object part;
  const auto keep = [&](std::string_view path) {
    if (const Json& value = object.at(path); !value.isNull()) part.setAt(path, value);
  };
  for (const std::string_view path : {"apiVersion", "kind", "metadata.name", "metadata.namespace"}) keep(path);
  for (const std::string_view path : paths) keep(path);
  if (object.terminating()) part.setAt("metadata.deletionTimestamp", true);
  return part;
}

Object withoutBookkeeping(const Object& object) {
  Object part = object;
  part.edit("metadata").erase("resourceVersion").erase("managedFields");
  return part;
}

Objects inNamespace(Objects objects, std::string_view ns) {
  const auto first =
      std::partition_point(objects.begin(), objects.end(), [&](const Object& object) { return object.ns() < ns; });
  return {first, std::partition_point(first, objects.end(), [&](const Object& object) { return object.ns() == ns; })};
}

bool contains(const Json& list, const Json& item) {
  return std::find(list.items().begin(), list.items().end(), item) != list.items().end();
}

Json unlessZero(std::int64_t count) { return count == 0 ? Json() : Json(count); }

std::int64_t scaled(const Json& numberOrPercent, std::int64_t total, bool roundUp) {
  const std::string_view text = numberOrPercent.asString();
  if (!text.ends_with('%')) return numberOrPercent.asInt();
  return ((numberIn(text.substr(0, text.size() - 1), 0) * total) + (roundUp ? 99 : 0)) / 100;
}

std::int64_t numberIn(std::string_view text, std::int64_t fallback) {
  const auto number = parseInteger<std::int32_t>(text);
  return number ? *number : fallback;
}

}  // namespace settle::kubernetes
