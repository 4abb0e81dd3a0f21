#include "slide/label_file.h"

#include <cmath>
#include <map>

#include "core/error.h"
#include "slide/handle_pool.h"
#include "slide/slide.h"
#include "slide/tiff_file.h"

namespace slidemill {
namespace {

int64_t BytesOfRuns(int64_t runs) { return runs * int64_t{sizeof(Run)}; }

// `all` is in raster order.
void AppendRunsIn(const Rect& area, const std::vector<Run>& all, std::vector<Run>& runs) {
  auto run = all.begin();
  for (int y = area.y0; y < area.y1; ++y) {
    run = std::ranges::upper_bound(run, all.end(), std::pair(y, area.x0), {},
                                   [](const Run& one) { return std::pair(one.y, one.x1); });
    for (; run != all.end() && run->y == y && run->x0 < area.x1; ++run) {
      runs.push_back({y, std::max(run->x0, area.x0), std::min(run->x1, area.x1), run->label});
    }
  }
}

class PngLabels final : public LabelFile {
 public:
  PngLabels(const InputFile& file, MemoryLimit memory) : whole_(ReadPngLabels(file, memory)) { size_ = whole_.size; }

  std::vector<Run> Read(const Rect& area) const override {
    std::vector<Run> runs;
    AppendRunsIn(area, whole_.runs, runs);
    return runs;
  }

  int64_t BytesKept(int64_t runs) const override { return BytesOfRuns(runs); }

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
  TiffLabels(const Path& path, MemoryLimit memory)
      : path_(path),
        memory_(memory),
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
    memory.Require(2 * ChunkBytes(), "decoding one tile or strip");
    band_height_ = RoundUp(band_height_, tags_.chunk.height);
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
    throw SlideError("the labels in {} cannot be read: {}", path_.string(), error.what());
  }

  int64_t BytesKept(int64_t runs) const override {
    return 2 * ChunkBytes() + (tags_.tiled ? 0 : std::min(BytesOfRuns(runs), RoomForBands()));
  }

 private:
  using Band = std::shared_ptr<const std::vector<Run>>;

  int64_t ChunkBytes() const { return tags_.chunk.Area() * tags_.bits / 8; }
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
    const Grid grid{size_, tags_.chunk};
    const Rect cells = grid.CellsUnder(area);
    const std::shared_ptr<std::byte> pixels = BufferPool::Shared().Take(ChunkBytes());
    const auto read = tags_.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    std::vector<Run> pieces;
    handles_.With([&](TiffFile& tiff) {
      for (int row = cells.y0; row < cells.y1; ++row) {
        for (int column = cells.x0; column < cells.x1; ++column) {
          const uint32_t index = row * grid.columns() + column;
          if (IsLeftOut(tiff, index)) continue;
          tiff.Check(read(tiff.get(), index, pixels.get(), ChunkBytes()) >= 0);
          AppendRows(pixels.get(), grid.Cell(column, row), area, pieces);
        }
      }
      tiff.Check(true);
    });
    if (cells.width() == 1) return pieces;
    return Joined(std::move(pieces));
  }

  void AppendRows(const void* pixels, const Rect& chunk, const Rect& area, std::vector<Run>& runs) const {
    const Rect part = chunk.Intersection(area);
    for (int y = part.y0; y < part.y1; ++y) {
      append_(pixels, tags_.chunk.width, chunk, {part.x0, y, part.x1, y + 1}, runs);
      RequireRoomFor(runs, memory_);
    }
  }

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
  MemoryLimit memory_;
  TiffDirectory tags_;
  decltype(&AppendChunk<uint8_t>) append_;
  HandlePool<TiffFile> handles_;
  mutable std::mutex mutex_;
  mutable std::map<int, Band> bands_;  // by their first row
};

}  // namespace

std::unique_ptr<LabelFile> OpenLabelFile(const Path& path, MemoryLimit memory) try {
  const InputFile file(path);
  const std::string head = file.ReadAt(0, 4);
  if (head == "\x89PNG") return std::make_unique<PngLabels>(file, memory);
  if (!head.starts_with("II") && !head.starts_with("MM"))
    throw SlideError("expected a TIFF or a PNG, but it is neither");
  return std::make_unique<TiffLabels>(path, memory);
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
