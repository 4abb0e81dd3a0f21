#include "core/curl/module.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

namespace slidemill {
namespace {

constexpr long kPatience = 30;  // NOLINT(google-runtime-int): in seconds, as libcurl takes them

struct Transfer {
  RangeResponse response;
  uint64_t most_bytes;
};

size_t OnBody(const char* bytes, size_t /*one*/, size_t count, void* state) {
  auto& [response, most_bytes] = *static_cast<Transfer*>(state);
  response.is_too_long = response.body.size() + count > most_bytes;
  if (response.is_too_long) return 0;
  response.body.append(bytes, count);
  return count;
}

// Each response of a chain of redirections begins with its status line.
size_t OnHeader(const char* bytes, size_t /*one*/, size_t count, void* state) {
  auto& headers = static_cast<Transfer*>(state)->response.headers;
  const std::string line(bytes, count);
  const size_t colon = line.find(':');
  const size_t first = line.find_first_not_of(": \t\r\n", colon);
  if (line.starts_with("HTTP/")) headers.clear();
  if (first == std::string::npos) return count;
  std::string name = line.substr(0, colon);
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  headers[name] = line.substr(first, line.find_last_not_of(" \t\r\n") + 1 - first);
  return count;
}

RangeResponse Get(const RangeRequest& request) {
  constexpr uint64_t kLongestComplaint = 64 << 10;
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  thread_local const std::unique_ptr<CURL, void (*)(CURL*)> kHandle(curl_easy_init(), curl_easy_cleanup);
  if (kStarted != CURLE_OK || !kHandle) return {"libcurl cannot start"};
  const auto set = [](CURLoption option, auto value) { curl_easy_setopt(kHandle.get(), option, value); };
  curl_easy_reset(kHandle.get());

  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers) headers.reset(curl_slist_append(headers.release(), header.c_str()));
  Transfer transfer{{}, std::max(request.size, kLongestComplaint)};
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_RANGE,
      (std::to_string(request.offset) + "-" + std::to_string(request.offset + request.size - 1)).c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_USERAGENT, "slidemill");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kPatience);
  set(CURLOPT_LOW_SPEED_TIME, kPatience);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_WRITEFUNCTION, OnBody);
  set(CURLOPT_WRITEDATA, &transfer);
  set(CURLOPT_HEADERFUNCTION, OnHeader);
  set(CURLOPT_HEADERDATA, &transfer);
  if (!request.certificates.empty()) set(CURLOPT_CAINFO, request.certificates.c_str());
  if (request.aws_region.empty()) {
    set(CURLOPT_FOLLOWLOCATION, 1L);  // A signed request is not redirected, since its token would go along.
    set(CURLOPT_MAXREDIRS, 5L);
  } else {
    set(CURLOPT_AWS_SIGV4, ("aws:amz:" + request.aws_region + ":s3").c_str());
    set(CURLOPT_USERNAME, request.aws_key.c_str());
    set(CURLOPT_PASSWORD, request.aws_secret.c_str());
  }
  const CURLcode outcome = curl_easy_perform(kHandle.get());
  long status = 0;  // NOLINT(google-runtime-int)
  curl_easy_getinfo(kHandle.get(), CURLINFO_RESPONSE_CODE, &status);
  transfer.response.status = status;
  if (outcome != CURLE_OK && !transfer.response.is_too_long) transfer.response.failure = curl_easy_strerror(outcome);
  transfer.response.is_untrusted = outcome == CURLE_PEER_FAILED_VERIFICATION;
  return std::move(transfer.response);
}

}  // namespace

extern "C" const CurlModule kSlidemillCurl{Get};

}  // namespace slidemill
