// Create and update. Follows
// https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/registry/generic/registry/store.go and
// https://github.com/kubernetes/apiserver/tree/v0.34.3/pkg/registry/rest
#include <fmt/core.h>

#include <algorithm>

#include "model/api/custom/schema.hpp"
#include "model/api/refusal.hpp"
#include "model/api/typed.hpp"
#include "model/api/verbs.hpp"

namespace settle::api {
namespace {

constexpr std::size_t generateNameLimit = 58;

Subject subjectOf(const Context& context) {
  Subject subject{context.version.apiVersion, context.kind.name, *context.version.schema, context.typed()};
  if (context.request.subresource == "status") {
    subject.ignored = context.strategy().statusKeeps;
  } else if (context.version.hasStatus) {
    subject.ignored = {"status"};
  }
  return subject;
}

void run(Stage stage, const Context& context, Object& object, const Object& old) {
  if (stage != nullptr) stage(context, object, old);
}

// https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/admission/plugin/namespace/lifecycle/admission.go
void admitToNamespace(const Context& context, const Object& object) {
  const std::string& name = context.key.ns;
  if (name.empty() || isPermanentNamespace(name)) return;
  const Object ns = context.find("Namespace", "", name);
  if (!ns) throw Refusal(notFound(*context.catalog.find("Namespace"), name));
  if (ns.at("status.phase") != "Terminating") return;
  const std::string why = fmt::format("the namespace {} is being terminated", name);
  Response response = forbidden(context.kind, object.name(), why).response();
  response.body.editAt("details.causes")
      .push(Json::object({{"reason", "NamespaceTerminating"}, {"message", why}, {"field", "metadata.namespace"}}));
  throw Refusal(response);
}

void dropRepeatedOwners(Object& object) {
  const Json& owners = object.metadata()["ownerReferences"];
  if (owners.size() < 2) return;
  Json distinct;
  JsonSet seen;
  for (const Json& owner : owners.items()) {
    if (seen.insert(owner).second) distinct.push(owner);
  }
  if (distinct.size() < owners.size()) object.setAt("metadata.ownerReferences", distinct);
}

void mutate(const Context& context, Object& object, const Object& old) {
  const Object sent = object;
  if (context.request.subresource.empty()) run(context.strategy().admit, context, object, old);
  if (auto refusal = context.storage.mutate(context.request, object, old)) throw Refusal(*refusal);
  if (object != sent) object = context.decode(object, sent);
  dropRepeatedOwners(object);
}

void validate(const Context& context, const Object& object, const Object& old) {
  Json causes;
  const Place root(causes, *context.version.schema, object, old);
  validateMetadata(context, root);
  if (context.kind.custom) {
    validateCustom(root, context.version);
  } else if (context.catalog.isCluster()) {
    validateTyped(root);
  }
  if (old) {
    for (const std::string& path : context.strategy().immutable) root[path].isImmutable();
  }
  refuseIfInvalid(context.kind.group, context.kind.name, object.name(), causes);
}

void permit(const Context& context, Object& object, const Object& old) {
  if (context.request.subresource.empty()) run(context.strategy().permit, context, object, old);
  if (auto refusal = context.storage.validate(context.request, object, old)) throw Refusal(*refusal);
}

void wipeSystemFields(Object& object) {
  for (const char* field :
       {"creationTimestamp", "uid", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"}) {
    if (object.metadata().contains(field)) object.edit("metadata").erase(field);
  }
}

Response insert(Context& context, Object object) {
  const Strategy& strategy = context.strategy();
  admitToNamespace(context, object);
  mutate(context, object, {});
  const Object admitted = object;
  if (const std::string prefix = object.metadata()["generateName"].asString().substr(0, generateNameLimit);
      object.name().empty() && !prefix.empty()) {
    object.setAt("metadata.name", prefix + context.storage.newNameSuffix(prefix));
  }
  context.key.name = object.name();
  object.edit("metadata").set("uid", context.storage.newUid(context.key)).set("creationTimestamp", context.now());
  if (context.kind.custom || (!strategy.generation.empty() && strategy.firstGeneration)) {
    object.setAt("metadata.generation", context.storage.nextGeneration(context.key, 0));
  }
  if (context.version.hasStatus && !strategy.keepsStatusOnCreate) object.erase("status");
  run(strategy.prepare, context, object, {});
  // A custom status gets its defaults when it is read back, and so after validation.
  if (context.typed()) object = context.decode(object, admitted);
  validate(context, object, {});
  permit(context, object, {});
  if (context.kind.custom) object = context.decode(object, admitted);

  if (!object.resourceVersion().empty() && object.resourceVersion() != "0" && !context.request.dryRun) {
    throw unclassified("resourceVersion should not be set on objects to be created");
  }
  if (const Object existing = context.storage.get(context.key)) {
    throw Refusal(409, "AlreadyExists",
                  fmt::format("{}{} \"{}\" already exists", existing.terminating() ? "object is being deleted: " : "",
                              resourceOf(context.kind), object.name()),
                  detailsOf(context.kind, object.name()));
  }
  return {201, context.write(object, {})};
}

void checkVersion(const Context& context, Object& object, const Object& old) {
  const std::string& sent = object.resourceVersion();
  if (sent == old.resourceVersion()) return;
  if (sent.find_first_not_of("0123456789") != std::string::npos) {
    throw unclassified(fmt::format("the resourceVersion \"{}\" is not a number", sent));
  }
  if (!sent.empty() && sent != "0") {
    throw conflict(context.kind, old.name(),
                   "the object has been modified; please apply your changes to the latest version and try again");
  }
  if (context.strategy().needsVersion) {
    Json causes;
    Place(causes, Schema::any(), object, old)["metadata.resourceVersion"].fail(Place::Fault::Invalid,
                                                                               "must be specified for an update");
    refuseIfInvalid(context.kind.group, context.kind.plural, old.name(), causes);
  }
  copyField(object, old, "metadata.resourceVersion");
}

/// Puts back what this request may not change.
void prepareUpdate(const Context& context, Object& object, const Object& old) {
  const Strategy& strategy = context.strategy();
  if (context.request.subresource != "status") {
    if (context.version.hasStatus) copyField(object, old, "status");
    run(strategy.prepare, context, object, old);
  } else if (context.typed()) {
    for (const std::string& path : strategy.statusKeeps) copyField(object, old, path);
    run(strategy.prepareStatus, context, object, old);
  } else {
    const Object sent = std::exchange(object, old);
    copyField(object, sent, "status");
    copyField(object, sent, "metadata.managedFields");
  }
  copyField(object, old, "metadata.generation");
  copyField(object, old, "metadata.creationTimestamp");
  object.eraseAt("metadata.selfLink");
  if (old.terminating()) copyField(object, old, "metadata.deletionTimestamp");
  for (const char* path : {"metadata.uid", "metadata.deletionGracePeriodSeconds"}) {
    if (object.at(path).isNull()) copyField(object, old, path);
  }
}

bool isNewGeneration(const Context& context, const Object& object, const Object& old) {
  if (context.request.subresource == "status") return false;
  Json causes;
  const Place root(causes, *context.version.schema, object, old);
  if (context.kind.custom) return root.changedBesides({"metadata"});
  const auto& paths = context.strategy().generation;
  return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) { return root[path].changed(); });
}

// https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/endpoints/handlers/fieldmanager/equality.go
bool differsOnlyInManagerTimes(Object object, const Object& old) {
  const Json& before = old.metadata()["managedFields"];
  if (before.empty() || before.size() != object.metadata()["managedFields"].size()) return false;
  for (std::size_t index = 0; index < before.size(); ++index) {
    copyField(object.editAt("metadata.managedFields").edit(index), before[index], "time");
  }
  return object == old;
}

bool finishesDeletion(const Context& context, const Object& object, const Object& old) {
  return old.terminating() && old.metadata()["deletionGracePeriodSeconds"].asInt() == 0 &&
         object.metadata()["finalizers"].empty() && (!context.is("Namespace") || object.at("spec.finalizers").empty());
}

}  // namespace

bool isPermanentNamespace(std::string_view name) {
  return name == "default" || name == "kube-system" || name == "kube-public";
}

Response create(Context& context) {
  validateWriteOptions(context);
  const Subject subject = subjectOf(context);
  Object object = sentObject(context, subject, nullptr);
  wipeSystemFields(object);
  recordUpdate(context, subject, context.request.body, object, {});
  return insert(context, std::move(object));
}

Response update(Context& context) {
  validateWriteOptions(context);
  const Request& request = context.request;
  const Subject subject = subjectOf(context);
  const Object old = context.read();
  const bool patching = request.verb == Verb::Patch;
  Object object = patching ? Object() : sentObject(context, subject, old);
  const bool applying = patching && request.patchType == PatchType::Apply;
  const bool creates = request.subresource.empty() && (patching ? applying : context.strategy().createsOnUpdate);
  if (!old && !creates) return notFound(context.kind, context.key.name);
  if (patching) object = patchedObject(context, subject, old);
  if (!patching || !old) checkPreconditions(context, Json::object({{"uid", object.metadata()["uid"]}}), old);
  if (!patching) recordUpdate(context, subject, context.request.body, object, old);
  if (old) return replace(context, std::move(object), old);
  object.eraseAt("metadata.resourceVersion").eraseAt("metadata.selfLink");
  return insert(context, std::move(object));
}

Response replace(const Context& context, Object object, const Object& old) {
  mutate(context, object, old);
  checkVersion(context, object, old);
  const Object admitted = object;
  prepareUpdate(context, object, old);
  if (context.typed()) object = context.decode(object, admitted);
  validate(context, object, old);
  if (isNewGeneration(context, object, old)) {
    object.setAt("metadata.generation", context.storage.nextGeneration(context.key, old.generation()));
  }
  if (differsOnlyInManagerTimes(object, old)) object = old;
  permit(context, object, old);
  if (!finishesDeletion(context, object, old)) return {200, context.write(object, old)};
  // The update is never stored: watches see the object go as it was.
  context.erase(old);
  return {200, object};
}

}  // namespace settle::api
