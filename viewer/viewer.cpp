#include "viewer/viewer.h"

#include <unistd.h>

#include "core/module.h"
#include "viewer/routes.h"

namespace slidemill {
namespace {

constexpr const char* kPlainText = "text/plain; charset=utf-8";

std::string MakeToken() {
  std::array<uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0) throw UsageError("no token can be made: {}", DescribeErrno());
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

// The comparison takes the same time wherever they differ.
bool HasToken(const HttpRequest& request, const std::string& token) {
  const auto given = request.query.find("token");
  if (given == request.query.end() || given->second.size() != token.size()) return false;
  unsigned difference = 0;
  for (size_t i = 0; i < token.size(); ++i) difference |= static_cast<uint8_t>(given->second[i] ^ token[i]);
  return difference == 0;
}

// Another name is that of a web site which has made it point here. The port may be a tunnel's.
bool NamesLoopback(const std::string& host) {
  const size_t colon = host.find_last_not_of("0123456789");
  const std::string name = Lowercase(colon != std::string::npos && host[colon] == ':' ? host.substr(0, colon) : host);
  return name == "127.0.0.1" || name == "localhost" || name == "[::1]";
}

HttpResponse Admit(const HttpRequest& request, const std::string& token, Routes& routes) try {
  if (!NamesLoopback(request.host)) return {kPlainText, "The viewer answers only as localhost.", 403};
  if (!HasToken(request, token))
    return {kPlainText, "Open the whole URL that `slidemill view` has printed, with its token.", 403};
  return routes.Answer(request);
} catch (const UsageError& error) {
  return {kPlainText, AsUtf8(error.what()), 404};
} catch (const std::exception& error) {
  return {kPlainText, AsUtf8(error.what()), 500};
}

}  // namespace

Viewer::Viewer(std::vector<std::string> outs, int port) : token_(MakeToken()) {
  const auto routes = std::make_shared<Routes>(std::move(outs));
  const auto* http = static_cast<const HttpModule*>(
      FindInModule("libslidemill_http.so", "kSlidemillHttp", "the viewer needs cpp-httplib"));
  const auto admits = [token = token_](const HttpRequest& request) { return HasToken(request, token); };
  server_ = http->listen(port, admits, [routes, token = token_](const HttpRequest& request) {
    HttpResponse response = Admit(request, token, *routes);
    response.headers = {{"Content-Security-Policy",
                         "default-src 'none'; img-src 'self' data:; connect-src 'self'; style-src 'unsafe-inline'; "
                         "script-src 'unsafe-inline'; frame-ancestors 'none'"},
                        {"X-Content-Type-Options", "nosniff"},
                        {"Referrer-Policy", "no-referrer"},
                        {"Cache-Control", "no-store"}};
    return response;
  });
  if (!server_) throw UsageError("port {} cannot be used; choose another with --port, or leave the flag out", port);
}

Viewer::~Viewer() = default;

int Viewer::port() const { return server_->port(); }

std::string Viewer::Url() const { return fmt::format("http://127.0.0.1:{}/?token={}", port(), token_); }

}  // namespace slidemill
