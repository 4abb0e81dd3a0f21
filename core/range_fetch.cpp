#include "core/range_fetch.h"

#include <cinttypes>
#include <mutex>
#include <random>
#include <thread>

#include "core/file.h"
#include "core/module.h"
#include "core/s3.h"
#include "core/text.h"
#include "core/url.h"

namespace slidemill {
namespace {

constexpr int kMostAttempts = 8;
constexpr double kFirstPause = 0.05;  // in seconds; each later one is about twice as long
constexpr double kLongestPause = 20;  // that a server may ask for

const CurlModule& Curl() try {
  static const void* const kModule = FindInModule("libslidemill_curl.so", "kSlidemillCurl", "a URL needs libcurl");
  return *static_cast<const CurlModule*>(kModule);
} catch (const UsageError& error) {
  throw ReadError("{}", error.what());
}

RangeRequest RequestTo(const std::string& name, const std::string& region) {
  RangeRequest request = name.starts_with("s3") ? RequestToS3(name, region) : RangeRequest{UrlNamed(name)};
  for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (const char* file = std::getenv(variable); file != nullptr && request.certificates.empty())
      request.certificates = file;
  }
  // The path that libcurl was built with may be another system's.
  for (const char* file :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (request.certificates.empty() && request.url.starts_with("https") && IsOccupied(file))
      request.certificates = file;
  }
  return request;
}

// Gives the region that a server has named for the bucket of this URL. One that is not empty replaces that.
std::string ExchangeRegion(const std::string& url, const std::string& named) {
  static std::mutex mutex;
  static auto* const kRegions = new std::map<std::string, std::string>;  // A fetch may outlive the statics.
  const std::lock_guard lock(mutex);
  std::string& region = (*kRegions)[url.substr(0, url.find('/', url.find("//") + 2))];
  return named.empty() ? region : std::exchange(region, named);
}

// Of S3's complaint only the code is given, since the rest may repeat the key.
std::string DescribeStatus(const RangeResponse& response) {
  constexpr std::string_view kTag = "<Code>";
  const size_t tag = response.body.find(kTag);
  std::string code = tag != std::string::npos ? response.body.substr(tag + kTag.size(), 40) : "";
  code.erase(std::ranges::find_if_not(code, [](unsigned char letter) { return std::isalpha(letter) != 0; }),
             code.end());
  const bool is_refusal = response.status == 401 || response.status == 403;
  return fmt::format("the server answers {}{}{}", response.status, code.empty() ? "" : " " + code,
                     is_refusal ? "; check the key, or whether a signed URL has expired" : "");
}

// Gives nothing for an answer that holds other bytes than it should. Some servers give a range with the status 200.
std::optional<FetchedRange> RangeIn(RangeResponse& response, const RangeRequest& request) {
  uint64_t first = 0;
  uint64_t total = response.body.size();
  const std::string& range = response.headers["content-range"];
  if (!range.empty() && std::sscanf(range.c_str(), "bytes %19" SCNu64 "-%*[0-9]/%19" SCNu64, &first, &total) != 2)
    return std::nullopt;
  if (first != request.offset || first > total || response.body.size() != std::min(request.size, total - first))
    return std::nullopt;
  const std::string& tag = response.headers["etag"];
  return FetchedRange{std::move(response.body), total, tag.empty() ? response.headers["last-modified"] : tag};
}

bool MayPass(int64_t status) { return status < 300 || status == 408 || status == 429 || status >= 500; }

void RefuseUnfitServer(const RangeResponse& response, uint64_t offset, const std::string& shown) {
  if (response.status == 200 && !response.headers.contains("content-range") && (response.is_too_long || offset > 0)) {
    throw ReadError(
        "the server of {} ignores requests for a part of a file; download it, or use a server that takes ranges",
        shown);
  }
  if (response.is_untrusted)
    throw ReadError("cannot read {}: the server's certificate is not trusted; SSL_CERT_FILE can name its authority",
                    shown);
}

}  // namespace

FetchedRange FetchRange(const std::string& name, uint64_t offset, uint64_t size) {
  thread_local std::minstd_rand jitter(std::random_device{}());
  const std::string shown = WithoutSecrets(name);
  std::string region = ExchangeRegion(name, "");
  for (int attempt = 1;; ++attempt) {
    RangeRequest request = RequestTo(name, region);
    request.offset = offset;
    request.size = size;
    RangeResponse response = Curl().get(request);
    const int64_t status = response.status;
    std::string cause = response.failure.empty() ? DescribeStatus(response) : response.failure;
    RefuseUnfitServer(response, offset, shown);
    if (status == 416) return {};  // The object is empty, or has shrunk.
    if (status / 100 == 2 && response.failure.empty()) {
      if (std::optional<FetchedRange> range = RangeIn(response, request)) return std::move(*range);
      cause = "the server sends other bytes than were asked for";
    }
    if (status == 404) throw MissingFile("cannot open {}: {}", shown, cause);
    const std::string& home = response.headers["x-amz-bucket-region"];
    const bool is_elsewhere = status / 100 != 2 && !home.empty() && std::exchange(region, home) != home;
    if (is_elsewhere) ExchangeRegion(name, home);
    const bool may_pass = MayPass(status);
    if (status == 403 && !is_elsewhere) throw ForbiddenFile("cannot read {}: {}", shown, cause);
    if (attempt == kMostAttempts || (!may_pass && !is_elsewhere)) throw ReadError("cannot read {}: {}", shown, cause);
    const double pause = kFirstPause * (1 << (attempt - 1)) * std::uniform_real_distribution(0.5, 1.5)(jitter);
    const double asked = std::min(ParseNumber(response.headers["retry-after"]).value_or(0), kLongestPause);
    if (may_pass) std::this_thread::sleep_for(std::chrono::duration<double>(std::max(pause, asked)));
  }
}

}  // namespace slidemill
