#include "model/runtime/builder.hpp"

#include <stdexcept>

namespace settle {
namespace {

Watch watchOf(const std::string& kind, std::function<void(const Event&, EventContext&)> handle) {
  const std::size_t colon = kind.find(':');
  return {colon == std::string::npos ? "" : kind.substr(0, colon), kind.substr(colon + 1), std::move(handle)};
}

}  // namespace

bool generationChanged(const Event& event) {
  return event.type != Event::Type::Update || event.old.generation() != event.object.generation();
}

Mapping byLabel(std::string label) {
  return [label = std::move(label)](const Object& object, EventContext&) -> std::vector<ObjectName> {
    if (object.label(label).empty()) return {};
    return {{object.ns(), object.label(label)}};
  };
}

Mapping byReference(std::string kind, std::string path) {
  return [kind = std::move(kind), path = std::move(path)](const Object& object, EventContext& context) {
    std::vector<ObjectName> keys;
    const api::Response all = context.read({.verb = api::Verb::List, .key = {"", kind, object.ns()}});
    for (const Json& referrer : all.body["items"].items()) {
      if (referrer.at(path).asString() == object.name()) keys.push_back(nameOf(referrer));
    }
    return keys;
  };
}

Builder& Builder::forKind(const std::string& kind, Predicate predicate) {
  watches(kind, [](const Object& object, EventContext&) { return std::vector{nameOf(object)}; }, std::move(predicate));
  ownerKind_ = controller_.watches.back().kind;
  return *this;
}

Builder& Builder::owns(const std::string& kind, Predicate predicate) {
  if (ownerKind_.empty()) throw BrokenController({}, controller_.name + ": owns() needs a forKind() before it");
  const auto toOwner = [owner = ownerKind_](const Object& object, EventContext& context) -> std::vector<ObjectName> {
    const Json& reference = object.controllerRef();
    if (reference["kind"].asString() != owner.substr(0, owner.find('.'))) return {};
    return {{context.isNamespaced(owner) ? object.ns() : "", reference["name"].asString()}};
  };
  return watches(kind, toOwner, std::move(predicate));
}

Builder& Builder::watches(const std::string& kind, Mapping mapping, Predicate predicate) {
  controller_.watches.push_back(watchOf(kind, [mapping = std::move(mapping), predicate = std::move(predicate)](
                                                  const Event& event, EventContext& context) {
    if (predicate && !predicate(event)) return;
    for (const Object* object : {&event.old, &event.object}) {
      if (!*object) continue;
      for (ObjectName& key : mapping(*object, context)) context.enqueue(std::move(key));
    }
  }));
  return *this;
}

Builder& Builder::handles(const std::string& kind, std::function<void(const Event&, EventContext&)> handler) {
  controller_.watches.push_back(watchOf(kind, std::move(handler)));
  controller_.watches.back().usesMemory = true;
  return *this;
}

Builder& Builder::workers(unsigned count) {
  controller_.workers = count;
  return *this;
}

Builder& Builder::leadership(Controller::Leadership leadership) {
  controller_.leadership = leadership;
  return *this;
}

Builder& Builder::readsTimesOf(const std::string& kind) {
  readsTimesOf_.push_back(kind);
  return *this;
}

Operator Builder::complete(ReconcileFunction reconcile) {
  controller_.reconciler = reconcilerOf(std::move(reconcile));
  return {.controllers = {controller_}, .readsTimesOf = readsTimesOf_};
}

Operator together(Operator first, const Operator& second) {
  first.controllers.insert(first.controllers.end(), second.controllers.begin(), second.controllers.end());
  first.readsTimesOf.insert(first.readsTimesOf.end(), second.readsTimesOf.begin(), second.readsTimesOf.end());
  return first;
}

}  // namespace settle
