#include "objects/rasterizer.h"

#include <cmath>
#include <set>

namespace slidemill {
namespace {

// The first pixel whose centre is at or after the position, within the image.
int FirstPixelFrom(double position, int side) {
  return static_cast<int>(std::ceil(std::clamp<double>(position - 0.5, 0, side)));
}

// The runs are those of one row. They become as long as they can be, and where they overlap the lowest label stays.
void PaintRow(std::span<Run> row, std::vector<Run>& painted, std::set<uint32_t>& overlapped) {
  std::vector<std::tuple<int, bool, uint32_t>> ends;
  for (const Run& run : row) ends.insert(ends.end(), {{run.x0, true, run.label}, {run.x1, false, run.label}});
  std::ranges::sort(ends);
  std::multiset<uint32_t> present;
  int before = 0;
  for (const auto& [x, begins, label] : ends) {
    if (!present.empty() && x > before) {
      const uint32_t winner = *present.begin();
      overlapped.insert(present.upper_bound(winner), present.end());
      if (painted.empty() || painted.back().x1 != before || painted.back().label != winner)
        painted.push_back({row[0].y, before, before, winner});
      painted.back().x1 = x;
    }
    before = x;
    if (begins) {
      present.insert(label);
    } else {
      present.erase(present.find(label));
    }
  }
}

}  // namespace

// The slide's edge cuts the last pixels short, so a corner on it counts as their far corner.
void Rasterizer::Add(const std::vector<Region::Polygon>& polygons) {
  const auto place = [this](Level0Position at) {
    return Level0Position{at.x == scale_.level0.width ? size_.width : at.x / scale_.factor,
                          at.y == scale_.level0.height ? size_.height : at.y / scale_.factor};
  };
  for (const Region::Polygon& polygon : polygons) {
    crossings_.clear();
    for (const Region::Ring& ring : polygon) {
      for (size_t i = 0; i < ring.size(); ++i) {
        const auto [top, bottom] =
            std::ranges::minmax({place(ring[i]), place(ring[(i + 1) % ring.size()])}, {}, &Level0Position::y);
        for (int y = FirstPixelFrom(top.y, size_.height); y < FirstPixelFrom(bottom.y, size_.height); ++y) {
          crossings_.emplace_back(
              y, FirstPixelFrom(top.x + (y + 0.5 - top.y) * (bottom.x - top.x) / (bottom.y - top.y), size_.width));
        }
      }
    }
    std::ranges::sort(crossings_);
    for (size_t i = 0; i + 1 < crossings_.size(); i += 2) {
      const Run run{crossings_[i].first, crossings_[i].second, crossings_[i + 1].second, count_};
      if (run.length() > 0) runs_.push_back(run);
    }
  }
  ++count_;
}

int64_t Rasterizer::ResolveOverlaps() {
  std::ranges::sort(runs_, {}, [](const Run& run) { return std::pair(run.y, run.x0); });
  const auto clash = [](const Run& a, const Run& b) { return b.x0 < a.x1 || (b.x0 == a.x1 && a.label == b.label); };
  std::set<uint32_t> overlapped;
  std::vector<Run> mended;
  for (auto first = runs_.begin(); first != runs_.end();) {
    const std::span row(first, std::ranges::upper_bound(first, runs_.end(), first->y, {}, &Run::y));
    first += std::ssize(row);
    if (std::ranges::adjacent_find(row, clash) == row.end()) continue;
    std::vector<Run> painted;
    PaintRow(row, painted, overlapped);
    // Painting seldom gives more runs than the row had, so most go back into its place.
    for (size_t i = 0; i < row.size(); ++i) row[i] = i < painted.size() ? painted[i] : Run{row[i].y};
    if (painted.size() > row.size()) mended.insert(mended.end(), painted.begin() + std::ssize(row), painted.end());
  }
  std::erase_if(runs_, [](const Run& run) { return run.length() == 0; });
  runs_.insert(runs_.end(), mended.begin(), mended.end());
  return std::ssize(overlapped);
}

Rasterizer::Result Rasterizer::Finish() && {
  Result result{.overlapped = ResolveOverlaps()};
  std::ranges::sort(runs_, {}, [](const Run& run) { return std::tuple(run.label, run.y, run.x0); });
  std::vector<Shape>& shapes = result.batch.shapes;
  for (size_t i = 0; i < runs_.size(); ++i) {
    const Run& run = runs_[i];
    if (i == 0 || run.label != runs_[i - 1].label) shapes.push_back({{run.x0, run.y}, run.box(), 0, i, 0});
    shapes.back().box = shapes.back().box.Union(run.box());
    shapes.back().area += run.length();
    ++shapes.back().run_count;
  }
  std::ranges::sort(shapes, {}, [](const Shape& shape) { return std::pair(shape.anchor.y, shape.anchor.x); });
  for (const Shape& shape : shapes) result.numbers.push_back(runs_[shape.first_run].label);
  result.batch.runs = std::move(runs_);
  return result;
}

}  // namespace slidemill
