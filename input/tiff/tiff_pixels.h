// From a TIFF's tiles or strips, however their samples are laid out, to 8-bit colour on white.
#pragma once

#include <mutex>

#include "core/image.h"
#include "input/tiff/metadata.h"
#include "input/tiff/tiff_chunks.h"
#include "kernels/cpu/jpeg.h"

namespace slidemill {

// The chunks of one directory. Any number of threads may decode at once. All of it throws SlideError.
class TiffPixels {
 public:
  // `file` must outlive it. It refuses what is not supported, by name.
  TiffPixels(const TiffSource& file, const TiffDirectory& tags, const TiffMetadata& metadata);

  const TiffChunks& chunks() const { return chunks_; }

  // Fills the top left of `out`, which has the size of a chunk, with the one at `area`.
  void Decode(const Rect& area, Rgb& out) const;
  std::optional<JpegTiles> JpegTilesUnder(const Rect& area, Color background) const;
  // The largest sample in a few chunks that are spread over the image, as far as they can be decoded.
  unsigned LargestSample() const;

 private:
  class Samples;
  // Nearly always, all of a level's JPEG tiles have one header.
  struct CommonJpeg {
    std::string header;
    cpu::JpegDecoder decoder;
  };

  // Null if only libjpeg can decode the tile's stream. The first stream to come sets the common header.
  const CommonJpeg* CommonJpegOf(std::string_view stream) const;
  void DecodePlainJpeg(const Rect& area, Rgb& out) const;
  Samples ReadSamples(const Rect& area) const;

  TiffChunks chunks_;
  TiffDirectory tags_;  // with the colour space that the samples have once they are decoded
  int significant_bits_;
  std::array<int, 3> rgb_places_;
  bool is_ycbcr_ = false;  // in JPEG 2000
  mutable std::once_flag first_jpeg_;
  mutable std::optional<CommonJpeg> common_jpeg_;
};

}  // namespace slidemill
