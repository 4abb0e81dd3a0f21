#include "kernels/cpu/rings.h"

#include <array>
#include <cmath>
#include <span>
#include "core/parallel.h"
#include "kernels/cpu/components.h"
#include "kernels/cpu/stencil.h"

namespace slidemill::cpu {
namespace {

// A key ranks the labelled pixels around a pixel: by squared distance, then by row. Its lowest bit is set for a
// neighbour's. The least is found along rows first, and then along columns. Keys stay below 2^24, and are
// held as floats, whose minima any processor takes in vectors.
constexpr int kRowShift = 1;
constexpr int kDistanceShift = 9;
constexpr int kFar = 2 * kWidestRing;
constexpr int kLanes = 16;

// Keeps its memory from object to object.
class RingFinder {
 public:
  RingFinder(Size size, std::span<const std::span<const Run>> rows, double width)
      : image_(Rect::Of(size)),
        rows_(rows),
        reach_(static_cast<int>(width)),
        squared_width_(static_cast<int>(width * width)) {}

  void Find(const Object& object, uint32_t index, std::vector<Run>& runs) {
    near_ = object.box.Grown(reach_).Intersection(image_);
    seen_ = near_.Grown(reach_).Intersection(image_);
    own_.Draw(object.runs, seen_);
    row_keys_.resize(seen_.height() * near_.width() + kLanes);
    for (int y = seen_.y0; y < seen_.y1; ++y) RankAlongRow(y);
    for (int y = near_.y0; y < near_.y1; ++y) {
      RankAlongColumns(y);
      for (int x = near_.x0; x < near_.x1; ++x) {
        const int start = x;
        while (x < near_.x1 && IsInRing(static_cast<int>(keys_[x - near_.x0]))) ++x;
        if (x > start) runs.push_back({y, start, x, index});
      }
    }
  }

 private:
  float* RowKeys(int y) { return &row_keys_[(y - seen_.y0) * near_.width()]; }

  bool IsInRing(int key) const {
    return (key & 1) == 0 && key >> kDistanceShift > 0 && key >> kDistanceShift <= squared_width_;
  }

  // Of two runs that are equally far, the left one stays.
  void RankAlongRow(int y) {
    float* keys = RowKeys(y);
    const int width = near_.width();
    std::fill_n(keys, width, kFar * kFar << kDistanceShift);
    const std::span<const Run> row = rows_[y];
    for (auto run = std::ranges::upper_bound(row, seen_.x0, {}, &Run::x1); run != row.end() && run->x0 < seen_.x1;
         ++run) {
      const auto first = static_cast<float>(run->x0 - near_.x0);
      const auto last = static_cast<float>(run->x1 - 1 - near_.x0);
      const float is_neighbour = *own_.At(std::max(run->x0, seen_.x0), y) != 0 ? 0 : 1;
      for (int i = 0; i < width; ++i) {
        const auto x = static_cast<float>(i);
        const float distance = (std::abs(x - first) + std::abs(x - last) - (last - first)) / 2;
        const float key = distance * distance * (1 << kDistanceShift) + is_neighbour;
        keys[i] = key + 1 < keys[i] ? key : keys[i];
      }
    }
  }

  void RankAlongColumns(int y) {
    keys_.resize(near_.width() + kLanes);
    for (int x = 0; x < near_.width(); x += kLanes) {
      std::array<float, kLanes> least{};
      least.fill(1 << 24);
      for (int other = std::max(y - reach_, seen_.y0); other < std::min(y + reach_ + 1, seen_.y1); ++other) {
        const float* along_row = RowKeys(other) + x;
        const auto across =
            static_cast<float>((other - y) * (other - y) << kDistanceShift | (other - y + reach_) << kRowShift);
#pragma GCC unroll 4  // All 16 would be unrolled before they are vectorised.
        for (int i = 0; i < kLanes; ++i) least[i] = along_row[i] + across > least[i] ? least[i] : along_row[i] + across;
      }
      std::ranges::copy(least, &keys_[x]);
    }
  }

  Rect image_;
  std::span<const std::span<const Run>> rows_;
  int reach_;
  int squared_width_;
  Rect near_;  // where the ring can be
  Rect seen_;  // where the pixels that compete for it can be
  Stencil own_;
  std::vector<float> row_keys_;
  std::vector<float> keys_;
};

}  // namespace

Objects Rings(const Objects& objects, const Labels& labels, double width) {
  constexpr int kObjectsPerPiece = 256;
  std::vector<std::span<const Run>> rows(labels.size.height);
  for (int y = 0; y < labels.size.height; ++y) rows[y] = std::ranges::equal_range(labels.runs, y, {}, &Run::y);
  const int count = static_cast<int>(objects.list.size());
  std::vector<std::vector<Run>> pieces(CeilDiv(count, kObjectsPerPiece));
  ParallelFor(static_cast<int>(pieces.size()), 1, [&](int first, int last) {
    RingFinder finder(labels.size, rows, width);
    for (int i = first * kObjectsPerPiece; i < std::min(count, last * kObjectsPerPiece); ++i) {
      finder.Find(objects.list[i], i, pieces[i / kObjectsPerPiece]);
    }
  });
  std::vector<Run> runs;
  for (const std::vector<Run>& piece : pieces) runs.insert(runs.end(), piece.begin(), piece.end());
  return GatherRings(std::move(runs), count);
}

Objects GatherRings(std::vector<Run> runs, size_t owners) {
  Selection has_ring(owners);
  for (const Run& run : runs) has_ring[run.label] = 1;
  Objects rings = Gather({.count = static_cast<uint32_t>(owners), .runs = std::move(runs)}, has_ring);
  rings.owners = owners;
  return rings;
}

}  // namespace slidemill::cpu
