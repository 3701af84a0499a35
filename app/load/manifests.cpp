#include "app/load/manifests.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "app/load/documents.hpp"
#include "app/load/expressions.hpp"

namespace settle::load {
namespace {

namespace fs = std::filesystem;

bool hasDataExtension(const fs::path& file) {
  std::string extension = file.extension().string();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  return extension == ".yaml" || extension == ".yml" || extension == ".json";
}

/// The files that one scenario names, which share a limit.
struct NamedFiles {
  fs::path scenarioFile;
  Shelf* shelf = nullptr;
  std::size_t values = 0;
  std::size_t bytes = 0;

  [[nodiscard]] std::vector<Node> read(const fs::path& file, const Location& namedAt) const {
    return shelf != nullptr ? shelf->read(file, namedAt) : readDocuments(file, namedAt);
  }

  void count(const Node& node) {
    ++values;
    bytes += node.key.size() + node.text().size();
    for (const Node& child : node.children) count(child);
  }
};

std::vector<Node> readManifests(const Node& name, NamedFiles& named) {
  constexpr std::size_t mostValuesInAll = 1'000'000;
  constexpr std::size_t mostMebibytesInAll = 64;
  const fs::path& scenarioFile = named.scenarioFile;
  const fs::path path = scenarioFile.parent_path() / name.text();
  std::error_code ignored;
  const bool isFolder = fs::is_directory(path, ignored);
  const std::vector<fs::path> files = isFolder ? filesUnder(path) : std::vector{path};
  std::vector<Node> manifests;
  for (const fs::path& file : files) {
    if (isFolder && fs::equivalent(file, scenarioFile, ignored)) continue;
    if (file.stem() == "kustomization") {
      name.fail(fmt::format("{} is a kustomization: run `kubectl kustomize`, and name its output", file.string()));
    }
    for (Node& document : named.read(file, name.where())) named.count(manifests.emplace_back(std::move(document)));
    if (named.values > mostValuesInAll || named.bytes > mostMebibytesInAll << 20U) {
      name.fail(fmt::format("with {}, the scenario's files pass the limit of {} values or {} MiB in all", file.string(),
                            mostValuesInAll, mostMebibytesInAll));
    }
  }
  if (manifests.empty()) name.fail(fmt::format("{} holds no manifest", path.string()));
  return manifests;
}

bool namesFile(const Node& node) { return node.scalar.isString() && !hasPlaceholder(node.text()); }

void inlineObjects(Node& owner, NamedFiles& named) {
  Node* objects = owner.find("objects");
  if (objects == nullptr || !objects->isList()) return;
  for (Node& item : objects->children) {
    if (!namesFile(item)) continue;
    Node all{.type = Node::Type::List, .children = readManifests(item, named), .place = item.place};
    if (all.children.size() == 1 && all.children.front().isMap()) {
      item.assign(std::move(all.children.front()));
      continue;
    }
    item.assign(Node::of(Json::object({{"kind", "List"}}), item.place));
    item.member("items", item.place).assign(std::move(all));
  }
}

void inlineWrites(Node* writes, NamedFiles& named) {
  if (writes == nullptr) return;
  for (Node& write : writes->children) {
    for (Node* body : {write.find("create"), write.find("apply")}) {
      if (body == nullptr || !namesFile(*body)) continue;
      std::vector<Node> manifests = flatten({.type = Node::Type::List, .children = readManifests(*body, named)});
      if (manifests.size() != 1) {
        body->fail(fmt::format("an edit writes one object, but {} holds {}", body->text(), manifests.size()));
      }
      escapeTemplate(manifests.front());
      body->assign(std::move(manifests.front()));
    }
  }
}

/// `itemKind` is for the items of a list such as PodList, which have no kind of their own.
void flattenInto(const Node& node, const std::string& itemKind, std::vector<Node>& manifests) {
  const std::string& kind = node["kind"].text();
  constexpr std::string_view list = "List";
  if (node.isList()) {
    for (const Node& item : node.children) flattenInto(item, itemKind, manifests);
  } else if (kind == list || (kind.ends_with(list) && node["items"].isList())) {
    flattenInto(node["items"], kind.substr(0, kind.size() - list.size()), manifests);
  } else if (node.isMap()) {
    manifests.push_back(node);
    if (kind.empty()) manifests.back().member("kind", node.place).scalar = itemKind;
  } else if (node) {
    node.fail("a manifest must be a map, but this is " + node.describe());
  }
}

/// What a server put into the spec of an object that was read from it, and no other server would accept.
void forgetCluster(Object& manifest) {
  if (manifest.kind() == "Service" && manifest["apiVersion"] == "v1" && manifest.at("spec.clusterIP") != "None") {
    manifest.eraseAt("spec.clusterIP").eraseAt("spec.clusterIPs");
  }
  // The selector holds the Job's old uid, and so do the labels of its pods.
  if (manifest.kind() == "Job" && manifest["apiVersion"] == "batch/v1" && manifest.at("spec.selector").isObject()) {
    manifest.setAt("spec.manualSelector", true);
  }
}

}  // namespace

std::vector<fs::path> filesUnder(const fs::path& folder) {
  std::vector<fs::path> files;
  try {
    // A link may lead back to a folder above it.
    std::set<fs::path> entered{fs::canonical(folder)};
    const auto isWanted = [&](const fs::path& inner) {
      return !fs::exists(inner / "CMakeCache.txt") && entered.insert(fs::canonical(inner)).second;
    };
    constexpr auto options = fs::directory_options::follow_directory_symlink;
    for (fs::recursive_directory_iterator entry(folder, options); entry != end(entry); ++entry) {
      const fs::path& path = entry->path();
      if (path.filename().string().starts_with('.') || (entry->is_directory() && !isWanted(path))) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory() && !entry->is_other() && hasDataExtension(path)) {
        files.push_back(path);
      }
    }
  } catch (const fs::filesystem_error& error) {
    const fs::path& path = error.path1().empty() ? folder : error.path1();
    throw InputError({}, fmt::format("cannot read {}: {}", path.string(), error.code().message()));
  }
  std::ranges::sort(files);
  return files;
}

void inlineManifests(Node& scenario, const fs::path& scenarioFile, Shelf* shelf) {
  NamedFiles named{scenarioFile, shelf};
  inlineObjects(scenario, named);
  if (Node* stores = scenario.find("stores")) {
    for (Node& store : stores->children) inlineObjects(store, named);
  }
  if (Node* edits = scenario.find("edits")) {
    inlineWrites(edits->find("anyOf"), named);
    inlineWrites(edits->find("inOrder"), named);
  }
  inlineWrites(scenario.find("actors"), named);
}

std::vector<Node> flatten(const Node& manifests) {
  std::vector<Node> result;
  flattenInto(manifests, "", result);
  return result;
}

Object withoutServerFields(Object manifest) {
  if (!manifest.metadata().isObject()) return manifest;
  Json metadata = manifest.metadata();
  if (metadata.contains("uid")) forgetCluster(manifest);
  for (const char* field : {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"}) {
    metadata.erase(field);
  }
  if (metadata["annotations"].isObject()) {
    metadata.edit("annotations").erase("kubectl.kubernetes.io/last-applied-configuration");
    if (metadata["annotations"].empty()) metadata.erase("annotations");
  }
  for (std::size_t i = 0; i < metadata["ownerReferences"].items().size(); ++i) {
    if (metadata["ownerReferences"][i].isObject()) metadata.edit("ownerReferences").edit(i).erase("uid");
  }
  manifest.set("metadata", metadata);
  if (manifest.kind() == "PersistentVolume") {
    manifest.eraseAt("spec.claimRef.uid").eraseAt("spec.claimRef.resourceVersion");
  }
  return manifest;
}

}  // namespace settle::load
