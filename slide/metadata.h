// What a TIFF's description and resolution tags say about its pixels.
#pragma once

#include "slide/slide.h"

namespace slidemill {

struct TiffDirectory;

struct TiffMetadata {
  std::string format = "tiff";
  std::optional<RecordedScale> scale;
  int channels = 0;  // zero where the description does not say
  int z_planes = 1;
  int time_points = 1;
};

// Understands Aperio's description, OME-XML and ImageJ's. Whatever it cannot make sense of, it leaves out.
TiffMetadata ReadTiffMetadata(const TiffDirectory& tags);

}  // namespace slidemill
