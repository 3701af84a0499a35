#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/objects/object.hpp"

namespace settle::api {

enum class Verb : std::uint8_t { Get, List, Create, Update, Patch, Delete, DeleteCollection };
enum class PatchType : std::uint8_t { Merge, Json, Strategic, Apply };

std::string_view nameOf(Verb verb);

struct Request {
  Verb verb = Verb::Get;
  /// A list leaves the name empty, and the namespace too for all namespaces. So may a create, whose body has the name.
  Key key;
  /// "status", "scale", "eviction", "binding", "finalize", or empty.
  std::string subresource;
  /// The object, the patch, or the DeleteOptions. An object may leave out apiVersion and kind.
  Json body;
  PatchType patchType = PatchType::Merge;
  /// The version of the kind that the caller speaks; empty for the stored one, or in a create the body's.
  std::string version;
  std::string labelSelector;
  std::string fieldSelector;
  std::string fieldManager;
  bool force = false;
  bool dryRun = false;
  /// Refuses unknown fields, as kubectl asks for (fieldValidation=Strict). Otherwise they are dropped.
  bool strict = false;

  [[nodiscard]] bool writes() const { return verb != Verb::Get && verb != Verb::List; }
  /// Fields at their defaults are left out.
  [[nodiscard]] Json toJson() const;
  /// Throws JsonError on an unknown verb or patch type.
  static Request fromJson(const Json& json);
};

struct Response {
  int code = 200;
  /// The object, a list with `items`, or a Status.
  Json body;

  [[nodiscard]] bool ok() const { return code < 300; }
  /// Whether the request needs a part of Kubernetes that is not modelled. The Status's message names it.
  [[nodiscard]] bool unmodelled() const { return code == 501; }
  /// A failure, with the Status that Kubernetes would send.
  static Response failure(int code, std::string_view reason, std::string_view message);
};

}  // namespace settle::api
