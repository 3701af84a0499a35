// Follows makeEnvironmentVariables in pkg/kubelet/kubelet_pods.go, and pkg/volume/{configmap,secret,projected}.

#include "controllers/kubernetes/configuration.hpp"

#include <algorithm>

namespace settle::kubernetes {
namespace {

Object keysOnly(const Object& object) {
  Object part = pick(object, {});
  for (const char* section : {"data", "binaryData"}) {
    for (const auto& member : object[section].members()) part.edit("data").set(member.first, true);
  }
  return part;
}

class Needs {
 public:
  Needs(Cluster& cluster, const Object& pod) : cluster_(cluster), pod_(pod) {}

  bool metForContainer(const Json& container) {
    const auto metForAll = [&](const Json& from) { return met(from["configMapRef"], from["secretRef"]); };
    const auto metForOne = [&](const Json& variable) {
      return met(variable.at("valueFrom.configMapKeyRef"), variable.at("valueFrom.secretKeyRef"));
    };
    // A volume that no container mounts is not set up.
    const auto metForMount = [&](const Json& mount) {
      return std::ranges::all_of(pod_.at("spec.volumes").items(), [&](const Json& volume) {
        return volume["name"] != mount["name"] || metForVolume(volume);
      });
    };
    return std::ranges::all_of(container["envFrom"].items(), metForAll) &&
           std::ranges::all_of(container["env"].items(), metForOne) &&
           std::ranges::all_of(container["volumeMounts"].items(), metForMount);
  }

 private:
  bool metForVolume(const Json& volume) {
    return met(volume["configMap"], volume["secret"]) &&
           std::ranges::all_of(volume.at("projected.sources").items(),
                               [&](const Json& source) { return metForVolume(source); });
  }

  bool met(const Json& configMap, const Json& secret) {
    // Kubernetes keeps this one in every namespace.
    return (configMap["name"] == "kube-root-ca.crt" || isThere("ConfigMap", configMap)) && isThere("Secret", secret);
  }

  bool isThere(std::string_view kind, const Json& reference) {
    if (reference.isNull() || reference["optional"].asBool()) return true;
    const std::string& name = reference[reference.contains("secretName") ? "secretName" : "name"].asString();
    const Object& found = cluster_.find(kind, keysOnly, pod_.ns(), name);
    const auto hasKey = [&](const Json& item) {
      return !item.contains("key") || found["data"].contains(item["key"].asString());
    };
    return found && hasKey(reference) && std::ranges::all_of(reference["items"].items(), hasKey);
  }

  Cluster& cluster_;
  const Object& pod_;
};

}  // namespace

bool hasItsConfiguration(Cluster& cluster, const Object& pod) {
  Needs needs(cluster, pod);
  const auto met = [&](const Json& container) { return needs.metForContainer(container); };
  return std::ranges::all_of(pod.at("spec.initContainers").items(), met) &&
         std::ranges::all_of(pod.at("spec.containers").items(), met);
}

}  // namespace settle::kubernetes
