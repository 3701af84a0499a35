#pragma once

#include <string>
#include <vector>

#include "model/api/schema.hpp"

// A set of fields is kept as managedFields writes it (FieldsV1): a tree of "f:name", "k:{keys}" and "v:value", in which
// a leaf or a "." marks a member. Null is the empty set. All of this follows
// https://github.com/kubernetes-sigs/structured-merge-diff/tree/v6.3.0
namespace settle::api {

/// The set of the one field at a dotted path.
Json fieldAt(const std::string& path);
Json unionOf(const Json& left, const Json& right);
Json intersection(const Json& left, const Json& right);
Json difference(const Json& left, const Json& right);
/// Without the field at a dotted path, and without all below it.
Json withoutTree(const Json& set, const std::string& path);
/// As conflicts name them: `.spec.containers[name="app"].image`.
std::vector<std::string> pathsOf(const Json& set);

/// The fields that a configuration gives a value.
Json fieldsOf(const Schema& schema, const Json& value);
/// The fields of `to` that `from` lacks or gives another value.
Json writtenFields(const Schema& schema, const Json& from, const Json& to);
/// The fields of `from` that `to` lacks.
Json removedFields(const Schema& schema, const Json& from, const Json& to);

/// Whether every part has the type that the schema gives it, and every item of a list with keys has one.
bool hasShape(const Schema& schema, const Json& value);
/// Throws DecodeError if a configuration has undeclared fields, values of the wrong type, or a list key twice.
void checkConfiguration(const Schema& schema, const Json& value);
Json mergeConfiguration(const Schema& schema, const Json& live, const Json& configuration);
/// Removes what a manager applied last time, unless someone owns it now.
Json pruneAbandoned(const Schema& schema, const Json& merged, const Json& lastApplied, const Json& owned);

/// An applier keeps its entry of managedFields across versions of the kind, and an updater has one for each.
bool sameManager(const Json& left, const Json& right);
/// The entries that own something. Of two for the same manager, the later one stays.
std::vector<Json> distinctManagers(const Json& entries);
/// Entries of managedFields by operation, time and name. `earlier` is the list before the write, and orders the times.
Json sortedManagers(std::vector<Json> entries, const Json& earlier);

}  // namespace settle::api
