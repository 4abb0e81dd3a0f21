#include "kernels/cpu/rings.h"

#include "core/parallel.h"
#include "kernels/cpu/components.h"
#include "kernels/cpu/stencil.h"

namespace slidemill::cpu {
namespace {

// A key ranks the labelled pixels around a pixel: by squared distance, then by row. Its lowest bit is set for a
// neighbour's. The least is found along rows first, and then along columns.
constexpr int kRowShift = 1;
constexpr int kDistanceShift = 9;
constexpr int kFar = 2 * kWidestRing;

// Keeps its memory from object to object.
class RingFinder {
 public:
  RingFinder(const Mask& labelled, double width)
      : labelled_(labelled), reach_(static_cast<int>(width)), squared_width_(static_cast<int>(width * width)) {}

  void Find(const Object& object, uint32_t index, std::vector<Run>& runs) {
    near_ = object.box.Grown(reach_).Intersection(Rect::Of(labelled_.size()));
    seen_ = near_.Grown(reach_).Intersection(Rect::Of(labelled_.size()));
    own_.Draw(object.runs, seen_);
    row_keys_.resize(seen_.size().Area());
    for (int y = seen_.y0; y < seen_.y1; ++y) RankAlongRow(y);
    for (int y = near_.y0; y < near_.y1; ++y) {
      RankAlongColumns(y);
      for (int x = near_.x0; x < near_.x1; ++x) {
        const int start = x;
        while (x < near_.x1 && IsInRing(keys_[x - near_.x0])) ++x;
        if (x > start) runs.push_back({y, start, x, index});
      }
    }
  }

 private:
  int* RowKeys(int y) { return &row_keys_[(y - seen_.y0) * seen_.width()]; }

  bool IsInRing(int key) const {
    return (key & 1) == 0 && key >> kDistanceShift > 0 && key >> kDistanceShift <= squared_width_;
  }

  // Until the end, a key here is twice the distance, and the neighbour's bit.
  void RankAlongRow(int y) {
    int* keys = RowKeys(y);
    const uint8_t* own = own_.At(seen_.x0, y);
    for (int i = 0, left = 2 * kFar; i < seen_.width(); ++i) {
      keys[i] = left = labelled_(seen_.x0 + i, y) ? 1 - own[i] : left + 2;
    }
    for (int i = seen_.width() - 1, right = 2 * kFar; i >= 0; --i) {
      right = keys[i] < 2 ? keys[i] : right + 2;
      const int nearer = (right | 1) < (keys[i] | 1) ? right : keys[i];
      const int distance = std::min(nearer >> 1, kFar);
      keys[i] = distance * distance << kDistanceShift | (nearer & 1);
    }
  }

  void RankAlongColumns(int y) {
    keys_.assign(near_.width(), INT32_MAX);
    for (int other = std::max(y - reach_, seen_.y0); other < std::min(y + reach_ + 1, seen_.y1); ++other) {
      const int* along_row = RowKeys(other) + (near_.x0 - seen_.x0);
      const int across = (other - y) * (other - y) << kDistanceShift | (other - y + reach_) << kRowShift;
      for (size_t i = 0; i < keys_.size(); ++i) keys_[i] = std::min(keys_[i], along_row[i] + across);
    }
  }

  const Mask& labelled_;
  int reach_;
  int squared_width_;
  Rect near_;  // where the ring can be
  Rect seen_;  // where the pixels that compete for it can be
  Stencil own_;
  std::vector<int> row_keys_;
  std::vector<int> keys_;
};

}  // namespace

Objects Rings(const Objects& objects, const Labels& labels, double width) {
  constexpr int kObjectsPerPiece = 256;
  const Mask labelled = Paint(labels, Selection(labels.count, 1));
  const int count = static_cast<int>(objects.list.size());
  std::vector<std::vector<Run>> pieces(CeilDiv(count, kObjectsPerPiece));
  ParallelFor(static_cast<int>(pieces.size()), 1, [&](int first, int last) {
    RingFinder finder(labelled, width);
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
