#include "model/cel/library/library.hpp"

#include <algorithm>

namespace settle::cel {
namespace {

std::vector<Overload> collect() {
  std::vector<Overload> all;
  for (const auto part :
       {operators, conversions, optionalFunctions, stringFunctions, patternFunctions, formatFunctions, listFunctions,
        mathFunctions, timeFunctions, networkFunctions, urlFunctions, kubernetesFunctions}) {
    for (Overload& overload : part()) all.push_back(std::move(overload));
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Overload& left, const Overload& right) { return left.name < right.name; });
  return all;
}

std::span<const Overload> from(std::string_view name) {
  const std::span<const Overload> all = library();
  return {std::partition_point(all.begin(), all.end(), [name](const Overload& each) { return each.name < name; }),
          all.end()};
}

}  // namespace

std::span<const Overload> library() {
  static const std::vector<Overload> all = collect();
  return all;
}

std::span<const Overload> overloadsOf(std::string_view name) {
  const std::span<const Overload> rest = from(name);
  return {rest.begin(),
          std::find_if(rest.begin(), rest.end(), [name](const Overload& each) { return each.name != name; })};
}

bool hasNamespace(std::string_view name) {
  const std::string prefix = std::string(name) + ".";
  const std::span<const Overload> rest = from(prefix);
  return !rest.empty() && rest.front().name.starts_with(prefix);
}

}  // namespace settle::cel
