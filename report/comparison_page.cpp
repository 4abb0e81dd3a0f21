#include "report/comparison_page.h"

#include "report/density_map.h"
#include "report/drawing.h"
#include "report/page.h"
#include "results/journal/distributions.h"

namespace slidemill {
namespace {

constexpr Color kColorOfA{0, 190, 255};
constexpr Color kColorOfB{255, 150, 0};
constexpr Color kColorOfBoth{0, 200, 60};
constexpr int kPictureQuality = 90;

Path ComparisonPage(const Path& folder) { return folder / "index.html"; }

std::vector<int64_t> CountUnmatched(const Matching& matching, const Grid& grid) {
  std::vector<int64_t> counts(grid.count());
  for (const auto* centroids : {&matching.only_a, &matching.only_b}) {
    for (const auto [x, y] : *centroids) {
      ++counts[std::min(static_cast<int>(y) / grid.cell.height, grid.rows() - 1) * grid.columns() +
               std::min(static_cast<int>(x) / grid.cell.width, grid.columns() - 1)];
    }
  }
  return counts;
}

std::vector<Rect> WorstPlaces(const Matching& matching, Size slide) {
  constexpr int kPlaces = 3;
  constexpr int kPlaceSide = 320;
  const Grid grid{slide, {kPlaceSide, kPlaceSide}};
  std::vector<int64_t> counts = CountUnmatched(matching, grid);
  std::vector<Rect> places;
  for (int i = 0; i < kPlaces && std::ranges::max(counts) > 0; ++i) {
    const auto worst = std::ranges::max_element(counts);
    places.push_back(grid.Cell(static_cast<int>(worst - counts.begin())));
    *worst = 0;
  }
  return places;
}

void DrawBothOutlines(std::span<const Run> of_a, std::span<const Run> of_b, Rgb& image) {
  Rgb only_b(image.size());
  only_b.Fill(Rect::Of(image.size()), kWhite);
  DrawOutlines(of_b, 1, only_b, kColorOfB);
  DrawOutlines(of_a, 1, image, kColorOfA);
  for (int y = 0; y < image.size().height; ++y) {
    for (int x = 0; x < image.size().width; ++x) {
      if (only_b.At(x, y) == kColorOfB) image.Set(x, y, image.At(x, y) == kColorOfA ? kColorOfBoth : kColorOfB);
    }
  }
}

}  // namespace

std::vector<SlideDifferences::Picture> DrawDifferences(const Matching& matching, const ObjectSource& a,
                                                       const ObjectSource& b, const std::optional<SlideLayout>& layout,
                                                       const Slide* slide) {
  constexpr int kDifferenceMapSide = 320;
  const Scale scale{a.schema().scale.level0, 1, a.schema().scale.level0_mpp};
  const std::vector<Rect> places = WorstPlaces(matching, scale.level0);
  if (places.empty()) return {};
  const TissueMask everywhere = TissueMask::Everywhere(scale.level0);
  Rgb map = DrawSilhouette(layout && layout->tissue ? *layout->tissue : everywhere, scale, kDifferenceMapSide);
  DensityMap(CountUnmatched(matching, DensityGrid(scale)), scale).TintAll(map);
  std::vector<SlideDifferences::Picture> pictures{
      {"The objects without a match; yellow is the most", JpegDataUrl(map, kPictureQuality)}};

  const std::vector<std::vector<Run>> of_a = RunsInAreas(a, places);
  const std::vector<std::vector<Run>> of_b = RunsInAreas(b, places);
  for (size_t i = 0; i < places.size(); ++i) {
    Damage damage;
    Rgb image = slide != nullptr ? ReadReduced(*slide, 0, 1, places[i], &damage) : Rgb(places[i].size());
    if (slide == nullptr) image.Fill(Rect::Of(image.size()), kWhite);
    DrawBothOutlines(of_a[i], of_b[i], image);
    pictures.push_back(
        {fmt::format("x = {}, y = {}", places[i].x0, places[i].y0), JpegDataUrl(image, kPictureQuality)});
  }
  return pictures;
}

void CheckComparisonFolder(const Path& folder) {
  const Path page = ComparisonPage(folder);
  if (!IsOccupied(page) ||
      (IsOurPage(page) && InputFile(page).ReadAt(0, 4096).find("<title>slidemill compare<") != std::string::npos))
    return;
  throw UsageError("{} is no earlier comparison, and would be replaced; choose another folder with -o", page.string());
}

void PublishComparison(const std::string& name_of_a, const std::string& name_of_b,
                       const std::vector<SlideDifferences>& slides, const Path& folder) {
  std::string body = fmt::format(
      "<h1>Two runs compared</h1>\n<p>Blue outlines are those of A, <code>{}</code>, and orange ones those of B, "
      "<code>{}</code>. "
      "Where both lie on one pixel, it is green. The slides that agree least come first.</p>\n",
      EscapeHtml(name_of_a), EscapeHtml(name_of_b));
  for (const auto& [id, figures, pictures] : slides) {
    body += fmt::format("<h2>{}</h2>\n<p>{}</p>\n<div class=\"gallery\">", EscapeHtml(id), EscapeHtml(figures));
    for (const auto& [caption, data_url] : pictures) {
      body += fmt::format("<figure><img src=\"{}\" alt=\"\"><figcaption>{}</figcaption></figure>", data_url,
                          EscapeHtml(caption));
    }
    body += "</div>\n";
  }
  MakeFolder(folder);
  PublishFile(ComparisonPage(folder), MakePage("slidemill compare", body), DraftFile::Safety::kAtomic);
}

}  // namespace slidemill
