// All that slidemill needs of libcurl. It is a module of its own, since that library and its TLS take long to load.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace slidemill {

struct RangeRequest {
  std::string url;
  std::vector<std::string> headers;
  std::string aws_region;  // With this, it is signed with the next two.
  std::string aws_key;
  std::string aws_secret;
  std::string certificates;  // a file of them, in place of the system's
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct RangeResponse {
  std::string failure;  // if the transfer has broken off
  bool is_too_long = false;
  bool is_untrusted = false;  // the server's certificate
  int64_t status = 0;
  std::map<std::string, std::string> headers;  // The names are in lower case.
  std::string body;
};

struct CurlModule {
  // Each thread keeps its connections.
  RangeResponse (*get)(const RangeRequest& request);
};

}  // namespace slidemill
