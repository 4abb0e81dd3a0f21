#include "core/s3.h"

#include <cstdlib>

#include "core/file.h"
#include "core/text.h"

namespace slidemill {
namespace {

using Profile = std::map<std::string, std::string, std::less<>>;

constexpr const char* kHashOfNoBytes = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string FirstOf(std::initializer_list<std::string> values) {
  const auto* found = std::ranges::find_if_not(values, &std::string::empty);
  return found != values.end() ? *found : "";
}

// The sections of both of AWS's files, without the word "profile". What is indented under a key gets its name in front,
// as in s3.endpoint_url. The file of credentials comes last, and so wins.
std::map<std::string, Profile> ReadSections() {
  std::map<std::string, Profile> sections;
  for (const auto& [variable, file] :
       {std::pair("AWS_CONFIG_FILE", "config"), {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}}) {
    const std::string text =
        ReadIfPresent(FirstOf({Variable(variable), Variable("HOME") + "/.aws/" + file})).value_or("");
    Profile* section = nullptr;
    std::string parent;
    for (const std::string_view indented : Split(text, '\n')) {
      const std::string_view line = Trim(indented);
      const size_t equals = line.find('=');
      if (line.starts_with('[')) {
        const std::string_view name = Trim(line.substr(1, line.find(']') - 1));
        section = &sections[std::string(name.starts_with("profile ") ? Trim(name.substr(name.find(' '))) : name)];
        parent.clear();
      } else if (section != nullptr && equals != std::string_view::npos) {
        const std::string key = Lowercase(Trim(line.substr(0, equals)));
        const std::string_view value = Trim(line.substr(equals + 1));
        if (indented[0] == line[0]) parent.clear();
        (*section)[parent + key] = value;
        if (value.empty() && parent.empty()) parent = key + ".";
      }
    }
  }
  return sections;
}

Profile ReadProfile() {
  std::map<std::string, Profile> sections = ReadSections();
  const std::string name = Variable("AWS_PROFILE");
  if (!name.empty() && !sections.contains(name))
    throw ReadError("AWS_PROFILE is \"{}\", but AWS's files have no such profile", name);
  Profile profile = sections[FirstOf({name, "default"})];
  profile["endpoint_url"] =
      FirstOf({sections["services " + profile["services"]]["s3.endpoint_url"], profile["endpoint_url"]});
  return profile;
}

std::string EscapeKey(std::string_view key) {
  std::string escaped;
  for (const char letter : key) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain =
        (byte < 128 && std::isalnum(byte) != 0) || std::string_view("-._~/").find(letter) != std::string_view::npos;
    escaped += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

}  // namespace

RangeRequest RequestToS3(std::string_view url, std::string region) {
  Profile profile = ReadProfile();
  region = FirstOf({region, Variable("AWS_REGION"), Variable("AWS_DEFAULT_REGION"), profile["region"], "us-east-1"});
  std::string endpoint =
      FirstOf({Variable("AWS_ENDPOINT_URL_S3"), Variable("AWS_ENDPOINT_URL"), profile["endpoint_url"]});
  std::string path = EscapeKey(url.substr(std::string_view("s3://").size()));
  // A dot in a bucket's name would not fit the certificate of a host that is named for it.
  if (const size_t slash = path.find('/'); endpoint.empty() && slash < path.find('.')) {
    endpoint = fmt::format("https://{}.s3.{}.amazonaws.com", path.substr(0, slash), region);
    path.erase(0, slash + 1);
  }
  if (endpoint.empty()) endpoint = fmt::format("https://s3.{}.amazonaws.com", region);
  RangeRequest request{endpoint + (endpoint.ends_with('/') ? "" : "/") + path};
  request.certificates = FirstOf({Variable("AWS_CA_BUNDLE"), profile["ca_bundle"]});

  if (!Variable("AWS_ACCESS_KEY_ID").empty()) {
    profile = {{"aws_access_key_id", Variable("AWS_ACCESS_KEY_ID")},
               {"aws_secret_access_key", Variable("AWS_SECRET_ACCESS_KEY")},
               {"aws_session_token", Variable("AWS_SESSION_TOKEN")}};
  }
  if (profile["aws_access_key_id"].empty() || !Variable("AWS_NO_SIGN_REQUEST").empty()) return request;
  request.aws_region = region;
  request.aws_key = profile["aws_access_key_id"];
  request.aws_secret = profile["aws_secret_access_key"];
  request.headers = {fmt::format("x-amz-content-sha256: {}", kHashOfNoBytes)};
  if (!profile["aws_session_token"].empty())
    request.headers.push_back("x-amz-security-token: " + profile["aws_session_token"]);
  return request;
}

}  // namespace slidemill
