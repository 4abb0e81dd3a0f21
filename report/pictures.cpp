#include "report/pictures.h"

#include <cmath>
#include <set>

#include "core/json.h"
#include "export/jpeg_tile.h"
#include "report/drawing.h"
#include "slide/overview.h"
#include "store/written_files.h"

namespace slidemill {
namespace {

constexpr Color kTissueColor{20, 20, 20};
constexpr Color kRegionColor{0, 90, 255};
constexpr int kSmallThumbnailSide = 168;

// pages/style.css has the same ramp for its legend.
constexpr std::array<Color, 4> kRamp{{{45, 70, 160}, {30, 160, 150}, {130, 210, 70}, {255, 235, 40}}};
constexpr double kTopDensity = 12000;  // per mm2. Without a scale, it is the slide's highest

// From 0 to 1 for each cell.
Plane<float> Densities(const Distributions& distributions, const Scale& scale) {
  const Grid grid = DensityGrid(scale);
  const auto density = [&](int cell) {
    // A sliver at the slide's edge would make much of one object.
    return static_cast<double>(distributions.by_cell[cell]) /
           static_cast<double>(std::max(grid.Cell(cell).size().Area(), grid.Cell(0).size().Area() / 2));
  };
  const double top = scale.level0_mpp
                         ? kTopDensity * *scale.level0_mpp * *scale.level0_mpp / 1e6
                         : std::max<double>(std::ranges::max(distributions.by_cell), 1) / grid.Cell(0).size().Area();
  Plane<float> cells({grid.columns(), grid.rows()});
  for (int cell = 0; cell < grid.count(); ++cell)
    cells(cell % grid.columns(), cell / grid.columns()) = static_cast<float>(std::min(density(cell) / top, 1.0));
  return cells;
}

// Between the centres of the cells.
double Interpolate(const Plane<float>& cells, double x, double y) {
  x = std::clamp(x - 0.5, 0.0, cells.width() - 1.0);
  y = std::clamp(y - 0.5, 0.0, cells.height() - 1.0);
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const auto along = [&](const float* row) {
    return row[left] + (x - left) * (row[std::min(left + 1, cells.width() - 1)] - row[left]);
  };
  return along(cells.Row(top)) + (y - top) * (along(cells.ClampedRow(top + 1)) - along(cells.Row(top)));
}

Color Tinted(Color pixel, double density) {
  constexpr double kOpacity = 0.6;
  constexpr double kFadesBelow = 0.06;
  const double place = density * (kRamp.size() - 1);
  const size_t stop = std::min(static_cast<size_t>(place), kRamp.size() - 2);
  return Blend(pixel, Blend(kRamp[stop], kRamp[stop + 1], place - static_cast<double>(stop)),
               kOpacity * std::min(density / kFadesBelow, 1.0));
}

void DrawOverview(const Survey& survey, const RegionMap* regions, const Distributions& distributions, Rgb& image) {
  const Size size = image.size();
  const double across = 1.0 * survey.scale.level0.width / size.width;
  const double down = 1.0 * survey.scale.level0.height / size.height;
  const double cell_side = DensityGrid(survey.scale).cell.width;
  const Plane<float> densities = Densities(distributions, survey.scale);
  Plane<uint32_t> tissue(size);
  Plane<uint32_t> wanted(size, 0);
  for (int y = 0; y < size.height; ++y) {
    const double level0_y = (y + 0.5) * down;
    for (const auto& [x0, x1, region] :
         regions != nullptr ? regions->StretchesAt(level0_y) : std::vector<RegionMap::Stretch>()) {
      std::fill(wanted.Row(y) + std::lround(x0 / across), wanted.Row(y) + std::lround(x1 / across), region + 1);
    }
    for (int x = 0; x < size.width; ++x) {
      const double level0_x = (x + 0.5) * across;
      tissue(x, y) = survey.tissue.Contains({static_cast<int>(level0_x / survey.scale.factor),
                                             static_cast<int>(level0_y / survey.scale.factor)})
                         ? 1
                         : 0;
      if (tissue(x, y) == 0 || (regions != nullptr && wanted(x, y) == 0)) continue;
      image.Set(x, y, Tinted(image.At(x, y), Interpolate(densities, level0_x / cell_side, level0_y / cell_side)));
    }
  }
  DrawBorders(tissue, kTissueColor, image);
  DrawBorders(wanted, kRegionColor, image);
}

// Of the survey's crops, those with the most objects, a middling number, and few.
Json Crops(const PictureSource& source, const Survey& survey, const Distributions& distributions) {
  std::vector<std::pair<size_t, size_t>> by_count;
  for (const std::vector<Run>& runs : distributions.crops) {
    std::set<uint32_t> labels;
    for (const Run& run : runs) labels.insert(run.label);
    by_count.emplace_back(labels.size(), by_count.size());
  }
  std::ranges::sort(by_count, std::greater());
  Json crops = Json::array();
  if (by_count.empty()) return crops;
  for (const size_t rank : std::set<size_t>{0, by_count.size() / 3, by_count.size() * 2 / 3}) {
    const auto [objects, index] = by_count[rank];
    const Rect area = survey.scale.ToLevel0(survey.crops[index]);
    Rgb pixels = source.read_level0(area);
    DrawOutlines(distributions.crops[index], survey.scale.factor, pixels);
    crops.push_back(
        {{"x", area.x0}, {"y", area.y0}, {"objects", objects}, {"picture", JpegDataUrl(pixels, kFullColorQuality)}});
  }
  return crops;
}

Json Histograms(const Distributions& distributions) {
  Json histograms = Json::object();
  for (size_t i = 0; i < kMainFeatures.size(); ++i) {
    const auto bins = std::span(distributions.by_bin).subspan(i * MainFeature::kBins, MainFeature::kBins);
    if (std::ranges::max(bins) > 0)
      histograms[std::string(kMainFeatures[i].column)] = std::vector(bins.begin(), bins.end());
  }
  return histograms;
}

}  // namespace

void PublishPictures(PictureSource source, const Survey& survey, const RegionMap* regions,
                     const Distributions& distributions, const SlideFolder& folder) {
  constexpr int kThumbnailQuality = 70;
  const auto small = [&] { return JpegDataUrl(ShrinkToFit(source.thumbnail, kSmallThumbnailSide), kThumbnailQuality); };
  const auto publish = [&](const Path& path, std::string_view bytes) {
    DraftFile file(path);
    file.Append(bytes);
    PublishWithNote(file, folder, DraftFile::Safety::kAtomic);
  };
  const std::string plain = small();
  DrawOverview(survey, regions, distributions, source.thumbnail);
  publish(folder.Overview(), EncodePng(source.thumbnail));
  const Json part{{"plain", plain},
                  {"thumbnail", small()},
                  {"crops", Crops(source, survey, distributions)},
                  {"histograms", Histograms(distributions)}};
  publish(folder.ReportPart(), Dump(part, -1));
}

}  // namespace slidemill
