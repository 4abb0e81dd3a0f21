// What a TIFF's description and resolution tags say about its pixels.
#pragma once

#include "input/slide.h"

namespace slidemill {

struct TiffDirectory;

// Of one image, which may take several of the file's pages.
struct TiffMetadata {
  std::string format = "tiff";
  std::optional<RecordedScale> scale;
  int channels = 0;  // zero where the description does not say
  int z_planes = 1;
  int time_points = 1;
  std::string name;
  int significant_bits = 0;                      // zero where the description does not say
  std::vector<int> pages{0, 1, 2};               // of its first three planes; none if they are in another file
  std::optional<std::array<int, 3>> rgb_places;  // the channels that are called red, green and blue
  std::string dyes;                              // the names of three channels that are no such colours
};

// Understands Aperio's description, Motic's, ImageJ's and QPTIFF's. Whatever it cannot make sense of, it leaves out.
TiffMetadata ReadTiffMetadata(const TiffDirectory& tags);

std::optional<RecordedScale> ScaleFromTags(const TiffDirectory& tags);

// For the readers of descriptions.

// OME's units of length, and ImageJ's names for them. Zero for any other.
double MicronsPer(std::string_view unit);
// Nothing unless the first is positive. Without the second, pixels are square.
std::optional<RecordedScale> ScaleOf(double mpp_x, double mpp_y, std::string source);
int CountIn(std::string_view text, int if_absent);

}  // namespace slidemill
