#include "objects/matching.h"

#include <cmath>

#include "core/error.h"

namespace slidemill {
namespace {

// Each pixel of level 0 belongs to the analysis pixel under its centre. An object without runs counts as its box.
void AppendAtLevel0(const Batch& from, size_t row, const Scale& scale, Batch& to) {
  const auto edge = [&](int position, int side) {
    return std::min(static_cast<int>(std::ceil(position * scale.factor - 0.5)), side);
  };
  const auto at_level0 = [&](const Rect& box) {
    const Size slide = scale.level0;
    return Rect{edge(box.x0, slide.width), edge(box.y0, slide.height), edge(box.x1, slide.width),
                edge(box.y1, slide.height)};
  };
  const size_t first_run = to.runs.size();
  const auto add = [&](const Rect& box) {
    for (int y = box.y0; y < box.y1 && !box.empty(); ++y) to.runs.push_back({y, box.x0, box.x1});
  };
  if (from.RunsOf(row).empty()) add(at_level0(from.shapes[row].box));
  for (const Run& run : from.RunsOf(row)) add(at_level0(run.box()));
  std::ranges::sort(std::span(to.runs).subspan(first_run), {}, [](const Run& run) { return std::pair(run.y, run.x0); });
  if (to.runs.size() > first_run) to.AddShapeOfRuns(first_run);
  if (to.runs.size() == first_run) to.shapes.emplace_back();
}

// Gives the centroids and the shapes, on the grid that both sets share.
void ForEachOnGrid(const ObjectSource& source, bool is_at_level0, const std::function<void(const Batch&)>& visit) {
  Selection selection = Selection::None(source.schema());
  selection.shapes = selection.columns[Schema::kX] = selection.columns[Schema::kY] = true;
  const Scale& own = source.schema().scale;
  const Scale scale = is_at_level0 ? own : Scale{own.AnalysisSize()};
  Batch on_grid;
  source.ForEachBatch(selection, [&](const Batch& batch) {
    on_grid.Clear();
    on_grid.columns = {{}, batch.columns[Schema::kX], batch.columns[Schema::kY]};
    for (size_t row = 0; row < batch.size(); ++row) AppendAtLevel0(batch, row, scale, on_grid);
    visit(on_grid);
  });
}

// Each run of the smaller object is looked up in the larger, which may span the slide.
int64_t SharedPixels(std::span<const Run> a, std::span<const Run> b) {
  if (a.size() > b.size()) std::swap(a, b);
  int64_t shared = 0;
  auto first = b.begin();
  for (const Run& run : a) {
    first = std::ranges::upper_bound(first, b.end(), std::pair(run.y, run.x0), {},
                                     [](const Run& one) { return std::pair(one.y, one.x1); });
    for (auto other = first; other != b.end() && other->y == run.y && other->x0 < run.x1; ++other)
      shared += std::min(run.x1, other->x1) - std::max(run.x0, other->x0);
  }
  return shared;
}

// Finds the objects whose boxes may meet a box.
class BoxIndex {
 public:
  explicit BoxIndex(const std::vector<Shape>& shapes) {
    for (uint32_t row = 0; row < shapes.size(); ++row) {
      ForEachCell(shapes[row].box, [&](uint64_t cell) { entries_.emplace_back(cell, row); });
    }
    std::ranges::sort(entries_);
  }

  // The rows come in order.
  void Find(const Rect& box, std::vector<uint32_t>& rows) const {
    rows.clear();
    ForEachCell(box, [&](uint64_t cell) {
      for (const Entry& entry : std::ranges::equal_range(entries_, cell, {}, &Entry::first))
        rows.push_back(entry.second);
    });
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
  }

 private:
  using Entry = std::pair<uint64_t, uint32_t>;

  template <class Visit>
  static void ForEachCell(const Rect& box, const Visit& visit) {
    constexpr int kCellSide = 64;
    for (int y = box.y0 / kCellSide; y < CeilDiv(box.y1, kCellSide); ++y) {
      for (int x = box.x0 / kCellSide; x < CeilDiv(box.x1, kCellSide); ++x) visit(static_cast<uint64_t>(y) << 32 | x);
    }
  }

  std::vector<Entry> entries_;
};

Level0Position CentroidAt(const Batch& batch, size_t row) {
  return {batch.columns[Schema::kX][row], batch.columns[Schema::kY][row]};
}

class Matcher {
 public:
  explicit Matcher(Batch b) : b_(std::move(b)), index_(b_.shapes), of_b_(b_.size()) {}

  // For the AJI, each object of A takes the one of B that it overlaps best, and of equals the first.
  void Add(const Batch& a, size_t row) {
    const Shape& shape = a.shapes[row];
    std::optional<uint32_t> best;
    int64_t best_shared = 0;
    int64_t best_union = shape.area;
    int held = 0;
    index_.Find(shape.box, candidates_);
    for (const uint32_t other : candidates_) {
      if (b_.shapes[other].box.Intersection(shape.box).empty()) continue;
      const int64_t shared = SharedPixels(a.RunsOf(row), b_.RunsOf(other));
      const int64_t both = shape.area + b_.shapes[other].area - shared;
      held += 2 * shared > b_.shapes[other].area ? 1 : 0;
      of_b_[other].held += 2 * shared > shape.area ? 1 : 0;
      if (static_cast<__int128_t>(shared) * best_union > static_cast<__int128_t>(best_shared) * both)
        std::tie(best, best_shared, best_union) = std::tuple(other, shared, both);
    }
    shared_ += best_shared;
    unions_ += best_union;
    matching_.split += held > 1 ? 1 : 0;
    if (best) of_b_[*best].is_taken = true;
    if (!best || 2 * best_shared <= best_union) return matching_.only_a.push_back(CentroidAt(a, row));
    of_b_[*best].is_matched = true;
    ++matching_.matched;
  }

  Matching Finish() && {
    for (size_t row = 0; row < b_.size(); ++row) {
      matching_.merged += of_b_[row].held > 1 ? 1 : 0;
      if (!of_b_[row].is_taken) unions_ += b_.shapes[row].area;
      if (!of_b_[row].is_matched) matching_.only_b.push_back(CentroidAt(b_, row));
    }
    const int64_t all = matching_.matched + std::ssize(matching_.only_a) + std::ssize(b_.shapes);
    if (all > 0) matching_.f1 = 2 * static_cast<double>(matching_.matched) / static_cast<double>(all);
    if (unions_ > 0) matching_.aji = static_cast<double>(shared_) / static_cast<double>(unions_);
    return std::move(matching_);
  }

 private:
  struct OfB {
    int held = 0;  // objects of A that lie mostly in it
    bool is_taken = false;
    bool is_matched = false;
  };

  Batch b_;
  BoxIndex index_;
  std::vector<OfB> of_b_;
  std::vector<uint32_t> candidates_;
  Matching matching_;
  int64_t shared_ = 0;
  int64_t unions_ = 0;
};

}  // namespace

Matching MatchObjects(const ObjectSource& a, const ObjectSource& b) {
  const Scale& of_a = a.schema().scale;
  const Scale& of_b = b.schema().scale;
  if (of_a.level0 != of_b.level0) {
    throw SlideError("the two runs had different slides, of {} x {} and {} x {} pixels", of_a.level0.width,
                     of_a.level0.height, of_b.level0.width, of_b.level0.height);
  }
  const bool is_at_level0 = of_a.factor != of_b.factor;
  Batch all_of_b;
  ForEachOnGrid(b, is_at_level0, [&](const Batch& batch) { all_of_b.Append(batch, 0, batch.size()); });
  Matcher matcher(std::move(all_of_b));
  ForEachOnGrid(a, is_at_level0, [&](const Batch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) matcher.Add(batch, row);
  });
  return std::move(matcher).Finish();
}

std::vector<std::vector<Run>> RunsInAreas(const ObjectSource& objects, const std::vector<Rect>& areas) {
  std::vector<std::vector<Run>> runs(areas.size());
  uint32_t label = 0;
  ForEachOnGrid(objects, true, [&](const Batch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) {
      ++label;
      for (size_t i = 0; i < areas.size(); ++i) {
        if (batch.shapes[row].box.Intersection(areas[i]).empty()) continue;
        for (const Run& run : batch.RunsOf(row)) {
          const Rect moved = run.box().Moved(-areas[i].origin());
          runs[i].push_back({moved.y0, moved.x0, moved.x1, label});
        }
      }
    }
  });
  return runs;
}

}  // namespace slidemill
