// Where an s3:// URL leads and with which key, by the conventions of AWS's own tools.
#pragma once

#include <string_view>

#include "core/curl/module.h"

namespace slidemill {

// `region` is the bucket's, if its server has told that. Without a key the request is anonymous.
RangeRequest RequestToS3(std::string_view url, std::string region);

}  // namespace slidemill
