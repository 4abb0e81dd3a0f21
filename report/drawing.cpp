#include "report/drawing.h"

#include <png.h>

#include <cmath>

#include "kernels/cpu/resample.h"
#include "results/writers/jpeg_tile.h"

namespace slidemill {
namespace {

std::string Base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t first = 0; first < bytes.size(); first += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - first);
    unsigned bits = 0;
    for (size_t i = 0; i < count; ++i) bits |= static_cast<uint8_t>(bytes[first + i]) << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) text += i <= count ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace

Color Blend(Color under, Color over, double opacity) {
  for (int c = 0; c < 3; ++c) under[c] = static_cast<uint8_t>(under[c] + opacity * (over[c] - under[c]));
  return under;
}

void DrawBorders(const Plane<uint32_t>& labels, Color color, Rgb& image) {
  for (int y = 0; y < labels.height(); ++y) {
    const uint32_t* row = labels.Row(y);
    for (int x = 0; x < labels.width(); ++x) {
      const uint32_t label = row[x];
      if (label != 0 && (row[std::max(x - 1, 0)] != label || row[std::min(x + 1, labels.width() - 1)] != label ||
                         labels.ClampedRow(y - 1)[x] != label || labels.ClampedRow(y + 1)[x] != label)) {
        image.Set(x, y, color);
      }
    }
  }
}

void DrawOutlines(std::span<const Run> runs, double zoom, Rgb& image, Color color) {
  const auto zoomed = [zoom](int edge) { return static_cast<int>(std::lround(edge * zoom)); };
  Plane<uint32_t> labels(image.size(), 0);
  for (const Run& run : runs) {
    const Rect part =
        Rect{zoomed(run.x0), zoomed(run.y), zoomed(run.x1), zoomed(run.y + 1)}.Intersection(Rect::Of(image.size()));
    if (!part.empty()) FillPixels(labels, part, run.label);
  }
  DrawBorders(labels, color, image);
}

// With these settings, libpng fails only for want of memory.
std::string EncodePng(const uint8_t* pixels, Size size, int bytes_per_pixel, int bytes_per_row) {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<uint32_t>(size.width),
                .height = static_cast<uint32_t>(size.height),
                .format = bytes_per_pixel == 4 ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB,
                .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(length, 0);
  if (png_image_write_to_memory(&png, bytes.data(), &length, 0, pixels, bytes_per_row, nullptr) == 0)
    throw std::bad_alloc();
  bytes.resize(length);
  return bytes;
}

std::string EncodePng(const Rgb& image) {
  const Size size = image.size();
  Gray8 pixels({3 * (size.width + Gray8::kSlack), size.height});
  for (int y = 0; y < size.height; ++y) cpu::Interleave(image, {0, y}, size.width, pixels.Row(y));
  return EncodePng(pixels.Row(0), size, 3, static_cast<int>(pixels.stride()));
}

std::string JpegDataUrl(const Rgb& image, int quality) {
  return "data:image/jpeg;base64," + Base64(CompressJpegTile(image, Rect::Of(image.size()), image.size(), quality));
}

}  // namespace slidemill
