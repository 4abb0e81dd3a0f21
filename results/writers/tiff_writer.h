// A tiled BigTIFF, from tiles that are already compressed. Throws OutputError.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/file.h"
#include "core/image.h"
#include "core/labels.h"

struct tiff;

namespace slidemill {

class TiffWriter {
 public:
  static constexpr int kTileSide = 256;

  enum class Pixels { kLabels32, kRgb8 };

  struct Image {
    Size size;
    Pixels pixels;
    std::optional<double> mpp;
    int jpeg_quality = 0;  // none for Deflate
    std::string_view color_profile;
    int tile_side = kTileSide;
    std::optional<int> reductions;  // set for the first image of an OME-TIFF, which so many follow as its SubIFDs
  };

  explicit TiffWriter(DraftFile& file);
  TiffWriter(const TiffWriter&) = delete;
  TiffWriter& operator=(const TiffWriter&) = delete;
  ~TiffWriter() = default;

  // Images after the first are marked as its reductions.
  void BeginImage(const Image& image);
  void WriteTile(int index, std::string_view compressed);
  void EndImage();
  // Bio-Formats finds a pyramid's levels only as SubIFDs, and OpenSlide only as later pages. This makes them both.
  void ChainReductions();

 private:
  void Check(bool succeeded) const;

  Path path_;
  int images_ = 0;
  std::unique_ptr<tiff, void (*)(tiff*)> tiff_;
};

// The tiles for those two kinds of pixel. What a tile has beyond the runs, or beyond `area`, is padding.
std::string CompressLabelTile(std::span<const Run> runs);
std::string CompressColorTile(const Rgb& image, const Rect& area, int jpeg_quality = 0,
                              int side = TiffWriter::kTileSide);

}  // namespace slidemill
