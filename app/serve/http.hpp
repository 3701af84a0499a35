#pragma once

#include <functional>
#include <memory>

#include "app/serve/rest.hpp"

namespace settle::live {

/// Speaks HTTP on 127.0.0.1 for as long as it lives, to programs on this machine only.
class HttpServer {
 public:
  /// The handler is called from many threads. Throws InputError if the port cannot be had.
  HttpServer(int port, std::function<HttpReply(const HttpRequest&)> handler);
  ~HttpServer();

  [[nodiscard]] int port() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace settle::live
