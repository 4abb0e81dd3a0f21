// Serves output folders to a browser, for as long as it lives. Others may be logged in on the same machine, so it
// answers only requests with its token.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace slidemill {

class HttpServer;

class Viewer {
 public:
  // With two folders it shows them side by side. The port 0 stands for any. Throws UsageError.
  Viewer(std::vector<std::string> outs, int port);
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;
  ~Viewer();

  int port() const;
  std::string Url() const;

 private:
  std::string token_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace slidemill
