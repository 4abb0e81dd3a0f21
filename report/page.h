// What report.html and the preview's page share. They work offline, and may load nothing but pictures beside them.
#pragma once

#include <string>
#include <string_view>

#include "core/file.h"

namespace slidemill {

std::string EscapeHtml(std::string_view text);

// A file of report/pages/.
std::string_view PageAsset(std::string_view name);

// `title` is text, and `body` HTML.
std::string MakePage(std::string_view title, std::string_view body);

// Whether the file is such a page, and so may be replaced.
bool IsOurPage(const Path& path);

}  // namespace slidemill
