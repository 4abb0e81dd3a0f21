// Pictures for people to look at.
#pragma once

#include <span>
#include <string>

#include "core/image.h"
#include "core/labels.h"

namespace slidemill {

inline constexpr Color kOutlineColor{0, 255, 60};

Color Blend(Color under, Color over, double opacity);

// Colours the pixels that have a label other than 0, and beside them another.
void DrawBorders(const Plane<uint32_t>& labels, Color color, Rgb& image);
// The same for runs, each of whose pixels covers `zoom` x `zoom` of the image. They may reach beyond it.
void DrawOutlines(std::span<const Run> runs, double zoom, Rgb& image, Color color = kOutlineColor);

// A pixel is red, green and blue, and perhaps an opacity.
std::string EncodePng(const uint8_t* pixels, Size size, int bytes_per_pixel, int bytes_per_row);
std::string EncodePng(const Rgb& image);
// For a page to hold in place of a file's name.
std::string JpegDataUrl(const Rgb& image, int quality);

}  // namespace slidemill
