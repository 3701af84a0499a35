// From a request's body to the object that it asks for. Follows
// https://github.com/kubernetes/apiserver/tree/v0.34.3/pkg/endpoints/handlers
#include <fmt/core.h>

#include "model/api/custom/schema.hpp"
#include "model/api/refusal.hpp"
#include "model/api/typed.hpp"
#include "model/api/verbs.hpp"
#include "model/objects/patch.hpp"

namespace settle::api {
namespace {

constexpr std::size_t operationLimit = 10000;

bool applies(const Request& request) { return request.verb == Verb::Patch && request.patchType == PatchType::Apply; }

Json withTypeOf(const Subject& subject, Json value) {
  if (!value.isObject()) throw DecodeError("the body is not a map");
  for (const auto& [field, wanted] : {std::pair{"apiVersion", &subject.apiVersion}, {"kind", &subject.kind}}) {
    const Json& sent = value[field];
    if (sent.isNull() || (sent.isString() && sent.asString().empty())) {
      value.set(field, *wanted);
    } else if (sent.asString() != *wanted) {
      throw DecodeError(fmt::format("its {} is {}, where the request needs \"{}\"", field, sent.dump(), *wanted));
    }
  }
  return value;
}

Object decode(const Context& context, const Subject& subject, const Json& value, const Json& known) {
  const Json complete = withTypeOf(subject, value);
  const bool strict = context.request.strict;
  Object object = subject.typed ? decodeTyped(subject.schema, complete, known, strict)
                                : decodeCustom(subject.schema, complete, known,
                                               {.strict = strict, .keepsNulls = applies(context.request)});
  if (!object.metadata().isObject()) object.set("metadata", Json::object());
  return object;
}

void matchPath(const Context& context, Object& object) {
  const Key& key = context.key;
  if (object.ns() != key.ns) {
    if (key.ns.empty()) {
      object.eraseAt("metadata.namespace");
    } else if (object.ns().empty()) {
      object.setAt("metadata.namespace", key.ns);
    } else {
      throw badRequest(fmt::format(R"(the object's namespace is "{}", and the request's "{}")", object.ns(), key.ns));
    }
  }
  if (key.name.empty() && context.request.verb == Verb::Create) return;
  if (object.name().empty() && context.request.verb == Verb::Create) object.setAt("metadata.name", key.name);
  if (object.name() != key.name) {
    throw badRequest(fmt::format(R"(the object's name is "{}", and the request's "{}")", object.name(), key.name));
  }
}

Json applyOperations(const Json& live, const Json& operations) {
  if (!operations.isArray()) throw badRequest("a JSON patch is a list of operations");
  for (const Json& operation : operations.items()) {
    if (!operation.isObject()) throw badRequest("an operation of a JSON patch is a map");
  }
  if (operations.size() > operationLimit) {
    throw Refusal(413, "RequestEntityTooLarge", fmt::format("a JSON patch has at most {} operations", operationLimit));
  }
  try {
    return jsonPatch(live, operations);
  } catch (const JsonError& error) {
    throw Refusal(422, "Invalid", error.what());
  }
}

Json applyPatch(const Context& context, const Subject& subject, const Object& live) {
  const Request& request = context.request;
  if (request.patchType == PatchType::Json) return applyOperations(live, request.body);
  if (!request.body.isObject()) throw badRequest("the patch is not a map");
  if (request.patchType == PatchType::Merge) return mergePatch(live, request.body);
  if (request.patchType == PatchType::Strategic) return strategicMerge(subject.schema, live, request.body);
  return applyConfiguration(context, subject, withTypeOf(subject, request.body), live);
}

}  // namespace

Object sentObject(const Context& context, const Subject& subject, const Json& known) {
  Object object = decode(context, subject, context.request.body, known);
  matchPath(context, object);
  return object;
}

Object patchedObject(const Context& context, const Subject& subject, const Object& live) {
  const bool applying = applies(context.request);
  const Json patched = applyPatch(context, subject, live);
  Object object;
  try {
    object = decode(context, subject, patched, live);
  } catch (const DecodeError& error) {
    if (error.unmodelled()) throw;
    if (applying) throw unclassified(error.text());
    Json causes;
    Place(causes, Schema::any(), patched, patched, "patch").fail(Place::Fault::Invalid, error.text());
    refuseIfInvalid(context.kind.group, subject.kind, context.key.name, causes);
  }
  if (!applying) recordUpdate(context, subject, patched, object, live);
  matchPath(context, object);
  return object;
}

void validateWriteOptions(const Context& context) {
  const Request& request = context.request;
  const bool patching = request.verb == Verb::Patch;
  const bool applying = applies(request);
  if (patching && request.patchType == PatchType::Strategic && !context.typed()) {
    throw Refusal(415, "UnsupportedMediaType",
                  fmt::format("{} takes no strategic merge patch: only built-in kinds do", context.kind.name));
  }
  constexpr std::size_t managerLimit = 128;
  const bool unnamed = applying && request.fieldManager.empty();
  const bool forced = patching && !applying && request.force;
  if (!unnamed && !forced && request.fieldManager.size() <= managerLimit) return;
  Json causes;
  const Json none;
  const Place options(causes, Schema::any(), none, none);
  options["fieldManager"].requiredIf(unnamed, "is required for apply patch");
  options["force"].forbiddenIf(forced, "may not be specified for non-apply patch");
  if (request.fieldManager.size() > managerLimit)
    options["fieldManager"].fail(Place::Fault::TooLong, "at most 128 bytes");
  refuseIfInvalid("meta.k8s.io", patching ? "PatchOptions" : "UpdateOptions", "", causes);
}

}  // namespace settle::api
