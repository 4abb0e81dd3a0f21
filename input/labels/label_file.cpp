#include "input/labels/label_file.h"

#include "core/error.h"
#include "input/labels/label_formats.h"
#include "input/zarr/zarr_image.h"
#include "kernels/cpu/components.h"

namespace slidemill {
namespace {

class HeldLabels final : public LabelFile {
 public:
  explicit HeldLabels(Labels whole) : whole_(std::move(whole)) { size_ = whole_.size; }

  std::vector<Run> Read(const Rect& area) const override {
    std::vector<Run> runs;
    AppendRunsIn(area, whole_.runs, runs);
    return runs;
  }

  int64_t BytesKept(int64_t runs) const override { return BytesOfRuns(runs); }

 private:
  Labels whole_;
};

class MovedLabels final : public LabelFile {
 public:
  MovedLabels(std::shared_ptr<const LabelFile> labels, Point by) : labels_(std::move(labels)), by_(by) {
    size_ = {labels_->size().width + by.x, labels_->size().height + by.y};
    band_height_ = labels_->band_height();
  }

  std::vector<Run> Read(const Rect& area) const override {
    std::vector<Run> runs = labels_->Read(area.Moved(-by_));
    for (Run& run : runs) run = {run.y + by_.y, run.x0 + by_.x, run.x1 + by_.x, run.label};
    return runs;
  }

  int64_t BytesKept(int64_t runs) const override { return labels_->BytesKept(runs); }

 private:
  std::shared_ptr<const LabelFile> labels_;
  Point by_;
};

// ImageJ saves 32-bit labels as reals, and NumPy has signed 64-bit ones by default.
template <class T>
void AppendRow(const void* row, int first, const Rect& part, std::vector<Run>& runs) {
  const auto number_at = [&](int x) {
    const T value = static_cast<const T*>(row)[x - first];
    if constexpr (std::is_signed_v<T> || sizeof(T) > sizeof(uint32_t)) {
      const auto real = static_cast<double>(value);
      if (!(real >= 0 && real <= UINT32_MAX && real == static_cast<uint32_t>(real))) {
        throw SlideError("expected whole numbers from 0 to {}, but found {} at x = {}, y = {}", UINT32_MAX, +value, x,
                         part.y0);
      }
    }
    return static_cast<uint32_t>(value);
  };
  AppendRuns(part.y0, part.x0, part.x1, number_at, runs);
}

void AppendRowOfBits(const void* row, int first, const Rect& part, std::vector<Run>& runs) {
  const auto bit_at = [&](int x) {
    return static_cast<const uint8_t*>(row)[(x - first) / 8] >> (7 - (x - first) % 8) & 1U;
  };
  AppendRuns(part.y0, part.x0, part.x1, bit_at, runs);
}

}  // namespace

RowReader RowReaderFor(char kind, int bits) {
  const bool is_signed = kind == 'i';
  if (kind == 'f' && bits == 32) return AppendRow<float>;
  if (kind == 'f' && bits == 64) return AppendRow<double>;
  if (kind != 'u' && !is_signed) return nullptr;
  if (bits == 1) return AppendRowOfBits;
  if (bits == 8) return is_signed ? AppendRow<int8_t> : AppendRow<uint8_t>;
  if (bits == 16) return is_signed ? AppendRow<int16_t> : AppendRow<uint16_t>;
  if (bits == 32) return is_signed ? AppendRow<int32_t> : AppendRow<uint32_t>;
  return bits == 64 ? AppendRow<int64_t> : nullptr;
}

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

std::unique_ptr<LabelFile> OpenLabelFile(const Path& path, MemoryLimit memory) try {
  if (IsZarr(path)) return OpenZarrLabels(path);
  const InputFile file(path);
  const std::string head = file.ReadAt(0, 4);
  if (head == "\x89PNG") return std::make_unique<HeldLabels>(ReadPngLabels(file, memory));
  if (head == "\x93NUM") return OpenNumpyLabels(path, memory);
  if (head.starts_with("II") || head.starts_with("MM")) return OpenTiffLabels(path, memory);
  if (head.starts_with("PK")) throw SlideError("it is an archive, such as .npz; save the one array with numpy.save");
  throw SlideError("expected a TIFF, a PNG or a NumPy array, but it is none of them");
} catch (const SlideError& error) {
  throw SlideError("{} cannot be used as a label image: {}", path.string(), error.what());
}

std::unique_ptr<LabelFile> SplitIntoPieces(const LabelFile& mask, MemoryLimit memory) {
  Labels pieces{mask.size()};
  const Grid bands{mask.size(), {mask.size().width, mask.band_height()}};
  for (int band = 0; band < bands.count(); ++band) {
    std::ranges::copy(mask.Read(bands.Cell(band)), std::back_inserter(pieces.runs));
    RequireRoomFor(pieces.runs, memory);
  }
  cpu::LabelRuns(pieces.runs, Connectivity::kEight);
  for (Run& run : pieces.runs) ++run.label;
  return std::make_unique<HeldLabels>(std::move(pieces));
}

std::unique_ptr<LabelFile> HoldLabels(Labels labels) { return std::make_unique<HeldLabels>(std::move(labels)); }

std::unique_ptr<LabelFile> MoveLabels(std::shared_ptr<const LabelFile> labels, Point by) {
  return std::make_unique<MovedLabels>(std::move(labels), by);
}

LabelPlane ReadWhole(const LabelFile& file) {
  const Size size = file.size();
  if (RoundUp<int64_t>(size.width, LabelPlane::kSlack) * size.height > kMostLabelPixels) {
    throw SlideError("a label image has {} x {} pixels, and the limit here is {} in all", size.width, size.height,
                     kMostLabelPixels);
  }
  LabelPlane labels(size, 0);
  for (const Run& run : file.Read(Rect::Of(size))) FillPixels(labels, run.box(), run.label);
  return labels;
}

}  // namespace slidemill
