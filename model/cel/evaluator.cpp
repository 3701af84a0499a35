#include "model/cel/evaluator.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "model/cel/convert.hpp"
#include "model/cel/library/library.hpp"

namespace settle::cel {
namespace {

std::optional<std::int64_t> asIndex(const Value& key) {
  if (key.is(Type::Int)) return key.integer();
  return key.isNumber() ? exactInteger(key.real()) : std::nullopt;
}

std::string typesOf(std::span<const Value> values) {
  std::string text;
  for (const Value& value : values) text.append(text.empty() ? "" : ", ").append(nameOf(value.type()));
  return text;
}

Value noOverload(Context& context, const Node& node, std::span<const Value> arguments) {
  if (node.method) {
    return context.fail("no such overload: {}.{}({})", typesOf(arguments.first(1)), node.name,
                        typesOf(arguments.subspan(1)));
  }
  if (arguments.size() == 2 && node.mark.begin > node.children.front().whole.begin) {
    return context.fail("no such overload: {} {} {}", typesOf(arguments.first(1)), node.name,
                        typesOf(arguments.last(1)));
  }
  return context.fail("no such overload: {}({})", node.name, typesOf(arguments));
}

Value placed(const Value& value, const Node& node) {
  return value.failed() && value.failure().place == nullptr ? Failure{value.failure().message, &node} : value;
}

}  // namespace

Value Evaluator::evaluate(const Node& node) {
  context_.charge(1);
  return placed(compute(node), node);
}

Value Evaluator::compute(const Node& node) {
  switch (node.op) {
    case Op::Constant:
      return node.constant;
    case Op::Local:
      return locals_[node.slot];
    case Op::Name:
      return variable(node);
    case Op::Select:
    case Op::Index:
    case Op::Has:
      return access(node);
    case Op::List:
    case Op::Map:
      return collection(node);
    case Op::And:
    case Op::Or:
      return logic(node.op == Op::Or, node.children.size(),
                   [&](std::size_t i) { return evaluateAs(Type::Bool, node.children[i]); });
    case Op::Conditional: {
      const Value condition = evaluateAs(Type::Bool, node.children[0]);
      return condition.failed() ? condition : evaluate(node.children[condition.boolean() ? 1 : 2]);
    }
    case Op::OptionalOr:
    case Op::OptionalOrValue:
      return alternative(node);
    case Op::Call:
      return call(node);
    case Op::HostCall:
      return hostCall(node);
    default:
      return scope(node);
  }
}

Value Evaluator::evaluateAs(Type type, const Node& node) {
  const Value value = evaluate(node);
  if (value.is(type) || value.failed()) return value;
  return placed(context_.fail("no such overload: expected {}, but found {}", nameOf(type), nameOf(value.type())), node);
}

Value Evaluator::variable(const Node& node) {
  const Json& json = bindings_.variables[node.name];
  const Json& schema = bindings_.schemas[node.name];
  const Value value = context_.wrap(json, schema.isObject() ? &schema : nullptr);
  if (std::find(bindings_.optionals.begin(), bindings_.optionals.end(), node.name) != bindings_.optionals.end()) {
    if (json.isNull()) return Value::none();
    return value.failed() ? value : context_.some(value);
  }
  if (json.isNull() && !bindings_.variables.contains(node.name)) {
    return context_.fail("unknown variable '{}'", node.name);
  }
  return value;
}

/// Once a chain of selections has met an optional, what is missing further on is none rather than an error.
Value Evaluator::access(const Node& node) {
  const Value owner = evaluate(node.children[0]);
  if (owner.failed()) return owner;
  const bool wrapped = owner.is(Type::Optional);
  if (wrapped && owner.content() == nullptr) return node.op == Op::Has ? Value(false) : owner;
  const Value key = node.op == Op::Index ? evaluate(node.children[1]) : Value(node.name);
  if (key.failed()) return key;
  const Value& container = wrapped ? *owner.content() : owner;
  const std::optional<Value> found = lookUp(node, container, key);
  if (found && found->failed()) return *found;
  if (node.op == Op::Has) return found.has_value();
  if (wrapped || node.optional) {
    if (!found) return Value::none();
    return found->is(Type::Optional) && !node.optional ? *found : context_.some(*found);
  }
  if (found) return *found;
  if (container.is(Type::Map)) return context_.fail("no such key: {}", display(context_, key));
  return context_.fail("index out of bounds: {}, in a list of size {}", display(context_, key),
                       container.list().size());
}

std::optional<Value> Evaluator::lookUp(const Node& node, const Value& owner, const Value& key) {
  if (owner.is(Type::Map)) {
    const Map& map = owner.map();
    std::optional<Value> found = context_.find(map, key);
    const bool hasProperties = map.schema != nullptr && map.schema->contains("properties");
    if (!found && !node.unescaped.empty() && (map.schema == nullptr || hasProperties)) {
      found = context_.find(map, Value(node.unescaped));
    }
    if (hasProperties && found && found->is(Type::Null)) found.reset();
    return found;
  }
  if (node.op != Op::Index)
    return context_.fail("a value of type {} has no field '{}'", nameOf(owner.type()), node.name);
  if (!owner.is(Type::List) || !key.isNumber()) {
    return context_.fail("no such overload: {}[{}]", nameOf(owner.type()), nameOf(key.type()));
  }
  const std::optional<std::int64_t> index = asIndex(key);
  if (!index) return context_.fail("{} is no index of a list", display(context_, key));
  if (*index < 0 || std::cmp_greater_equal(*index, owner.list().size())) return std::nullopt;
  return context_.item(owner.list(), static_cast<std::size_t>(*index));
}

Value Evaluator::collection(const Node& node) {
  const bool isMap = node.op == Op::Map;
  std::vector<Value> items;
  std::vector<Entry> entries;
  for (std::size_t i = 0; i < node.children.size(); i += isMap ? 2 : 1) {
    const bool omittable = node.children[i].omittable;
    const Value key = isMap ? evaluate(node.children[i]) : Value();
    if (key.failed()) return key;
    const Node& part = node.children[isMap ? i + 1 : i];
    Value value = omittable ? evaluateAs(Type::Optional, part) : evaluate(part);
    if (value.failed()) return value;
    if (omittable && value.content() == nullptr) continue;
    if (omittable) value = *value.content();
    if (isMap) {
      entries.emplace_back(key, value);
    } else {
      items.push_back(value);
    }
  }
  return isMap ? context_.map(std::move(entries)) : context_.list(std::move(items));
}

/// One decisive operand settles the result, wherever it stands and whatever errors the others give.
template <class Operand>
Value Evaluator::logic(bool decisive, std::size_t count, Operand operand) {
  Value result = !decisive;
  for (std::size_t i = 0; i < count; ++i) {
    const Value value = operand(i);
    if (value.isBool(decisive)) return value;
    if (value.failed() && !result.failed()) result = value;
  }
  return result;
}

Value Evaluator::alternative(const Node& node) {
  const Value first = evaluateAs(Type::Optional, node.children[0]);
  if (first.failed()) return first;
  if (node.op == Op::OptionalOrValue) return first.content() != nullptr ? *first.content() : evaluate(node.children[1]);
  return first.content() != nullptr ? first : evaluateAs(Type::Optional, node.children[1]);
}

Value Evaluator::call(const Node& node) {
  boost::container::small_vector<Value, 4> values;
  for (const Node& child : node.children) {
    const Value& value = values.emplace_back(evaluate(child));
    if (value.failed()) return value;
    if (value.hasText()) context_.chargeBytes(value.text().size());
  }
  const std::span<const Value> arguments(values.data(), values.size());
  for (const Overload* overload : node.overloads) {
    if (overload->matches(arguments)) return overload->function({context_, node.name, arguments});
  }
  return noOverload(context_, node, arguments);
}

Value Evaluator::hostCall(const Node& node) {
  if (!bindings_.call) return context_.fail("{}() is not available here", node.name);
  try {
    std::vector<Json> arguments;
    arguments.reserve(node.children.size());
    for (const Node& child : node.children) {
      const Value value = evaluate(child);
      if (value.failed()) return value;
      arguments.push_back(toJson(context_, value));
    }
    const Json* answer = context_.keep(bindings_.call(node.name, arguments));
    context_.chargeBytes(answer->items().size_bytes());
    return context_.wrap(*answer, nullptr);
  } catch (const LimitError&) {
    throw;
  } catch (const Error& error) {
    constexpr std::size_t costOfThrowing = 200;
    context_.charge(costOfThrowing);
    return context_.fail("{}", error.what());
  }
}

std::optional<std::size_t> Evaluator::rounds(const Node& node, const Value& range) {
  if (range.failed()) return std::nullopt;
  if (node.op == Op::Bind) return 1;
  if (!node.iterates()) {
    if (range.is(Type::Optional)) return range.content() == nullptr ? 0 : 1;
  } else if (range.is(Type::List)) {
    return range.list().size();
  } else if (range.is(Type::Map) && node.op != Op::SortBy) {
    return range.map().size();
  }
  return std::nullopt;
}

void Evaluator::bind(const Node& node, const Value& range, std::size_t round) {
  const bool two = node.variables.size() == 2;
  if (!node.iterates()) {
    locals_[node.slot] = node.op == Op::Bind ? range : *range.content();
  } else if (range.is(Type::List)) {
    locals_[node.slot] = Value::ofInt(round);
    locals_[node.slot + (two ? 1 : 0)] = context_.item(range.list(), round);
  } else {
    const auto [key, value] = context_.entry(range.map(), round);
    locals_[node.slot] = key;
    if (two) locals_[node.slot + 1] = value;
  }
}

Value Evaluator::evaluatePart(const Node& node, const Node& part) {
  const bool isTest = (node.op >= Op::All && node.op <= Op::Filter) || &part != &node.children.back();
  if (isTest) return evaluateAs(Type::Bool, part);
  if (node.op == Op::OptionalFlatMap) return evaluateAs(Type::Optional, part);
  return node.op == Op::TransformMapEntry ? evaluateAs(Type::Map, part) : evaluate(part);
}

Value Evaluator::scope(const Node& node) {
  const Value range = evaluate(node.children.front());
  const Node& body = node.children.back();
  if (node.op == Op::Bind) {
    // A failed value matters only if the body uses it.
    bind(node, range, 0);
    return evaluate(body);
  }
  if (range.failed()) return range;
  const std::optional<std::size_t> count = rounds(node, range);
  if (!count) return context_.fail("no such overload: {}.{}(...)", nameOf(range.type()), node.name);
  if (node.op == Op::All || node.op == Op::Exists) {
    return logic(node.op == Op::Exists, *count, [&](std::size_t round) {
      bind(node, range, round);
      return evaluatePart(node, body);
    });
  }
  if (node.iterates()) return gather(node, range, *count);
  if (*count == 0) return range;
  bind(node, range, 0);
  const Value result = evaluatePart(node, body);
  return result.failed() || node.op == Op::OptionalFlatMap ? result : context_.some(result);
}

/// Pairs the first variable with the body's value, for each round that the filter lets through.
Value Evaluator::gather(const Node& node, const Value& range, std::size_t count) {
  const bool onlyFilters = node.op == Op::Filter || node.op == Op::ExistsOne;
  const Node& body = node.children.back();
  std::vector<Entry> results;
  for (std::size_t round = 0; round < count; ++round) {
    bind(node, range, round);
    if (onlyFilters || node.children.size() == 3) {
      const Value wanted = evaluatePart(node, node.children[1]);
      if (wanted.failed()) return wanted;
      if (!wanted.boolean()) continue;
    }
    const Value result = onlyFilters ? locals_[node.slot] : evaluatePart(node, body);
    if (result.failed()) return result;
    context_.charge(2 * Context::valueCost);
    results.emplace_back(locals_[node.slot], result);
  }
  return assemble(node, std::move(results));
}

Value Evaluator::assemble(const Node& node, std::vector<Entry> results) {
  if (node.op == Op::ExistsOne) return results.size() == 1;
  if (node.op == Op::TransformMap) return context_.map(std::move(results));
  if (node.op == Op::SortBy) return sortedByKey(context_, std::move(results));
  if (node.op == Op::TransformMapEntry) {
    std::vector<Entry> entries;
    for (const auto& [variable, result] : results) {
      context_.charge(result.map().size() * 2 * Context::valueCost);
      for (std::size_t i = 0; i < result.map().size(); ++i) entries.push_back(context_.entry(result.map(), i));
    }
    return context_.map(std::move(entries));
  }
  std::vector<Value> items;
  items.reserve(results.size());
  for (const auto& [variable, result] : results) items.push_back(result);
  return context_.list(std::move(items));
}

}  // namespace settle::cel
