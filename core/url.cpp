#include "core/url.h"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "core/hash.h"
#include "core/text.h"

namespace slidemill {
namespace {

struct UrlParts {
  std::string scheme;
  std::string user;  // The user and the query keep their @ and their ?.
  std::string place;
  std::string query;
};

// The key of an object in S3 may hold any sign.
UrlParts PartsOf(std::string_view url) {
  const size_t host = url.find("://") + 3;
  const std::string scheme = Lowercase(url.substr(0, host));
  if (scheme == "s3://") {  // A bucket's name has no colon, and a secret key may hold slashes.
    const size_t at = url.find(':', host) < url.find('/', host) ? url.find('@', host) : std::string_view::npos;
    return {scheme, "", std::string(url.substr(at == std::string_view::npos ? host : at + 1))};
  }
  url = url.substr(0, url.find('#'));
  const size_t at = url.substr(0, url.find_first_of("/?", host)).rfind('@');
  const size_t place = at == std::string_view::npos ? host : at + 1;
  const size_t query = std::min(url.find('?', place), url.size());
  return {scheme, std::string(url.substr(host, place - host)), std::string(url.substr(place, query - place)),
          std::string(url.substr(query))};
}

std::string_view TagOf(std::string_view name) {
  return IsUrl(name) && !name.starts_with("s3") ? name.substr(std::min(name.find('#'), name.size())) : "";
}

std::mutex secrets_mutex;
std::map<std::string, UrlParts, std::less<>> secrets_by_tag;

}  // namespace

bool IsUrl(std::string_view text) {
  const std::string start = Lowercase(text.substr(0, std::string_view("https://").size()));
  return start.starts_with("s3://") || start.starts_with("http://") || start.starts_with("https://");
}

std::string WithoutSecrets(std::string_view text) {
  if (!IsUrl(text)) return std::string(text);
  const UrlParts parts = PartsOf(text);
  return parts.scheme + parts.place;
}

std::string WithoutSecretsWithin(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    size_t length = IsUrl(text) ? std::min(text.find_first_of(" \t\n\""), text.size()) : 1;
    while (length > 1 && std::string_view(".,:;").find(text[length - 1]) != std::string_view::npos) --length;
    shown += WithoutSecrets(text.substr(0, length));
    text.remove_prefix(length);
  }
  return shown;
}

std::string RegisterUrl(std::string_view url) {
  const UrlParts parts = PartsOf(url);
  if (parts.user.empty() && parts.query.empty()) return parts.scheme + parts.place;
  const std::string tag = fmt::format("#{:012x}", Hash(url) >> 16);
  const std::lock_guard lock(secrets_mutex);
  secrets_by_tag.try_emplace(tag, parts);
  return parts.scheme + parts.place + tag;
}

std::string UrlNamed(std::string_view name) {
  const UrlParts parts = PartsOf(name);
  const std::lock_guard lock(secrets_mutex);
  const auto secrets = secrets_by_tag.find(TagOf(name));
  if (secrets == secrets_by_tag.end()) return std::string(name);
  return parts.scheme + secrets->second.user + parts.place + secrets->second.query;
}

std::string NameWithin(std::string_view folder, std::string_view key) {
  const std::string_view tag = TagOf(folder);
  folder.remove_suffix(tag.size());
  return fmt::format("{}{}{}{}", folder, folder.ends_with('/') ? "" : "/", key, tag);
}

}  // namespace slidemill
