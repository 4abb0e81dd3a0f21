#include "kernels/cpu/watershed.h"

#include <limits>
#include <utility>

#include "core/parallel.h"
#include "kernels/cpu/components.h"
#include "kernels/cpu/level_queue.h"

namespace slidemill::cpu {
namespace {

// A region of the mask, and the markers' runs inside it.
struct Basin {
  const Object* region;
  std::span<const Run> seeds;
};

// Cuts the markers' runs to the regions. The result's labels are the markers', and `owners` gets the regions'.
std::vector<Run> Overlap(const Labels& markers, const Labels& regions, std::vector<uint32_t>& owners) {
  std::vector<Run> seeds;
  auto first = regions.runs.begin();
  const auto end = regions.runs.end();
  for (const Run& marker : markers.runs) {
    while (first != end && std::pair(first->y, first->x1) <= std::pair(marker.y, marker.x0)) ++first;
    for (auto run = first; run != end && run->y == marker.y && run->x0 < marker.x1; ++run) {
      seeds.push_back({marker.y, std::max(marker.x0, run->x0), std::min(marker.x1, run->x1), marker.label});
      owners.push_back(run->label);
    }
  }
  return seeds;
}

// Floods one region at a time, on a grid the size of its box with a border of one cell.
template <class T>
class Flood {
 public:
  Flood(const Plane<T>& image, Connectivity connectivity, Relief relief)
      : image_(image), connectivity_(connectivity), flip_(relief == Relief::kPeaks ? 0 : kTop) {}

  void Divide(const Basin& basin, std::vector<Run>& out) {
    Lay(*basin.region);
    for (const Run& seed : basin.seeds) {
      for (uint32_t cell = Index(seed.x0, seed.y), end = cell + seed.length(); cell < end; ++cell) {
        cells_[cell] = seed.label;
        queue_.Push(levels_[cell], cell);
      }
    }
    while (!queue_.empty()) {
      const int level = queue_.PopLevel(front_);
      while (!front_.empty()) connectivity_ == Connectivity::kFour ? TakeStep<4>(level) : TakeStep<8>(level);
    }
    for (const Run& run : basin.region->runs) Lift(run, out);
  }

 private:
  // A cell holds its final label, or a label with kOffered while this step may still offer it a lower one.
  // kOpen is the highest offer of all. Cells outside the region hold a final label, of no matter which marker.
  static constexpr uint32_t kOffered = 1U << 31;
  static constexpr uint32_t kOpen = ~0U;
  static constexpr int kGroup = 16;  // cells that are laid at once; the next run may overwrite those past a run's end
  static constexpr T kTop = std::numeric_limits<T>::max();

  uint32_t Index(int x, int y) const { return (y - box_.y0) * box_.width() + x - box_.x0; }

  void Lay(const Object& region) {
    box_ = region.box.Grown(1);
    cells_.resize(std::max<size_t>(cells_.size(), box_.size().Area() + 2 * kGroup));
    levels_.resize(cells_.size());
    const T flip = flip_;
    for (const Run& run : region.runs) {
      const T* pixels = image_.Row(run.y) + run.x0;
      uint32_t* cells = &cells_[Index(run.x0, run.y)];
      T* levels = &levels_[Index(run.x0, run.y)];
      const int length = run.length();
      for (int x = 0; x < length; x += kGroup) {
        std::array<T, kGroup> group;
        for (int i = 0; i < kGroup; ++i) group[i] = pixels[x + i] ^ flip;
        std::ranges::copy(group, levels + x);
        std::fill_n(cells + x, kGroup, kOpen);
      }
      std::fill_n(cells + length, kGroup, 0);
    }
  }

  // All of the front have the same cost, so they offer their labels together.
  template <int kNeighbours>
  void TakeStep(int level) {
    reached_.resize(std::max(reached_.size(), front_.size() * kNeighbours + 1));
    const std::array<int, 8> offsets = NeighbourOffsets(box_.width());
    size_t count = 0;
    for (const uint32_t cell : front_) {
      uint32_t* centre = &cells_[cell];
      const uint32_t offer = *centre | kOffered;
      std::array<uint32_t, kNeighbours> held{};
      for (int k = 0; k < kNeighbours; ++k) held[k] = centre[offsets[k]];
      for (int k = 0; k < kNeighbours; ++k) {
        centre[offsets[k]] = std::min(held[k], offer);
        reached_[count] = cell + offsets[k];
        count += held[k] == kOpen ? 1 : 0;
      }
    }
    front_.clear();
    for (const uint32_t cell : std::span(reached_).first(count)) {
      cells_[cell] &= ~kOffered;
      levels_[cell] >= level ? front_.push_back(cell) : queue_.Push(levels_[cell], cell);
    }
  }

  void Lift(const Run& run, std::vector<Run>& out) const {
    const uint32_t* cell = &cells_[Index(run.x0, run.y)];
    out.push_back({run.y, run.x0, run.x1, *cell});
    for (int x = run.x0 + 1; x < run.x1; ++x) {
      if (*++cell == out.back().label) continue;
      out.back().x1 = x;
      out.push_back({run.y, x, run.x1, *cell});
    }
  }

  const Plane<T>& image_;
  Connectivity connectivity_;
  T flip_;  // turns valleys into peaks
  Rect box_;
  std::vector<uint32_t> cells_;
  std::vector<T> levels_;
  LevelQueue queue_{size_t{kTop} + 1};
  std::vector<uint32_t> front_;
  std::vector<uint32_t> reached_;
};

}  // namespace

template <class T>
Labels Watershed(const Plane<T>& image, const Labels& markers, const Mask& mask, Connectivity connectivity,
                 Relief relief) {
  const Labels regions = LabelRegions(mask, connectivity);
  std::vector<uint32_t> owners;
  const std::vector<Run> seeds = Overlap(markers, regions, owners);

  // Only a region with two markers or more needs flooding.
  constexpr uint32_t kNoMarker = ~0U;
  std::vector<uint32_t> marker_of(regions.count, kNoMarker);
  Selection contested(regions.count);
  for (size_t i = 0; i < seeds.size(); ++i) {
    const uint32_t before = std::exchange(marker_of[owners[i]], seeds[i].label);
    if (before != kNoMarker && before != seeds[i].label) contested[owners[i]] = 1;
  }
  std::vector<std::vector<Run>> seeds_of(regions.count);
  for (size_t i = 0; i < seeds.size(); ++i) {
    if (contested[owners[i]] != 0) seeds_of[owners[i]].push_back(seeds[i]);
  }

  const Objects basins = Gather(regions, contested);
  std::vector<std::vector<Run>> pieces_of(regions.count);
  ParallelFor(static_cast<int>(basins.list.size()), 64, [&](int first, int last) {
    Flood<T> flood(image, connectivity, relief);
    for (const Object& region : std::span(basins.list).subspan(first, last - first)) {
      const uint32_t label = region.runs[0].label;
      pieces_of[label].reserve(2 * region.runs.size());
      if (&region != &basins.list.back()) {
        for (const Run& run : (&region)[1].runs) Prefetch(image, run.x0, run.y);
      }
      flood.Divide({&region, seeds_of[label]}, pieces_of[label]);
    }
  });

  Labels out{.size = mask.size(), .count = markers.count};
  out.runs.reserve(regions.runs.size() + basins.runs.size());
  std::vector<uint32_t> pieces_used(regions.count);
  for (const Run& run : regions.runs) {
    if (contested[run.label] != 0) {
      do {
        out.runs.push_back(pieces_of[run.label][pieces_used[run.label]++]);
      } while (out.runs.back().x1 < run.x1);
    } else if (marker_of[run.label] != kNoMarker) {
      out.runs.push_back({run.y, run.x0, run.x1, marker_of[run.label]});
    }
  }
  Renumber(out);
  return out;
}
template Labels Watershed(const Gray8&, const Labels&, const Mask&, Connectivity, Relief);
template Labels Watershed(const Gray16&, const Labels&, const Mask&, Connectivity, Relief);

}  // namespace slidemill::cpu
