#pragma once

#include <string>
#include <vector>

#include "model/api/place.hpp"
#include "model/api/rules.hpp"

// The parts of handle(). All throw Refusal.
namespace settle::api {

Response create(Context& context);
/// An update or a patch, of the object, its status or a namespace's finalizers.
Response update(Context& context);
/// Admits, validates and stores `object` in place of `old`.
Response replace(const Context& context, Object object, const Object& old);
/// `object` is the one that is stored, and `options` are DeleteOptions.
Response remove(const Context& context, const Object& object, const Json& options);
/// The same, after preconditions and webhooks.
Response removeAdmitted(const Context& context, const Object& object, const Json& options);
void validateDeleteOptions(const Json& options);
/// Refuses with a conflict unless the object has the uid and resourceVersion that `wanted` names.
void checkPreconditions(const Context& context, const Json& wanted, const Object& object);

/// Those that cannot be deleted, and so need not be looked up.
bool isPermanentNamespace(std::string_view name);

Response scale(const Context& context);
Response evict(const Context& context);
Response bind(const Context& context);

/// What a request's body is about: the object itself, or its Scale.
struct Subject {
  std::string apiVersion;
  std::string kind;
  const Schema& schema;
  /// Whether it is a Go type, and not a custom or an outside one.
  bool typed = true;
  /// The fields that this request cannot change, and so cannot come to own.
  std::vector<std::string> ignored;
};

void validateWriteOptions(const Context& context);
/// The body of a create or an update, decoded and checked against the request's path.
Object sentObject(const Context& context, const Subject& subject, const Json& known);
/// The object that the request's patch makes of `live`, with its managedFields. Only an apply may lack `live`.
Object patchedObject(const Context& context, const Subject& subject, const Object& live);
/// Gives `object` the managedFields that follow from writing it over `live`, which is null in a create.
/// `raw` is what `object` was decoded from.
void recordUpdate(const Context& context, const Subject& subject, const Json& raw, Object& object, const Object& live);
/// Server-side apply. The result is not yet decoded.
Object applyConfiguration(const Context& context, const Subject& subject, const Json& configuration,
                          const Object& live);
Json strategicMerge(const Schema& schema, const Json& original, const Json& patch);

/// `object` is the place of the whole object.
void validateMetadata(const Context& context, const Place& object);

}  // namespace settle::api
