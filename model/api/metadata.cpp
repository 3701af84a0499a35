// Follows https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/api/validation/objectmeta.go
#include <algorithm>

#include "model/api/kinds/table.hpp"
#include "model/api/verbs.hpp"

namespace settle::api {
namespace {

void validateName(const Context& context, const Place& metadata) {
  const NameRule rule = context.strategy().name;
  const Place name = metadata["name"];
  if (std::string prefix = metadata.value()["generateName"].asString(); rule != nullptr && !prefix.empty()) {
    if (prefix.size() > 1 && prefix.back() == '-') prefix.back() = 'a';
    metadata["generateName"].conforms(rule, prefix);
  }
  name.requiredIf(name.text().empty(), "name or generateName is required");
  if (rule != nullptr && !name.text().empty()) name.conforms(rule);
}

void validateOwners(const Place& owners) {
  std::size_t controllers = 0;
  for (const Json& owner : owners.value().items()) {
    const std::string& apiVersion = owner["apiVersion"].asString();
    const bool malformed = apiVersion.ends_with('/') || std::count(apiVersion.begin(), apiVersion.end(), '/') > 1;
    owners["apiVersion"].invalidIf(apiVersion.empty() || malformed, "version must not be empty");
    for (const char* field : {"kind", "name", "uid"}) {
      owners[field].invalidIf(owner[field].asString().empty(), "must not be empty");
    }
    owners.invalidIf(apiVersion == "v1" && owner["kind"] == "Event", "an Event may not be an owner");
    owners.invalidIf(owner["controller"].asBool() && ++controllers > 1, "only one reference can be the controller");
  }
}

void validateFinalizers(const Place& finalizers, bool anyName) {
  for (const Json& finalizer : finalizers.value().items())
    finalizers.conforms(qualifiedNameFault, finalizer.asString());
  finalizers.invalidIf(has(finalizers.value(), "orphan") && has(finalizers.value(), "foregroundDeletion"),
                       "orphan and foregroundDeletion cannot both be set");
  if (anyName) return;
  for (const Place& finalizer : finalizers.items()) checkFinalizerDomain(finalizer);
}

void validateChange(const Place& metadata) {
  if (!metadata.old()["deletionTimestamp"].isNull()) {
    const Place finalizers = metadata["finalizers"];
    const JsonSet earlier = setOf(finalizers.old());
    for (const Json& finalizer : finalizers.value().items()) {
      if (earlier.contains(finalizer)) continue;
      finalizers.fail(Place::Fault::Forbidden,
                      "no new finalizers can be added if the object is being deleted, found " + finalizer.dump());
    }
  }
  for (const char* field : {"name", "namespace", "uid", "deletionTimestamp", "deletionGracePeriodSeconds"}) {
    if (metadata.value()[field] != metadata.old()[field]) metadata[field].isImmutable();
  }
}

}  // namespace

void validateMetadata(const Context& context, const Place& object) {
  const Place metadata = object["metadata"];
  const bool creating = object.old().isNull();
  const auto differs = [&](std::string_view field) { return metadata.value()[field] != metadata.old()[field]; };
  if (creating) validateName(context, metadata);
  if (context.catalog.isCluster()) {
    if (differs("generation")) metadata["generation"].invalidIf(metadata["generation"].number() < 0, "is negative");
    if (differs("labels")) checkLabels(metadata["labels"]);
    if (differs("annotations")) checkAnnotations(metadata["annotations"]);
    if (differs("ownerReferences")) validateOwners(metadata["ownerReferences"]);
    if (differs("finalizers")) validateFinalizers(metadata["finalizers"], context.strategy().anyFinalizer);
  }
  if (!creating) validateChange(metadata);
}

}  // namespace settle::api
