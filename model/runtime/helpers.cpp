#include "model/runtime/helpers.hpp"

#include "model/objects/text.hpp"

namespace settle {
namespace {

Json podSpec() {
  return Json::object({{"containers", Json::array({Json::object({{"name", "main"}, {"image", "main:1"}})})}});
}

}  // namespace

Object childOf(const Object& owner, std::string_view kind, std::string_view name) {
  Object child(kind, owner.ns(), name);
  child.setController(owner);
  return child;
}

Object generatedChildOf(const Object& owner, std::string_view kind, std::string_view prefix) {
  return childOf(owner, kind, "").eraseAt("metadata.name").setAt("metadata.generateName", prefix);
}

Object podOf(const Object& owner, std::string_view name) {
  return childOf(owner, "Pod", name).setLabel("app", owner.name()).set("spec", podSpec());
}

Object claimOf(const ObjectName& name) {
  Object claim("PersistentVolumeClaim", name.ns, name.name);
  claim.setAt("spec.accessModes", Json::array({"ReadWriteOnce"})).setAt("spec.resources.requests.storage", "1Gi");
  return claim;
}

Object statefulSetOf(const Object& owner, std::string_view name, std::int64_t replicas, std::string_view claim) {
  Object set = childOf(owner, "StatefulSet", name);
  const Json labels = Json::object({{"app", name}});
  set.setAt("spec.replicas", replicas).setAt("spec.serviceName", name).setAt("spec.selector.matchLabels", labels);
  set.setAt("spec.template.metadata.labels", labels).setAt("spec.template.spec", podSpec());
  if (claim.empty()) return set;
  Json claimTemplate;
  claimTemplate.setAt("metadata.name", claim).set("spec", claimOf({})["spec"]);
  set.editAt("spec.volumeClaimTemplates").push(claimTemplate);
  return set;
}

Object serviceOf(const Object& owner, std::string_view name, std::string_view app, int port) {
  Object service = childOf(owner, "Service", name);
  service.setAt("spec.selector.app", app).editAt("spec.ports").push(Json::object({{"port", port}}));
  return service;
}

int ordinalOf(const Object& object) {
  const std::string_view name = object.name();
  return parseInteger<int>(name.substr(name.rfind('-') + 1)).value_or(-1);
}

Error createOrUpdate(Client& client, const Object& blank, const std::function<Error(Object&)>& mutate,
                     Client::Here here) {
  const auto run = [](Client& inner, const Object& wanted, const auto& change, Client::Here caller) {
    const auto [found, error] = inner.get(wanted.kind(), nameOf(wanted), caller);
    if (ignoreNotFound(error)) return error;
    Object changed = found ? found : wanted;
    if (Error refusal = change(changed)) return refusal;
    if (!found) return inner.create(std::as_const(changed), caller);
    return changed == found ? Error() : inner.update(std::as_const(changed), caller);
  };
  return client.phase(run, blank, mutate, here);
}

Error createIfMissing(Client& client, const Object& object, Client::Here here) {
  const auto run = [](Client& inner, const Object& wanted, Client::Here caller) {
    const Error error = inner.get(wanted.kind(), nameOf(wanted), caller).error;
    return error.isNotFound() ? inner.create(wanted, caller) : error;
  };
  return client.phase(run, object, here);
}

Error ensureFinalizer(Client& client, Object object, std::string_view finalizer, Client::Here here) {
  return object.addFinalizer(finalizer) ? client.update(std::as_const(object), here) : Error();
}

Error releaseFinalizer(Client& client, Object object, std::string_view finalizer, Client::Here here) {
  return object.removeFinalizer(finalizer) ? ignoreNotFound(client.update(std::as_const(object), here)) : Error();
}

Error retryOnConflict(Client& client, const std::function<Error(Client&)>& attempt) {
  const auto run = [](Client& inner, const auto& once) {
    constexpr int attempts = 5;  // client-go's retry.DefaultRetry
    Error error;
    for (int tried = 0; tried == 0 || (tried < attempts && error.isConflict()); ++tried) {
      error = inner.phase([](Client& innermost, const auto& body) { return body(innermost); }, once);
    }
    return error;
  };
  return client.phase(run, attempt);
}

bool setCondition(Object& object, std::string_view type, bool status, std::string_view reason, const std::string& now) {
  const Json before = object.condition(type);
  Json condition = Json::object({{"type", type}, {"status", status ? "True" : "False"}});
  if (!reason.empty()) condition.set("reason", reason);
  if (!now.empty()) {
    condition.set("lastTransitionTime", before["status"] == condition["status"] ? before["lastTransitionTime"] : now);
  }
  if (condition == before) return false;
  Json& conditions = object.editAt("status.conditions");
  std::size_t index = 0;
  while (index < conditions.size() && conditions[index]["type"] != type) ++index;
  if (index == conditions.size()) conditions.push({});
  conditions.edit(index) = condition;
  return true;
}

}  // namespace settle
