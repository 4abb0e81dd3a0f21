// Label images: a whole number for each pixel, with 0 for the background. Everything here throws SlideError.
#pragma once

#include <functional>
#include <memory>

#include "core/file.h"
#include "core/image.h"
#include "core/labels.h"
#include "core/memory_limit.h"
#include "core/units.h"

namespace slidemill {

// Any number of threads may read at once.
class LabelFile {
 public:
  virtual ~LabelFile() = default;

  Size size() const { return size_; }
  // Reading so many rows at a time decodes nothing twice.
  int band_height() const { return band_height_; }
  std::optional<double> mpp() const { return mpp_; }
  // As for a slide, if the file tells.
  std::optional<Level0Position> corner_um() const { return corner_um_; }
  const std::string& warning() const { return warning_; }

  // The runs in `area`, in raster order and as long as they can be. A run's label is the number in the file.
  // Beyond the image there are none.
  virtual std::vector<Run> Read(const Rect& area) const = 0;
  // The most memory that it keeps while it is read tile by tile, if the image has so many runs.
  virtual int64_t BytesKept(int64_t runs) const = 0;

 protected:
  Size size_;
  int band_height_ = 256;
  std::optional<double> mpp_;
  std::optional<Level0Position> corner_um_;
  std::string warning_;
};

// A TIFF, an OME-Zarr or a NumPy array, which are read by region, or a grey or palette PNG, which is held as runs.
std::unique_ptr<LabelFile> OpenLabelFile(const Path& path, MemoryLimit memory = {});

// The 8-connected pieces of a binary mask, numbered from 1 in raster order. They are held as runs.
std::unique_ptr<LabelFile> SplitIntoPieces(const LabelFile& mask, MemoryLimit memory);
// The runs are in raster order, and their labels are the numbers of the image.
std::unique_ptr<LabelFile> HoldLabels(Labels labels);
// The same labels, moved right and down.
std::unique_ptr<LabelFile> MoveLabels(std::shared_ptr<const LabelFile> labels, Point by);

using LabelPlane = Plane<uint32_t>;

inline constexpr int64_t kMostLabelPixels = 1 << 27;  // at once

LabelPlane ReadWhole(const LabelFile& file);

}  // namespace slidemill
