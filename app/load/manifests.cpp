#include "app/load/manifests.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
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

std::vector<Node> readManifests(const Node& name, const fs::path& scenarioFile) {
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
    std::ranges::move(readDocuments(file, name.where()), std::back_inserter(manifests));
  }
  if (manifests.empty()) name.fail(fmt::format("{} holds no manifest", path.string()));
  return manifests;
}

bool namesFile(const Node& node) { return node.scalar.isString() && !hasPlaceholder(node.text()); }

void inlineObjects(Node& owner, const fs::path& scenarioFile) {
  Node* objects = owner.find("objects");
  if (objects == nullptr || !objects->isList()) return;
  for (Node& item : objects->children) {
    if (!namesFile(item)) continue;
    Node all{.type = Node::Type::List, .children = readManifests(item, scenarioFile), .place = item.place};
    if (all.children.size() == 1 && all.children.front().isMap()) {
      item.assign(std::move(all.children.front()));
      continue;
    }
    item.assign(Node::of(Json::object({{"kind", "List"}}), item.place));
    item.member("items", item.place).assign(std::move(all));
  }
}

void inlineWrites(Node* writes, const fs::path& scenarioFile) {
  if (writes == nullptr) return;
  for (Node& write : writes->children) {
    for (Node* body : {write.find("create"), write.find("apply")}) {
      if (body == nullptr || !namesFile(*body)) continue;
      std::vector<Node> manifests = flatten({.type = Node::Type::List, .children = readManifests(*body, scenarioFile)});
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
      } else if (!entry->is_directory() && hasDataExtension(path)) {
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

void inlineManifests(Node& scenario, const fs::path& scenarioFile) {
  inlineObjects(scenario, scenarioFile);
  if (Node* stores = scenario.find("stores")) {
    for (Node& store : stores->children) inlineObjects(store, scenarioFile);
  }
  if (Node* edits = scenario.find("edits")) {
    inlineWrites(edits->find("anyOf"), scenarioFile);
    inlineWrites(edits->find("inOrder"), scenarioFile);
  }
  inlineWrites(scenario.find("actors"), scenarioFile);
}

std::vector<Node> flatten(const Node& manifests) {
  std::vector<Node> result;
  flattenInto(manifests, "", result);
  return result;
}

Object withoutServerFields(Object manifest) {
  if (!manifest.metadata().isObject()) return manifest;
  Json metadata = manifest.metadata();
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
