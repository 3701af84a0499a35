#include "model/api/custom/schema.hpp"
#include "model/api/refusal.hpp"
#include "model/api/rules.hpp"
#include "model/api/typed.hpp"

namespace settle::api {
namespace {

// Without a conversion webhook, versions differ in their name and in what their schemas keep.
Object converted(Object object, const Version& version, Coercion coercion) {
  object.set("apiVersion", version.apiVersion);
  return decodeCustom(*version.schema, object, nullptr, coercion);
}

Object toStored(const Context& context, const Object& object) {
  const Version& stored = context.kind.rules->versions.front();
  return &context.version == &stored ? object : converted(object, stored, {});
}

}  // namespace

Object Context::read() const { return served(storage.get(key)); }

Object Context::existing() const {
  Object object = read();
  if (!object) throw Refusal(notFound(kind, key.name));
  return object;
}

Object Context::served(Object stored) const {
  if (!stored) return stored;
  const Version& first = kind.rules->versions.front();
  if (kind.rules->redefined) stored = converted(std::move(stored), first, {});
  return &version == &first ? stored : converted(std::move(stored), version, {.defaults = false});
}

Object Context::write(const Object& object, const Object& old) const {
  const Object stored = toStored(*this, object);
  const bool identical = old && !kind.rules->identicalWriteChangesVersion &&
                         stored == (&version == kind.rules->versions.data() ? old : storage.get(key));
  if (identical) return old;
  return request.dryRun ? object : served(storage.put(key, stored));
}

Object Context::erase(const Object& last) const {
  return request.dryRun ? last : served(storage.erase(key, toStored(*this, last)));
}

Object Context::decode(const Json& value, const Json& known, bool strict) const {
  if (!typed()) return decodeCustom(*version.schema, value, known, {.strict = strict});
  return decodeTyped(*version.schema, value, known, strict);
}

}  // namespace settle::api
