// Images and objects in a device's memory, and how they get there and back. transfer.cl tells the formats.
#pragma once

#include "core/image.h"
#include "core/labels.h"
#include "core/mask.h"
#include "kernels/device/device.h"
#include "kernels/gpu/layout.h"

namespace slidemill::gpu {

static_assert(kGroupSize <= kLargestGroup);

// Rows and planes follow each other without gaps.
struct Image {
  Size size;
  int depth = 1;  // bytes in a pixel of one plane
  int planes = 1;
  Buffer data;

  int width() const { return size.width; }
  int height() const { return size.height; }
  int pixels() const { return static_cast<int>(size.Area()); }
  size_t bytes() const { return size.Area() * depth * planes; }
  int wide() const { return depth == 2 ? 1 : 0; }
  int top() const { return depth == 2 ? 65535 : 255; }
};

inline Image NewImage(Stream& stream, Size size, int depth = 1, int planes = 1) {
  return {size, depth, planes, stream.Allocate(size.Area() * depth * planes)};
}

inline Image NewLike(Stream& stream, const Image& image) {
  return NewImage(stream, image.size, image.depth, image.planes);
}

struct ObjectTable {
  Buffer entries;  // an ObjectEntry for each object
  Buffer runs;
  int count = 0;
  int run_count = 0;
  int pixels = 0;
};

inline Groups ItemEach(int count) { return {{CeilDiv<int>(count, kGroupSize), 1, 1}, kGroupSize}; }
// GROUP_Y is the row, and GROUP_Z the plane.
inline Groups ItemPerPixel(Size size, int planes = 1) {
  return {{CeilDiv<int>(size.width, kGroupSize), size.height, planes}, kGroupSize};
}
inline Groups GroupEach(int count, int size) { return {{count, 1, 1}, size}; }
inline Groups GroupPerBlock(Size size, int side, int items) {
  return {{CeilDiv(size.width, side), CeilDiv(size.height, side), 1}, items};
}

Image Upload(Stream& stream, const Rgb& image);
Image Upload(Stream& stream, const Maps& maps);
template <class T>
Image Upload(Stream& stream, const Plane<T>& image);
Image Upload(Stream& stream, const Mask& mask);
Image Upload(Stream& stream, const Labels& labels);
ObjectTable Upload(Stream& stream, const Objects& objects);

Rgb DownloadRgb(Stream& stream, const Image& image);
Maps DownloadMaps(Stream& stream, const Image& image);
template <class T>
Plane<T> DownloadPlane(Stream& stream, const Image& image);
Mask DownloadMask(Stream& stream, const Image& image);
Labels DownloadLabels(Stream& stream, const Image& image);
// Of any 32-bit values but 0, which become their labels.
std::vector<Run> DownloadRuns(Stream& stream, const Image& image);

}  // namespace slidemill::gpu
