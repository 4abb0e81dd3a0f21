// All that slidemill needs of an HTTP server. It is a module of its own, since its library loads OpenSSL.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace slidemill {

struct HttpRequest {
  std::string method;
  std::string host;
  std::string path;
  std::map<std::string, std::string> query;
  std::string body;
};

struct HttpResponse {
  std::string type;
  std::string body;
  int status = 200;
  std::map<std::string, std::string> headers;
};

// The server listens on loopback alone, from its making to its end.
class HttpServer {
 public:
  // Any threads call it at once. It must not throw.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // Whether a request, which has no body yet, may send one.
  using Admits = std::function<bool(const HttpRequest&)>;

  virtual ~HttpServer() = default;
  virtual int port() const = 0;
};

struct HttpModule {
  // The port 0 stands for any. It gives null if the port is taken.
  std::unique_ptr<HttpServer> (*listen)(int port, HttpServer::Admits admits, HttpServer::Handler handler);
};

}  // namespace slidemill
