// Pixels and scale from a file. Everything here throws SlideError.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/file.h"
#include "core/image.h"
#include "core/jpeg_tiles.h"
#include "core/units.h"

namespace slidemill {

// What a file says about the size of its level-0 pixels, believable or not.
struct RecordedScale {
  double mpp_x = 0;
  double mpp_y = 0;
  std::string source;  // such as "Aperio description"
  std::string doubt;   // if something else in the file speaks against it
};

// One of the images in a file.
struct Series {
  enum class Kind : uint8_t {
    kScan,
    kReduction,  // of another one
    kPhoto,      // a label, a macro or an overview
    kElsewhere,  // in another file of the set
  };

  std::string name;
  Size size;
  Kind kind = Kind::kScan;
};

struct SlideInfo {
  struct Level {
    Size size;
    Size chunk;  // the tile or strip that is decoded as one
  };

  std::string format;
  std::string codec;
  std::vector<Level> levels;  // largest first
  std::optional<RecordedScale> scale;
  Point bounds_origin;                      // the level-0 position that QuPath calls (0, 0)
  Size bounds_size;                         // of the part that QuPath shows, if that is not all
  bool is_mirrored = false;                 // then the chunks' grid does not begin at the top left
  Level0Position corner_um;                 // where OME-Zarr puts the image in space, which its labels share
  std::optional<Level0Position> centre_nm;  // from the centre of the glass, in a file of Hamamatsu's
  Color background = kWhite;
  std::string color_profile;  // ICC, if the file has one for red, green and blue
  std::string truncation;     // if the file ends early: how that shows
  std::vector<std::string> warnings;
  std::vector<Series> series;  // only if the file holds several
  int series_read = 0;
  std::string orientation_doubt;  // for labels and regions, if other tools may turn the image otherwise
  int64_t cache_per_reader = 0;   // the bytes that a library keeps for each thread that has read at once

  Size size() const { return levels[0].size; }
};

// An ICC profile for grey or for inks does not fit the pixels that we make of them.
inline std::string IfForRgb(std::string_view profile) {
  return std::string(profile.size() > 20 && profile.substr(16, 4) == "RGB " ? profile : "");
}

// The chunks that could not be decoded, in the pixels of the level that was read.
using Damage = std::vector<Rect>;

// Any number of threads may read at once.
class Slide {
 public:
  static constexpr int kLargestSide = 1 << 20;
  static constexpr int64_t kLargestChunk = 1 << 27;  // in pixels
  static constexpr int64_t kMostChunks = 1 << 24;

  virtual ~Slide() = default;

  const SlideInfo& info() const { return info_; }

  // Copies `area`, which lies within the level, to the position `at` of `out`. Empty and transparent parts read
  // as the background. So do damaged parts if `damage` is there to take note of them; otherwise they are an error.
  // A ReadError is never taken for damage.
  virtual void Read(int level, const Rect& area, Rgb& out, Point at, Damage* damage) const = 0;
  // Says that `area` is about to be read, so that a slow file system can work while its first chunks are decoded.
  virtual void Expect(int /*level*/, const Rect& /*area*/) const {}
  // The chunks of level 0 under `area`, if they are JPEG streams that decode to just what Read gives.
  virtual std::optional<JpegTiles> JpegTilesUnder(const Rect& /*area*/) const { return std::nullopt; }
  // The chunks of level 0 for which the file has no bytes, as far as its format tells.
  virtual std::vector<Rect> EmptyChunks() const { return {}; }

 protected:
  friend std::unique_ptr<Slide> OpenSlideFile(const Path& path, std::optional<int> series);

  SlideInfo info_;
};

// Reads headers only, but for a look at the range of 16-bit samples. The file's first bytes decide the format, not its
// name. Without `series`, it takes the scan from a file that holds several images.
std::unique_ptr<Slide> OpenSlideFile(const Path& path, std::optional<int> series = std::nullopt);

// Reads `area` of the image in which each pixel is the mean of a `factor` x `factor` block of the level.
Rgb ReadReduced(const Slide& slide, int level, int factor, const Rect& area, Damage* damage);
// The same, for an area that the slide has been told to expect.
Rgb DecodeReduced(const Slide& slide, int level, int factor, const Rect& area, Damage* damage);

// Reading in bands that end at multiples of this decodes no chunk twice.
int RowsPerBand(Size chunk);

}  // namespace slidemill
