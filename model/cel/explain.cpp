#include "model/cel/explain.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "model/cel/convert.hpp"
#include "model/objects/object.hpp"
#include "model/objects/suggest.hpp"

namespace settle::cel {
namespace {

constexpr std::size_t mostClues = 12;

/// Kubernetes objects, alone or in a list, by their names.
Json abridged(const Json& value) {
  if (value.isArray()) {
    Json items = Json::array();
    for (const Json& item : value.items()) items.push(abridged(item));
    return items;
  }
  const Object object(value);
  if (object.kind().empty() || object.name().empty()) return value;
  return Key{.kind = object.kind(), .ns = object.ns(), .name = object.name()}.text();
}

/// Evaluates again from the top, and goes down only into the parts that decided.
class Explainer {
 public:
  Explainer(std::string_view source, Evaluator& evaluator, Context& context)
      : source_(source), evaluator_(evaluator), context_(context) {}

  std::vector<Clue> run(const Node& root) {
    try {
      explain(root, evaluator_.evaluate(root));
    } catch (const LimitError& error) {
      if (clues_.empty()) add({.expression = textOf(root), .error = error.what()});
    }
    return std::move(clues_);
  }

 private:
  void explain(const Node& node, const Value& value) {
    if (clues_.size() >= mostClues) return;
    if (value.failed()) return explainFailure(node, value.failure());
    if (!value.is(Type::Bool)) return show(node, value);
    if (node.op == Op::And || node.op == Op::Or) return explainLogic(node, value.boolean());
    if (node.binds()) return explainScope(node, value.boolean());
    if (node.op == Op::Conditional) {
      const Value condition = evaluator_.evaluate(node.children[0]);
      explain(node.children[0], condition);
      return explain(node.children[condition.isBool(true) ? 1 : 2], value);
    }
    if (node.op == Op::Call && node.name == "!") return explain(node.children[0], !value.boolean());
    if (node.op != Op::Call) show(node, value);
    if (node.op == Op::Call || node.op == Op::HostCall) {
      for (const Node& operand : node.children) show(operand, evaluator_.evaluate(operand));
    }
  }

  /// One true operand explains a true ||. Otherwise each operand that agrees with the result has a part in it.
  void explainLogic(const Node& node, bool result) {
    for (const Node& operand : node.children) {
      const Value value = evaluator_.evaluate(operand);
      if (!value.isBool(result)) continue;
      explain(operand, value);
      if (node.op == Op::Or && result) return;
    }
  }

  void explainScope(const Node& node, bool result) {
    const Value range = evaluator_.evaluate(node.children.front());
    const Node& body = node.children.back();
    if (node.op == Op::Bind) {
      evaluator_.bind(node, range, 0);
      return explain(body, result);
    }
    const std::size_t count = Evaluator::rounds(node, range).value_or(0);
    const bool oneItemDecides = count == 1 || result == (node.op != Op::All);
    Json matches = Json::array();
    for (std::size_t round = 0; round < count; ++round) {
      evaluator_.bind(node, range, round);
      const Value value = evaluator_.evaluate(body);
      if (oneItemDecides && value.isBool(result)) {
        showVariables(node);
        return explain(body, value);
      }
      if (node.op == Op::ExistsOne && value.isBool(true)) matches.push(abridged(jsonOf(evaluator_.local(node.slot))));
    }
    if (matches.empty()) return show(node.children.front(), range);
    add({.expression = fmt::format("each {} with {}", node.variables.front(), textOf(body)), .value = matches});
  }

  /// Follows the failure down to its place, showing the items on the way.
  void explainFailure(const Node& node, const Failure& failure) {
    const Node& place = *failure.place;
    const auto leadsThere = [&place](const Node& child) {
      return child.whole.begin <= place.whole.begin && place.whole.end <= child.whole.end;
    };
    const auto next = std::find_if(node.children.begin(), node.children.end(), leadsThere);
    if (&node == &place || next == node.children.end()) {
      return add({.expression = textOf(place), .error = std::string(failure.message) + nearKey(place)});
    }
    if (node.binds() && next != node.children.begin()) {
      const Value range = evaluator_.evaluate(node.children.front());
      evaluator_.bind(node, range, failingRound(node, range, *next, failure));
      if (node.op != Op::Bind) showVariables(node);
    }
    explainFailure(*next, failure);
  }

  std::size_t failingRound(const Node& node, const Value& range, const Node& part, const Failure& failure) {
    const std::size_t count = Evaluator::rounds(node, range).value_or(0);
    for (std::size_t round = 0; round < count; ++round) {
      evaluator_.bind(node, range, round);
      const bool filtered = node.children.size() == 3 && &part == &node.children.back();
      if (filtered && !evaluator_.evaluate(node.children[1]).isBool(true)) continue;
      const Value value = evaluator_.evaluatePart(node, part);
      if (value.failed() && value.failure().place == failure.place) return round;
    }
    return 0;
  }

  /// A guess at a misspelt field. Evaluation makes none, since most missing fields are only not there yet.
  std::string nearKey(const Node& place) {
    if (place.op != Op::Select) return {};
    const Value owner = evaluator_.evaluate(place.children.front());
    if (!owner.is(Type::Map) || context_.find(owner.map(), Value(place.name))) return {};
    std::vector<std::string> keys;
    keys.reserve(owner.map().size());
    for (std::size_t i = 0; i < owner.map().size(); ++i) {
      keys.push_back(display(context_, context_.entry(owner.map(), i).first));
    }
    return didYouMean(place.name, keys);
  }

  void showVariables(const Node& node) {
    for (std::size_t i = 0; i < node.variables.size(); ++i) {
      add({.expression = node.variables[i], .value = abridged(jsonOf(evaluator_.local(node.slot + i)))});
    }
  }

  void show(const Node& node, const Value& value) {
    if (node.op == Op::Constant) return;
    const Json json = jsonOf(value);
    // A lone object that is compared stays whole: the difference is inside it.
    add({.expression = textOf(node), .value = json.isArray() ? abridged(json) : json});
  }

  void add(Clue clue) {
    const auto same = [&clue](const Clue& other) {
      return other.expression == clue.expression && other.value == clue.value && other.error == clue.error;
    };
    if (clues_.size() < mostClues && std::none_of(clues_.begin(), clues_.end(), same))
      clues_.push_back(std::move(clue));
  }

  Json jsonOf(const Value& value) {
    try {
      return toJson(context_, value);
    } catch (const LimitError&) {
      throw;
    } catch (const Error&) {
      return display(context_, value);
    }
  }

  /// On one line.
  [[nodiscard]] std::string textOf(const Node& node) const {
    static const re2::RE2 lineBreak(R"((?:\s+//[^\n]*)?\s*\n\s*(?://[^\n]*\s*)*)");
    std::string text(source_.substr(node.whole.begin, node.whole.end - node.whole.begin));
    re2::RE2::GlobalReplace(&text, lineBreak, " ");
    return text;
  }

  std::string_view source_;
  Evaluator& evaluator_;
  Context& context_;
  std::vector<Clue> clues_;
};

}  // namespace

std::vector<Clue> explain(const Node& root, std::string_view source, Evaluator& evaluator, Context& context) {
  return Explainer(source, evaluator, context).run(root);
}

}  // namespace settle::cel
