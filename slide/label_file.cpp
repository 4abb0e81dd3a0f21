#include "slide/label_file.h"

#include <cstring>

#include "core/error.h"
#include "slide/tiff_file.h"

namespace slidemill {
namespace {

LabelPlane ReadTiffLabels(const Path& path) {
  TiffFile tiff(path);
  const TiffDirectory tags = tiff.Describe();
  if (tags.samples != 1 || tags.sample_format == SAMPLEFORMAT_IEEEFP ||
      (tags.bits != 8 && tags.bits != 16 && tags.bits != 32)) {
    throw SlideError("labels need one channel of 8-, 16- or 32-bit whole numbers, but this has {} of {} bits{}",
                     tags.samples, tags.bits, tags.sample_format == SAMPLEFORMAT_IEEEFP ? ", in floating point" : "");
  }
  LabelPlane labels = NewLabelPlane(tags.size);
  if (tags.chunk.Area() < 1 || tags.chunk.Area() > kMostLabelPixels) throw SlideError("its tiles have no valid size");
  const size_t depth = tags.bits / 8;
  std::vector<char> bytes(tags.chunk.Area() * depth);
  const Grid grid{tags.size, tags.chunk};
  for (int index = 0; index < grid.count(); ++index) {
    tiff.Check((tags.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff.get(), index, bytes.data(),
                                                                         std::ssize(bytes)) >= 0);
    const Rect cell = grid.Cell(index);
    for (int y = cell.y0; y < cell.y1; ++y) {
      const char* in = &bytes[(y - cell.y0) * depth * tags.chunk.width];
      for (int x = cell.x0; x < cell.x1; ++x, in += depth) std::memcpy(&labels(x, y), in, depth);
    }
  }
  return labels;
}

}  // namespace

LabelPlane NewLabelPlane(Size size) {
  if (size.width < 1 || size.height < 1 ||
      RoundUp<int64_t>(size.width, LabelPlane::kSlack) * size.height > kMostLabelPixels) {
    throw SlideError("it has {} x {} pixels, and the limit for labels is {} in all", size.width, size.height,
                     kMostLabelPixels);
  }
  return {size, 0};
}

LabelPlane ReadLabelFile(const Path& path) {
  const InputFile file(path);
  try {
    return file.ReadAt(0, 4) == "\x89PNG" ? ReadPngLabels(file) : ReadTiffLabels(path);
  } catch (const SlideError& error) {
    throw SlideError("{} is no label image in PNG or TIFF: {}", path.string(), error.what());
  }
}

}  // namespace slidemill
