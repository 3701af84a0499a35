#include <fmt/core.h>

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

/// Nearly the length of the value's text. It stops counting at `most`, since a value's parts may be shared.
std::size_t bytesIn(const Json& value, std::size_t most, int depth) {
  constexpr int mostDepth = 160;
  if (depth > mostDepth) throw unmodelled(fmt::format("an object nested deeper than {} levels", mostDepth));
  std::size_t bytes = value.asString().size() + 2;
  for (const Json& item : value.items()) {
    if (bytes < most) bytes += bytesIn(item, most - bytes, depth + 1);
  }
  for (const auto& [key, member] : value.members()) {
    if (bytes < most) bytes += key.size() + 3 + bytesIn(member, most - bytes, depth + 1);
  }
  return bytes;
}

// https://etcd.io/docs/v3.6/dev-guide/limit/
void checkSize(const Context& context, const Object& object) {
  constexpr std::size_t most = std::size_t{1536} << 10U;
  if (bytesIn(object, most, 0) < most) return;
  throw context.catalog.isCluster() ? unclassified("etcdserver: request is too large")
                                    : unmodelled("an outside system's object of more than 1.5 MiB");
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
  if (!request.dryRun) checkSize(*this, stored);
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
