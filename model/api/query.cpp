#include "model/api/query.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace settle::api {
namespace {

/// The key for a kind and a name as an expression writes them. Throws std::invalid_argument.
Key keyOf(const std::vector<Store>& stores, const std::string& home, const std::string& kind, const std::string& name) {
  const std::size_t colon = kind.find(':');
  Key key = resolve(
      stores, home,
      {.store = colon == std::string::npos ? "" : kind.substr(0, colon), .kind = kind.substr(colon + 1), .name = name});
  // Only a kind with namespaces has got one by now. Other kinds' names may have slashes of their own.
  if (const std::size_t slash = name.find('/'); slash != std::string::npos && !key.ns.empty()) {
    key.ns = name.substr(0, slash);
    key.name = name.substr(slash + 1);
  }
  return key;
}

const std::string& textArgument(std::string_view function, std::string_view role, const Json& argument) {
  if (!argument.isString()) throw cel::Error(fmt::format("{}() takes the {} as a string", function, role));
  return argument.asString();
}

Json conditionOf(const Object& object, const std::string& type) {
  if (!object.isObject()) throw cel::Error("condition() takes an object first");
  const Json& condition = object.condition(type);
  if (!condition.isNull()) return condition;
  return Json::object({{"type", type}, {"status", "Unknown"}, {"reason", ""}, {"message", ""}});
}

bool isDown(View& view, const std::string& store) {
  try {
    return view.isDown(storeNamed(view.stores(), store));
  } catch (const std::invalid_argument& error) {
    throw cel::Error(error.what());
  }
}

Json answer(View& view, const std::string& home, bool ignoresOrder, std::string_view function,
            std::span<const Json> arguments) {
  const Looking notTheExpression(nullptr);
  if (function == "isDown") return isDown(view, textArgument(function, "store", arguments[0]));
  if (function == "condition") return conditionOf(arguments[0], textArgument(function, "type", arguments[1]));
  const bool listing = function == "objects";
  Key key;
  try {
    key = keyOf(view.stores(), home, textArgument(function, "kind", arguments[0]),
                listing ? "" : textArgument(function, "name", arguments[1]));
  } catch (const std::invalid_argument& error) {
    throw cel::Error(error.what());
  }
  if (listing) {
    std::vector<Object> objects =
        ignoresOrder ? view.listImpartially(key.store, key.kind, nullptr) : view.list(key.store, key.kind, nullptr);
    return Json::arrayOf({std::make_move_iterator(objects.begin()), std::make_move_iterator(objects.end())});
  }
  Json object = view.get(key);
  if (function == "exists") return !object.isNull();
  if (object.isNull()) throw cel::Error(fmt::format("there is no {}", key.text()));
  return object;
}

void checkNames(const cel::Program& program, const std::vector<Store>& stores) {
  for (const char* function : {"objects", "object", "exists", "isDown"}) {
    for (const cel::Program::LiteralArgument& name : program.firstArguments(function)) {
      try {
        if (std::string_view(function) == "isDown") {
          storeNamed(stores, name.value);
        } else {
          keyOf(stores, mainStore, name.value, "");
        }
      } catch (const std::invalid_argument& error) {
        throw cel::Error(error.what(), name.offset, name.length);
      }
    }
  }
}

}  // namespace

Query::Query(std::string_view source, Location where, std::vector<std::string> variables,
             const std::vector<Store>& stores, Context context)
    : where_(std::move(where)), context_(std::move(context)) {
  for (const auto& constant : context_.constants.members()) variables.push_back(constant.first);
  try {
    program_ = cel::Program::compile(
        source,
        {.variables = std::move(variables),
         .functions = {{"objects", 1, 1}, {"object", 2, 2}, {"exists", 2, 2}, {"condition", 2, 2}, {"isDown", 1, 1}}});
    checkNames(program_, stores);
    ignoresOrder_ = program_.ignoresOrderOf("objects");
  } catch (const cel::Error& error) {
    fail(error, source);
  }
}

cel::Bindings Query::bindingsFor(View& view, const Json& variables, const std::string& home) const {
  Json all = variables;
  for (const auto& [name, value] : context_.constants.members()) all.set(name, value);
  return {.variables = std::move(all),
          .call = [this, &view, &home](std::string_view function, std::span<const Json> arguments) {
            return answer(view, home, ignoresOrder_, function, arguments);
          }};
}

void Query::fail(const cel::Error& error, std::string_view source) const {
  throw InputError(context_.locate ? context_.locate(error.offset()) : where_, error.pointAt(source));
}

Json Query::evaluate(View& view, const Json& variables, const std::string& home) const {
  try {
    const Looking looking(view.onlooker());
    return program_.evaluate(bindingsFor(view, variables, home));
  } catch (const cel::LimitError& error) {
    throw QueryLimitError(where_, error.pointAt(program_.source()));
  } catch (const cel::Error& error) {
    fail(error, program_.source());
  }
}

bool Query::test(View& view, const Json& variables, const std::string& home) const {
  const Json value = evaluate(view, variables, home);
  if (value.isBool()) return value.asBool();
  // A string or an object could be a secret, so only the type is told.
  const char* type = value.isNull()     ? "null"
                     : value.isNumber() ? "a number"
                     : value.isString() ? "a string"
                     : value.isArray()  ? "a list"
                                        : "a map";
  const cel::Error error(fmt::format("the expression must be true or false, but is {}", type), 0,
                         program_.source().size());
  fail(error, program_.source());
}

std::vector<cel::Clue> Query::explain(View& view, const Json& variables, const std::string& home) const {
  return program_.explain(bindingsFor(view, variables, home));
}

}  // namespace settle::api
