#pragma once

#include <string_view>
#include <vector>

#include "model/api/place.hpp"
#include "model/api/rules.hpp"
#include "model/objects/quantity.hpp"

/// The built-in kinds are written as tables. A table's `types` restate Go types, each after those that it uses:
///
///     Port = int 1..65535;
///     ContainerPort { containerPort Port always required; name,hostIP; protocol TCP|UDP|SCTP =TCP; ...OtherType; }
///
/// A field is one or more names, then any of these words. Without a type it is a string with omitempty.
///
///     T  *T  []T  {}T     a value, pointer, list or map; T is a table's type, or string, int, long, bool, bytes,
///                         intOrString, quantity, time, microTime or any
///     always              no omitempty
///     =V                  the default: a word or JSON
///     required  a|b  1..9  0..  unique=F        validation; F must differ between a list's items
///     atomic  set  key=F,G                      who can own what; a strategic merge patch uses the first key
///     merge  merge=F  unmerged  replace         where a strategic merge patch differs from that
///     gated               behind a feature gate that is off, and so dropped
///     unmodelled          refused by name
namespace settle::api {

/// What the words of a type cannot say.
struct Hook {
  std::string_view type;
  void (*check)(const Place& place) = nullptr;
  void (*complete)(Json& value) = nullptr;
};

/// The lists are words with spaces between them.
struct BuiltIn {
  std::string_view apiVersion;
  std::string_view kind;
  std::string_view plural;
  std::string_view shortNames;
  std::string_view categories;
  std::string_view subresources;
  /// Each is a path, or label=path.
  std::string_view selectable;
  /// The table's type, if its name is not the kind's.
  std::string_view type;
  bool namespaced = true;
  Strategy strategy;
};

struct Table {
  std::string_view types;
  std::vector<Hook> hooks;
  std::vector<BuiltIn> kinds;
};

Table metaTable();
Table storageTable();
Table containerTable();
Table podTable();
Table workloadTable();
Table jobTable();
Table serviceTable();
Table networkTable();
Table configTable();
Table clusterTable();
Table policyTable();
Table limitTable();
Table addOnTable();

const std::vector<BuiltIn>& builtInKinds();
const Schema& builtInType(std::string_view name);

// What several tables share.

template <NameRule Rule>
void checkName(const Place& place) {
  place.conforms(Rule);
}
void checkLabels(const Place& labels);
void checkAnnotations(const Place& annotations);
void checkFinalizerDomain(const Place& finalizer);
/// The selector of a workload's spec must select the pods of its template.
void checkSelectsTemplate(const Place& spec);
/// Checks what depends on the volumes of a pod spec. A StatefulSet adds those of its `claimTemplates`.
void checkMounts(const Place& spec, const Json& claimTemplates);
/// The keys of a map of resources must be such as a container can have.
void checkResourceNames(const Place& amounts);
/// Refuses a percentage above 100.
void checkAtMostAll(const Place& amount);

/// The newest object of the kind on which one of these annotations is "true". Null if there is none.
Object defaultClass(const Context& context, const std::string& kind, const std::vector<std::string_view>& annotations);
void setDefault(Json& value, std::string_view path, const Json& fallback);
/// Adds a condition, or replaces the one of its type. Its lastTransitionTime is `now` if its status is a new one.
void setCondition(Object& object, Json condition, const std::string& now);
/// A count, or the number that a text starts with.
std::int64_t amountOf(const Json& value);
/// Zero for what is no quantity.
Quantity quantityOf(const Json& value);
/// A number that depends only on the key and the purpose, in place of a random one.
std::uint64_t hashOf(const Key& key, std::string_view purpose);

}  // namespace settle::api
