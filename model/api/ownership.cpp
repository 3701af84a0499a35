// managedFields and server-side apply. Follows
// https://github.com/kubernetes/apimachinery/tree/v0.34.3/pkg/util/managedfields/internal
#include <fmt/core.h>

#include <algorithm>

#include "model/api/field_set.hpp"
#include "model/api/refusal.hpp"
#include "model/api/typed.hpp"
#include "model/api/verbs.hpp"

namespace settle::api {
namespace {

constexpr std::string_view managersPath = "metadata.managedFields";
constexpr std::string_view lastAppliedKey = "kubectl.kubernetes.io/last-applied-configuration";
constexpr std::ptrdiff_t updaterLimit = 10;
constexpr std::size_t sentManagerLimit = 100;

/// Nobody owns these.
const Json& unowned() {
  static const Json set = Json::parse(R"({"f:apiVersion": {}, "f:kind": {}, "f:metadata": {".": {}, "f:name": {},
      "f:namespace": {}, "f:creationTimestamp": {}, "f:selfLink": {}, "f:uid": {}, "f:generation": {},
      "f:resourceVersion": {}}})");
  return set;
}

bool isFieldSet(const Json& node) {
  return node.isObject() && std::all_of(node.members().begin(), node.members().end(), [](const Json::Member& child) {
           if (child.first.starts_with("k:")) {
             try {
               Json::parse(child.first.substr(2));
             } catch (const JsonError&) {
               return false;
             }
           }
           return (child.first == "." || child.first.find(':') == 1) && isFieldSet(child.second);
         });
}

bool isWellFormed(const Json& entries) {
  return !entries.empty() && std::all_of(entries.items().begin(), entries.items().end(), [](const Json& entry) {
    return (entry["operation"] == "Apply" || entry["operation"] == "Update") && !entry["apiVersion"].isNull() &&
           entry["fieldsType"] == "FieldsV1" && (entry["fieldsV1"].isNull() || isFieldSet(entry["fieldsV1"]));
  });
}

Json contentOf(const Subject& subject, Json object) {
  if (object.isNull()) return subject.typed ? zeroOf(subject.schema) : Json::object({{"kind", subject.kind}});
  return object.eraseAt(managersPath);
}

/// The managers of one object during one write.
class Managers {
 public:
  Managers(const Context& context, const Subject& subject, Json entries)
      : context_(context), subject_(subject), earlier_(std::move(entries)), entries_(distinctManagers(earlier_)) {}

  void update(const std::string& manager, const Json& from, const Json& to) {
    const Json written = writtenFields(subject_.schema, from, to);
    release(unionOf(written, removedFields(subject_.schema, from, to)), nullptr);
    if (const Json taken = difference(visible(written), unowned()); !taken.isNull()) {
      Json& entry = entryOf(manager, "Update");
      entry.set("fieldsV1", unionOf(entry["fieldsV1"], taken)).set("time", context_.now());
    }
    mergeOldestUpdaters();
  }

  Json apply(const Json& live, const Json& configuration) {
    const Schema& schema = subject_.schema;
    const std::string& manager = context_.request.fieldManager;
    Json& entry = entryOf(manager, "Apply");
    const Json last = entry["fieldsV1"];
    const Json mine = visible(fieldsOf(schema, configuration));
    entry.set("fieldsV1", difference(mine, unowned())).set("apiVersion", subject_.apiVersion);
    Json owned = mine;
    for (const Json& each : entries_) owned = unionOf(owned, each["fieldsV1"]);
    Json merged = pruneAbandoned(schema, mergeConfiguration(schema, live, configuration), last, owned);
    const Json written = writtenFields(schema, live, merged);
    if (!context_.request.force) refuseConflicts(written, live, &entry);
    release(unionOf(written, removedFields(schema, live, merged)), &entry);
    if (merged != live) entry.set("time", context_.now());
    return merged;
  }

  void storeIn(Object& object) {
    dropEmpty();
    if (entries_.empty()) {
      object.eraseAt(managersPath);
    } else {
      object.setAt(managersPath, sortedManagers(entries_, earlier_));
    }
  }

 private:
  [[nodiscard]] Json visible(Json set) const {
    for (const std::string& path : subject_.ignored) set = withoutTree(set, path);
    return set;
  }

  /// Kubernetes spares the ignored fields only for managers that speak the request's version.
  [[nodiscard]] Json visibleTo(const Json& entry, const Json& set) const {
    return entry["apiVersion"].asString() == subject_.apiVersion ? visible(set) : set;
  }

  Json& entryOf(const std::string& manager, std::string_view operation) {
    Json fresh = Json::object({{"manager", manager},
                               {"operation", operation},
                               {"apiVersion", subject_.apiVersion},
                               {"fieldsType", "FieldsV1"}});
    if (!context_.request.subresource.empty()) fresh.set("subresource", context_.request.subresource);
    for (Json& entry : entries_) {
      if (sameManager(entry, fresh)) return entry;
    }
    return entries_.emplace_back(std::move(fresh));
  }

  void release(const Json& fields, const Json* except) {
    if (fields.isNull()) return;
    for (Json& entry : entries_) {
      if (&entry != except) entry.set("fieldsV1", difference(entry["fieldsV1"], visibleTo(entry, fields)));
    }
  }

  void dropEmpty() {
    std::erase_if(entries_, [](const Json& entry) { return entry["fieldsV1"].empty(); });
  }

  void mergeOldestUpdaters() {
    dropEmpty();
    const auto isUpdater = [](const Json& entry) { return entry["operation"] == "Update"; };
    std::ptrdiff_t excess = std::count_if(entries_.begin(), entries_.end(), isUpdater) - updaterLimit;
    if (excess <= 0) return;
    const Json sorted = sortedManagers(entries_, earlier_);
    entries_.assign(sorted.items().begin(), sorted.items().end());
    for (; excess > 0; --excess) {
      const auto oldest = std::find_if(entries_.begin(), entries_.end(), isUpdater);
      const auto next = oldest + 1;
      next->set("fieldsV1", unionOf((*oldest)["fieldsV1"], (*next)["fieldsV1"])).set("manager", "ancient-changes");
      next->erase("subresource");
      entries_.erase(oldest);
    }
  }

  /// kubectl's server-side apply may take over what its client-side apply wrote, if nobody has changed that since.
  [[nodiscard]] Json leftByKubectl(const Object& live) const {
    if (context_.request.fieldManager != "kubectl" || live.annotation(lastAppliedKey).empty()) return nullptr;
    try {
      const Json last = Json::parse(live.annotation(lastAppliedKey));
      const Schema& schema = subject_.schema;
      return difference(fieldsOf(schema, last), writtenFields(schema, live, last));
    } catch (const JsonError&) {
      return nullptr;
    }
  }

  void refuseConflicts(const Json& written, const Json& live, const Json* own) const {
    if (written.isNull()) return;
    const Json contested = difference(written, leftByKubectl(live));
    Json causes;
    std::vector<std::string> lines;
    for (const Json& entry : entries_) {
      if (&entry == own) continue;
      const std::string message = "conflict with " + entry["manager"].dump();
      for (const std::string& path : pathsOf(intersection(entry["fieldsV1"], visibleTo(entry, contested)))) {
        causes.push(Json::object({{"reason", "FieldManagerConflict"}, {"message", message}, {"field", path}}));
        lines.push_back(fmt::format("{}: {}", message, path));
      }
    }
    if (lines.empty()) return;
    throw Refusal(409, "Conflict",
                  fmt::format("Apply failed with {} conflict{}: {}", lines.size(), lines.size() == 1 ? "" : "s",
                              join(lines, "; ")),
                  Json::object({{"causes", causes}}));
  }

  const Context& context_;
  const Subject& subject_;
  Json earlier_;
  std::vector<Json> entries_;
};

}  // namespace

void recordUpdate(const Context& context, const Subject& subject, const Json& raw, Object& object, const Object& live) {
  // Kubernetes forgets the managers of an object that does not fit its schema, even in a part that it then ignores.
  if (!context.storage.tracksFields(context.kind.id, false) || !hasShape(subject.schema, object)) {
    object.eraseAt(managersPath);
    return;
  }
  Json entries = live.at(managersPath);
  if (const Json& sent = object.at(managersPath); context.request.subresource.empty()) {
    if (raw.at(managersPath) == Json::array() || sent == Json::array({Json::object()})) entries = nullptr;
    if (sent != entries && isWellFormed(sent)) {
      if (sent.size() > sentManagerLimit)
        throw unmodelled(fmt::format("setting over {} managedFields", sentManagerLimit));
      entries = sent;
    }
  }
  Managers managers(context, subject, entries);
  // An object whose managers have been cleared stays without any until the next apply.
  if (!entries.empty() || !live) {
    Json content = contentOf(subject, object);
    // Without omitempty, Go tells an empty list from none until it is stored.
    for (const auto& [name, value] : raw.members()) {
      if (value == Json::array() && content.contains(name)) content.set(name, value);
    }
    const std::string& manager = context.request.fieldManager;
    managers.update(manager.empty() ? "unknown" : manager, contentOf(subject, live), content);
  }
  managers.storeIn(object);
}

Object applyConfiguration(const Context& context, const Subject& subject, const Json& configuration,
                          const Object& live) {
  if (!configuration.at(managersPath).isNull()) throw badRequest("metadata.managedFields must be nil");
  try {
    checkConfiguration(subject.schema, configuration);
  } catch (const DecodeError& error) {
    throw unclassified("failed to create typed patch object: " + error.text());
  }
  if (!context.storage.tracksFields(context.kind.id, true)) {
    throw unmodelled(fmt::format("server-side apply to a {} whose fields are not tracked", context.kind.name));
  }
  const Json content = contentOf(subject, live);
  Managers managers(context, subject, live.at(managersPath));
  if (live && live.at(managersPath).empty())
    managers.update("before-first-apply", contentOf(subject, nullptr), content);
  Object object = managers.apply(content, configuration);
  if (context.request.fieldManager == "kubectl" && !object.annotation(lastAppliedKey).empty()) {
    Json last = configuration;
    if (last.at("metadata.annotations").isObject()) last.editAt("metadata.annotations").erase(lastAppliedKey);
    object.setAnnotation(lastAppliedKey, last.dump() + "\n");
  }
  managers.storeIn(object);
  return object;
}

}  // namespace settle::api
