#include "report/pictures.h"

#include <cmath>
#include <numeric>
#include <set>

#include "core/json.h"
#include "input/overview.h"
#include "report/density_map.h"
#include "report/drawing.h"
#include "results/writers/jpeg_tile.h"
#include "results/written_files.h"

namespace slidemill {
namespace {

constexpr Color kTissueColor{20, 20, 20};
constexpr Color kRegionColor{0, 90, 255};
constexpr int kSmallThumbnailSide = 168;
constexpr int kThumbnailQuality = 70;

constexpr double kTopDensity = 12000;  // per mm2. Without a scale, it is the slide's highest.

void DrawOverview(const Survey& survey, const SlidePictures& shown, const Distributions& distributions, Rgb& image) {
  const RegionMap* regions = shown.regions;
  const Size size = image.size();
  const double across = 1.0 * survey.scale.level0.width / size.width;
  const double down = 1.0 * survey.scale.level0.height / size.height;
  std::optional<double> top;
  if (const std::optional<double> mpp = survey.scale.level0_mpp) top = kTopDensity * *mpp * *mpp / 1e6;
  const DensityMap densities(distributions.by_cell, survey.scale, top);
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
      if (tissue(x, y) == 0 || (regions != nullptr && shown.regions_confine && wanted(x, y) == 0)) continue;
      image.Set(x, y, densities.Tint(image.At(x, y), {level0_x, level0_y}));
    }
  }
  DrawBorders(tissue, kTissueColor, image);
  DrawBorders(wanted, kRegionColor, image);
}

// Of the survey's crops, those with the most objects, a middling number, and few.
Json Crops(const SlidePictures& source, const Survey& survey, const Distributions& distributions) {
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

Json MapsOfClasses(const SlidePictures& shown, const Survey& survey) {
  constexpr size_t kMostMaps = 12;
  constexpr int kMapSide = 240;
  Json maps = Json::array();
  for (const auto& [name, counts] :
       std::span(shown.cells_by_class).first(std::min(shown.cells_by_class.size(), kMostMaps))) {
    const DensityMap densities(counts, survey.scale);
    Rgb image = DrawSilhouette(survey.tissue, survey.scale, kMapSide);
    densities.TintAll(image);
    maps.push_back(
        {{"class", name},
         {"objects", std::accumulate(counts.begin(), counts.end(), int64_t{0})},
         {"top_per_mm2", Significant(1e6 * densities.top() / std::pow(survey.scale.level0_mpp.value_or(NAN), 2))},
         {"picture", JpegDataUrl(image, kThumbnailQuality)}});
  }
  return maps;
}

}  // namespace

void PublishPictures(SlidePictures shown, const Survey& survey, const Distributions& distributions,
                     const SlideFolder& folder) {
  const auto small = [&] { return JpegDataUrl(ShrinkToFit(shown.thumbnail, kSmallThumbnailSide), kThumbnailQuality); };
  const auto publish = [&](const Path& path, std::string_view bytes) { PublishWithNote(path, bytes, folder); };
  Json part{{"plain", small()}};
  for (const auto& [name, contents, caption] : shown.files_of_steps) {
    const Rgb* picture = std::get_if<Rgb>(&contents);
    publish(folder.path / name, picture != nullptr ? EncodePng(*picture) : std::get<std::string>(contents));
    if (picture == nullptr) part["files"].push_back(name);
    if (picture != nullptr)
      part["pictures"].push_back({{"picture", JpegDataUrl(*picture, kFullColorQuality)}, {"caption", caption}});
  }
  if (!shown.is_overview) DrawOverview(survey, shown, distributions, shown.thumbnail);
  publish(folder.Overview(), EncodePng(shown.thumbnail));
  part.update({{"thumbnail", small()},
               {"crops", Crops(shown, survey, distributions)},
               {"histograms", Histograms(distributions)}});
  if (!shown.cells_by_class.empty()) part["maps"] = MapsOfClasses(shown, survey);
  publish(folder.ReportPart(), Dump(part, -1));
}

}  // namespace slidemill
