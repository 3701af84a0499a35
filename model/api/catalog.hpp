#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/objects/object.hpp"

namespace settle::api {

/// Defaults, validation and the other rules of one kind. See model/api/rules.hpp.
struct KindRules;

struct Kind {
  /// What keys and scenarios call it: "Pod", or "Cluster.example.io" where another group had that name first.
  std::string id;
  std::string name;
  std::string group;
  /// The served versions, the stored one first.
  std::vector<std::string> versions;
  std::string plural;
  std::string singular;
  std::vector<std::string> shortNames;
  std::vector<std::string> categories;
  std::vector<std::string> subresources;
  bool namespaced = true;
  bool custom = false;
  std::shared_ptr<const KindRules> rules;

  [[nodiscard]] std::string apiVersion() const {
    return group.empty() ? versions.front() : group + "/" + versions.front();
  }
};

/// The kinds that one store serves.
class Catalog {
 public:
  /// A Kubernetes cluster with its built-in kinds.
  static Catalog cluster();
  /// An outside system. Its kinds have no namespace, schema, generation or subresource, and names of any shape.
  static Catalog outside(const std::vector<std::string>& kinds, bool identicalWriteChangesVersion);

  /// Serves the kind that a CustomResourceDefinition defines, in place of an earlier definition of it. Throws
  /// std::invalid_argument, naming the field, if the definition is invalid or needs what is not modelled.
  void define(const Object& definition);
  void undefine(const Object& definition);

  /// By id, or as Kind.group. Null if there is none.
  [[nodiscard]] const Kind* find(std::string_view id) const;
  /// The kind of a manifest or an owner reference.
  [[nodiscard]] const Kind* find(std::string_view apiVersion, std::string_view name) const;
  [[nodiscard]] const Kind* findResource(std::string_view group, std::string_view plural) const;
  [[nodiscard]] const std::vector<std::shared_ptr<const Kind>>& kinds() const { return kinds_; }
  [[nodiscard]] bool isCluster() const { return cluster_; }

 private:
  void put(Kind kind);

  std::vector<std::shared_ptr<const Kind>> kinds_;
  std::map<std::string, const Kind*, std::less<>> byId_;
  bool cluster_ = false;
};

}  // namespace settle::api
