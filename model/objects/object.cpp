#include "model/objects/object.hpp"

#include <algorithm>

namespace settle {
namespace {

const Json& findBy(const Json& list, std::string_view field, const Json& value) {
  std::size_t index = 0;
  while (index < list.size() && list[index][field] != value) ++index;
  return list[index];
}

std::string_view groupOf(const Json& reference) {
  const std::string_view apiVersion = reference["apiVersion"].asString();
  const std::size_t slash = apiVersion.find('/');
  return slash == std::string_view::npos ? std::string_view() : apiVersion.substr(0, slash);
}

}  // namespace

std::string Key::text() const { return kind + "/" + (ns.empty() || ns == "default" ? "" : ns + "/") + name; }

Object::Object(std::string_view kind, std::string_view ns, std::string_view name) {
  set("kind", kind).set("metadata", object());
  if (!name.empty()) setAt("metadata.name", name);
  if (!ns.empty()) setAt("metadata.namespace", ns);
}

const std::string& Object::annotation(std::string_view key) const { return metadata()["annotations"][key].asString(); }

Object& Object::setLabel(std::string_view key, std::string_view value) {
  Json text = value;
  editAt("metadata.labels").set(key, std::move(text));
  return *this;
}

Object& Object::setAnnotation(std::string_view key, std::string_view value) {
  Json text = value;
  editAt("metadata.annotations").set(key, std::move(text));
  return *this;
}

bool Object::hasFinalizer(std::string_view finalizer) const {
  const auto all = metadata()["finalizers"].items();
  return std::any_of(all.begin(), all.end(), [&](const Json& item) { return item.asString() == finalizer; });
}

bool Object::addFinalizer(std::string_view finalizer) {
  if (hasFinalizer(finalizer)) return false;
  editAt("metadata.finalizers").push(finalizer);
  return true;
}

bool Object::removeFinalizer(std::string_view finalizer) {
  if (!hasFinalizer(finalizer)) return false;
  Json kept = array();
  for (const Json& item : metadata()["finalizers"].items()) {
    if (item.asString() != finalizer) kept.push(item);
  }
  setAt("metadata.finalizers", kept);
  return true;
}

const Json& Object::controllerRef() const { return findBy(metadata()["ownerReferences"], "controller", true); }

bool Object::controlledBy(const Object& owner) const {
  return !controllerRef().isNull() && controllerRef()["uid"].asString() == owner.uid();
}

bool Object::ownedBy(const Object& owner) const {
  return !findBy(metadata()["ownerReferences"], "uid", owner.uid()).isNull();
}

// As controllerutil.SetControllerReference does, this tells owners apart by group, kind and name, not by uid.
bool Object::setController(const Object& owner) {
  const auto isOwner = [&](const Json& reference) {
    return groupOf(reference) == groupOf(owner) && reference["kind"] == owner["kind"] &&
           reference["name"].asString() == owner.name();
  };
  if (!controllerRef().isNull() && !isOwner(controllerRef())) return false;
  const Json reference = object({{"apiVersion", owner["apiVersion"]},
                                 {"kind", owner["kind"]},
                                 {"name", owner.name()},
                                 {"uid", owner.uid()},
                                 {"controller", true},
                                 {"blockOwnerDeletion", true}});
  Json& references = editAt("metadata.ownerReferences");
  for (std::size_t index = 0; index < references.size(); ++index) {
    if (!isOwner(references[index])) continue;
    references.edit(index) = reference;
    return true;
  }
  references.push(reference);
  return true;
}

const Json& Object::condition(std::string_view type) const { return findBy(at("status.conditions"), "type", type); }

}  // namespace settle
