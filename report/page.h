// What report.html and the preview's page share. They work offline, and may load nothing but pictures beside them.
#pragma once

#include <string>
#include <string_view>

#include "core/file.h"
#include "core/json.h"

namespace slidemill {

std::string EscapeHtml(std::string_view text);

// A file of report/pages/.
std::string_view PageAsset(std::string_view name);

// The elements that give a page its data, Chart.js and plots.js, and then its own scripts among those files.
std::string PlottingScripts(const Json& data, const std::vector<std::string_view>& own);

// `title` is text, and `body` HTML.
std::string MakePage(std::string_view title, std::string_view body);

// Whether the file is such a page, and so may be replaced.
bool IsOurPage(const Path& path);

}  // namespace slidemill
