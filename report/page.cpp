#include "report/page.h"

#include <algorithm>
#include <array>

#include "core/embedded_text.h"
#include "core/error.h"

namespace slidemill {
namespace {

constexpr std::array kAssets{
#include "pages.inc"
};

constexpr std::string_view kStart = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="slidemill">
)";

constexpr const char* kHead = R"(<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src 'self' file: data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
)";

}  // namespace

std::string EscapeHtml(std::string_view text) {
  std::string html;
  for (const char letter : AsUtf8(std::string(text))) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      html += letter;
    } else {
      html += fmt::format("&#{};", +letter);
    }
  }
  return html;
}

std::string_view PageAsset(std::string_view name) {
  return std::ranges::find(kAssets, name, &EmbeddedText::name)->text;
}

// In JSON a "<" can stand only in a string, where its escape means the same and cannot end the script.
std::string PlottingScripts(const Json& data, const std::vector<std::string_view>& own) {
  std::string html = R"(<script id="data" type="application/json">)";
  for (const char letter : Dump(data, -1)) html += letter == '<' ? "\\u003c" : std::string(1, letter);
  html +=
      fmt::format("</script>\n<script>\n{}\n</script>\n<script>\n{}", PageAsset("chart.min.js"), PageAsset("plots.js"));
  for (const std::string_view name : own) html += PageAsset(name);
  return html + "</script>\n";
}

std::string MakePage(std::string_view title, std::string_view body) {
  return fmt::format("{}{}<title>{}</title>\n<style>\n{}</style>\n<body>\n{}</body>\n</html>\n", kStart, kHead,
                     EscapeHtml(title), PageAsset("style.css"), body);
}

bool IsOurPage(const Path& path) { return FileStartsWith(path, kStart); }

}  // namespace slidemill
