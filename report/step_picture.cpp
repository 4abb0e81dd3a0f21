#include "report/step_picture.h"

#include <fmt/core.h>

#include <set>

#include "kernels/cpu/components.h"
#include "report/drawing.h"

namespace slidemill {
namespace {

template <class Shade>
Rgb Shaded(const Rect& view, const Shade& shade_at) {
  Gray8 gray(view.size());
  for (int y = 0; y < view.height(); ++y) {
    for (int x = 0; x < view.width(); ++x) gray(x, y) = static_cast<uint8_t>(shade_at(view.x0 + x, view.y0 + y));
  }
  Rgb image;
  image.channels = {gray.Share(), gray.Share(), gray.Share()};
  return image;
}

StepPicture Stretched(const Gray16& image, const Encoding& encoding, const Rect& view) {
  int low = UINT16_MAX;
  int high = 0;
  for (int y = view.y0; y < view.y1; ++y) {
    const auto [least, most] = std::ranges::minmax(std::span(image.Row(y) + view.x0, view.width()));
    low = std::min<int>(low, least);
    high = std::max<int>(high, most);
  }
  return {Shaded(view, [&](int x, int y) { return (image(x, y) - low) * 255 / std::max(high - low, 1); }),
          fmt::format("black is {:.3g} and white {:.3g}, in {}", encoding.Decode(low), encoding.Decode(high),
                      encoding.Unit())};
}

StepPicture FirstThree(const Maps& maps, const Type& type, const Rect& view) {
  Rgb image(view.size());
  image.Fill(Rect::Of(view.size()), {0, 0, 0});
  for (size_t i = 0; i < std::min<size_t>(maps.planes.size(), 3); ++i)
    CopyPixels(maps.planes[i], view, image.channels[i], {});
  return {std::move(image), type.IsUsersMaps() ? "the first maps in red, green and blue"
                                               : "nucleus in red, core in green, the third map in blue"};
}

size_t CountInView(const std::vector<Run>& runs, const Rect& view) {
  std::set<uint32_t> labels;
  for (const Run& run : runs) {
    if (!run.box().Intersection(view).empty()) labels.insert(run.label);
  }
  return labels.size();
}

// Neighbours have numbers that are close, which the golden ratio takes far apart.
StepPicture Colored(const std::vector<Run>& runs, const Rect& view, const char* what) {
  Rgb image(view.size());
  image.Fill(Rect::Of(view.size()), {0, 0, 0});
  for (const Run& run : runs) {
    const Rect part = run.box().Intersection(view).Moved(-view.origin());
    const uint32_t bits = (run.label + 1) * 0x9e3779b9U;
    const auto light = [bits](int shift) { return static_cast<uint8_t>(70 + (bits >> shift & 255) * 185 / 255); };
    if (!part.empty()) image.Fill(part, {light(24), light(16), light(8)});
  }
  return {std::move(image), fmt::format("{} {} in view", CountInView(runs, view), what)};
}

}  // namespace

std::optional<StepPicture> PictureOf(const Value& value, const Type& type, const Rect& view) {
  if (const auto* rgb = std::get_if<Rgb>(&value)) return {{Crop(*rgb, view)}};
  if (const auto* maps = std::get_if<Maps>(&value)) return FirstThree(*maps, type, view);
  if (const auto* gray = std::get_if<Gray8>(&value)) return {{Shaded(view, *gray), "black is 0 and white 255"}};
  if (const auto* gray = std::get_if<Gray16>(&value)) return Stretched(*gray, type.encoding, view);
  if (const auto* labels = std::get_if<Labels>(&value)) return Colored(labels->runs, view, "labels");
  if (const auto* rings = std::get_if<Objects>(&value)) return Colored(rings->runs, view, "rings");
  const auto* mask = std::get_if<Mask>(&value);
  if (mask == nullptr) return std::nullopt;
  return {{Shaded(view, [mask](int x, int y) { return (*mask)(x, y) ? 255 : 0; }),
           fmt::format("{} regions in view", CountInView(cpu::LabelRegions(*mask, Connectivity::kEight).runs, view))}};
}

}  // namespace slidemill
