#include "slide/label_file.h"

#include <cmath>

#include "core/error.h"
#include "slide/handle_pool.h"
#include "slide/slide.h"
#include "slide/tiff_file.h"

namespace slidemill {
namespace {

class PngLabels final : public LabelFile {
 public:
  explicit PngLabels(const InputFile& file) : whole_(ReadPngLabels(file)) { size_ = whole_.size; }

  std::vector<Run> Read(const Rect& area) const override {
    std::vector<Run> runs;
    for (auto run = std::ranges::lower_bound(whole_.runs, area.y0, {}, &Run::y);
         run != whole_.runs.end() && run->y < area.y1; ++run) {
      if (const Rect part = run->box().Intersection(area); !part.empty())
        runs.push_back({run->y, part.x0, part.x1, run->label});
    }
    return runs;
  }

 private:
  Labels whole_;
};

// ImageJ saves 32-bit labels as reals, and NumPy has signed 64-bit ones by default.
template <class T>
void AppendChunk(const void* pixels, int stride, const Rect& chunk, const Rect& part, std::vector<Run>& runs) {
  for (int y = part.y0; y < part.y1; ++y) {
    const T* row = static_cast<const T*>(pixels) + ptrdiff_t{y - chunk.y0} * stride;
    const auto number_at = [&](int x) {
      const T value = row[x - chunk.x0];
      if constexpr (std::is_signed_v<T> || sizeof(T) > sizeof(uint32_t)) {
        const auto real = static_cast<double>(value);
        if (!(real >= 0 && real <= UINT32_MAX && real == static_cast<uint32_t>(real))) {
          throw SlideError("expected whole numbers from 0 to {}, but found {} at x = {}, y = {}", UINT32_MAX, +value, x,
                           y);
        }
      }
      return static_cast<uint32_t>(value);
    };
    AppendRuns(y, part.x0, part.x1, number_at, runs);
  }
}

auto ChunkReaderFor(const TiffDirectory& tags) {
  const bool is_signed = tags.sample_format == SAMPLEFORMAT_INT;
  const bool is_real = tags.sample_format == SAMPLEFORMAT_IEEEFP;
  if (tags.samples == 1 && !is_real) {
    if (tags.bits == 8) return is_signed ? AppendChunk<int8_t> : AppendChunk<uint8_t>;
    if (tags.bits == 16) return is_signed ? AppendChunk<int16_t> : AppendChunk<uint16_t>;
    if (tags.bits == 32) return is_signed ? AppendChunk<int32_t> : AppendChunk<uint32_t>;
    if (tags.bits == 64) return AppendChunk<int64_t>;
  }
  if (tags.samples == 1 && is_real && tags.bits >= 32)
    return tags.bits == 32 ? AppendChunk<float> : AppendChunk<double>;
  throw SlideError("labels need one channel of 8, 16 or 32 bits, but this has {} of {} bits", tags.samples, tags.bits);
}

class TiffLabels final : public LabelFile {
 public:
  explicit TiffLabels(const Path& path)
      : path_(path),
        tags_(TiffFile(path).Describe()),
        append_(ChunkReaderFor(tags_)),
        handles_([path] { return std::make_unique<TiffFile>(path); }) {
    size_ = tags_.size;
    if (tags_.compression == COMPRESSION_JPEG) throw SlideError("labels need lossless compression, but this has JPEG");
    if (tags_.chunk.Area() < 1 || tags_.chunk.Area() > kMostLabelPixels ||
        std::max(size_.width, size_.height) > Slide::kLargestSide) {
      throw SlideError(
          "it has {} x {} pixels in pieces of {} x {}, and the limit for a piece is {}; save it as a tiled TIFF",
          size_.width, size_.height, tags_.chunk.width, tags_.chunk.height, kMostLabelPixels);
    }
    band_height_ = RoundUp(band_height_, tags_.chunk.height);
  }

  std::vector<Run> Read(const Rect& wanted) const override try {
    const Grid grid{size_, tags_.chunk};
    const Rect area = wanted.Intersection(Rect::Of(size_));
    if (area.empty()) return {};
    const Rect cells = grid.CellsUnder(area);
    const tmsize_t bytes = tags_.chunk.Area() * tags_.bits / 8;
    const std::shared_ptr<std::byte> pixels = BufferPool::Shared().Take(bytes);
    std::vector<Run> pieces;
    handles_.With([&](TiffFile& tiff) {
      for (int row = cells.y0; row < cells.y1; ++row) {
        for (int column = cells.x0; column < cells.x1; ++column) {
          const uint32_t index = row * grid.columns() + column;
          if (IsLeftOut(tiff, index)) continue;
          tiff.Check(
              (tags_.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff.get(), index, pixels.get(), bytes) >= 0);
          append_(pixels.get(), tags_.chunk.width, grid.Cell(column, row), grid.Cell(column, row).Intersection(area),
                  pieces);
        }
      }
    });
    return Joined(std::move(pieces));
  } catch (const SlideError& error) {
    throw SlideError("the labels in {} cannot be read: {}", path_.string(), error.what());
  }

 private:
  // A sparse file has no bytes for its empty tiles.
  static bool IsLeftOut(const TiffFile& tiff, uint32_t index) {
    int is_unreadable = 0;
    return TIFFGetStrileByteCountWithErr(tiff.get(), index, &is_unreadable) == 0 && is_unreadable == 0;
  }

  static std::vector<Run> Joined(std::vector<Run> pieces) {
    std::ranges::stable_sort(pieces, {}, &Run::y);
    std::vector<Run> runs;
    for (const Run& piece : pieces) {
      const bool goes_on =
          !runs.empty() && runs.back().y == piece.y && runs.back().x1 == piece.x0 && runs.back().label == piece.label;
      goes_on ? void(runs.back().x1 = piece.x1) : runs.push_back(piece);
    }
    return runs;
  }

  Path path_;
  TiffDirectory tags_;
  decltype(&AppendChunk<uint8_t>) append_;
  HandlePool<TiffFile> handles_;
};

}  // namespace

std::unique_ptr<LabelFile> OpenLabelFile(const Path& path) try {
  const InputFile file(path);
  const std::string head = file.ReadAt(0, 4);
  if (head == "\x89PNG") return std::make_unique<PngLabels>(file);
  if (!head.starts_with("II") && !head.starts_with("MM"))
    throw SlideError("expected a TIFF or a PNG, but it is neither");
  return std::make_unique<TiffLabels>(path);
} catch (const SlideError& error) {
  throw SlideError("{} cannot be used as a label image: {}", path.string(), error.what());
}

LabelPlane ReadWholeLabelFile(const Path& path) {
  const std::unique_ptr<LabelFile> file = OpenLabelFile(path);
  const Size size = file->size();
  if (RoundUp<int64_t>(size.width, LabelPlane::kSlack) * size.height > kMostLabelPixels) {
    throw SlideError("{} has {} x {} pixels, and the limit here is {} in all", path.string(), size.width, size.height,
                     kMostLabelPixels);
  }
  LabelPlane labels(size, 0);
  for (const Run& run : file->Read(Rect::Of(size))) FillPixels(labels, run.box(), run.label);
  return labels;
}

}  // namespace slidemill
