#include "app/serve/http.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <future>
#include <list>
#include <thread>

namespace settle::live {
namespace {

constexpr const char* loopback = "127.0.0.1";
constexpr time_t idleSeconds = 120;

/// A watch holds its connection for hours, so a pool of any fixed size would let watches starve other requests.
class ThreadPerConnection final : public httplib::TaskQueue {
  /// Void in older versions of the library, and bool in newer ones.
  using Queued = decltype(std::declval<httplib::TaskQueue>().enqueue(nullptr));

 public:
  Queued enqueue(std::function<void()> task) override {
    running_.remove_if(
        [](const auto& one) { return one.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    running_.push_back(std::async(std::launch::async, std::move(task)));
    return static_cast<Queued>(true);
  }
  void shutdown() override { running_.clear(); }

 private:
  std::list<std::future<void>> running_;
};

bool isLocal(const std::string& authority) {
  const std::string host = authority.ends_with(']') ? authority : authority.substr(0, authority.rfind(':'));
  return host == loopback || host == "localhost" || host == "[::1]";
}

Rejection tooLarge() {
  return {413, "RequestEntityTooLarge", fmt::format("Request entity too large: limit is {}", bodyLimit)};
}

/// What the headers alone rule out. A web page can reach this port too, under its own host name or with its origin.
std::optional<Rejection> screen(const httplib::Request& request) {
  if (!isLocal(request.get_header_value("Host")) || request.has_header("Origin")) {
    return Rejection(403, "Forbidden", "only programs that call 127.0.0.1 or localhost are served, and no web pages");
  }
  if (std::strtoull(request.get_header_value("Content-Length").c_str(), nullptr, 10) > bodyLimit) return tooLarge();
  return std::nullopt;
}

/// The library's own reading loses a part of a value with a bare '=' in it, as in labelSelector=app=web.
httplib::Params queryOf(const httplib::Request& request) {
  httplib::Params query;
  const std::size_t mark = request.target.find('?');
  if (mark == std::string::npos) return query;
  std::string escaped;
  bool inValue = false;
  for (const char character : request.target.substr(mark + 1)) {
    escaped += inValue && character == '=' ? "%3D" : std::string(1, character);
    inValue = character == '=' || (inValue && character != '&');
  }
  httplib::detail::parse_query_text(escaped, query);
  return query;
}

void send(HttpReply reply, httplib::Response& response) {
  response.status = reply.code;
  if (!reply.stream) {
    response.set_content(reply.body, reply.contentType);
    return;
  }
  response.set_chunked_content_provider(
      reply.contentType, [stream = std::move(reply.stream)](std::size_t /*offset*/, httplib::DataSink& sink) {
        const std::optional<std::string> text = stream();
        if (!text) sink.done();
        return !text || (text->empty() ? sink.is_writable() : sink.write(text->data(), text->size()));
      });
}

/// Answers at once and ends the connection, which the library does only if writing a reply fails. Many clients send
/// their whole body before they read, so `unread` is first discarded for a moment.
void refuse(const Rejection& rejection, httplib::Response& response,
            std::optional<httplib::ContentReader> unread = {}) {
  const HttpReply reply = rejection.reply();
  response.status = reply.code;
  response.set_header("Connection", "close");
  auto write = [body = reply.body, unread = std::move(unread)](std::size_t, std::size_t, httplib::DataSink& sink) {
    sink.write(body.data(), body.size());
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    if (unread) (*unread)([&](const char*, std::size_t) { return std::chrono::steady_clock::now() < end; });
    return false;
  };
  response.set_content_provider(reply.body.size(), reply.contentType, std::move(write));
}

}  // namespace

class HttpServer::Listener : private httplib::Server {
 public:
  Listener(int port, std::function<HttpReply(const HttpRequest&)> handler) : handler_(std::move(handler)) {
    new_task_queue = [] { return std::make_unique<ThreadPerConnection>().release(); };
    set_tcp_nodelay(true);
    set_keep_alive_max_count(std::numeric_limits<int>::max());
    set_keep_alive_timeout(idleSeconds);
    set_write_timeout(idleSeconds);
    // The library's default, SO_REUSEPORT, would let two servers share a port unnoticed.
    set_socket_options([](auto socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    route();
    port_ = port == 0 ? bind_to_any_port(loopback) : port;
    if (port_ < 0 || (port != 0 && !bind_to_port(loopback, port))) {
      throw InputError({},
                       fmt::format("cannot listen on {}:{}; with --port 0, any free port is taken", loopback, port));
    }
    // The library's backlog of 5 makes a burst of clients wait for seconds.
    ::listen(svr_sock_, SOMAXCONN);
    accepting_ = std::async(std::launch::async, [this] { listen_after_bind(); });
    while (!is_running() && !ends(std::chrono::microseconds(100))) {
    }
  }

  ~Listener() override {
    stop();
    do {
      hangUp();
    } while (!ends(std::chrono::milliseconds(10)));
  }

  [[nodiscard]] int port() const { return port_; }

 private:
  bool ends(std::chrono::microseconds within) { return accepting_.wait_for(within) == std::future_status::ready; }

  void route() {
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      // Compressing is a waste on loopback, and would hold back the events of a watch.
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the library has no other switch.
      auto& changed = const_cast<httplib::Request&>(request);
      changed.headers.erase("Accept-Encoding");
      const bool hasBody = request.has_header("Content-Length") || request.has_header("Transfer-Encoding");
      if (hasBody && request.method != "GET") return HandlerResponse::Unhandled;
      if (const auto rejection = screen(request)) {
        refuse(*rejection, response);
      } else {
        answer(request, {}, response);
      }
      return HandlerResponse::Handled;
    });
    const HandlerWithContentReader withBody = [this](const httplib::Request& request, httplib::Response& response,
                                                     const httplib::ContentReader& read) {
      if (request.is_multipart_form_data())
        return refuse({415, "UnsupportedMediaType", "forms are not read"}, response);
      if (const auto rejection = screen(request)) return refuse(*rejection, response, read);
      std::string body;
      const bool whole =
          read([&](const char* data, std::size_t size) { return body.append(data, size).size() <= bodyLimit; });
      if (whole) return answer(request, std::move(body), response);
      refuse(body.size() > bodyLimit ? tooLarge() : badRequest("the body could not be read"), response);
    };
    Post(".*", withBody).Put(".*", withBody).Patch(".*", withBody).Delete(".*", withBody);
  }

  void answer(const httplib::Request& request, std::string body, httplib::Response& response) const {
    send(handler_({request.method, request.path, queryOf(request), request.get_header_value("Accept"),
                   request.get_header_value("Content-Type"), request.get_header_value("User-Agent"), std::move(body)}),
         response);
  }

  /// The library would wait for idle connections to time out, and does not say which they are. They are this process's
  /// sockets on our port.
  void hangUp() const {
    const long end = std::min(sysconf(_SC_OPEN_MAX), 1L << 16U);
    for (int socket = 0; socket < end; ++socket) {
      sockaddr_in address{};
      socklen_t size = sizeof address;
      if (getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0 && address.sin_family == AF_INET &&
          ntohs(address.sin_port) == port_) {
        ::shutdown(socket, SHUT_RDWR);
      }
    }
  }

  std::function<HttpReply(const HttpRequest&)> handler_;
  int port_ = 0;
  std::future<void> accepting_;
};

HttpServer::HttpServer(int port, std::function<HttpReply(const HttpRequest&)> handler)
    : listener_(std::make_unique<Listener>(port, std::move(handler))) {}

HttpServer::~HttpServer() = default;

int HttpServer::port() const { return listener_->port(); }

}  // namespace settle::live
