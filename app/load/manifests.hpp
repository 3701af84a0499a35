#pragma once

#include <filesystem>
#include <vector>

#include "app/load/node.hpp"
#include "app/load/shelf.hpp"
#include "model/objects/object.hpp"

namespace settle::load {

/// The YAML and JSON files in a folder and below it, sorted. Hidden ones, pipes and CMake's build folders are left out.
std::vector<std::filesystem::path> filesUnder(const std::filesystem::path& folder);

/// Puts the manifests in place of each file or folder that the scenario names, several as one `kind: List`. The
/// shelf may be null.
void inlineManifests(Node& scenario, const std::filesystem::path& scenarioFile, Shelf* shelf);

/// The single manifests in a list, a `kind: List` or a list such as PodList, at any depth.
std::vector<Node> flatten(const Node& manifests);

/// The manifest without what a server wrote into it, and without the uids of its owners.
Object withoutServerFields(Object manifest);

}  // namespace settle::load
