#pragma once

#include <span>
#include <string>

#include "app/serve/rest.hpp"

namespace settle::live {

/// Answers the paths that are about the server itself: discovery, OpenAPI, its version and its health. `base` is what
/// stood before the path. Throws Rejection for any other path.
HttpReply describe(const api::Catalog& catalog, std::span<const std::string> path, const HttpRequest& http,
                   const std::string& base);

}  // namespace settle::live
