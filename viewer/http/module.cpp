#include "viewer/http/module.h"

#include <httplib.h>

#include <thread>

namespace slidemill {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr size_t kLargestBody = 16 << 20;
constexpr int kConnections = 16;  // A browser keeps six open for each tab.

class Server final : public HttpServer {
 public:
  Server(int port, Handler handler) {
    const auto serve = [handler = std::move(handler)](const httplib::Request& from, httplib::Response& to) {
      const HttpResponse response = handler(
          {from.method, from.get_header_value("Host"), from.path, {from.params.begin(), from.params.end()}, from.body});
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
  httplib::Server server_;
  int port_ = 0;
  std::jthread thread_;
};

std::unique_ptr<HttpServer> Listen(int port, HttpServer::Handler handler) {
  auto server = std::make_unique<Server>(port, std::move(handler));
  return server->port() > 0 ? std::move(server) : nullptr;
}

}  // namespace

extern "C" const HttpModule kSlidemillHttp{Listen};

}  // namespace slidemill
