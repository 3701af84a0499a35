#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "model/api/catalog.hpp"
#include "model/api/request.hpp"

namespace settle::api {

/// Ends a request with a failure. It never leaves handle().
class Refusal : public std::exception {
 public:
  explicit Refusal(Response response) : response_(std::move(response)) {}
  Refusal(int code, std::string_view reason, std::string_view message, const Json& details = {});

  [[nodiscard]] const Response& response() const { return response_; }
  [[nodiscard]] const char* what() const noexcept override { return response_.body["message"].asString().c_str(); }

 private:
  Response response_;
};

/// "pods" or "deployments.apps".
std::string resourceOf(const Kind& kind);
/// The part of a Status that says which object it is about.
Json detailsOf(const Kind& kind, std::string_view name);

Refusal badRequest(std::string_view message);
/// What Kubernetes answers where its code returns a plain error: 500, with no reason.
Refusal unclassified(std::string_view message);
Refusal conflict(const Kind& kind, std::string_view name, std::string_view why);
Refusal forbidden(const Kind& kind, std::string_view name, std::string_view why);
Refusal unmodelled(std::string_view what);
/// Throws if there are causes.
void refuseIfInvalid(std::string_view group, std::string_view kind, std::string_view name, const Json& causes);

Response success(int code, const Json& details = {});

}  // namespace settle::api
