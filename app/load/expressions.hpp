#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "app/load/node.hpp"
#include "model/api/query.hpp"

namespace settle::load {

/// What the parts of one case of a scenario can name.
struct Scope {
  std::vector<api::Store> stores;
  /// The case's values; null without a matrix.
  Json matrix;
};

/// Where the byte at this offset of a scalar's text stands in its file, however the scalar is folded or quoted.
Location locate(const Node& scalar, std::size_t offset);

api::Query compileQuery(const Node& scalar, std::vector<std::string> variables, const Scope& scope);

/// The value of an expression that uses nothing but `matrix`. The expression is a part of the scalar's text.
Json evaluateOnMatrix(const Node& scalar, std::size_t offset, std::size_t length, const Json& matrix);

/// Puts values in place of each ${...} that mentions `matrix`. In a template, those that need more are left for later.
void substituteMatrix(Node& node, const Json& matrix, bool isTemplate);

/// Makes every string and key stand for itself in a template.
void escapeTemplate(Node& node);

/// Gives a value with its ${...} filled in, from the stores, a map of variables, and the home store.
using Template = std::function<Json(api::View&, const Json& variables, const std::string& home)>;

Template compileTemplate(const Node& node, const std::vector<std::string>& variables, const Scope& scope);

inline bool hasPlaceholder(const std::string& text) { return text.find("${") != std::string::npos; }

}  // namespace settle::load
