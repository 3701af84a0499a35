#include "controllers/rabbitmq/children.hpp"

#include "model/runtime/helpers.hpp"

namespace settle::rabbitmq {

ChildOptions ChildOptions::from(const Json& with) {
  return {with["clientSuffix"].asString(), with["allChildren"].asBool()};
}

std::vector<OperatorType::Option> ChildOptions::describedWith(const std::vector<OperatorType::Option>& others) {
  std::vector<OperatorType::Option> options{
      {"clientSuffix", "", "What follows the cluster's name in the name of its client Service"},
      {"allChildren", true, "Also make the Secrets, ConfigMaps and RBAC objects, which multiply the states"}};
  options.insert(options.end(), others.begin(), others.end());
  return options;
}

std::vector<Object> childrenOf(const Object& cluster, const ChildOptions& options) {
  const std::string& name = cluster.name();
  const std::string server = name + "-server";
  Object headless = serviceOf(cluster, name + "-nodes", server, 4369);
  headless.setAt("spec.clusterIP", "None");
  std::vector<Object> children{headless, serviceOf(cluster, name + options.clientSuffix, server, 5672)};
  if (options.all) {
    const Object role = childOf(cluster, "Role", name + "-peer-discovery");
    Object binding = childOf(cluster, "RoleBinding", server);
    binding.set("roleRef", Json::object({{"kind", "Role"}, {"name", role.name()}}));
    children.insert(
        children.end(),
        {childOf(cluster, "Secret", name + "-erlang-cookie"), childOf(cluster, "Secret", name + "-default-user"),
         childOf(cluster, "ConfigMap", name + "-plugins-conf"), childOf(cluster, "ConfigMap", name + "-server-conf"),
         childOf(cluster, "ServiceAccount", server), role, binding});
  }
  children.push_back(statefulSetOf(cluster, server, cluster.at("spec.replicas").asInt()));
  return children;
}

void copyManagedFields(Object& found, const Object& desired) {
  if (desired.kind() == "StatefulSet") found.setAt("spec.replicas", desired.at("spec.replicas"));
  if (desired.kind() != "Service") return;
  found.setAt("spec.selector", desired.at("spec.selector"));
  for (const char* field : {"port", "targetPort"})
    found.editAt("spec.ports.0").set(field, desired.at("spec.ports.0.port"));
}

void registerIn(Registry& registry) {
  registry.add(anvilController());
  registry.add(clusterOperator());
}

}  // namespace settle::rabbitmq
