// Follows https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/labels/selector.go
#include "model/objects/selector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "model/objects/names.hpp"
#include "model/objects/text.hpp"

namespace settle {
namespace {

using Test = Selector::Test;
using Requirement = Selector::Requirement;

Requirement checked(Requirement requirement) {
  auto& [key, test, values] = requirement;
  if (const auto fault = qualifiedNameFault(key); !fault.empty()) {
    throw SelectorError(fmt::format("invalid label key '{}': {}", key, fault));
  }
  if (values.empty() != (test == Test::Exists || test == Test::DoesNotExist)) {
    throw SelectorError(fmt::format("the test of '{}' {}", key, values.empty() ? "needs values" : "takes no values"));
  }
  for (const std::string& value : values) {
    std::string_view fault = labelValueFault(value);
    if ((test == Test::GreaterThan || test == Test::LessThan) && !parseInteger<std::int64_t>(value))
      fault = "must be an integer";
    if (!fault.empty()) throw SelectorError(fmt::format("invalid label value '{}': {}", value, fault));
  }
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return requirement;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::vector<Requirement> requirements() {
    std::vector<Requirement> result;
    if (atEnd()) return result;
    result.push_back(checked(requirement()));
    while (take(",")) result.push_back(checked(requirement()));
    if (!atEnd()) fail("',' or the end");
    return result;
  }

 private:
  Requirement requirement() {
    if (take("!")) return {word(), Test::DoesNotExist, {}};
    std::string key = word();
    if (key.empty()) fail("a label key");
    if (atEnd() || rest_.front() == ',') return {key, Test::Exists, {}};
    if (take("==") || take("=")) return {key, Test::In, {word()}};
    if (take("!=")) return {key, Test::NotIn, {word()}};
    if (take(">")) return {key, Test::GreaterThan, {word()}};
    if (take("<")) return {key, Test::LessThan, {word()}};
    const std::string name = word();
    if ((name != "in" && name != "notin") || !take("(")) fail("=, ==, !=, >, <, in (...) or notin (...)");
    Requirement result{key, name == "in" ? Test::In : Test::NotIn, {word()}};
    while (take(",")) result.values.push_back(word());
    if (!take(")")) fail("',' or ')'");
    return result;
  }

  bool atEnd() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool take(std::string_view token) {
    if (atEnd() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string word() {
    if (atEnd()) return {};
    std::string result(rest_.substr(0, rest_.find_first_of(" \t\r\n=!(),<>")));
    rest_.remove_prefix(result.size());
    return result;
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw SelectorError(fmt::format("bad label selector: expected {} at '{}'", expected, rest_));
  }

  std::string_view rest_;
};

bool holds(const Requirement& requirement, const Json& labels) {
  const Json& label = labels[requirement.key];
  const auto& values = requirement.values;
  switch (requirement.test) {
    case Test::Exists:
      return !label.isNull();
    case Test::DoesNotExist:
      return label.isNull();
    case Test::In:
    case Test::NotIn:
      return (!label.isNull() && std::binary_search(values.begin(), values.end(), label.asString())) ==
             (requirement.test == Test::In);
    case Test::GreaterThan:
    case Test::LessThan:
      break;
  }
  const auto number = parseInteger<std::int64_t>(label.asString());
  const auto bound = parseInteger<std::int64_t>(values.front());
  return number && (requirement.test == Test::GreaterThan ? number > bound : number < bound);
}

std::string textOf(const Requirement& requirement) {
  const auto& [key, test, values] = requirement;
  if (values.empty()) return test == Test::Exists ? key : "!" + key;
  if (test == Test::GreaterThan || test == Test::LessThan)
    return key + (test == Test::LessThan ? "<" : ">") + values[0];
  if (values.size() == 1) return key + (test == Test::In ? "=" : "!=") + values[0];
  std::string list;
  for (const std::string& value : values) list += "," + value;
  return fmt::format("{} {} ({})", key, test == Test::In ? "in" : "notin", list.substr(1));
}

Test testNamed(const std::string& name) {
  if (name == "In") return Test::In;
  if (name == "NotIn") return Test::NotIn;
  if (name == "Exists") return Test::Exists;
  if (name == "DoesNotExist") return Test::DoesNotExist;
  throw SelectorError(fmt::format("'{}' is not a valid label selector operator", name));
}

void sortByKey(std::vector<Requirement>& requirements) {
  std::stable_sort(requirements.begin(), requirements.end(),
                   [](const Requirement& left, const Requirement& right) { return left.key < right.key; });
}

}  // namespace

Selector Selector::parse(std::string_view text) {
  Selector selector;
  selector.requirements_ = Parser(text).requirements();
  sortByKey(selector.requirements_);
  return selector;
}

Selector Selector::fromJson(const Json& selector) {
  Selector result;
  result.selectsNothing_ = selector.isNull();
  for (const auto& [key, value] : selector["matchLabels"].members()) {
    result.requirements_.push_back(checked({key, Test::In, {value.asString()}}));
  }
  for (const Json& expression : selector["matchExpressions"].items()) {
    Requirement requirement{expression["key"].asString(), testNamed(expression["operator"].asString()), {}};
    for (const Json& value : expression["values"].items()) requirement.values.push_back(value.asString());
    result.requirements_.push_back(checked(std::move(requirement)));
  }
  sortByKey(result.requirements_);
  return result;
}

bool Selector::matches(const Json& labels) const {
  return !selectsNothing_ && std::all_of(requirements_.begin(), requirements_.end(),
                                         [&](const Requirement& requirement) { return holds(requirement, labels); });
}

std::string Selector::text() const {
  std::string result;
  for (const Requirement& requirement : requirements_) result += (result.empty() ? "" : ",") + textOf(requirement);
  return result;
}

}  // namespace settle
