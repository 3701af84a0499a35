// The columns follow pkg/printers/internalversion/printers.go in https://github.com/kubernetes/kubernetes/tree/v1.34.3.

#include <fmt/core.h>

#include <algorithm>

#include "app/serve/presenter.hpp"
#include "model/api/schema.hpp"

namespace settle::live {
namespace {

using Cell = std::function<Json(const Object&)>;

std::string textOf(const Json& value) { return value.isString() || value.isNull() ? value.asString() : value.dump(); }

/// The first item that `[3]`, `[*]` or `[?(@.type=="Ready")]` selects. `step` is what stands between the brackets.
Json itemAt(const Json& list, std::string_view step) {
  const std::size_t equals = step.find("==");
  if (!step.starts_with("?(@.") || equals == std::string_view::npos) return list.at(step == "*" ? "0" : step);
  const auto trimmed = [](std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" '\"")));
    return text.substr(0, text.find_last_not_of(" '\")") + 1);
  };
  for (const Json& item : list.items()) {
    if (textOf(item.at(trimmed(step.substr(4, equals - 4)))) == trimmed(step.substr(equals + 2))) return item;
  }
  return {};
}

/// The first value at a JSONPath of the simple sort that printer columns use.
Json valueAt(Json value, std::string_view path) {
  while (!path.empty()) {
    if (path.front() == '[') {
      const std::string_view step = path.substr(1, path.find(']') - 1);
      path.remove_prefix(std::min(path.size(), step.size() + 2));
      value = itemAt(value, step);
      continue;
    }
    std::string key;
    for (path.remove_prefix(1); !path.empty() && path.front() != '.' && path.front() != '['; path.remove_prefix(1)) {
      if (path.front() == '\\' && path.size() > 1) path.remove_prefix(1);
      key += path.front();
    }
    value = value[key];
  }
  return value;
}

Json ageOf(const Json& time) {
  const auto seconds = secondsSince(time);
  if (!seconds) return {};
  if (*seconds < 120) return fmt::format("{}s", std::max<std::int64_t>(*seconds, 0));
  if (*seconds < 10'800) return fmt::format("{}m", *seconds / 60);
  return *seconds < 172'800 ? fmt::format("{}h", *seconds / 3600) : fmt::format("{}d", *seconds / 86'400);
}

Cell text(const char* path) {
  return [path](const Object& object) { return Json(textOf(object.at(path))); };
}

Cell count(const char* path) {
  return
      [path](const Object& object) { return object.at(path).isInt() ? object.at(path) : Json(object.at(path).size()); };
}

Cell ratio(const char* part, const char* whole) {
  return [=](const Object& object) {
    return Json(fmt::format("{}/{}", object.at(part).asInt(), object.at(whole).asInt(1)));
  };
}

Json phaseOf(const Object& object) { return object.terminating() ? Json("Terminating") : object.at("status.phase"); }

Json readyContainers(const Object& pod) {
  const auto all = pod.at("status.containerStatuses").items();
  const auto ready = std::count_if(all.begin(), all.end(), [](const Json& one) { return one["ready"].asBool(); });
  return fmt::format("{}/{}", ready, pod.at("spec.containers").size());
}

Json podStatus(const Object& pod) { return phaseOf(pod) == "Succeeded" ? Json("Completed") : phaseOf(pod); }

Json jobStatus(const Object& job) {
  for (const char* type : {"Complete", "Failed", "Suspended"}) {
    if (job.conditionIsTrue(type)) return type;
  }
  return "Running";
}

Json nodeStatus(const Object& node) {
  return fmt::format("{}{}", node.condition("Ready").isNull() || node.conditionIsTrue("Ready") ? "Ready" : "NotReady",
                     node.at("spec.unschedulable").asBool() ? ",SchedulingDisabled" : "");
}

Json servicePorts(const Object& service) {
  std::vector<std::string> ports;
  for (const Json& port : service.at("spec.ports").items()) {
    ports.push_back(fmt::format("{}/{}", port["port"].asInt(), port["protocol"].asString()));
  }
  return ports.empty() ? "<none>" : api::join(ports, ",");
}

Json claimOf(const Object& volume) {
  const Json& claim = volume.at("spec.claimRef");
  return claim.isNull() ? "" : claim["namespace"].asString() + "/" + claim["name"].asString();
}

std::vector<Column> builtInColumns(const std::string& kind) {
  static const std::map<std::string, std::vector<Column>> columns{
      {"ConfigMap", {{"Data", count("data")}}},
      {"Deployment",
       {{"Ready", ratio("status.readyReplicas", "spec.replicas")},
        {"Up-to-date", count("status.updatedReplicas")},
        {"Available", count("status.availableReplicas")}}},
      {"Job", {{"Status", jobStatus}, {"Completions", ratio("status.succeeded", "spec.completions")}}},
      {"Namespace", {{"Status", phaseOf}}},
      {"Node", {{"Status", nodeStatus}}},
      {"PersistentVolume",
       {{"Capacity", text("spec.capacity.storage")},
        {"Reclaim Policy", text("spec.persistentVolumeReclaimPolicy")},
        {"Status", phaseOf},
        {"Claim", claimOf},
        {"StorageClass", text("spec.storageClassName")}}},
      {"PersistentVolumeClaim",
       {{"Status", phaseOf},
        {"Volume", text("spec.volumeName")},
        {"Capacity", text("status.capacity.storage")},
        {"StorageClass", text("spec.storageClassName")}}},
      {"Pod",
       {{"Ready", readyContainers},
        {"Status", podStatus},
        {"Restarts", count("status.containerStatuses.0.restartCount")},
        {"IP", text("status.podIP"), "string", 1},
        {"Node", text("spec.nodeName"), "string", 1}}},
      {"ReplicaSet",
       {{"Desired", count("spec.replicas")},
        {"Current", count("status.replicas")},
        {"Ready", count("status.readyReplicas")}}},
      {"Secret", {{"Type", text("type")}, {"Data", count("data")}}},
      {"Service", {{"Type", text("spec.type")}, {"Cluster-IP", text("spec.clusterIP")}, {"Port(s)", servicePorts}}},
      {"StatefulSet", {{"Ready", ratio("status.readyReplicas", "spec.replicas")}}},
  };
  const auto found = columns.find(kind);
  return found == columns.end() ? std::vector<Column>() : found->second;
}

}  // namespace

std::vector<Column> columnsOf(const Target& target) {
  std::vector<Column> columns = builtInColumns(target.kind->id);
  columns.insert(columns.begin(), {"Name", text("metadata.name")});
  for (const Json& version : target.definition.at("spec.versions").items()) {
    const Json& declared = version["additionalPrinterColumns"];
    if (version["name"].asString() != target.request.version || declared.empty()) continue;
    for (const Json& column : declared.items()) {
      auto cell = [column](const Object& object) {
        const Json value = valueAt(object, column["jsonPath"].asString());
        return column["type"] == "date" ? ageOf(value) : value;
      };
      columns.push_back({column["name"].asString(), cell, column["type"].asString(), column["priority"].asInt()});
    }
    return columns;
  }
  columns.push_back({"Age", [](const Object& object) { return ageOf(object.metadata()["creationTimestamp"]); }});
  std::stable_partition(columns.begin(), columns.end(), [](const Column& column) { return column.priority == 0; });
  return columns;
}

}  // namespace settle::live
