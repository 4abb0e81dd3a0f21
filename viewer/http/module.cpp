#include "viewer/http/module.h"

#include <httplib.h>

#include <poll.h>
#include <array>
#include <thread>

namespace slidemill {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr size_t kLargestHead = 64 << 10;
constexpr size_t kLargestBody = 16 << 20;
constexpr int kConnections = 16;  // A browser keeps six open for each tab.

// The library would hold a line or a body of any length, so this ends a request that has used up its allowance.
class Connection final : public httplib::Stream {
 public:
  explicit Connection(int socket) : socket_(socket) {}

  bool WaitFor(int16_t event, int seconds) const {
    pollfd wanted{socket_, event, 0};
    return (event == POLLIN && !unread_.empty()) || poll(&wanted, 1, 1000 * seconds) > 0;
  }
  // The library's versions differ in which of these it asks for.
  // NOLINTBEGIN(*-override,readability-identifier-naming,readability-convert-member-functions-to-static)
  bool is_readable() const { return wait_readable(); }
  bool is_writable() const { return wait_writable(); }
  bool wait_readable() const { return WaitFor(POLLIN, kPatience); }
  bool wait_writable() const { return WaitFor(POLLOUT, kPatience); }
  time_t duration() const { return 0; }
  // NOLINTEND(*-override,readability-identifier-naming,readability-convert-member-functions-to-static)

  ssize_t read(char* bytes, size_t size) override {
    if (allowance == 0 || !is_readable()) return -1;
    if (unread_.empty()) {
      const ssize_t count = recv(socket_, buffer_.data(), buffer_.size(), 0);
      if (count <= 0) return count;
      unread_ = {buffer_.data(), static_cast<size_t>(count)};
    }
    const size_t count = unread_.copy(bytes, std::min(size, allowance));
    unread_.remove_prefix(count);
    allowance -= count;
    return static_cast<ssize_t>(count);
  }
  ssize_t write(const char* bytes, size_t size) override {
    return is_writable() ? send(socket_, bytes, size, MSG_NOSIGNAL) : -1;
  }

  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  int socket() const override { return socket_; }

  size_t allowance = 0;

 private:
  static constexpr int kPatience = 5;  // seconds

  int socket_;
  std::array<char, 4096> buffer_{};
  std::string_view unread_;
};

HttpRequest RequestOf(const httplib::Request& from) {
  return {from.method, from.get_header_value("Host"), from.path, {from.params.begin(), from.params.end()}, from.body};
}

// Only a request that is admitted may send more than a head, and none a body that would be unpacked.
class BoundedServer final : public httplib::Server {
 public:
  explicit BoundedServer(HttpServer::Admits admits) : admits_(std::move(admits)) {}

 private:
  // Later versions of the library want both addresses.
  bool Serve(Connection& connection, bool& is_closed, const auto& after_head) {
    if constexpr (requires { process_request(connection, false, is_closed, after_head); }) {
      return process_request(connection, false, is_closed, after_head);
    } else {
      return process_request(connection, kLoopback, 0, kLoopback, 0, false, is_closed, after_head);
    }
  }

  bool process_and_close_socket(int socket) override {
    Connection connection(socket);
    const auto allow_body = [&](httplib::Request& request) {
      if (admits_(RequestOf(request))) connection.allowance += kLargestBody;
      request.headers.erase("Content-Encoding");
    };
    for (bool is_closed = false; !is_closed && svr_sock_ != INVALID_SOCKET && connection.WaitFor(POLLIN, 1);) {
      connection.allowance = kLargestHead;
      if (!Serve(connection, is_closed, allow_body) || connection.allowance == 0) break;
    }
    return close(socket) == 0;
  }

  HttpServer::Admits admits_;
};

class Server final : public HttpServer {
 public:
  Server(int port, Admits admits, Handler handler) : server_(std::move(admits)) {
    const auto serve = [handler = std::move(handler)](const httplib::Request& from, httplib::Response& to) {
      const HttpResponse response = handler(RequestOf(from));
      to.status = response.status;
      for (const auto& [name, value] : response.headers) to.set_header(name, value);
      to.set_content(response.body, response.type);
    };
    server_.new_task_queue = [] { return new httplib::ThreadPool(kConnections); };
    server_.Get(".*", serve).Post(".*", serve);
    server_.set_payload_max_length(kLargestBody)
        .set_tcp_nodelay(true)
        .set_keep_alive_timeout(1)
        .set_keep_alive_max_count(1000);
    // The library's default would let a second program listen on the same port.
    server_.set_socket_options([](int socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    if (port == 0) port_ = server_.bind_to_any_port(kLoopback);
    if (port != 0 && server_.bind_to_port(kLoopback, port)) port_ = port;
    if (port_ <= 0) return;
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() override { server_.stop(); }

  int port() const override { return port_; }

 private:
  BoundedServer server_;
  int port_ = 0;
  std::jthread thread_;
};

std::unique_ptr<HttpServer> Listen(int port, HttpServer::Admits admits, HttpServer::Handler handler) {
  auto server = std::make_unique<Server>(port, std::move(admits), std::move(handler));
  return server->port() > 0 ? std::move(server) : nullptr;
}

}  // namespace

extern "C" const HttpModule kSlidemillHttp{Listen};

}  // namespace slidemill
