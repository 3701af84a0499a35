#pragma once

#include <string>
#include <vector>

#include "app/load/node.hpp"

namespace settle::load {

/// The settings in an argument of --set. A setting is a node whose key is its path, as in a variant's `set`.
std::vector<Node> parseSetArgument(const std::string& argument);

/// Applies the settings in order. Indexes count the items that lists had before any was removed.
void overlay(Node& scenario, const std::vector<Node>& settings);

/// Writes each fault as a map with a `limit`, so that paths mean the same whichever way the file has it.
void spellOutFaults(Node& scenario);

/// The settings, in any order, that turn one scenario into the other.
Json settingsBetween(const Json& from, const Json& to);

}  // namespace settle::load
