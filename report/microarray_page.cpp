#include "report/microarray_page.h"

#include "report/page.h"

namespace slidemill {
namespace {

std::string DrawDisc(const MicroarrayPicture::Disc& disc) {
  const auto& [centre, radius, name, patient, is_missing, outline] = disc;
  const double letter = 0.4 * radius;
  const auto text = [&, at = centre](double down, std::string_view words) {
    return fmt::format(
        R"(<text x="{:.0f}" y="{:.0f}" style="font-size:{:.0f}px;fill:black;stroke:white;stroke-width:{:.1f}">{}</text>)",
        at.x, at.y + down * letter, letter, letter / 5, EscapeHtml(words));
  };
  std::string points;
  for (const auto [x, y] : outline) points += fmt::format("{:.0f},{:.0f} ", x, y);
  return fmt::format(R"(<polygon points="{}" fill="none" stroke-width="2" vector-effect="non-scaling-stroke" {}/>{}{})"
                     "\n",
                     points, is_missing ? R"(stroke="#d22" stroke-dasharray="4")" : R"(stroke="#080")", text(0, name),
                     text(1.1, patient));
}

}  // namespace

std::string DrawMicroarrayPage(const std::vector<MicroarrayPicture>& slides) {
  std::string body =
      "<h1>Cores</h1>\n<p>Check that A1 is where your map has it. A red, dashed outline is a missing core.</p>\n";
  for (const auto& [id, message, size, picture, discs] : slides) {
    body += fmt::format("<h2>{}</h2>\n<p>{}</p>\n", EscapeHtml(id), EscapeHtml(message));
    if (picture.empty()) continue;
    body +=
        fmt::format(R"(<svg viewBox="0 0 {0} {1}" width="100%" text-anchor="middle" paint-order="stroke" fill="black">)"
                    R"(<image width="{0}" height="{1}" preserveAspectRatio="none" href="{2}"/>)",
                    size.width, size.height, picture);
    for (const MicroarrayPicture::Disc& disc : discs) body += DrawDisc(disc);
    body += "</svg>\n";
  }
  return MakePage("slidemill cores", body);
}

}  // namespace slidemill
