// The tiles or strips of a TIFF directory, as they are stored. Colours, channels and labels are all read through it.
// All of it throws SlideError.
#pragma once

#include "input/handle_pool.h"
#include "input/tiff/tiff_file.h"

namespace slidemill {

// A few handles go from directory to directory, since one for each page and thread would be thousands.
struct TiffSource {
  explicit TiffSource(const Path& path) : input(path), handles([path] { return std::make_unique<TiffFile>(path); }) {}

  InputFile input;
  HandlePool<TiffFile> handles;
};

// Some planes of one chunk, decoded, one after the other and in our byte order. Rows may be read past their ends.
class TiffSamples {
 public:
  TiffSamples(Size size, int planes, int samples_per_pixel, int stored_bits);

  uint8_t* Row(int y, int plane = 0) const {
    return reinterpret_cast<uint8_t*>(bytes_.get()) + plane * plane_bytes + y * row_bytes;
  }
  // The row that holds a sample, which counts from the first plane here, and that sample's place in it.
  std::pair<const uint8_t*, ptrdiff_t> Find(int x, int y, int sample) const {
    return per_pixel == 1 ? std::pair(Row(y, sample), ptrdiff_t{x})
                          : std::pair(Row(y), ptrdiff_t{x} * per_pixel + sample);
  }

  int bits;
  int per_pixel;  // samples
  ptrdiff_t row_bytes;
  ptrdiff_t plane_bytes;

 private:
  std::shared_ptr<std::byte> bytes_;
};

// Any number of threads may read at once. A `chunk` is a cell of the grid.
class TiffChunks {
 public:
  // The file must outlive it.
  TiffChunks(const TiffSource& file, TiffDirectory tags) : file_(file), tags_(std::move(tags)) {}

  const TiffSource& file() const { return file_; }
  const TiffDirectory& tags() const { return tags_; }
  Grid grid() const { return {tags_.size, tags_.chunk}; }

  // Of the chunks in raster order, one plane after the other. They are read at the first need, and kept.
  const std::vector<Extent>& Extents() const;
  // Whether the list of chunks is undamaged, so that Extents can give it. Throws only ReadError.
  bool HasSoundList() const;
  Extent ExtentOf(const Rect& chunk, int plane = 0) const { return Extents()[NumberOf(chunk, plane)]; }
  // The chunks for which the file has no bytes.
  std::vector<Rect> EmptyChunks(int plane = 0) const;
  // A message if some chunk lies beyond the end of the file, else an empty text.
  std::string DescribeTruncation() const;

  // As for a Slide.
  void Expect(const Rect& area, int plane = 0) const;
  // The compressed bytes.
  std::string Stream(const Rect& chunk, int plane = 0) const;
  // `is_ycbcr` is for JPEG 2000, which then becomes red, green and blue.
  TiffSamples Decode(const Rect& chunk, int first_plane = 0, int planes = 1, bool is_ycbcr = false) const;

  // Calls use(handle) with a handle that stands at this directory.
  void WithHandle(const std::function<void(TiffFile&)>& use) const;

 private:
  uint32_t NumberOf(const Rect& chunk, int plane) const;

  const TiffSource& file_;
  TiffDirectory tags_;
  mutable std::mutex listing_;
  mutable std::vector<Extent> extents_;
};

}  // namespace slidemill
