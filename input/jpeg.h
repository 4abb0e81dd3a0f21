// JPEG streams through libjpeg-turbo. Its warnings, such as for a stream that ends early, are errors here.
#pragma once

#include <optional>
#include <string_view>

#include "core/image.h"
#include "core/jpeg_tiles.h"

namespace slidemill {

struct JpegStream {
  std::string_view bytes;
  std::string_view tables;  // shared by a TIFF's tiles, or empty
  // Classic SVS holds red, green and blue and does not say so. What the stream itself shows comes first.
  bool rgb_unless_it_says = false;
};

struct JpegHeader {
  Size size;
  double dots_per_cm_x = 0;  // zero if there is none
  double dots_per_cm_y = 0;
  std::string color_profile;
};

// Nothing if the header is damaged, or if the stream is of a kind that only libjpeg decodes.
std::optional<JpegCoding> ReadJpegCoding(const JpegStream& stream);

// The decoders throw SlideError.
JpegHeader ReadJpegHeader(const JpegStream& stream);
// The stream must have at least the size `needed`, and at most that of `out`.
void DecodeJpeg(const JpegStream& stream, Size needed, Rgb& out);
void DecodeGrayJpeg(const JpegStream& stream, Size needed, Gray8& out);

}  // namespace slidemill
