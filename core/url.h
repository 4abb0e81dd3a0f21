// Inputs that lie on a server. A URL's query and password may be a key, so they are kept out of every path.
#pragma once

#include <string>
#include <string_view>

namespace slidemill {

// Whether it begins with s3://, http:// or https://, in any case.
bool IsUrl(std::string_view text);

// All that may be shown of a URL. Any other text stays as it is.
std::string WithoutSecrets(std::string_view text);
// The same for every URL within a message or an argument.
std::string WithoutSecretsWithin(std::string_view text);

// Gives a name by which this process can open the URL. It has no secret, and may end in # and a hash of one.
std::string RegisterUrl(std::string_view url);
// The whole URL again, for such a name or for one within it.
std::string UrlNamed(std::string_view name);

// The name of something in a folder, or under a URL.
std::string NameWithin(std::string_view folder, std::string_view key);

}  // namespace slidemill
