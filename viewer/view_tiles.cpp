#include "viewer/view_tiles.h"

#include <cmath>

#include "input/resampling.h"
#include "report/drawing.h"
#include "results/writers/jpeg_tile.h"

namespace slidemill {
namespace {

constexpr int kSide = ViewTile::kSide;
// How many pixels of the view an object must be across, for its outline to be drawn, and for its shape.
constexpr double kSmallestOutlined = 7.2;
constexpr double kSmallestShape = 1.8;
constexpr double kMicronsOfNucleus = 8;

class ClearTile {
 public:
  void Fill(const Rect& area, Color color, int opacity) {
    const Rect part = area.Intersection(Rect::Of({kSide, kSide}));
    for (int y = part.y0; y < part.y1; ++y) {
      for (int x = part.x0; x < part.x1; ++x)
        pixels_[y * kSide + x] = {color[0], color[1], color[2], static_cast<uint8_t>(opacity)};
    }
  }

  std::string AsPng() const { return EncodePng(pixels_[0].data(), {kSide, kSide}, 4, 4 * kSide); }

 private:
  std::vector<std::array<uint8_t, 4>> pixels_{size_t{kSide} * kSide};
};

// One level of a pyramid, as a slide of its own.
class LevelOfSlide final : public Slide {
 public:
  LevelOfSlide(const Slide& slide, int level) : slide_(slide), level_(level) {
    info_.levels = {slide.info().levels[level]};
  }

  void Read(int /*level*/, const Rect& area, Rgb& out, Point at, Damage* damage) const override {
    slide_.Read(level_, area, out, at, damage);
  }

 private:
  const Slide& slide_;
  int level_;
};

// A level's size is rounded, so the ratio of the sizes would shift its far corner by a pixel or more.
double DownsampleOf(const SlideInfo& info, int level) {
  const double full = info.size().Longest();
  const double reduced = info.levels[level].size.Longest();
  const double whole = std::round(full / reduced);
  return std::abs(full / whole - reduced) <= 1.5 ? whole : full / reduced;
}

// `labels` has a rim of one pixel around the tile.
template <class ColorOf>
void PaintLabels(const Plane<uint32_t>& labels, int inner_opacity, const ColorOf& color_of, ClearTile& picture) {
  for (int y = 1; y <= kSide; ++y) {
    for (int x = 1; x <= kSide; ++x) {
      const uint32_t label = labels(x, y);
      if (label == 0) continue;
      const bool is_inner = labels(x - 1, y) == label && labels(x + 1, y) == label && labels(x, y - 1) == label &&
                            labels(x, y + 1) == label;
      picture.Fill(Rect::At({x - 1, y - 1}, {1, 1}), color_of(label), is_inner ? inner_opacity : 255);
    }
  }
}

// A pixel of the view shows the run at its centre. `labels` has a rim of one pixel around the tile.
void FillRun(const Run& run, uint32_t label, double zoom, const ViewTile& tile, Plane<uint32_t>& labels) {
  const Rect rimmed = tile.Area().Grown(1);
  const auto to_view = [zoom](int edge) { return static_cast<int>(std::ceil(edge * zoom - 0.5)); };
  const Rect part = Rect{to_view(run.x0), to_view(run.y), to_view(run.x1), to_view(run.y + 1)}.Intersection(rimmed);
  if (!part.empty()) FillPixels(labels, part.Moved(-rimmed.origin()), label);
}

void DrawShapes(const ShownObjects& objects, const Coloring& coloring, const ViewTile& tile, bool is_filled,
                ClearTile& picture) {
  const double zoom = objects.schema().scale.factor / tile.factor;
  const Rect rimmed = tile.Area().Grown(1);
  const auto to_analysis = [zoom](int edge) { return static_cast<int>(edge / zoom); };
  const Rect area{to_analysis(rimmed.x0), to_analysis(rimmed.y0), to_analysis(rimmed.x1), to_analysis(rimmed.y1)};
  Plane<uint32_t> labels(rimmed.size(), 0);
  std::vector<Color> colors{{}};
  objects.ForEachShapeIn(area.Grown(1), [&](size_t row, std::span<const Run> runs) {
    for (const Run& run : runs) FillRun(run, colors.size(), zoom, tile, labels);
    colors.push_back(coloring.Of(row));
  });
  const int tint = coloring.is_plain() ? 0 : 70;
  PaintLabels(
      labels, is_filled ? 255 : tint, [&](uint32_t label) { return colors[label]; }, picture);
}

// Calls visit(row, pixel) for the centroids in an area of the view's pixels.
template <class Visit>
void ForEachCentroidIn(const Rect& area, ShownObjects& objects, const ViewTile& tile, const Visit& visit) {
  const std::vector<float>& xs = objects.Xs();
  const std::vector<float>& ys = objects.Ys();
  const double scale = 1 / tile.factor;
  for (size_t row = 0; row < xs.size(); ++row) {
    const double y = ys[row] * scale;
    const double x = xs[row] * scale;
    if (y < area.y0 || y >= area.y1 || x < area.x0 || x >= area.x1) continue;
    visit(row, Point{static_cast<int>(x), static_cast<int>(y)} + -tile.origin);
  }
}

void DrawDots(ShownObjects& objects, const Coloring& coloring, const ViewTile& tile, int radius, ClearTile& picture) {
  ForEachCentroidIn(tile.Area().Grown(radius), objects, tile, [&](size_t row, Point pixel) {
    picture.Fill(Rect::At(pixel, {1, 1}).Grown(radius), coloring.Of(row), 255);
  });
}

// A square has the mean colour of its objects, or else that of their density. Where they are few it is nearly clear.
void DrawDensity(ShownObjects& objects, const Coloring& coloring, const ViewTile& tile, int square,
                 ClearTile& picture) {
  struct Sums {
    int64_t objects = 0;
    std::array<int64_t, 3> color{};
    int64_t colored = 0;
  };
  const Grid grid{{kSide, kSide}, {square, square}};
  std::vector<Sums> all(grid.count());
  ForEachCentroidIn(tile.Area(), objects, tile, [&](size_t row, Point pixel) {
    Sums& sums = all[pixel.y / square * grid.columns() + pixel.x / square];
    if (sums.objects++ % coloring.SamplingStep() != 0) return;
    ++sums.colored;
    const Color color = coloring.Of(row);
    for (int c = 0; c < 3; ++c) sums.color[c] += color[c];
  });
  const double top = coloring.TopDensity() * std::pow(square * tile.factor, 2);
  for (int cell = 0; cell < grid.count(); ++cell) {
    const Sums& sums = all[cell];
    if (sums.objects == 0) continue;
    const double density = static_cast<double>(sums.objects) / top;
    Color color = ColorOnRamp(density);
    for (int c = 0; c < 3 && !coloring.is_plain(); ++c) color[c] = static_cast<uint8_t>(sums.color[c] / sums.colored);
    picture.Fill(grid.Cell(cell), color, static_cast<int>(std::min(70 + 400 * density, 200.0)));
  }
}

}  // namespace

std::string DrawSlideTile(const Slide& slide, const ViewTile& tile) {
  constexpr double kLargestReduction = 64;
  const SlideInfo& info = slide.info();
  int level = 0;
  while (level + 1 < std::ssize(info.levels) && DownsampleOf(info, level + 1) <= 1.01 * tile.factor) ++level;
  const Scale scale{info.levels[level].size, tile.factor / DownsampleOf(info, level)};
  if (scale.factor > kLargestReduction)
    throw SlideError("the file has no level that is coarse enough for this view; zoom in");
  const Rect area = tile.Area().Intersection(Rect::Of(scale.AnalysisSize()));
  Rgb picture({kSide, kSide});
  picture.Fill(Rect::Of(picture.size()), info.background);
  Damage damage;
  if (!area.empty())
    CopyPixels(ReadResampled(LevelOfSlide(slide, level), scale.factor, area, &damage), Rect::Of(area.size()), picture,
               {});
  return CompressJpegTile(picture, Rect::Of(picture.size()), picture.size(), 88);
}

std::string DrawMaskTile(const TissueMask& mask, Color color, Size slide, const ViewTile& tile) {
  const Rect rimmed = tile.Area().Grown(1);
  const TissueMask in_view = mask.Scaled(1 / tile.factor);
  const Rect on_slide = rimmed.Intersection(Rect::Of(Scale{slide, tile.factor}.AnalysisSize()));
  Plane<uint32_t> labels(rimmed.size(), 0);
  for (int y = on_slide.y0; y < on_slide.y1; ++y) {
    for (int x = on_slide.x0; x < on_slide.x1; ++x)
      labels(x - rimmed.x0, y - rimmed.y0) = in_view.Contains({x, y}) ? 1 : 0;
  }
  ClearTile picture;
  PaintLabels(
      labels, 80, [color](uint32_t /*label*/) { return color; }, picture);
  return picture.AsPng();
}

std::string DrawRunsTile(std::span<const Run> runs, const std::vector<ObjectClass>& classes, double factor, int opacity,
                         const ViewTile& tile) {
  Plane<uint32_t> labels(tile.Area().Grown(1).size(), 0);
  for (const Run& run : runs) FillRun(run, run.label + 1, factor / tile.factor, tile, labels);
  ClearTile picture;
  PaintLabels(
      labels, opacity, [&](uint32_t label) { return classes[label - 1].color; }, picture);
  return picture.AsPng();
}

// Until the shapes have been read, a dot stands for each.
std::string DrawObjectsTile(ShownObjects& objects, const Coloring& coloring, const ViewTile& tile) {
  const Scale& scale = objects.schema().scale;
  const double of_nucleus = kMicronsOfNucleus / scale.level0_mpp.value_or(0.5);
  const bool has_shapes = objects.has_shapes();
  const double across = std::max(of_nucleus, has_shapes ? objects.UsualHeight() * scale.factor : 0) / tile.factor;
  ClearTile picture;
  if (across < kSmallestShape) {
    DrawDensity(objects, coloring, tile, across > 0.5 ? 8 : 4, picture);
  } else if (has_shapes) {
    DrawShapes(objects, coloring, tile, across < kSmallestOutlined, picture);
  } else {
    DrawDots(objects, coloring, tile, across < kSmallestOutlined ? 0 : 2, picture);
  }
  return picture.AsPng();
}

}  // namespace slidemill
