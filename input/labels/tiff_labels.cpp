// Label images in TIFF, which are read by region.
#include <map>

#include "core/error.h"
#include "input/calibration.h"
#include "input/labels/label_formats.h"
#include "input/tiff/metadata.h"
#include "input/tiff/tiff_chunks.h"

namespace slidemill {
namespace {

RowReader RowReaderOf(const TiffDirectory& tags) {
  char kind = 'u';
  if (tags.sample_format == SAMPLEFORMAT_INT) kind = 'i';
  if (tags.sample_format == SAMPLEFORMAT_IEEEFP) kind = 'f';
  const RowReader reader = RowReaderFor(kind, tags.bits);
  if (tags.samples == 1 && reader != nullptr) return reader;
  throw SlideError("labels need one channel of 8, 16 or 32 bits, but this has {} of {} bits", tags.samples, tags.bits);
}

// Another mask, such as that of the cells beside the nuclei's, has the same size. A pyramid's levels do not.
bool HasSecondMask(const Path& path, Size size) try {
  TiffFile tiff(path);
  if (tiff.IsLastDirectory()) return false;
  tiff.NextDirectory();
  return tiff.Describe().size == size;
} catch (const ReadError&) {
  throw;
} catch (const SlideError&) {
  return false;
}

class TiffLabels final : public LabelFile {
 public:
  TiffLabels(const Path& path, MemoryLimit memory)
      : file_(path), memory_(memory), chunks_(file_, TiffFile(path).Describe()), append_(RowReaderOf(tags_)) {
    size_ = tags_.size;
    if (tags_.compression == COMPRESSION_JPEG || tags_.IsJpeg2000())
      throw SlideError("labels need lossless compression, but this has JPEG");
    if (tags_.chunk.Area() < 1 || tags_.chunk.Area() > kMostLabelPixels ||
        std::max(size_.width, size_.height) > Slide::kLargestSide) {
      throw SlideError(
          "it has {} x {} pixels in pieces of {} x {}, and the limit for a piece is {}; save it as a tiled TIFF",
          size_.width, size_.height, tags_.chunk.width, tags_.chunk.height, kMostLabelPixels);
    }
    memory.Require(2 * ChunkBytes(), "decoding one tile or strip");
    band_height_ = RoundUp(band_height_, tags_.chunk.height);
    if (const auto scale = ScaleFromTags(tags_); scale && IsBelievable(*scale)) mpp_ = scale->mpp_x;
    if (HasSecondMask(path, size_)) {
      warning_ = "the label image has several pages, and only the first was read; save the right one alone";
    }
  }

  std::vector<Run> Read(const Rect& wanted) const override try {
    const Rect area = wanted.Intersection(Rect::Of(size_));
    if (area.empty()) return {};
    if (tags_.tiled || area.width() == size_.width) return Decode(area);
    std::vector<Run> runs;
    for (int y = area.y0 - area.y0 % band_height_; y < area.y1; y += band_height_) {
      const Rect rows = Rect::At({0, y}, {size_.width, band_height_}).Intersection(Rect::Of(size_));
      AppendRunsIn(area.Intersection(rows), *BandAt(rows, area), runs);
    }
    return runs;
  } catch (const SlideError& error) {
    throw SlideError("the labels in {} cannot be read: {}", file_.input.path().string(), error.what());
  }

  int64_t BytesKept(int64_t runs) const override {
    return 2 * ChunkBytes() + (tags_.tiled ? 0 : std::min(BytesOfRuns(runs), RoomForBands()));
  }

 private:
  using Band = std::shared_ptr<const std::vector<Run>>;

  int64_t ChunkBytes() const {
    return CeilDiv<int64_t>(int64_t{tags_.chunk.width} * tags_.bits, 8) * tags_.chunk.height;
  }
  int64_t RoomForBands() const { return memory_.bytes / 4; }

  // A strip lies under a whole row of tiles, so the runs of those near the area that is being read are kept.
  Band BandAt(const Rect& rows, const Rect& area) const {
    std::unique_lock lock(mutex_);
    if (const auto kept = bands_.find(rows.y0); kept != bands_.end()) return kept->second;
    lock.unlock();
    std::vector<Run> runs = Decode(rows);
    runs.shrink_to_fit();
    Band band = std::make_shared<const std::vector<Run>>(std::move(runs));
    lock.lock();
    std::erase_if(bands_, [&, near = area.Grown(area.height() / 2)](const auto& kept) {
      return kept.first + band_height_ <= near.y0 || kept.first >= near.y1;
    });
    int64_t count = std::ssize(*band);
    for (const auto& [y, kept] : bands_) count += std::ssize(*kept);
    if (BytesOfRuns(count) <= RoomForBands()) bands_.emplace(rows.y0, band);
    return band;
  }

  std::vector<Run> Decode(const Rect& area) const {
    const Rect cells = chunks_.grid().CellsUnder(area);
    std::vector<Run> pieces;
    for (int i = 0; i < cells.size().Area(); ++i) {
      const Rect chunk = chunks_.grid().Cell(cells.x0 + i % cells.width(), cells.y0 + i / cells.width());
      if (chunks_.ExtentOf(chunk).bytes == 0) continue;  // A sparse file has no bytes for its empty tiles.
      const TiffSamples samples = chunks_.Decode(chunk);
      const Rect part = chunk.Intersection(area);
      for (int y = part.y0; y < part.y1; ++y) {
        append_(samples.Row(y - chunk.y0), chunk.x0, {part.x0, y, part.x1, y + 1}, pieces);
        RequireRoomFor(pieces, memory_);
      }
    }
    if (cells.width() == 1) return pieces;
    return Joined(std::move(pieces));
  }

  static std::vector<Run> Joined(std::vector<Run> pieces) {
    std::ranges::stable_sort(pieces, {}, &Run::y);
    std::vector<Run> runs;
    for (const Run& piece : pieces) {
      const bool goes_on =
          !runs.empty() && runs.back().y == piece.y && runs.back().x1 == piece.x0 && runs.back().label == piece.label;
      if (goes_on) {
        runs.back().x1 = piece.x1;
      } else {
        runs.push_back(piece);
      }
    }
    return runs;
  }

  TiffSource file_;
  MemoryLimit memory_;
  TiffChunks chunks_;
  const TiffDirectory& tags_ = chunks_.tags();
  RowReader append_;
  mutable std::mutex mutex_;
  mutable std::map<int, Band> bands_;  // by their first row
};

}  // namespace

std::unique_ptr<LabelFile> OpenTiffLabels(const Path& path, MemoryLimit memory) {
  return std::make_unique<TiffLabels>(path, memory);
}

}  // namespace slidemill
