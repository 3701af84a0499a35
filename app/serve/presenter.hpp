#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "app/serve/rest.hpp"

namespace settle::live {

/// What a URL names.
struct Target {
  api::Request request;
  std::shared_ptr<const api::Kind> kind;
  /// Of a custom kind.
  Object definition;

  [[nodiscard]] std::string apiVersion() const {
    return kind->group.empty() ? request.version : kind->group + "/" + request.version;
  }
};

struct Column {
  std::string name;
  std::function<Json(const Object&)> cell;
  std::string type = "string";
  std::int64_t priority = 0;
};

/// What `kubectl get` shows of the kind.
std::vector<Column> columnsOf(const Target& target);

/// Puts objects in the form that a client accepts: whole, as metadata alone, or as a table.
class Presenter {
 public:
  /// Throws Rejection if the client accepts none of them.
  Presenter(const Target& target, const HttpRequest& http);

  [[nodiscard]] Json one(const Object& object) const;
  [[nodiscard]] Json list(Json list) const;

 private:
  enum class Form : std::uint8_t { Whole, Metadata, Table };

  [[nodiscard]] Json table(std::span<const Json> objects, const Json& metadata) const;

  Form form_ = Form::Whole;
  bool custom_;
  std::string includeObject_;
  std::vector<Column> columns_;
};

}  // namespace settle::live
