// Label images: a whole number for each pixel, with 0 for the background. Everything here throws SlideError.
#pragma once

#include <functional>
#include <memory>

#include "core/file.h"
#include "core/image.h"
#include "core/labels.h"
#include "core/memory_limit.h"

namespace slidemill {

// Any number of threads may read at once.
class LabelFile {
 public:
  virtual ~LabelFile() = default;

  Size size() const { return size_; }
  // Reading so many rows at a time decodes nothing twice.
  int band_height() const { return band_height_; }

  // The runs in `area`, in raster order and as long as they can be. A run's label is the number in the file.
  // Beyond the image there are none.
  virtual std::vector<Run> Read(const Rect& area) const = 0;
  // The most memory that it keeps while it is read tile by tile, if the image has so many runs.
  virtual int64_t BytesKept(int64_t runs) const = 0;

 protected:
  Size size_;
  int band_height_ = 256;
};

// A TIFF, which is read by region, or a grey or palette PNG, which is held as runs.
std::unique_ptr<LabelFile> OpenLabelFile(const Path& path, MemoryLimit memory = {});

using LabelPlane = Plane<uint32_t>;

inline constexpr int64_t kMostLabelPixels = 1 << 27;  // at once

LabelPlane ReadWholeLabelFile(const Path& path);

// For the readers behind them.

// `number_at(x)` gives a pixel of row y.
template <class NumberAt>
void AppendRuns(int y, int x0, int x1, const NumberAt& number_at, std::vector<Run>& runs) {
  for (int x = x0; x < x1;) {
    const int start = x;
    const uint32_t number = number_at(x);
    while (++x < x1 && number_at(x) == number) continue;
    if (number != 0) runs.push_back({y, start, x, number});
  }
}

// A list takes up to twice its size while it grows.
inline void RequireRoomFor(const std::vector<Run>& runs, MemoryLimit memory) {
  memory.Require(2 * std::ssize(runs) * int64_t{sizeof(Run)}, "reading the labels");
}

Labels ReadPngLabels(const InputFile& file, MemoryLimit memory);

}  // namespace slidemill
