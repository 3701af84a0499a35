#pragma once

#include "app/serve/presenter.hpp"

/// Lists and watches, as https://kubernetes.io/docs/reference/using-api/api-concepts/ describes them. Both take the
/// stores' lock, and throw Rejection or SelectorError.
namespace settle::live {

HttpReply list(Stores& stores, const Target& target, const HttpRequest& http, const Presenter& presenter);
HttpReply watch(Stores& stores, const Target& target, const HttpRequest& http, const Presenter& presenter);

}  // namespace settle::live
